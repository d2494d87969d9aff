package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/enstest/enstest/cmd/enstest/internal/config"
	"github.com/enstest/enstest/internal/report"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/words"
	"github.com/enstest/enstest/steps"
)

// outputFlags say where results go.
type outputFlags struct {
	reports []string
	record  string
	verbose bool

	files   []report.File
	console report.Console
	began   time.Time
	advice  string
}

func (f *outputFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.reports, "report", nil, "`FORMAT:FILE` to write, where FORMAT is one of "+strings.Join(report.Formats(), ", ")+"; repeatable")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "list passes too, and tell every failure in full")
}

func (f *outputFlags) addRecord(flags *pflag.FlagSet) {
	flags.StringVar(&f.record, "record", "", "`file` to save the histories in, for enstest judge")
}

func (f *outputFlags) begin(command *cobra.Command, total int, inputs ...string) (err error) {
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Annotations[config.PathAnnotation] != nil || flag.Name == "config" {
			inputs = append(inputs, flag.Value.String())
		}
	})
	f.console, f.began = report.Console{Out: command.OutOrStdout(), Verbose: f.verbose, Total: total}, time.Now()
	f.files, err = report.Files(f.reports, f.record, append(inputs, config.DefaultFile)...)
	return err
}

func (f *outputFlags) finish(command *cobra.Command, results []suite.Result, note string) error {
	run := report.Run{Title: command.CommandPath(), Results: results, Duration: time.Since(f.began), Note: note, Advice: f.advice}
	err := report.GitHub(command.OutOrStdout(), run)
	f.console.Finish(run)
	for _, file := range f.files {
		err = errors.Join(err, file.Write(run))
	}
	status := suite.ExitStatus(results)
	if err != nil {
		fmt.Fprintln(command.ErrOrStderr(), "enstest:", err)
		status = cmp.Or(status, suite.CouldNotJudge)
	}
	return exitStatus(status)
}

// suiteFlags choose scenarios.
type suiteFlags struct {
	outputFlags
	suite.Selection
	features       []string
	knownPath      string
	list, failFast bool

	known suite.KnownFailures
	stale []suite.Result
}

func (f *suiteFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.features, "features", nil, "feature file, folder or FILE:LINE to run; repeatable, with `path` \"builtin\" for the built-in ones")
	flags.StringVar(&f.Tags, "tags", "", "Cucumber tag `expression`, such as \"@expiry and not @assumed\"")
	flags.StringVar(&f.Name, "name", "", "a scenario's name, or part of several")
	flags.StringVar(&f.Shard, "shard", "", "run part `i/n` of the selection")
	flags.BoolVar(&f.failFast, "fail-fast", false, "end the run at its first failure")
	flags.BoolVar(&f.list, "list", false, "list the selection and run nothing")
	flags.StringVar(&f.knownPath, "known-failures", "", "`file` of scenario names that are expected to fail")
	f.outputFlags.add(flags)
	markPaths(flags, "features", "known-failures")
}

// choose returns the scenarios to run. With --list it prints them, and returns the exit status as its error.
func (f *suiteFlags) choose(command *cobra.Command, choose steps.Chooser) ([]suite.Scenario, error) {
	scenarios, loaded, err := choose(f.features, f.Selection)
	if err != nil {
		return nil, err
	}
	if f.list {
		for _, s := range scenarios {
			fmt.Fprintf(command.OutOrStdout(), "%s\t%s\t%s\n", s.Location(), s.Name, strings.Join(s.Tags, " "))
		}
		return nil, exitStatus(0)
	}
	if f.knownPath != "" {
		builtIn, _, _ := choose(nil, suite.Selection{}) // they are embedded
		if f.known, err = suite.ReadKnownFailures(f.knownPath); err != nil {
			return nil, err
		}
		f.stale = f.known.Stale(f.knownPath, append(loaded, builtIn...))
	}
	return scenarios, f.begin(command, len(scenarios), f.features...)
}

// tell completes and prints a result. It says only what to add to the command, since the user's own words may hold a password.
func (f *suiteFlags) tell(result *suite.Result, flags ...string) {
	if f.known.Apply(result); f.Shard != "" {
		flags = append(flags, "--shard", "1/1")
	}
	if !result.Fatal {
		result.Repeat = "run the same command with " + words.ShellWords(append(flags, "--name", result.Name))
	}
	f.console.Result(*result)
}

func (f *suiteFlags) finish(command *cobra.Command, results []suite.Result, note string) error {
	for _, stale := range f.stale {
		f.console.Result(stale)
	}
	return f.outputFlags.finish(command, append(results, f.stale...), note)
}
