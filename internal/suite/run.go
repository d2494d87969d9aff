package suite

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/cucumber/godog"
)

// alone is the tag of a scenario that runs with no other beside it.
const alone = "@alone"

// Runner runs scenarios in order, several at once.
type Runner[W World] struct {
	Vocabulary *Vocabulary[W]
	// Begin makes a scenario's world. No two worlds at once have the same worker, which is below Jobs.
	Begin func(name string, worker int) W
	Jobs  int
	// OnResult, if set, hears of each result in turn, and may amend it.
	OnResult func(*Result)
	Isolate  Isolation
}

// Isolation wraps each scenario unless it is nil: in a bubble of virtual time, say, which needs a context of its own.
type Isolation func(run func(context.Context))

// Do runs one scenario.
func (isolate Isolation) Do(ctx context.Context, run func(context.Context)) {
	if isolate == nil {
		run(ctx)
	} else {
		isolate(run)
	}
}

// Run returns a result for each scenario, in their order.
func (r Runner[W]) Run(ctx context.Context, scenarios []Scenario) []Result {
	results := make([]Result, len(scenarios))
	workers := make(chan int, r.Jobs)
	for worker := range r.Jobs {
		workers <- worker
	}
	var running sync.WaitGroup
	var mu sync.Mutex
	fatal := false
	for i, scenario := range scenarios {
		if scenario.hasTag(alone) {
			running.Wait()
		}
		worker := <-workers
		running.Go(func() {
			defer func() { workers <- worker }()
			mu.Lock()
			abandoned := fatal || ctx.Err() != nil
			mu.Unlock()
			results[i] = Result{Scenario: scenario, Verdict: Verdict{Status: Skipped, Reason: NotRun}}
			if !abandoned {
				results[i] = r.RunOne(ctx, scenario, worker)
			}
			mu.Lock()
			defer mu.Unlock()
			if ctx.Err() != nil && results[i].Status != Passed && !fatal {
				results[i].Verdict = Verdict{Status: Inconclusive, Reason: "the run was interrupted", Fatal: true}
			} else if fatal && results[i].Fatal {
				results[i].Verdict = Verdict{Status: Skipped, Reason: NotRun}
			}
			if fatal = fatal || results[i].Fatal; r.OnResult != nil {
				r.OnResult(&results[i])
			}
		})
		if scenario.hasTag(alone) {
			running.Wait()
		}
	}
	running.Wait()
	return results
}

// NotRun is the reason for skipping what follows a fatal verdict.
const NotRun = "not run, since the run had to stop"

// RunOne runs one scenario.
func (r Runner[W]) RunOne(ctx context.Context, scenario Scenario, worker int) (result Result) {
	r.Isolate.Do(ctx, func(ctx context.Context) { result = r.throughGodog(ctx, scenario, worker) })
	return result
}

// throughGodog gives the scenario a godog run of its own: godog's concurrency mixes up results, and it cannot select by name.
func (r Runner[W]) throughGodog(ctx context.Context, scenario Scenario, worker int) Result {
	source := "Feature: f\nScenario: s\n"
	for _, step := range scenario.Steps {
		source += "* " + step.Text + "\n"
	}
	result := Result{Scenario: scenario, Verdict: Verdict{Status: Inconclusive, Reason: "godog did not run the scenario"}, LastStep: -1}
	began := time.Now()
	godog.TestSuite{
		Options: &godog.Options{
			Format: "progress", Output: io.Discard, DefaultContext: ctx,
			FeatureContents: []godog.Feature{{Name: "scenario", Contents: []byte(source)}},
		},
		ScenarioInitializer: func(sc *godog.ScenarioContext) {
			ended := false
			sc.StepContext().After(func(ctx context.Context, _ *godog.Step, status godog.StepResultStatus, _ error) (context.Context, error) {
				if !ended {
					result.LastStep++
				}
				ended = ended || status != godog.StepPassed
				return ctx, nil
			})
			r.Vocabulary.Register(sc, func(string) W { return r.Begin(scenario.Name, worker) }, func(_ W, verdict Verdict) error {
				result.Verdict = verdict
				return nil
			})
		},
	}.Run()
	result.Duration = time.Since(began)
	return result
}
