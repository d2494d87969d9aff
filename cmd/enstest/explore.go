package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/enstest/enstest/internal/explore"
	"github.com/enstest/enstest/internal/report"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/words"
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
	run, err := f.launch.newRun(command, args)
	if err != nil {
		return err
	} else if f.time == 0 {
		return errors.New("--time must be longer than 0")
	}
	f.out = cmp.Or(f.out, fmt.Sprintf("explore-%d.feature", run.Seed))
	if err := errors.Join(report.CheckWritable(f.out), f.output.begin(command, 1, f.out)); err != nil {
		return err
	}
	run.Say = f.output.console.Say
	result, found := run.Explore(command.Context(), &explore.Search{Time: f.time, Progress: f.output.console.Progress}, f.out)
	if found.Feature != "" {
		result.Repeat = "run `enstest client` on the same client with " + words.ShellWords(append(repeatFlags(run), "--features", f.out))
		f.output.console.Progress("")
		fmt.Fprintln(command.OutOrStdout(), found.Feature)
		if err := os.WriteFile(f.out, []byte(found.Feature), 0o644); err != nil {
			fmt.Fprintln(command.ErrOrStderr(), "enstest:", err)
		}
	}
	f.output.console.Result(result)
	return f.output.finish(command, []suite.Result{result}, fmt.Sprintf("%s, %d schedules", seedAndPace(run), found.Judged))
}
