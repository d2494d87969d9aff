// Package clientsuite gives meaning to the steps that judge a client. They build a plan, which the first Then runs.
package clientsuite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cucumber/godog"

	"github.com/enstest/enstest/internal/fault"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/report"
	"github.com/enstest/enstest/internal/suite"
)

// World is one scenario's plan and, once it has run, its verdict.
type World struct {
	harness *harness.Harness
	worker  int
	plan    harness.Plan
	// moments are those of the last step that named any.
	moments  []fault.Planned
	catchUps int

	outcome *harness.Outcome
}

// Begin returns a scenario's world. Its seed depends on the run's and on its name, but not on what else is selected.
func Begin(h *harness.Harness, seed uint64, name string, worker int) *World {
	return &World{harness: h, worker: worker, plan: harness.Plan{Seed: feed.SeedFor(seed, name)}}
}

func (w *World) run(ctx context.Context) suite.Verdict {
	if w.outcome == nil {
		w.outcome = new(w.harness.Run(ctx, w.plan, w.worker))
	}
	o := w.outcome
	verdict := suite.Verdict{Findings: o.Findings, Reason: cmp.Or(o.Doubt, o.Skip), Fatal: o.Fatal, History: o.History, Output: o.Output}
	switch {
	case len(o.Findings) > 0:
		verdict.Status = suite.Failed
	case o.Doubt != "":
		verdict.Status = suite.Inconclusive
	case o.Skip != "":
		verdict.Status = suite.Skipped
	default:
		verdict.Status = suite.Passed
	}
	return verdict
}

// expect fails the step when one of the rules is broken. Any other broken rule fails the scenario at its end.
func (w *World) expect(ctx context.Context, rules ...string) error {
	verdict := w.run(ctx)
	if verdict.Status == suite.Failed && !slices.ContainsFunc(verdict.Findings, func(f judge.Finding) bool { return slices.Contains(rules, f.Rule) }) {
		return nil
	}
	return w.Tell(verdict)
}

// Tell returns the error that gives godog the verdict.
func (w *World) Tell(verdict suite.Verdict) error {
	switch verdict.Status {
	case suite.Passed:
		return nil
	case suite.Skipped:
		return godog.ErrSkip
	}
	return errors.New(report.Explain(suite.Result{Verdict: verdict, Repeat: fmt.Sprintf("add the step \"Given the seed is %d\"", w.plan.Seed)}))
}

// Conclude implements [suite.World].
func (w *World) Conclude(ctx context.Context, err error) suite.Verdict {
	if w.outcome == nil && err != nil || errors.Is(err, errAfterRun) {
		return suite.Verdict{Status: suite.Inconclusive, Reason: err.Error()}
	}
	return w.run(ctx)
}
