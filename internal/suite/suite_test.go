package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/enstest/enstest/internal/judge"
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

// A world ends as its last step says.
type world struct {
	status judge.Status
	during func()
}

func (w *world) Conclude(err error) (Result, error) {
	w.during()
	return Result{Verdict: judge.Verdict{Status: cmp.Or(w.status, judge.Passed), Fatal: w.status == judge.Inconclusive}}, err
}

var vocabulary = NewVocabulary(map[string]fs.FS{Builtin: fstest.MapFS{"own.feature": {Data: []byte("Feature: f\nScenario: Built in\nThen an end")}}}, []Definition[*world]{
	{Phrase: "{a start|an end|p|q}", Do: func(*world, Args) error { return nil }},
	{Phrase: "it is {failed|inconclusive} after {count} {call|calls}", Do: func(w *world, args Args) error {
		w.status = judge.Status(args[0])
		return errors.New(args[1])
	}},
})

func names(scenarios []Scenario) string {
	var all []string
	for _, s := range scenarios {
		all = append(all, s.Name)
	}
	return strings.Join(all, ", ")
}

func TestSelection(t *testing.T) {
	scenarios := testkit.Must(vocabulary.Parse("s.feature", []byte(sample)))
	for selection, want := range map[Selection]string{
		{Tags: "@a or @b"}:                   "One, Two, Two",
		{Tags: "@ALL and not (@a or @b)"}:    "One more",
		{Tags: "@b or @a and not @slow"}:     "Two, Two",
		{Name: "One"}:                        "One",
		{Name: "one"}:                        "One, One more",
		{Shard: "1/3"}:                       "One, One more",
		{Shard: "2/2", Tags: "not @nothing"}: "Two, One more",
	} {
		testkit.Equal(t, names(testkit.Must(selection.apply(scenarios))), want)
	}
	for selection, want := range map[Selection]string{
		{Tags: "@a,"}: "neither a tag", {Tags: "~@a"}: "neither a tag", {Tags: "@a and"}: "cannot read", {Tags: "@a @b"}: "cannot read",
		{Tags: "@nothing"}: "no scenario is selected", {Shard: "0/2"}: "i/n", {Shard: "1/2x"}: "i/n",
	} {
		_, err := selection.apply(scenarios)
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
		"Built in, One more":         {"builtin/own.feature", path + ":18"},
	} {
		scenarios, _, err := vocabulary.Choose(paths, Selection{})
		testkit.Check(t, err)
		testkit.Equal(t, names(scenarios), want)
	}
	_, _, err := vocabulary.Choose([]string{path + ":2"}, Selection{})
	testkit.Fails(t, err, "no scenario here")
}

func TestScenariosOfOneNameKeepTheirNamesInAnyOrder(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range []string{"a.feature", "b.feature"} {
		testkit.Check(t, os.WriteFile(name, []byte("Feature: f\nScenario: Same\nThen an end"), 0o600))
	}
	for _, paths := range [][]string{{"a.feature", "b.feature"}, {"b.feature", "a.feature"}, {"b.feature"}} {
		scenarios, _, err := vocabulary.Choose(paths, Selection{})
		testkit.Check(t, err)
		for _, s := range scenarios {
			testkit.Equal(t, s.nameInFile, "Same")
			result := Result{Scenario: s, Verdict: judge.Verdict{Status: judge.Failed}}
			KnownFailures{{name: "same (b.feature)"}}.Apply(&result)
			testkit.Equal(t, result.Status == Known, s.Path == "b.feature")
			if len(paths) > 1 {
				testkit.Equal(t, s.Name, "Same ("+s.Path+")")
				testkit.Equal(t, s.answersTo("Same #2"), s.Path == "b.feature")
			}
		}
	}
}

// Each of these would otherwise run a weaker scenario than was written, or none, and pass.
func TestLinesThatGherkinWouldDropAreRefused(t *testing.T) {
	for content, want := range map[string]string{
		"Feature: f\n Scenario: s\n  given something\n  Then an end\n":                             `s.feature:3: "given something" is read as prose`,
		"Feature: f\n Scenario: s\n  Prose.\n  Gvien a start\n  Then an end\n":                     `s.feature:4: "Gvien a start"`,
		"Feature: f\n scenario: lost\n  Given a start\n Scenario: s\n  Then an end\n":              `s.feature:2: "scenario: lost"`,
		"Feature: f\n Prose.\n\n # note\n background:\n  Given <x>\n Scenario: s\n  Then an end\n": `s.feature:5: "background:"`,
		"Feature: f\n example: lost\n  * a start\n Scenario: s\n  Then an end\n":                   `s.feature:2: "example: lost"`,
		"Feature: f\n Rule: r\n scenario: lost\n  When what\n Scenario: s\n  Then an end\n":        `s.feature:3: "scenario: lost"`,
		"Feature: f\n Background: Given a start\n Scenario: s\n  Then an end\n":                    "s.feature:2: a step on this line",
		"Feature: f\n Senario: lost\n  Given a start\n Scenario: s\n  Then an end\n":               `s.feature:3: "Given a start"`,
		"Feature: f\n Scenario: s\n": "needs 1 to 200 steps",
		"Feature: f\n Scenario Outline: s\n  Then <x>\n  Examples:\n   | x |\n": "no rows",
		"feature: f\n": "not Gherkin",
	} {
		_, err := vocabulary.Parse("s.feature", []byte(content))
		testkit.Fails(t, err, want)
	}
}

func TestProseIsLeftAlone(t *testing.T) {
	const prose = "Feature: f\n Given the rules, a client pages\n and then rests.\n example: a slow one.\n Scenario: s\n  It waits\n  when told.\n  Then an end\n"
	testkit.Equal(t, names(testkit.Must(vocabulary.Parse("s.feature", []byte(prose)))), "s")
}

func TestGodogRunsWhatWasSelectedAndNothingAfterAFatalVerdict(t *testing.T) {
	first := testkit.Must(vocabulary.Parse("first.feature", []byte(sample)))
	second := testkit.Must(vocabulary.Parse("second.feature", []byte(`Feature: f
		Scenario: Fails
			Given  It   is failed after 1 call.
			Then an end
		Scenario: Stops
			Given a start
			Then it is inconclusive after 2 calls
		Scenario: Late
			Then an end`)))
	var begun, told []string
	Runner[*world]{
		Vocabulary: vocabulary, Jobs: 1,
		Begin: func(_ context.Context, name string) *world {
			begun = append(begun, name)
			return &world{during: func() {}}
		},
		OnResult: func(r *Result) { told = append(told, fmt.Sprint(r.Location(), " ", r.Status, " at step ", r.LastStep)) },
	}.Run(t.Context(), append(first[2:3], second...))
	testkit.Equal(t, begun, []string{"Two", "Fails", "Stops"})
	testkit.Equal(t, told, []string{
		"first.feature:16 passed at step 1", "second.feature:2 failed at step 0", "second.feature:5 inconclusive at step 1", "second.feature:8 skipped at step 0",
	})
}

func TestAScenarioTaggedAloneHasNoOtherBesideIt(t *testing.T) {
	const plain = "Scenario: s\nThen an end\n"
	scenarios := testkit.Must(vocabulary.Parse("s.feature", []byte("Feature: f\n"+plain+plain+"@alone\nScenario: alone\nThen an end\n"+plain+plain)))
	synctest.Test(t, func(t *testing.T) {
		var running, most atomic.Int32
		Runner[*world]{Vocabulary: vocabulary, Jobs: 3, OnResult: func(*Result) {}, Begin: func(_ context.Context, name string) *world {
			running.Add(1)
			return &world{during: func() {
				defer running.Add(-1)
				time.Sleep(time.Second / 2)
				if most.Store(max(most.Load(), running.Load())); name == "alone" && running.Load() != 1 {
					t.Errorf("%d ran at once", running.Load())
				}
				time.Sleep(time.Second / 2)
			}}
		}}.Run(t.Context(), scenarios)
		testkit.Equal(t, most.Load() > 1, true)
	})
}

func TestExitStatus(t *testing.T) {
	for want, runs := range map[int][][]judge.Status{
		Conforms:       {{judge.Passed, judge.Skipped}, {judge.Passed, Known}},
		DoesNotConform: {{judge.Passed, judge.Failed}, {judge.Inconclusive, judge.Failed}},
		CouldNotJudge:  {{}, {judge.Skipped}, {judge.Passed, judge.Inconclusive}},
	} {
		for _, statuses := range runs {
			var results []Result
			for _, status := range statuses {
				results = append(results, Result{Verdict: judge.Verdict{Status: status}})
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

func TestTagExpressionsAsCucumberWritesThem(t *testing.T) {
	scenario := Scenario{Tags: []string{"@issue(12)", "@R&D", "@a"}}
	for expression, want := range map[string]bool{`@issue\(12\)`: true, "@R&D": true, "not not @a": true, "not not not (@a)": false} {
		testkit.Equal(t, testkit.Must(parseTags(expression))(scenario), want)
	}
}

func FuzzFeature(f *testing.F) {
	f.Add(sample)
	f.Add("Feature: f\n Prose.\n\n # note\n background:\n  Given <x>\n Rule: r\n Scenario: s\n  given a start\n  Then an end\n")
	f.Fuzz(func(t *testing.T, content string) {
		scenarios, err := vocabulary.Parse("s.feature", []byte(content))
		for _, s := range scenarios {
			if err != nil || len(s.Steps) == 0 || s.Line == 0 {
				t.Errorf("%+v, %v", s, err)
			}
		}
	})
}
