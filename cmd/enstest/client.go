package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/enstest/enstest/features"
	"github.com/enstest/enstest/internal/clientsuite"
	"github.com/enstest/enstest/internal/config"
	"github.com/enstest/enstest/internal/docker"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/remote"
	"github.com/enstest/enstest/internal/stored"
)

const maxJobs = 256

// launchFlags say how to run a client, and what to hold it to.
type launchFlags struct {
	harness.Config
	external         launcher.External
	command          []string
	image, guarantee string
	jobs             int
}

func (f *launchFlags) add(flags *pflag.FlagSet) {
	addConfigFlag(flags)
	flags.StringArrayVar(&f.command, "command", nil, "the client's command, for the config file")
	flags.Lookup("command").Hidden = true
	flags.StringVar(&f.image, "image", "", "run the client as a container of this image; COMMAND is then optional")
	flags.StringVar(&f.external.DeliveredCmd, "delivered-cmd", "", "shell `command` that prints a line per stored event (default: $ENS_STATE_DIR/events.jsonl)")
	flags.StringVar(&f.Key, "delivered-key", stored.EventID, "`field` that identifies a stored event")
	flags.StringVar(&f.external.ResetCmd, "reset-cmd", "", "shell `command` that clears outside state before each scenario")
	flags.StringVar(&f.guarantee, "guarantee", "exactly-once", "what the client promises: exactly-once or at-least-once")
	addSeedFlag(flags)
	flags.IntVar(&f.jobs, "jobs", 0, "scenarios at once (default: four per core; one if they might share state or an endpoint)")
	addDuration(flags, &f.Settle, "settle", 0, "how long a client may get nowhere (default: 3s, or more for one that is seen to pause)")
	addDuration(flags, &f.StartTimeout, "start-timeout", harness.DefaultLimit, "how long a process may take to make its first call")
	addDuration(flags, &f.HangLimit, "hang-limit", harness.DefaultLimit, "how long a call is left unanswered")
	addDuration(flags, &f.RestartEvery, "restart-every", 0, "start a client that exits on this schedule, and hold it to waits across restarts")
	addNamespaceFlag(flags, &f.Namespace)
	flags.SetInterspersed(false) // what follows the client's command is its own
}

// harness also settles the number of jobs.
func (f *launchFlags) harness(ctx context.Context, args []string) (_ *harness.Harness, err error) {
	if len(args) == 0 {
		if args = f.command; len(args) == 1 && strings.ContainsAny(args[0], " \t") && f.image == "" {
			args = launcher.ShellArgs(args[0])
		}
	}
	if f.AtLeastOnce, err = history.ParseGuarantee(f.guarantee); err != nil {
		return nil, err
	}
	switch {
	case f.jobs < 0 || f.jobs > maxJobs:
		return nil, fmt.Errorf("--jobs must be from 1 to %d", maxJobs)
	case f.jobs > 0:
	case f.external.SharesState() || f.Source != nil:
		f.jobs = 1
	default:
		f.jobs = clientsuite.DefaultJobs()
	}
	switch {
	case f.image != "":
		if f.external.Runtime, err = docker.New(ctx, f.image, args); err != nil {
			return nil, err
		}
	case len(args) == 0:
		return nil, errors.New("name the client: put its command after --, or set command in " + config.DefaultFile)
	default:
		f.external.Runtime = launcher.Command(args)
	}
	f.Client = f.external
	return harness.New(f.Config), nil
}

type clientFlags struct {
	launch   launchFlags
	suite    suiteFlags
	remote   remoteFlags
	endpoint string
	maxCalls int
	maxWait  time.Duration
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
	flags.StringVar(&f.endpoint, "endpoint", "", "`URL` of a real endpoint to take the events from (default: the mock)")
	flags.IntVar(&f.maxCalls, "max-calls", remote.DefaultMaxCalls, "most calls to send to that endpoint")
	addDuration(flags, &f.maxWait, "max-wait", remote.DefaultMaxWait, "longest wait of that endpoint to sit out")
	f.remote.add(flags)
	return command
}

func (f *clientFlags) run(command *cobra.Command, args []string) error {
	ctx, seed := command.Context(), seedOf(command.Flags())
	scenarios, err := f.suite.choose(command, features.Client, clientsuite.Vocabulary.Check)
	if err != nil {
		return err
	}
	var source *remote.Endpoint
	if f.endpoint != "" {
		connected, err := f.remote.connect(f.endpoint, f.launch.Namespace)
		if err != nil {
			return err
		}
		source = remote.New(ctx, connected.client)
		source.MaxCalls, source.MaxWait, source.Emit = f.maxCalls, f.maxWait, connected.emit
		f.launch.Source = source
	}
	h, err := f.launch.harness(ctx, args)
	if err != nil {
		return err
	}
	runner := clientsuite.Runner(h, seed, f.launch.jobs)
	runner.OnResult = f.suite.onResult(command, args, "--seed", strconv.FormatUint(seed, 10))
	results, note := clientsuite.Run(ctx, runner, scenarios), fmt.Sprint("seed ", seed)
	if source != nil {
		note += fmt.Sprintf(", %d calls to the endpoint", source.Calls())
	}
	return f.suite.finish(command, results, note)
}
