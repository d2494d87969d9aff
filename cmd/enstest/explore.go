package main

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/enstest/enstest/internal/explore"
	"github.com/enstest/enstest/internal/report"
	"github.com/enstest/enstest/internal/suite"
)

type exploreFlags struct {
	launch launchFlags
	output outputFlags
	time   time.Duration
	out    string
}

func exploreCommand() *cobra.Command {
	f := &exploreFlags{}
	command := &cobra.Command{
		Use: "explore [flags] -- COMMAND [ARG...]", Short: "Search for a mix of faults that a client fails", RunE: f.run,
		Long:    "Run random schedules of arrivals, faults and kills on a client. A failure is shrunk and saved as a scenario.",
		Example: "  enstest explore --time 5m --out found.feature -- python3 poller.py\n  enstest client --features found.feature -- python3 poller.py",
	}
	flags := command.Flags()
	addDuration(flags, &f.time, "time", time.Minute, "how long to search")
	flags.StringVar(&f.out, "out", "", "feature `file` to save a failure in (default: explore-SEED.feature)")
	f.launch.add(flags)
	f.output.add(flags)
	f.output.addRecord(flags)
	return command
}

func (f *exploreFlags) run(command *cobra.Command, args []string) error {
	seed := seedOf(command.Flags())
	if f.out == "" {
		f.out = fmt.Sprintf("explore-%d.feature", seed)
	}
	if f.time == 0 {
		return errors.New("--time must be longer than 0")
	}
	h, err := f.launch.harness(command.Context(), args)
	if err != nil {
		return err
	}
	if err := errors.Join(report.CheckWritable(f.out), f.output.begin(command, 1)); err != nil {
		return err
	}
	search := explore.Search{Harness: h, Seed: seed, Time: f.time, Jobs: f.launch.jobs, Progress: f.output.console.Progress}
	outcome := search.Run(command.Context(), f.out)
	if outcome.Feature != "" {
		outcome.Result.Repeat = repeatCommand(command, "client", args, []string{"--features", f.out})
		f.output.console.Progress("")
		fmt.Fprintf(command.OutOrStdout(), "%s\n", outcome.Feature)
		if err := os.WriteFile(f.out, []byte(outcome.Feature), 0o644); err != nil {
			fmt.Fprintln(command.ErrOrStderr(), "enstest:", err)
		}
	}
	f.output.console.Result(outcome.Result)
	return f.output.finish(command, []suite.Result{outcome.Result}, fmt.Sprintf("seed %d, %d schedules", seed, outcome.Judged))
}
