package suite

import (
	"context"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
	"time"

	gherkin "github.com/cucumber/gherkin/go/v42"
	"github.com/cucumber/godog"
	messages "github.com/cucumber/messages/go/v34"
	"golang.org/x/sync/semaphore"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
)

// alone is the tag of a scenario that runs with no other beside it.
const alone = "@alone"

// NotRun is the reason for skipping what follows the end of a run.
const NotRun = "not run, since the run had to stop"

// Runner has godog run scenarios, several at once.
type Runner[W World] struct {
	Vocabulary *Vocabulary[W]
	Begin      func(ctx context.Context, name string) W
	Jobs       int
	// OnResult hears of each result in turn, and may amend it.
	OnResult func(*Result)
	// FailFast makes a failure end the run, and Stopped means that it has ended already.
	FailFast, Stopped bool
}

// Stops reports whether the result ends the run.
func (r Runner[W]) Stops(result Result) bool {
	return result.Fatal || r.FailFast && result.Status == judge.Failed
}

// Run returns a result for each scenario, in their order.
func (r Runner[W]) Run(ctx context.Context, scenarios []Scenario) []Result {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results, stopped := make([]Result, len(scenarios)), r.Stopped
	places := semaphore.NewWeighted(math.MaxInt32)
	var mu sync.Mutex
	finish := func(i int, result Result) {
		mu.Lock()
		defer mu.Unlock()
		if result.Scenario = scenarios[i]; stopped && r.Stops(result) {
			result.Verdict = judge.Unjudged(protocol.Facts{Lacking: NotRun})
		} else if !stopped && ctx.Err() != nil && result.Status != judge.Passed {
			result.Verdict = judge.Unjudged(protocol.Facts{Failure: "the run was interrupted"})
		}
		results[i] = result
		r.OnResult(&results[i])
		if stopped = stopped || r.Stops(results[i]); stopped && r.FailFast {
			cancel()
		}
	}
	files, indexOf := filesOf(scenarios)
	initialize := func(sc *godog.ScenarioContext) {
		index, taken, began, result := -1, int64(1), time.Time{}, Result{}
		sc.Before(func(ctx context.Context, pickle *godog.Scenario) (context.Context, error) {
			i, selected := indexOf[pickle.Id]
			if !selected {
				return ctx, godog.ErrSkip
			} else if index = i; scenarios[i].hasTag(alone) {
				taken = math.MaxInt32
			}
			_ = places.Acquire(context.WithoutCancel(ctx), taken) // which then cannot fail
			mu.Lock()
			defer mu.Unlock()
			if began = time.Now(); stopped || ctx.Err() != nil {
				return ctx, godog.ErrSkip
			}
			return ctx, nil
		})
		r.Vocabulary.Register(sc, func(ctx context.Context, _ string) W { return r.Begin(ctx, scenarios[index].nameInFile) }, func(got Result) { result = got })
		sc.After(func(ctx context.Context, _ *godog.Scenario, err error) (context.Context, error) {
			if index >= 0 {
				defer places.Release(taken)
				if result.Duration = time.Since(began); result.Status == "" {
					result.Verdict = judge.Unjudged(protocol.Facts{Failure: fmt.Sprint("godog did not run the scenario: ", err)})
				}
				finish(index, result)
			}
			return ctx, nil
		})
	}
	options := godog.Options{Format: "progress", Output: io.Discard, DefaultContext: ctx, Concurrency: r.Jobs, FeatureContents: files}
	if len(files) > 0 { // with none, godog would look for a folder
		godog.TestSuite{Options: &options, ScenarioInitializer: initialize}.Run()
	}
	return results
}

// filesOf returns the scenarios' files, and the index of each scenario by the id that godog will give it. godog selects
// only whole outlines, and never by name, so it gets whole files and is told to skip the rest.
func filesOf(scenarios []Scenario) (files []godog.Feature, indexOf map[string]int) {
	indexOf, pickles, newID := map[string]int{}, map[string][]*messages.Pickle{}, new(messages.Incrementing).NewId
	for i, s := range scenarios {
		if pickles[s.Path] == nil {
			document, _ := gherkin.ParseGherkinDocument(strings.NewReader(s.source), newID) // as it did when loaded
			pickles[s.Path], files = gherkin.Pickles(*document, s.Path, newID), append(files, godog.Feature{Name: s.Path, Contents: []byte(s.source)})
		}
		indexOf[pickles[s.Path][s.ordinal].Id] = i
	}
	return files, indexOf
}
