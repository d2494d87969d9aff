package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/enstest/enstest/internal/probe"
	"github.com/enstest/enstest/internal/report"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/steps"
)

type clientFlags struct {
	launch  launchFlags
	suite   suiteFlags
	remote  remoteFlags
	address string
}

func clientCommand() *cobra.Command {
	f := &clientFlags{}
	command := &cobra.Command{
		Use: "client [flags] -- COMMAND [ARG...]", Short: "Judge a client", RunE: f.run,
		Long: "Judge a client. It is started for each scenario with ENS_ENDPOINT, ENS_TOKEN, ENS_EVENT_TYPE, ENS_START_DATE\n" +
			"and ENS_STATE_DIR, and appends a line for each event to $ENS_STATE_DIR/events.jsonl, unless --delivered-cmd\n" +
			"says how to read its store.",
		Example: "  enstest client -- python3 poller.py\n" +
			"  enstest client --delivered-cmd 'sqlite3 \"$ENS_STATE_DIR/db\" \"select id from events\"' -- ./poller\n" +
			"  enstest client --tags @smoke --report junit:ens.xml --image my-poller",
	}
	flags := command.Flags()
	f.launch.add(flags)
	f.suite.add(flags)
	f.suite.addRecord(flags)
	flags.StringVar(&f.address, "endpoint", "", "`URL` of a real endpoint to take the events from (default: the mock)")
	flags.Int64Var(&f.remote.endpoint.MaxCalls, "max-calls", probe.DefaultMaxCalls, "most calls to send to that endpoint")
	addDuration(flags, &f.remote.endpoint.MaxWait, "max-wait", probe.DefaultMaxWait, "longest wait of that endpoint to sit out")
	f.remote.add(flags)
	return command
}

func (f *clientFlags) run(command *cobra.Command, args []string) error {
	choose := steps.ChooseForClient
	if isSPAPI(f.launch.binding) {
		choose = steps.ChooseForSPAPI
	}
	scenarios, err := f.suite.choose(command, choose)
	if err == nil && f.address != "" {
		f.launch.Source, f.remote.endpoint.Lifetime = &f.remote.endpoint, command.Context()
		err = f.remote.connect(f.address, f.launch.binding, f.launch.Namespace)
	}
	if err != nil {
		return err
	}
	run, err := f.launch.newRun(command, args)
	if err != nil {
		return err
	}
	run.OnResult = func(result *suite.Result) { f.suite.tell(result, repeatFlags(run)...) }
	run.Say, run.FailFast = f.suite.console.Say, f.suite.failFast
	results := run.JudgeClient(command.Context(), scenarios)
	if !command.Flags().Changed("time-scale") && f.address == "" && f.launch.image == "" && report.MostlySleep(results) {
		f.suite.advice = "The client slept for most of this run. --time-scale 60 runs its clock 60 times as fast."
	}
	note := seedAndPace(run)
	if f.address != "" {
		note += fmt.Sprintf(", %d calls to the endpoint", f.remote.endpoint.Calls.Load())
	}
	return f.suite.finish(command, results, note)
}
