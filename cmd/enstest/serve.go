package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"net"
	"net/http"
	"runtime"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/enstest/enstest/cmd/enstest/internal/config"
	"github.com/enstest/enstest/fixtures"
	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/mockserver"
)

const (
	defaultAddress     = "127.0.0.1:8080"
	maxEventsFileBytes = 64 << 20
	// The mock's live heap is so small that Go would collect it hundreds of times a second under load. Bytes that are never
	// touched space that out, and unlike a higher GOGC do not multiply the memory that a large request takes.
	ballastBytes = 24 << 20
)

type serveFlags struct {
	mockserver.Config
	address, start, binding, eventsFile, certFile, keyFile string
	quiet                                                  bool
}

func serveCommand() *cobra.Command {
	f := &serveFlags{Config: mockserver.Config{Tuning: account.Defaults()}}
	f.BackOff = mockserver.Fixed(time.Second)
	command := &cobra.Command{
		Use: "serve", Short: "Run the mock", Args: cobra.NoArgs, RunE: f.run,
		Long: "Run the mock. It prints its endpoint on stdout once it answers, and logs calls on stderr.\n" +
			"Values are fixed (1s), drawn from a range for each page (1s-5s), or used in turn (1s,0s,5s).",
		Example: "  enstest serve --backlog 5000 --rate 2 --back-off 100ms-2s\n  enstest serve --profile hostile\n" +
			"  enstest serve --faults '{kind: throttled, chance: 0.1, wait: 2s}'",
	}
	flags := command.Flags()
	flags.StringVar(&f.address, "addr", defaultAddress, "`address` to listen on; port 0 picks a free one")
	addConfigFlag(flags)
	flags.String("profile", "", "`name` of a set of settings to start from: "+strings.Join(fixtures.ProfileNames(), ", "))
	addSeedFlag(flags)
	flags.Int64Var(&f.Backlog, "backlog", 1000, "order events that have happened already; none by default with --events")
	flags.Float64Var(f.Rate, "rate", 0, "order events that happen each second")
	flags.Int64Var(f.Keep, "keep", 0, "events of each type that stay readable (default: all)")
	flags.StringVar(&f.start, "start", "", "`date` at which the backlog ends and the rate begins (default: now)")
	flags.StringVar(&f.eventsFile, "events", "", "JSON or JSON Lines `file` of your own events")
	flags.Var(&f.TTL, "ttl", "TimeToLive of cookies")
	flags.Var(&f.BackOff, "back-off", "BackOffTime of cookies")
	flags.Var(&f.PageSize, "page-size", "events in a page when the client names no size")
	flags.Var(&f.MaxPageSize, "max-page-size", "most events in a page, whatever the client asks for")
	flags.StringVar(&f.Cookies, "cookies", f.Cookies, "`spelling` of cookies: plain, digits, punctuation or long")
	flags.StringVar(&f.Spelling, "spelling", f.Spelling, "how JSON and XML are written: plain, reordered or spaced")
	flags.BoolVar(&f.Untidy, "untidy", false, "generate orders with missing parts, long names, and twins")
	flags.Var(config.Objects(&f.Faults, func(kind string) mockserver.Fault { return mockserver.Fault{Kind: kind} }),
		"faults", "a fault to inject, as '{kind: hang, call: 3}'; repeatable")
	flags.Var(config.Objects(&f.Accounts, func(pair string) mockserver.Account {
		name, token, _ := strings.Cut(pair, "=")
		return mockserver.Account{Name: name, Token: token}
	}), "accounts", "an account, as NAME=TOKEN; repeatable (default: one that is open to all)")
	flags.Float64Var(&f.CallBudget, "call-budget", 0, "pages a second for all accounts; the busiest are slowed to fit")
	flags.StringVar(&f.ControlToken, "control-token", "", "token that control requires (default: only localhost has control)")
	flags.StringVar(&f.certFile, "tls-cert", "", "PEM `file` of the certificate to serve HTTPS with")
	flags.StringVar(&f.keyFile, "tls-key", "", "PEM `file` of its key")
	addBindingFlag(flags, &f.binding)
	addNamespaceFlag(flags, &f.Namespace)
	flags.Float64Var(&f.CallRate, "call-rate", 0, "for SP-API, the searches a second that its bucket allows (default 0.0056)")
	flags.IntVar(&f.Burst, "burst", 0, "for SP-API, the size of that bucket (default 20)")
	flags.Var(&f.AccessTTL, "access-ttl", "for SP-API, how long an access token lasts (default 1h)")
	flags.BoolVar(&f.quiet, "quiet", false, "log no calls")
	markPaths(flags, "events", "tls-cert", "tls-key")
	return command
}

func (f *serveFlags) run(command *cobra.Command, _ []string) error {
	defer runtime.KeepAlive(make([]byte, ballastBytes))
	seed := seedOf(command.Flags())
	f.Seed = cmp.Or(seed, math.MaxUint64) // to the mock, 0 means a random one
	if !f.quiet {
		f.Log = command.ErrOrStderr()
	}
	secure, err := f.load(command.Flags())
	if err != nil {
		return err
	}
	server, err := mockserver.New(f.Config)
	if err != nil {
		return err
	}
	defer server.Close()
	if err := server.Listen(f.address, secure); err != nil {
		return err
	}
	fmt.Fprintln(command.OutOrStdout(), server.URL())
	fmt.Fprintf(command.ErrOrStderr(), "seed %d, start %s, live page at %s\n", seed, f.Start.UTC().Format(time.RFC3339), strings.TrimSuffix(server.URL(), "ens"))
	<-command.Context().Done()
	return nil
}

// load reads the settings that name files or need parsing.
func (f *serveFlags) load(flags *pflag.FlagSet) (secure *tls.Config, err error) {
	if f.Start = time.Now().Truncate(time.Second); f.start != "" {
		if f.Start, err = input.Date(f.start); err != nil {
			return nil, fmt.Errorf("start: %w", err)
		}
	}
	var badEvents error
	f.Events, badEvents = readEvents(f.eventsFile)
	if f.Binding, err = loadBinding(f.binding); err != nil || badEvents != nil {
		return nil, cmp.Or(err, badEvents)
	}
	if f.SPAPI = isSPAPI(f.binding); f.SPAPI && !flags.Changed("ttl") {
		f.TTL = mockserver.Values[time.Duration]{} // it has a default of its own
	}
	if f.eventsFile != "" && !flags.Changed("backlog") {
		f.Backlog = 0
	}
	if f.certFile == "" && f.keyFile == "" {
		return nil, nil
	}
	certificate, err := tls.LoadX509KeyPair(f.certFile, f.keyFile)
	if err != nil {
		return nil, fmt.Errorf("tls-cert and tls-key must name a PEM certificate and its key: %w", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{certificate}}, nil
}

// readEvents returns none for no file.
func readEvents(path string) ([]protocol.Event, error) {
	if path == "" {
		return nil, nil
	}
	content, err := input.ReadFile(path, maxEventsFileBytes)
	if err != nil {
		return nil, err
	}
	events, err := feed.Parse(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if len(events) == 0 {
		return nil, fmt.Errorf("%s has no events", path)
	}
	return events, nil
}

func healthCommand() *cobra.Command {
	var address, certFile string
	command := &cobra.Command{
		Use: "health", Short: "Check that the mock with these settings answers", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			host, port, _ := net.SplitHostPort(address) // a bad address fails below
			if host == "" || net.ParseIP(host).IsUnspecified() {
				host = "127.0.0.1"
			}
			target := "http://" + net.JoinHostPort(host, port) + "/healthz"
			if certFile != "" {
				target = strings.Replace(target, "http", "https", 1)
			}
			request, err := http.NewRequestWithContext(command.Context(), http.MethodGet, target, nil)
			if err != nil {
				return err
			}
			// It sends nothing secret, and the certificate need not name the address that the mock listens on.
			client := http.Client{Timeout: 2 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}} //nolint:gosec // as above
			response, err := client.Do(request)
			if err == nil {
				if err = response.Body.Close(); response.StatusCode != http.StatusOK {
					err = errors.New(response.Status)
				}
			}
			if err != nil {
				fmt.Fprintln(command.ErrOrStderr(), "unhealthy:", err)
				return exitStatus(1) // Docker reserves 2
			}
			return nil
		},
	}
	command.Flags().StringVar(&address, "addr", defaultAddress, "`address` that the mock listens on")
	command.Flags().StringVar(&certFile, "tls-cert", "", "set if the mock serves HTTPS")
	addConfigFlag(command.Flags())
	return command
}
