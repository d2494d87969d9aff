package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/enstest/enstest/internal/config"
	"github.com/enstest/enstest/internal/report"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/text"
)

// outputFlags say where results go.
type outputFlags struct {
	reports []string
	record  string
	verbose bool

	files   []report.File
	console report.Console
	began   time.Time
}

func (f *outputFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.reports, "report", nil, "`FORMAT:FILE` to write, with junit, cucumber or html; repeatable")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "list passes too, and tell every failure in full")
}

func (f *outputFlags) addRecord(flags *pflag.FlagSet) {
	flags.StringVar(&f.record, "record", "", "`file` to save the histories in, for enstest judge")
}

func (f *outputFlags) begin(command *cobra.Command, total int) (err error) {
	f.console, f.began = report.Console{Out: command.OutOrStdout(), Verbose: f.verbose, Total: total}, time.Now()
	f.files, err = report.Files(f.reports, f.record)
	return err
}

func (f *outputFlags) finish(command *cobra.Command, results []suite.Result, note string) error {
	run := report.Run{Title: command.CommandPath(), Results: results, Duration: time.Since(f.began), Note: note}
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
	features  []string
	knownPath string
	list      bool

	known suite.KnownFailures
	stale []suite.Result
}

func (f *suiteFlags) add(flags *pflag.FlagSet) {
	flags.StringArrayVar(&f.features, "features", nil, "feature file, folder or FILE:LINE to run; repeatable, with `path` \"builtin\" for the built-in ones")
	flags.StringVar(&f.Tags, "tags", "", "Cucumber tag `expression`, such as \"@expiry and not @assumed\"")
	flags.StringVar(&f.Name, "name", "", "a scenario's name, or part of several")
	flags.StringVar(&f.Shard, "shard", "", "run part `i/n` of the selection")
	flags.BoolVar(&f.list, "list", false, "list the selection and run nothing")
	flags.StringVar(&f.knownPath, "known-failures", "", "`file` of scenario names that are expected to fail")
	f.outputFlags.add(flags)
	markPaths(flags, "features", "known-failures")
}

// choose returns the scenarios to run. With --list it prints them, and returns the exit status as its error.
func (f *suiteFlags) choose(command *cobra.Command, builtin fs.FS, checkSteps func([]suite.Scenario) error) ([]suite.Scenario, error) {
	scenarios, loaded, err := suite.Load(builtin, f.features)
	if err != nil {
		return nil, err
	}
	if scenarios, err = f.Apply(scenarios); err != nil {
		return nil, err
	}
	if err := checkSteps(scenarios); err != nil {
		return nil, err
	}
	if f.list {
		for _, s := range scenarios {
			fmt.Fprintf(command.OutOrStdout(), "%s\t%s\t%s\n", s.Location(), s.Name, strings.Join(s.Tags, " "))
		}
		return nil, exitStatus(0)
	}
	if f.knownPath != "" {
		builtIn, _, err := suite.Load(builtin, nil)
		if err != nil {
			return nil, err
		}
		if f.known, err = suite.ReadKnownFailures(f.knownPath); err != nil {
			return nil, err
		}
		f.stale = f.known.Stale(f.knownPath, append(loaded, builtIn...))
	}
	return scenarios, f.begin(command, len(scenarios))
}

// onResult completes and prints each result. extra are further words for the command that repeats one.
func (f *suiteFlags) onResult(command *cobra.Command, args []string, extra ...string) func(*suite.Result) {
	return func(result *suite.Result) {
		f.known.Apply(result)
		if !result.Fatal {
			result.Repeat = repeatCommand(command, command.Name(), args, append(slices.Clone(extra), "--name", result.Name))
		}
		f.console.Result(*result)
	}
}

func (f *suiteFlags) finish(command *cobra.Command, results []suite.Result, note string) error {
	for _, stale := range f.stale {
		f.console.Result(stale)
	}
	return f.outputFlags.finish(command, append(results, f.stale...), note)
}

var (
	secretFlags = []string{"token", "other-token", "control-token"}
	// The others select, or would overwrite this run's files.
	notRepeated = append([]string{"seed", "tags", "name", "shard", "known-failures", "report", "record", "time", "out", "verbose"}, secretFlags...)
)

// repeatCommand returns the command line as typed, but for the subcommand's name and the extra words.
func repeatCommand(command *cobra.Command, name string, args, extra []string) string {
	words := append(selfWords(), name)
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Annotations[typed] == nil || slices.Contains(notRepeated, flag.Name) {
			return
		}
		values := []string{flag.Value.String()}
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		}
		for _, value := range values {
			words = append(words, "--"+flag.Name, value)
		}
	})
	if words = append(words, extra...); len(args) > 0 {
		words = append(append(words, "--"), args...)
	}
	for i, word := range words {
		words[i] = withoutSecrets(command.Flags(), word)
	}
	line, lead := text.ShellWords(words), " # set "
	for _, name := range secretFlags {
		if flag := command.Flags().Lookup(name); flag != nil && flag.Annotations[typed] != nil {
			line, lead = line+lead+config.Variable(name), ", "
		}
	}
	return line
}

func selfWords() []string {
	if strings.Contains(os.Args[0], "go-build") { // `go run` has removed its binary by the time the command is read
		return []string{"go", "run", "github.com/enstest/enstest/cmd/enstest"}
	}
	return []string{os.Args[0]}
}

// withoutSecrets also covers a token that was pasted into a URL or a shell command.
func withoutSecrets(flags *pflag.FlagSet, word string) string {
	if address, err := url.Parse(word); err == nil && address.Host != "" && (address.User != nil || address.RawQuery != "" && !strings.HasPrefix(address.RawQuery, "account=")) {
		address.User, address.RawQuery = nil, ""
		word = address.String()
	}
	for _, name := range secretFlags {
		const shortest = 4 // anything shorter would garble the command, and is no secret
		if secret, _ := flags.GetString(name); len(secret) >= shortest {
			word = strings.ReplaceAll(word, secret, "REDACTED")
		}
	}
	return word
}
