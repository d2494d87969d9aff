package main

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/enstest/enstest/internal/clientsuite"
	"github.com/enstest/enstest/internal/endpoint"
	"github.com/enstest/enstest/internal/suite"
)

func stepsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "steps", Short: "List the steps that your own features can use", Args: cobra.NoArgs,
		Run: func(command *cobra.Command, _ []string) {
			out := command.OutOrStdout()
			fmt.Fprintf(out, "Steps for enstest client\n\nA {moment} is %s.\n\n", clientsuite.Moments)
			listSteps(out, clientsuite.Vocabulary)
			fmt.Fprint(out, "\nSteps for enstest endpoint\n\n")
			listSteps(out, endpoint.Vocabulary)
		},
	}
}

func listSteps[W suite.World](out io.Writer, vocabulary *suite.Vocabulary[W]) {
	for _, definition := range vocabulary.Definitions {
		fmt.Fprintf(out, "  %s\n", definition.Phrase)
		if definition.Help != "" {
			fmt.Fprintf(out, "      %s\n", definition.Help)
		}
	}
}
