package main

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/enstest/enstest/cmd/enstest/internal/config"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/launcher/docker"
	"github.com/enstest/enstest/internal/launcher/faketime"
	"github.com/enstest/enstest/internal/launcher/intercept"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/spapi"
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
	external                                    launcher.External
	command                                     []string
	image, guarantee, pace, binding, eventsFile string
	hosts                                       []string
	jobs                                        int
}

func (f *launchFlags) add(flags *pflag.FlagSet) {
	addConfigFlag(flags)
	flags.StringArrayVar(&f.command, "command", nil, "the client's command, for the config file")
	flags.Lookup("command").Hidden = true
	flags.StringVar(&f.image, "image", "", "run the client as a container of this image; COMMAND is then optional")
	flags.StringVar(&f.external.DeliveredCmd, "delivered-cmd", "", "shell `command` that prints a line per stored event (default: $ENS_STATE_DIR/events.jsonl)")
	flags.StringVar(&f.external.DeliveredFrom, "delivered-from", "", "`output` of a client that keeps no events: stdout, or webhook ($ENS_WEBHOOK_URL)")
	flags.StringVar(&f.external.DeliveredPath, "delivered-path", "", "`path` to the events inside each object of that output, such as record")
	flags.StringVar(&f.Key, "delivered-key", "", "`field` that identifies a stored event (default: its EventId)")
	flags.StringVar(&f.external.ResetCmd, "reset-cmd", "", "shell `command` that clears outside state before each scenario")
	flags.StringVar(&f.external.BreakCmd, "break-store-cmd", "", "shell `command` that makes an outside store refuse writes")
	flags.StringVar(&f.external.MendCmd, "mend-store-cmd", "", "shell `command` that makes it take them again")
	flags.BoolVar(&f.Overlap, "overlap", false, "the deployment can run two copies at once, so try that")
	flags.StringVar(&f.guarantee, "guarantee", "", "what the client promises: exactly-once or at-least-once (default: the first; with --delivered-from, the second)")
	addDuration(flags, &f.LookBack, "look-back", protocol.DefaultLookBack, "under at-least-once, how far back repeats may begin when a read is reopened")
	flags.StringSliceVar(&f.EventTypes, "event-types", nil, "`types` that the client must read, such as ssn,claim (default: ssn)")
	flags.IntVar(&f.Accounts, "account-count", 1, "how many accounts the client must read, with the tokens in $ENS_TOKENS")
	flags.IntVar(&f.TimeScale, "time-scale", 1, "run the scenarios' clock and the client's `N` times as fast, through libfaketime")
	addSeedFlag(flags)
	flags.StringVar(&f.pace, "pace", "", "the client's `pace` as a run printed it, to repeat that run (default: measured)")
	flags.IntVar(&f.jobs, "jobs", 0, "scenarios at once (default: four per core; one if they might share state or an endpoint)")
	addDuration(flags, &f.Settle, "settle", 0, "how long a client may get nowhere (default: 3s, or more for one that is seen to pause)")
	addDuration(flags, &f.StartTimeout, "start-timeout", harness.DefaultLimit, "how long a process may take to make its first call")
	addDuration(flags, &f.HangLimit, "hang-limit", harness.DefaultLimit, "how long a call is left unanswered")
	addDuration(flags, &f.RestartEvery, "restart-every", 0, "start a client that exits on this schedule, and hold it to waits across restarts")
	addBindingFlag(flags, &f.binding)
	flags.StringSliceVar(&f.hosts, "intercept", nil, "HTTPS `host` that the client has fixed, to stand in for through a proxy; repeatable")
	flags.StringVar(&f.external.Listen, "listen", "", "`address` for the endpoint, for a client whose URL is in a config file (default: a free port)")
	flags.StringVar(&f.Token, "client-token", "", "the `token` that such a client sends (default: one drawn for $ENS_TOKEN)")
	flags.StringVar(&f.eventsFile, "events", "", "JSON or JSON Lines `file` of sample events, to send in place of generated ones")
	markPaths(flags, "events")
	addNamespaceFlag(flags, &f.Namespace)
	flags.SetInterspersed(false) // what follows the client's command is its own
}

func (f *launchFlags) newRun(command *cobra.Command, args []string) (_ *steps.Run, err error) {
	if len(args) == 0 {
		if args = f.command; len(args) == 1 && strings.ContainsAny(args[0], " \t") && f.image == "" {
			args = launcher.ShellArgs(args[0])
		}
	}
	if err := cmp.Or(f.read(), checkJobs(f.jobs), f.check()); err != nil {
		return nil, err
	}
	if f.external.SharesState() || f.Source != nil {
		f.jobs = cmp.Or(f.jobs, 1)
	}
	switch {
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

// read parses the flags that need it, and the files that they name.
func (f *launchFlags) read() error {
	var errs [5]error
	f.external.DeliveredFrom = strings.ToLower(f.external.DeliveredFrom)
	if f.external.DeliveredFrom != "" { // no client can hand an event on and save its place in one step
		f.guarantee = cmp.Or(f.guarantee, "at-least-once")
	}
	if host, port, err := net.SplitHostPort(f.external.Listen); err == nil && host == "" {
		f.external.Listen = "127.0.0.1:" + port
	}
	f.AtLeastOnce, errs[0] = protocol.ParseGuarantee(f.guarantee)
	f.Pace, errs[1] = harness.ParsePace(f.pace)
	f.Binding, errs[2] = loadBinding(f.binding)
	f.Samples, errs[3] = readEvents(f.eventsFile)
	if f.SPAPI = isSPAPI(f.binding); f.SPAPI {
		f.hosts = append(f.hosts, spapi.Hosts...)
	}
	if len(f.hosts) > 0 {
		f.external.Intercept, errs[4] = intercept.New(f.hosts)
	}
	return cmp.Or(errs[:]...)
}

func (f *launchFlags) check() error {
	switch e, outputs := f.external, []string{launcher.Stdout, launcher.Webhook}; {
	case (e.BreakCmd == "") != (e.MendCmd == ""):
		return errors.New("pass both --break-store-cmd and --mend-store-cmd, or neither")
	case e.DeliveredFrom != "" && !slices.Contains(outputs, e.DeliveredFrom):
		return input.Unknown("output", e.DeliveredFrom, outputs)
	case e.DeliveredFrom != "" && e.DeliveredCmd != "":
		return errors.New("pass --delivered-from or --delivered-cmd, not both")
	case e.DeliveredFrom == "" && e.DeliveredPath != "":
		return errors.New("--delivered-path goes with --delivered-from")
	case e.Listen != "" && f.jobs > 1:
		return errors.New("--listen has one address, so scenarios must run one at a time: leave --jobs out")
	case f.TimeScale > 1 && f.image != "":
		return errors.New("--time-scale cannot reach into a container: run enstest inside the image instead")
	case f.TimeScale > 1:
		return faketime.Check()
	}
	return nil
}

// repeatFlags returns the flags that repeat a run, once its contract scenario has ended.
func repeatFlags(run *steps.Run) []string {
	return []string{"--seed", strconv.FormatUint(run.Seed, 10), "--pace", run.Client.Pace.String()}
}

func seedAndPace(run *steps.Run) string {
	return fmt.Sprintf("seed %d, pace %v", run.Seed, run.Client.Pace)
}
