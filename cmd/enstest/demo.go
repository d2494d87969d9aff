package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/enstest/enstest/fixtures/clients"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/report"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/steps"
)

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use: "demo", Short: "See a right client pass and a faulty one get caught", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			faulty, _ := clients.Named("skips-ties") // a test runs the demo
			out := command.OutOrStdout()
			fmt.Fprintln(out, "The reference client, through the whole suite:")
			right, err := demonstrate(command, "reference", "")
			if err != nil {
				return err
			}
			fmt.Fprintf(out, "\nThe same client with one bug. It %s:\n", faulty.About)
			caught, err := demonstrate(command, faulty.Name, faulty.Scenario)
			switch {
			case err != nil:
				return err
			case command.Context().Err() != nil:
				return exitStatus(suite.CouldNotJudge)
			case suite.ExitStatus(right) != suite.Conforms || len(caught[0].Findings) == 0 || caught[0].Findings[0].Rule != judge.MissedEvent:
				fmt.Fprintln(out, "\nThe demo did not go as it should.")
				return exitStatus(suite.DoesNotConform)
			}
			fmt.Fprintln(out, "\nBoth verdicts are right. Now judge your own: enstest client -- COMMAND")
			return nil
		},
	}
}

func demonstrate(command *cobra.Command, fixture, scenario string) ([]suite.Result, error) {
	self, unknown := os.Executable()
	scenarios, _, unchosen := steps.ChooseForClient(nil, suite.Selection{Name: scenario})
	config, err := harness.Config{Client: launcher.External{Runtime: launcher.Command{self, "fixture", fixture}}}.Complete()
	if err := cmp.Or(unknown, unchosen, err); err != nil {
		return nil, err
	}
	console, began := report.Console{Out: command.OutOrStdout(), Total: len(scenarios)}, time.Now()
	run := steps.Run{Client: config, Seed: 1, OnResult: func(result *suite.Result) { console.Result(*result) }}
	results := run.JudgeClient(command.Context(), scenarios)
	console.Finish(report.Run{Results: results, Duration: time.Since(began)})
	return results, nil
}

func fixtureCommand() *cobra.Command {
	return &cobra.Command{
		Use: "fixture [NAME]", Short: "Run one of the built-in right and faulty clients, or list them", Args: cobra.MaximumNArgs(1),
		Example: "  enstest client -- enstest fixture reference\n  enstest client -- enstest fixture cookie-first",
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				table := tabwriter.NewWriter(command.OutOrStdout(), 0, 0, 2, ' ', 0)
				for _, client := range slices.Concat(clients.All, clients.Sellers) {
					fmt.Fprintf(table, "%s\t%s\t%s\n", client.Name, client.Kind(), client.About)
				}
				return table.Flush()
			}
			client, err := clients.Named(args[0])
			if err != nil {
				return err
			}
			if err := client.RunAsProcess(command.Context()); err != nil && !errors.Is(err, context.Canceled) {
				return err
			}
			return nil
		},
	}
}
