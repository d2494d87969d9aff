package suite

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

// Known is the status of a failure that the known-failures file lists.
const Known judge.Status = "known to fail"

// The exit statuses.
const (
	Conforms       = 0
	DoesNotConform = 1
	CouldNotJudge  = 2
)

// Result is a scenario and its verdict.
type Result struct {
	Scenario
	judge.Verdict
	History protocol.History
	// Output is the end of the client's standard error.
	Output []string
	// LastStep is the index of the step at which the scenario ended.
	LastStep int
	Duration time.Duration
	// Repeat says how to run it again.
	Repeat string
}

// Count returns how many results have the status.
func Count(results []Result, status judge.Status) (n int) {
	for _, result := range results {
		if result.Status == status {
			n++
		}
	}
	return n
}

// ExitStatus is the verdict on a whole run.
func ExitStatus(results []Result) int {
	switch {
	case Count(results, judge.Failed) > 0:
		return DoesNotConform
	case Count(results, judge.Inconclusive) > 0 || Count(results, judge.Skipped) == len(results):
		return CouldNotJudge
	}
	return Conforms
}

// KnownFailures are the names of scenarios that are expected to fail. They still run.
type KnownFailures []knownFailure

type knownFailure struct {
	name string
	line int
}

// ReadKnownFailures reads one name per line, and skips lines that begin with #.
func ReadKnownFailures(path string) (KnownFailures, error) {
	content, err := input.ReadFile(path, maxFeatureBytes)
	var entries KnownFailures
	for i, line := range strings.Split(input.UnixLines(content), "\n") {
		if name := oneSpaced(line); name != "" && name[0] != '#' {
			entries = append(entries, knownFailure{name, i + 1})
		}
	}
	return entries, err
}

// Apply excuses a listed failure, and fails a listed pass.
func (k KnownFailures) Apply(result *Result) {
	if !slices.ContainsFunc(k, func(entry knownFailure) bool { return result.answersTo(entry.name) }) {
		return
	}
	switch result.Status {
	case judge.Failed:
		result.Status = Known
	case judge.Passed:
		result.Status, result.Reason = judge.Failed, "stale entry: the scenario passes, so remove it from the known-failures file"
	}
}

// Stale returns a failure for each entry that names none of the scenarios.
func (k KnownFailures) Stale(path string, scenarios []Scenario) (failures []Result) {
	names := make([]string, len(scenarios))
	for i, scenario := range scenarios {
		names[i] = scenario.Name
	}
	for _, entry := range k {
		if !slices.ContainsFunc(scenarios, func(s Scenario) bool { return s.answersTo(entry.name) }) {
			failures = append(failures, Result{
				Scenario: Scenario{Name: words.Printable(entry.name), Feature: "Known failures", Path: path, Line: entry.line},
				Verdict:  judge.Verdict{Status: judge.Failed, Reason: fmt.Sprint("stale entry: ", input.Unknown("scenario", entry.name, names))},
			})
		}
	}
	return failures
}
