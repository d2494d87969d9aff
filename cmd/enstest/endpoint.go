package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/enstest/enstest/features"
	"github.com/enstest/enstest/internal/endpoint"
)

type endpointFlags struct {
	suite                 suiteFlags
	remote                remoteFlags
	target                endpoint.Target
	otherToken, namespace string
	jobs                  int
}

func endpointCommand() *cobra.Command {
	f := &endpointFlags{}
	command := &cobra.Command{
		Use: "endpoint [flags] URL", Short: "Judge a server", Args: cobra.MaximumNArgs(1), RunE: f.run,
		Example: "  enstest endpoint http://127.0.0.1:8080/ens\n" +
			"  ENSTEST_TOKEN=... enstest endpoint --binding soap --tags 'not @early' https://ens.example/ens",
	}
	flags := command.Flags()
	addConfigFlag(flags)
	f.remote.add(flags)
	flags.StringVar(&f.otherToken, "other-token", "", "a second account's token, to try a foreign cookie with")
	addDuration(flags, &f.target.MaxWait, "max-wait", endpoint.DefaultMaxWait, "skip a scenario that would wait longer")
	flags.IntVar(&f.jobs, "jobs", endpoint.DefaultJobs, "scenarios at once")
	addNamespaceFlag(flags, &f.namespace)
	f.suite.add(flags)
	return command
}

func (f *endpointFlags) run(command *cobra.Command, args []string) error {
	ctx := command.Context()
	scenarios, err := f.suite.choose(command, features.Endpoint, endpoint.Vocabulary.Check)
	switch {
	case err != nil:
		return err
	case len(args) == 0:
		return errors.New("name the endpoint, as in: enstest endpoint http://127.0.0.1:8080/ens")
	case f.jobs < 1 || f.jobs > maxJobs:
		return fmt.Errorf("--jobs must be from 1 to %d", maxJobs)
	}
	connected, err := f.remote.connect(args[0], f.namespace)
	if err != nil {
		return err
	}
	other := *connected.client
	other.Token, f.target.Closed = f.otherToken, f.otherToken != "" && connected.client.Token != ""
	if other.Token == "" && connected.control != nil {
		account, err := connected.control.NewAccount(ctx)
		if err != nil {
			return err
		}
		defer account.Remove(context.WithoutCancel(ctx)) //nolint:errcheck // a spare account on a mock does no harm
		other.Token = account.Token()
	}
	if f.target.Service, f.target.Emit = connected.client, connected.emit; other.Token != "" {
		f.target.Other = &other
	}
	runner := f.target.Runner(f.jobs)
	runner.OnResult = f.suite.onResult(command, args)
	return f.suite.finish(command, runner.Run(ctx, scenarios), "")
}
