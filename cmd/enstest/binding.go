package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httputil"
	"slices"
	"strings"
	"time"

	"github.com/enstest/enstest/mockserver"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/enstest/enstest/cmd/enstest/internal/config"
	"github.com/enstest/enstest/internal/binding"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/probe"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/words"
	"github.com/enstest/enstest/steps"
)

var builtIn = []string{"json", "soap", "sp-api"}

func isSPAPI(name string) bool { return strings.EqualFold(name, "sp-api") }

func addBindingFlag(flags *pflag.FlagSet, name *string) {
	flags.StringVar(name, "binding", "json", "the wire `format`: json, soap, sp-api, or a binding file")
	flags.Lookup("binding").Annotations = map[string][]string{config.PathAnnotation: builtIn}
}

// loadBinding returns no file for a built-in format.
func loadBinding(name string) (*binding.File, error) {
	if slices.Contains(builtIn, strings.ToLower(name)) {
		return nil, nil
	}
	file, err := binding.Load(name)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, `./\`) {
		return nil, input.Unknown("binding", name, builtIn)
	}
	return file, err
}

func bindingCommand() *cobra.Command {
	return &cobra.Command{
		Use: "binding FILE", Short: "Check a binding file, and show what it says", Args: cobra.ExactArgs(1),
		Long: "Check a binding file. It shows a sample of each exchange, and lists the scenarios that the format cannot express.",
		RunE: func(command *cobra.Command, args []string) error {
			file, err := binding.Load(args[0])
			if err != nil {
				return err
			}
			mock, err := mockserver.New(mockserver.Config{Binding: file, Backlog: 300, Seed: 1, InMemory: true})
			if err != nil {
				return err
			}
			defer mock.Close()
			if err := showExchanges(command.Context(), command.OutOrStdout(), mock); err != nil {
				return err
			}
			return listInexpressible(command.Context(), command.OutOrStdout(), file, mock)
		},
	}
}

// shown prints each request and its reply.
type shown struct {
	out  io.Writer
	next http.RoundTripper
}

func (s shown) RoundTrip(request *http.Request) (*http.Response, error) {
	sent, _ := httputil.DumpRequest(request, true) // both are in memory
	response, err := s.next.RoundTrip(request)
	if err == nil {
		got, _ := httputil.DumpResponse(response, true)
		for i, message := range [][]byte{sent, got} {
			for line := range strings.Lines(strings.TrimSpace(input.UnixLines(message))) {
				if !strings.HasPrefix(line, "Host:") && !strings.HasPrefix(line, "Connection:") {
					fmt.Fprintln(s.out, strings.TrimSpace("><"[i:i+1]+" "+words.Printable(strings.TrimSuffix(line, "\n"))))
				}
			}
		}
	}
	return response, err
}

func showExchanges(ctx context.Context, out io.Writer, mock *mockserver.Server) error {
	client := mock.Client()
	client.Token, client.HTTPClient = "TOKEN", &http.Client{Transport: shown{out, mock.HTTPClient().Transport}}
	var cookie string
	show := func(title string, call protocol.Call) error {
		if client.Binding.Wire().Unsaid(call) != "" {
			return nil
		}
		fmt.Fprintln(out, "#", title)
		call.EventsPerPage, call.PagingCookie = new(1), cookie
		reply, err := call.Send(ctx, client)
		fmt.Fprintln(out)
		if cookie = cmp.Or(reply.PagingCookie.Value, cookie); err != nil && title == call.Operation {
			return fmt.Errorf("the file cannot read its own %s: %w", title, err)
		}
		return nil
	}
	start := protocol.GetEventsRequest{EventType: protocol.OrderEvents, StartDate: time.Now().UTC().Truncate(time.Hour).Add(-time.Hour)}
	var err error
	for _, operation := range []string{protocol.GetEvents, protocol.GetMore, protocol.IsEventTypeSupported, protocol.GetSupportedEventTypes} {
		err = errors.Join(err, mock.Tune(ctx, mockserver.Tuning{MaxPageSize: mockserver.Fixed(1)}), show(operation, protocol.Call{Operation: operation, GetEventsRequest: start}))
	}
	for _, kind := range []string{"throttled", "expire"} {
		if kind != "expire" || client.Binding.Wire().Has(protocol.Expiry) {
			err = errors.Join(err, mock.AddFault(ctx, mockserver.Fault{Kind: kind}), show("The fault "+kind, protocol.Call{Operation: protocol.GetMore}), mock.ClearFaults(ctx))
		}
	}
	return errors.Join(err, mock.Reset(ctx))
}

// listInexpressible finds the endpoint's scenarios by running them on the mock.
func listInexpressible(ctx context.Context, out io.Writer, file *binding.File, mock *mockserver.Server) error {
	forClient, _, _ := steps.ChooseForClient(nil, suite.Selection{}) // they are embedded
	forEndpoint, _, _ := steps.ChooseForEndpoint(nil, suite.Selection{})
	config, err := harness.Config{Binding: file, Accounts: 2, Overlap: true, TimeScale: 60}.Complete()
	run := steps.Run{Client: config}
	for i, results := range [][]suite.Result{run.Rehearse(ctx, forClient), run.JudgeEndpoint(ctx, &probe.Endpoint{Service: mock.Client(), Emit: mock.Emit}, forEndpoint)} {
		total := len(results)
		results = slices.DeleteFunc(results, func(r suite.Result) bool { return !strings.HasPrefix(r.Reason, protocol.NotInFormat) })
		fmt.Fprintf(out, "The format cannot express %d of the %d scenarios for %s.\n", len(results), total, [...]string{"a client", "an endpoint"}[i])
		for _, result := range results {
			fmt.Fprintf(out, "  %s (no %s)\n", result.Name, strings.TrimPrefix(result.Reason, protocol.NotInFormat))
		}
	}
	return err
}
