package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/enstest/enstest/cmd/enstest/internal/config"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/judge/ledger"
	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/launcher/docker"
	"github.com/enstest/enstest/internal/probe"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/steps"
)

func checkJobs(jobs int) error {
	if most := 256; jobs < 0 || jobs > most {
		return fmt.Errorf("--jobs must be from 1 to %d", most)
	}
	return nil
}

// launchFlags say how to run a client, and what to hold it to.
type launchFlags struct {
	harness.Config
	external               launcher.External
	command                []string
	image, guarantee, pace string
	jobs                   int
}

func (f *launchFlags) add(flags *pflag.FlagSet) {
	addConfigFlag(flags)
	flags.StringArrayVar(&f.command, "command", nil, "the client's command, for the config file")
	flags.Lookup("command").Hidden = true
	flags.StringVar(&f.image, "image", "", "run the client as a container of this image; COMMAND is then optional")
	flags.StringVar(&f.external.DeliveredCmd, "delivered-cmd", "", "shell `command` that prints a line per stored event (default: $ENS_STATE_DIR/events.jsonl)")
	flags.StringVar(&f.Key, "delivered-key", ledger.EventID, "`field` that identifies a stored event")
	flags.StringVar(&f.external.ResetCmd, "reset-cmd", "", "shell `command` that clears outside state before each scenario")
	flags.StringVar(&f.external.BreakCmd, "break-store-cmd", "", "shell `command` that makes an outside store refuse writes")
	flags.StringVar(&f.external.MendCmd, "mend-store-cmd", "", "shell `command` that makes it take them again")
	flags.BoolVar(&f.Overlap, "overlap", false, "the deployment can run two copies at once, so try that")
	flags.StringVar(&f.guarantee, "guarantee", "exactly-once", "what the client promises: exactly-once or at-least-once")
	addDuration(flags, &f.LookBack, "look-back", protocol.DefaultLookBack, "under at-least-once, how far back repeats may begin when a read is reopened")
	flags.StringSliceVar(&f.EventTypes, "event-types", nil, "`types` that the client must read, such as ssn,claim (default: ssn)")
	flags.IntVar(&f.Accounts, "account-count", 1, "how many accounts the client must read, with the tokens in $ENS_TOKENS")
	addSeedFlag(flags)
	flags.StringVar(&f.pace, "pace", "", "the client's `pace` as a run printed it, to repeat that run (default: measured)")
	flags.IntVar(&f.jobs, "jobs", 0, "scenarios at once (default: four per core; one if they might share state or an endpoint)")
	addDuration(flags, &f.Settle, "settle", 0, "how long a client may get nowhere (default: 3s, or more for one that is seen to pause)")
	addDuration(flags, &f.StartTimeout, "start-timeout", harness.DefaultLimit, "how long a process may take to make its first call")
	addDuration(flags, &f.HangLimit, "hang-limit", harness.DefaultLimit, "how long a call is left unanswered")
	addDuration(flags, &f.RestartEvery, "restart-every", 0, "start a client that exits on this schedule, and hold it to waits across restarts")
	addNamespaceFlag(flags, &f.Namespace)
	flags.SetInterspersed(false) // what follows the client's command is its own
}

func (f *launchFlags) run(command *cobra.Command, args []string) (_ *steps.Run, err error) {
	if len(args) == 0 {
		if args = f.command; len(args) == 1 && strings.ContainsAny(args[0], " \t") && f.image == "" {
			args = launcher.ShellArgs(args[0])
		}
	}
	var badGuarantee error
	f.AtLeastOnce, badGuarantee = protocol.ParseGuarantee(f.guarantee)
	f.Pace, err = harness.ParsePace(f.pace)
	if err := cmp.Or(badGuarantee, err, checkJobs(f.jobs)); err != nil {
		return nil, err
	}
	if f.external.SharesState() || f.Source != nil {
		f.jobs = cmp.Or(f.jobs, 1)
	}
	switch {
	case (f.external.BreakCmd == "") != (f.external.MendCmd == ""):
		return nil, errors.New("pass both --break-store-cmd and --mend-store-cmd, or neither")
	case f.image != "":
		if f.external.Runtime, err = docker.New(command.Context(), f.image, args); err != nil {
			return nil, err
		}
	case len(args) == 0:
		return nil, errors.New("name the client: put its command after --, or set command in " + config.DefaultFile)
	default:
		f.external.Runtime = launcher.Command(args)
	}
	f.Client = f.external
	config, err := f.Complete()
	return &steps.Run{Client: config, Seed: seedOf(command.Flags()), Jobs: f.jobs}, err
}

// again returns the flags that repeat a run, once its contract scenario has ended.
func again(run *steps.Run) []string {
	return []string{"--seed", strconv.FormatUint(run.Seed, 10), "--pace", run.Client.Pace.String()}
}

func describe(run *steps.Run) string {
	return fmt.Sprintf("seed %d, pace %v", run.Seed, run.Client.Pace)
}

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
	scenarios, err := f.suite.choose(command, steps.ChooseForClient)
	if err == nil && f.address != "" {
		f.launch.Source, f.remote.endpoint.Lifetime = &f.remote.endpoint, command.Context()
		err = f.remote.connect(f.address, f.launch.Namespace)
	}
	if err != nil {
		return err
	}
	run, err := f.launch.run(command, args)
	if err != nil {
		return err
	}
	run.OnResult = func(result *suite.Result) { f.suite.tell(result, again(run)...) }
	results := run.JudgeClient(command.Context(), scenarios)
	note := describe(run)
	if f.address != "" {
		note += fmt.Sprintf(", %d calls to the endpoint", f.remote.endpoint.Calls.Load())
	}
	return f.suite.finish(command, results, note)
}
