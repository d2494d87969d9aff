package main

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/enstest/enstest/internal/probe"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/steps"
)

type endpointFlags struct {
	suite                          suiteFlags
	remote                         remoteFlags
	otherToken, binding, namespace string
	jobs                           int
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
	addBindingFlag(flags, &f.binding)
	f.remote.add(flags)
	flags.StringVar(&f.otherToken, "other-token", "", "a second account's token, to try a foreign cookie with")
	addDuration(flags, &f.remote.endpoint.MaxWait, "max-wait", probe.DefaultMaxWait, "skip a scenario that would wait longer")
	flags.IntVar(&f.jobs, "jobs", steps.EndpointJobs, "scenarios at once")
	addNamespaceFlag(flags, &f.namespace)
	f.suite.add(flags)
	return command
}

func (f *endpointFlags) run(command *cobra.Command, args []string) error {
	ctx, endpoint := command.Context(), &f.remote.endpoint
	scenarios, err := f.suite.choose(command, steps.ChooseForEndpoint)
	if err != nil {
		return err
	} else if len(args) == 0 {
		return errors.New("name the endpoint, as in: enstest endpoint http://127.0.0.1:8080/ens")
	} else if err := cmp.Or(checkJobs(f.jobs), f.remote.connect(args[0], f.binding, f.namespace)); err != nil {
		return err
	}
	endpoint.Closed = f.otherToken != "" && f.remote.client.Token != ""
	other := *f.remote.client
	other.Token = f.otherToken
	if other.Token == "" && f.remote.control != nil {
		account, err := f.remote.control.NewAccount(ctx)
		if err != nil {
			return err
		}
		defer account.Remove(context.WithoutCancel(ctx)) //nolint:errcheck // a spare account on a mock does no harm
		other.Token = account.Token()
	}
	if other.Token != "" {
		endpoint.Other = &other
	}
	run := steps.Run{Jobs: f.jobs, FailFast: f.suite.failFast, OnResult: func(result *suite.Result) { f.suite.tell(result) }}
	return f.suite.finish(command, run.JudgeEndpoint(ctx, endpoint, scenarios), "")
}
