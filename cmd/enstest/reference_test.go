//go:build unix

package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/enstest/enstest/fixtures/clients"
	"github.com/enstest/enstest/fixtures/servers"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/tap"
	"github.com/enstest/enstest/internal/testkit"
	"github.com/enstest/enstest/steps"
)

func TestTheGeneratedReferenceIsCurrent(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Reference\n\n[Rules](#rules), [flags](#commands-and-flags), [faults](#faults) and [steps](#steps). " +
		"`go test ./cmd/enstest -run Generated -update` writes this page from the code.\n")

	page.WriteString("\n## Rules\n\nEvery rule is judged in every scenario.\n\n| Rule | Broken when the client |\n|---|---|\n")
	for _, rule := range judge.Rules {
		fmt.Fprintf(&page, "| `%s` | %s |\n", rule.Name, rule.BrokenWhen)
	}

	page.WriteString("\n## Commands and flags\n\nA flag can also be set by a variable (`--back-off` is `ENSTEST_BACK_OFF`) or in [a config file](ci.md#project-settings).\n")
	described := map[string]string{}
	for _, command := range rootCommand().Commands() {
		describeCommand(&page, command, described)
	}

	page.WriteString("\n## Faults\n\nThese are the kinds that [the mock](mock.md#faults) can be given.\n\n| Kind | What happens |\n|---|---|\n")
	values := strings.NewReplacer("{count}", "`times`", "{duration}", "`wait`")
	for _, kind := range tap.Kinds {
		if !kind.ScenarioOnly {
			fmt.Fprintf(&page, "| `%s` | %s |\n", kind.Name, strings.TrimSpace(capitalised(values.Replace(kind.Phrase))+". "+kind.Help))
		}
	}

	page.WriteString("\n## Steps\n\n`enstest steps` prints these. [scenarios.md](scenarios.md#writing-your-own) shows how they fit together.\n\n```text\n")
	steps.List(&page)
	testkit.Golden(t, "../../docs/reference.md", page.String()+"```\n")
}

func capitalised(text string) string { return strings.ToUpper(text[:1]) + text[1:] }

// describeCommand only names the flags that an earlier command has in the same sense.
func describeCommand(page *strings.Builder, command *cobra.Command, described map[string]string) {
	fmt.Fprintf(page, "\n### enstest %s\n\n%s.\n", command.Use, command.Short)
	var rows string
	var same []string
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		if !slices.Contains([]string{"", "0", "false", "[]"}, flag.DefValue) {
			usage += " (default: " + flag.DefValue + ")"
		}
		if flag.Value.Type() == "bool" {
			value = ""
		}
		if described[flag.Name] == usage && !flag.Hidden {
			same = append(same, "`--"+flag.Name+"`")
		} else if described[flag.Name] = usage; !flag.Hidden {
			rows += fmt.Sprintf("| `%s` | %s |\n", strings.TrimSpace("--"+flag.Name+" "+value), usage)
		}
	})
	if rows != "" {
		page.WriteString("\n| Flag | Meaning |\n|---|---|\n" + rows)
	}
	if len(same) > 0 {
		page.WriteString("\nAs above: " + strings.Join(same, ", ") + ".\n")
	}
}

func TestTheGeneratedTableOfDefectsIsCurrent(t *testing.T) {
	rows := map[string]string{}
	for _, c := range clients.All {
		row := fmt.Sprintf("| `%s` | %s |", c.Name, c.About)
		for _, cell := range []string{strings.ReplaceAll("`"+c.Rule+"`", "``", ""), c.Scenario + strings.ReplaceAll(" (`"+strings.Join(c.Flags(), " ")+"`)", " (``)", "")} {
			if cell != "" {
				row += " " + cell + " |"
			}
		}
		rows[c.Kind()] += row + "\n"
	}
	for _, c := range clients.Sellers {
		rows["seller"] += strings.ReplaceAll(fmt.Sprintf("| `%s` | %s | `%s` | %s |\n", c.Name, c.About, c.Rule, c.Scenario), "`` | ", "none | ")
	}
	for _, s := range servers.All {
		rows["server"] += fmt.Sprintf("| %s | %s | %s |\n", s.About, s.Rule, s.Scenario)
	}
	testkit.Golden(t, "../../docs/defects.md", `# Defects that are caught

Each client here is the reference client with one thing changed, and `+"`enstest fixture NAME`"+` runs it. The tests check every
row. `+"`go test ./cmd/enstest -run Generated -update`"+` writes this page from the code in [fixtures](../fixtures).

## Faulty clients

| Fixture | It | Rule | Scenario |
|---|---|---|---|
`+rows["faulty"]+`
## Faulty clients that only a fast clock catches

| Fixture | It | Rule | Scenario |
|---|---|---|---|
`+rows["slow"]+`
## Clients that only exploring catches

| Fixture | It | Rule |
|---|---|---|
`+rows["subtle"]+`
## Right clients, which pass

| Fixture | It |
|---|---|
`+rows["right"]+`
## Clients of SP-API

| Fixture | It | Rule | Scenario |
|---|---|---|---|
`+rows["seller"]+`
## Faulty endpoints

| It | Rule | Scenario |
|---|---|---|
`+rows["server"])
}
