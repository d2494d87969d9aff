package suite

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/enstest/enstest/features"
	"github.com/enstest/enstest/internal/testkit"
)

const sample = `@all
Feature: Sample
  Background:
    Given a start

  @a @slow
  Scenario: One
    Then an end

  @b
  Scenario Outline: Two
    Then <x>
    Examples:
      | x |
      | p |
      | q |

  Scenario: One more
    Then an end
`

func names(scenarios []Scenario) string {
	var all []string
	for _, s := range scenarios {
		all = append(all, s.Name)
	}
	return strings.Join(all, ", ")
}

func TestSelection(t *testing.T) {
	scenarios := testkit.Must(Parse("s.feature", []byte(sample)))
	for selection, want := range map[Selection]string{
		{Tags: "@a or @b"}:                   "One, Two, Two",
		{Tags: "@ALL and not (@a or @b)"}:    "One more",
		{Tags: "@b or @a and not @slow"}:     "Two, Two",
		{Name: "One"}:                        "One",
		{Name: "one"}:                        "One, One more",
		{Shard: "1/3"}:                       "One, One more",
		{Shard: "2/2", Tags: "not @nothing"}: "Two, One more",
	} {
		testkit.Equal(t, names(testkit.Must(selection.Apply(scenarios))), want)
	}
	for selection, want := range map[Selection]string{
		{Tags: "@a,"}: "neither a tag", {Tags: "~@a"}: "neither a tag", {Tags: "@a and"}: "cannot read", {Tags: "@a @b"}: "cannot read",
		{Tags: "@nothing"}: "no scenario is selected", {Shard: "0/2"}: "i/n", {Shard: "1/2x"}: "i/n",
	} {
		_, err := selection.Apply(scenarios)
		testkit.Fails(t, err, want)
	}
}

func TestLoad(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "s.Feature")
	testkit.Check(t, os.WriteFile(path, []byte("\ufeff"+strings.ReplaceAll(sample, "\n", "\r\n")), 0o600))
	for want, paths := range map[string][]string{
		"One, Two, Two #2, One more": {folder, path},
		"Two, Two #2":                {path + ":11"},
		"One, Two #2":                {path + ":16", path + ":7"},
		"The client reads from its start date and keeps polling, One more": {"builtin/contract.feature", path + ":18"},
	} {
		scenarios, _, err := Load(features.Client, paths)
		testkit.Check(t, err)
		testkit.Equal(t, names(scenarios), want)
	}
	_, _, err := Load(features.Client, []string{path + ":2"})
	testkit.Fails(t, err, "no scenario here")
}

// Each of these would otherwise run a weaker scenario than was written, or none, and pass.
func TestLinesThatGherkinWouldDropAreRefused(t *testing.T) {
	for content, want := range map[string]string{
		"Feature: f\n Scenario: s\n  given a start\n  Then an end\n":                  `write its keyword as "Given"`,
		"Feature: f\n scenario: lost\n  Given a start\n Scenario: s\n  Then an end\n": `write its keyword as "Scenario"`,
		"Feature: f\n Scenario: s\n":                                                  "needs 1 to 200 steps",
		"Feature: f\n Scenario Outline: s\n  Then <x>\n  Examples:\n   | x |\n":       "no rows",
		"feature: f\n": "not Gherkin",
	} {
		_, err := Parse("s.feature", []byte(content))
		testkit.Fails(t, err, want)
	}
}

func TestExitStatus(t *testing.T) {
	for want, runs := range map[int][][]Status{
		Conforms:       {{Passed, Skipped}, {Passed, Known}},
		DoesNotConform: {{Passed, Failed}, {Inconclusive, Failed}},
		CouldNotJudge:  {{}, {Skipped}, {Passed, Inconclusive}},
	} {
		for _, statuses := range runs {
			var results []Result
			for _, status := range statuses {
				results = append(results, Result{Verdict: Verdict{Status: status}})
			}
			testkit.Equal(t, ExitStatus(results), want)
		}
	}
}

func FuzzTags(f *testing.F) {
	f.Add("@a and not (@b or @c)")
	f.Fuzz(func(t *testing.T, expression string) {
		matches, err := parseTags(expression)
		opposite, oppositeErr := parseTags("not (" + expression + ")")
		if scenario := (Scenario{Tags: []string{"@a"}}); err == nil && oppositeErr == nil && matches(scenario) == opposite(scenario) {
			t.Errorf("%q and its negation agree", expression)
		}
	})
}
