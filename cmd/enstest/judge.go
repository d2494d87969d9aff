package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/enstest/enstest/internal/report"
)

func judgeCommand() *cobra.Command {
	var output outputFlags
	command := &cobra.Command{
		Use: "judge [flags] FILE", Short: "Judge or draw the histories that --record saved", Args: cobra.ExactArgs(1),
		Example: "  enstest judge --report html:run.html run.jsonl",
		RunE: func(command *cobra.Command, args []string) error {
			file, err := os.Open(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			if err := output.begin(command, 0, args[0]); err != nil {
				return err
			}
			results, err := report.JudgeRecord(file)
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			output.console.Total = len(results)
			for _, result := range results {
				output.console.Result(result)
			}
			return output.finish(command, results, "")
		},
	}
	output.add(command.Flags())
	return command
}
