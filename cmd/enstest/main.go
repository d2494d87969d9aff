// Command enstest is a mock of Amazon's Event Notification Web Service, and a judge of its clients and servers.
package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/enstest/enstest/cmd/enstest/internal/config"
	"github.com/enstest/enstest/cmd/enstest/internal/faststart"
	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/steps"
)

// exitStatus is an outcome that has been reported already.
type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprint("exit status ", int(e)) }

// version is set by scripts/release.
var version string

func init() { faststart.Restore() }

func main() {
	// Signals stay caught until the end, so that a second Ctrl-C or a closed pipe cannot cut the clean-up short.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	root := rootCommand()
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		root.SetOut(impatient{os.Stdout, ctx.Done()})
	}
	err := root.ExecuteContext(ctx)
	stop()
	status, reported := errors.AsType[exitStatus](err)
	if err != nil && !reported {
		status = suite.CouldNotJudge
		fmt.Fprintln(os.Stderr, "enstest:", err)
	}
	os.Exit(int(status))
}

// impatient is output that cannot keep an interrupted run from ending, even if nobody reads it.
type impatient struct {
	out         io.Writer
	interrupted <-chan struct{}
}

func (w impatient) Write(p []byte) (int, error) {
	written, own := make(chan error, 1), bytes.Clone(p)
	go func() {
		_, err := w.out.Write(own)
		written <- err
	}()
	select {
	case err := <-written:
		return len(p), err
	case <-w.interrupted:
	}
	select {
	case err := <-written:
		return len(p), err
	case <-time.After(200 * time.Millisecond):
		return 0, os.ErrDeadlineExceeded
	}
}

func rootCommand() *cobra.Command {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		version = info.Main.Version
	}
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use: "enstest", Version: version, SilenceErrors: true, SilenceUsage: true,
		Short: "A mock of Amazon's Event Notification Web Service, and a judge of its clients and servers",
		Long: `A mock of Amazon's Event Notification Web Service (ENS), and a judge of its clients and servers.

Each flag can also be set by a variable (--back-off is ENSTEST_BACK_OFF) or in enstest.yaml.
Exit status: 0 conforms, 1 does not conform, 2 could not judge.`,
		Example: "  enstest demo\n  enstest serve --backlog 5000\n  enstest client -- python3 poller.py",
		RunE: func(command *cobra.Command, _ []string) error {
			return errors.Join(command.Help(), exitStatus(suite.CouldNotJudge))
		},
		PersistentPreRunE: fillFlags,
	}
	listSteps := &cobra.Command{
		Use: "steps", Short: "List the steps that your own features can use", Args: cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) { steps.List(command.OutOrStdout()) },
	}
	root.AddCommand(demoCommand(), serveCommand(), clientCommand(), endpointCommand(), exploreCommand(), judgeCommand(),
		bindingCommand(), listSteps, fixtureCommand(), healthCommand())
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
			return input.Unknown("flag", unknown.GetSpecifiedName(), flagNames(command))
		}
		return err
	})
	for _, command := range root.Commands() {
		command.Flags().SortFlags = false
	}
	return root
}

func flagNames(commands ...*cobra.Command) (names []string) {
	for _, command := range commands {
		command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	}
	return names
}

func fillFlags(command *cobra.Command, _ []string) error {
	flags := command.Flags()
	if flags.Lookup("config") == nil {
		return nil
	}
	keys := slices.DeleteFunc(flagNames(command.Root().Commands()...), func(name string) bool { return name == "config" || name == "help" })
	return config.Fill(flags, keys)
}
