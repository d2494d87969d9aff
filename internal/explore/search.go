package explore

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/enstest/enstest/internal/clientsuite"
	"github.com/enstest/enstest/internal/explain"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/suite"
)

// Search looks for a failure until Time has passed or Schedules have been run. At least one of the two must be set.
type Search struct {
	Harness   *harness.Harness
	Seed      uint64
	Time      time.Duration
	Schedules int
	Jobs      int
	Isolate   suite.Isolation
	// Progress, if set, gets a line on how the search goes. Calls do not overlap.
	Progress func(line string)

	progressMu sync.Mutex
}

// Realistic gives a search in virtual time the pace of production.
func Realistic(config harness.Config) harness.Config {
	config.PollInterval, config.Timeout, config.HangLimit = 30*time.Second, 20*time.Second, 2*time.Hour
	config.StartTimeout = 24 * time.Hour // a client that remembers its waits sits them out before its first call
	return config
}

// Outcome is how a search ended.
type Outcome struct {
	// Judged counts the schedules that had a verdict.
	Judged int
	// Result is the failure found, or else says whether the search proved anything.
	Result suite.Result
	// Feature is the failure's scenario, as a file.
	Feature string
}

type failure struct {
	schedule Schedule
	verdict  suite.Verdict
}

func (f failure) rule() string { return f.verdict.Findings[0].Rule }

func (s *Search) play(ctx context.Context, h *harness.Harness, schedule Schedule, worker int) (verdict suite.Verdict) {
	s.Isolate.Do(ctx, func(ctx context.Context) {
		world := clientsuite.Begin(h, 0, "", worker)
		var err error
		for i := 0; i < len(schedule) && err == nil; i++ {
			err = clientsuite.Vocabulary.Do(ctx, world, schedule[i])
		}
		verdict = world.Conclude(ctx, err)
	})
	return verdict
}

func (s *Search) progress(format string, args ...any) {
	if s.Progress != nil {
		s.progressMu.Lock()
		defer s.progressMu.Unlock()
		s.Progress(fmt.Sprintf(format, args...))
	}
}

// Run searches. The feature of a failure is taken to be saved at path.
func (s *Search) Run(ctx context.Context, path string) Outcome {
	began := time.Now()
	runner := clientsuite.Runner(s.Harness, s.Seed, 1)
	runner.Isolate = s.Isolate
	contract := runner.RunOne(ctx, clientsuite.Contract(), 0)
	if contract.Fatal {
		return Outcome{Result: contract}
	}
	found, repeats, judged, stopped := s.find(ctx, began)
	outcome := Outcome{Judged: judged}
	if found == nil {
		outcome.Result = suite.Result{
			Scenario: suite.Scenario{Name: fmt.Sprintf("%d random schedules", judged), Feature: "Exploring", Path: path, Line: 1},
			Verdict:  suite.Verdict{Status: suite.Passed}, Duration: time.Since(began),
		}
		switch {
		case contract.Status == suite.Failed:
			outcome.Result = contract
		case stopped != nil:
			outcome.Result.Verdict = *stopped
		case judged == 0:
			outcome.Result.Verdict = suite.Verdict{Status: suite.Inconclusive, Reason: "no schedule was judged in the time given"}
		}
		return outcome
	}
	description := explain.Headline(found.verdict.Findings[0]) + "\nThis failed once but not on three more runs, so it depends on timing."
	if repeats {
		found = new(s.shrink(ctx, *found))
		description = explain.Headline(found.verdict.Findings[0])
	}
	if s.Harness.VirtualTime {
		description += "\nThe waits are meant for virtual time."
	}
	outcome.Feature = found.schedule.Feature(fmt.Sprintf("A schedule that breaks %s, from seed %d", found.rule(), s.Seed), description)
	scenarios, err := suite.Parse(path, []byte(outcome.Feature))
	if err != nil {
		panic(err) // the steps are our own
	}
	outcome.Result = suite.Result{Scenario: scenarios[0], Verdict: found.verdict, LastStep: len(found.schedule), Duration: time.Since(began)}
	return outcome
}

var errFound = errors.New("another schedule failed")

// find returns a failure that repeats or, failing that, one that was seen once.
func (s *Search) find(interrupted context.Context, began time.Time) (found *failure, repeats bool, judged int, stopped *suite.Verdict) {
	ctx, cancel := context.WithCancelCause(interrupted)
	defer cancel(nil)
	var next atomic.Uint64
	var mu sync.Mutex
	var workers sync.WaitGroup
	for worker := range s.Jobs {
		workers.Go(func() {
			for ctx.Err() == nil && (s.Time == 0 || time.Since(began) < s.Time) {
				n := next.Add(1)
				if s.Schedules > 0 && n > uint64(s.Schedules) {
					return
				}
				schedule := generate(s.Seed, n, s.Harness.VirtualTime)
				candidate := failure{schedule, s.play(ctx, s.Harness, schedule, worker)}
				failed, again := candidate.verdict.Status == suite.Failed, false
				for try := 0; failed && !again && try < 3; try++ {
					_, again = s.failsAlike(ctx, s.Harness, candidate, schedule, worker)
				}
				mu.Lock()
				if failed || candidate.verdict.Status == suite.Passed {
					judged++
				}
				switch {
				case again && !repeats:
					found, repeats = &candidate, true
					cancel(errFound)
				case failed && found == nil:
					found = &candidate
				case candidate.verdict.Fatal && ctx.Err() == nil:
					stopped = &candidate.verdict
					cancel(nil)
				}
				s.progress("%d schedules in %.0fs", judged, time.Since(began).Seconds())
				mu.Unlock()
			}
		})
	}
	workers.Wait()
	if interrupted.Err() != nil {
		stopped = &suite.Verdict{Status: suite.Inconclusive, Reason: "the search was interrupted"}
	}
	return found, repeats, judged, stopped
}

// failsAlike runs a schedule and reports whether it breaks the same rule as the known failure.
func (s *Search) failsAlike(ctx context.Context, h *harness.Harness, known failure, schedule Schedule, worker int) (failure, bool) {
	got := failure{schedule, s.play(ctx, h, schedule, worker)}
	return got, got.verdict.Status == suite.Failed && got.rule() == known.rule()
}
