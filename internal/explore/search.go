package explore

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/report/explain"
)

// Search looks for a failure until Time has passed or Schedules have been run. At least one of the two must be set.
type Search struct {
	Config    harness.Config
	Seed      uint64
	Time      time.Duration
	Schedules int
	Jobs      int
	// Progress gets a line on how the search goes. Calls do not overlap.
	Progress func(line string)
}

// Realistic gives a search in virtual time the pace of production.
func Realistic(config harness.Config) harness.Config {
	config.PollInterval, config.Timeout, config.HangLimit = 30*time.Second, 20*time.Second, 2*time.Hour
	config.StartTimeout = 24 * time.Hour // a client that remembers its waits sits them out before its first call
	return config
}

// Outcome is how a search ended: with a failure, or else with a verdict on whether it proved anything.
type Outcome struct {
	trial
	// Judged counts the plans that had a verdict.
	Judged int
	// Feature is the failure's scenario, as a file.
	Feature string
}

type trial struct {
	harness.Outcome
	Verdict judge.Verdict
	plan    harness.Plan
}

func play(ctx context.Context, config harness.Config, plan harness.Plan) trial {
	t := trial{Outcome: config.Run(ctx, plan), plan: plan}
	t.Verdict = judge.Replay(&t.History)
	return t
}

// rule is empty for a trial that did not fail.
func (t trial) rule() string { return append(t.Verdict.Findings, judge.Finding{})[0].Rule }

const triesToRepeat = 3

// Run searches.
func (s *Search) Run(ctx context.Context) Outcome {
	found, repeats := s.find(ctx)
	if found.rule() == "" {
		return found
	}
	failures, runs := 1, 1+triesToRepeat
	if repeats {
		found.trial, failures = s.confirm(ctx, s.shrink(ctx, found.trial))
		runs = confirmations
	}
	note := ""
	if failures < runs {
		note = fmt.Sprintf("\nThis failed on only %d of %d runs, so it depends on timing or chance.", failures, runs)
	}
	if s.Config.Bubble != nil {
		note += "\nThe waits are meant for virtual time."
	}
	name := fmt.Sprintf("A schedule that breaks %s, from seed %d", found.rule(), s.Seed)
	found.Feature = Feature(found.plan, name, explain.Headline(found.Verdict.Findings[0])+note)
	return found
}

// find returns a failure that repeats or, failing that, one that was seen once.
func (s *Search) find(interrupted context.Context) (found Outcome, repeats bool) {
	ctx, cancel := context.WithCancel(interrupted)
	defer cancel()
	var next atomic.Uint64
	var checked judge.Checked
	var mu sync.Mutex
	var workers sync.WaitGroup
	began := time.Now()
	for range s.Jobs {
		workers.Go(func() {
			for n := next.Add(1); ctx.Err() == nil && (s.Time == 0 || time.Since(began) < s.Time) && (s.Schedules == 0 || n <= uint64(s.Schedules)); n = next.Add(1) {
				got, again := play(ctx, s.Config, Draw(s.Seed, n, s.Config)), false
				for try := 0; got.rule() != "" && !again && try < triesToRepeat; try++ {
					again = play(ctx, s.Config, got.plan).rule() == got.rule()
				}
				mu.Lock()
				if got.rule() != "" || got.Verdict.Status == judge.Passed {
					found.Judged++
					checked.Add(got.Verdict.Checked)
				}
				stops := again || got.Verdict.Fatal && ctx.Err() == nil
				if again && !repeats || found.rule() == "" && (stops || got.rule() != "") {
					found.trial, repeats = got, again
				}
				if stops {
					cancel()
				}
				s.Progress(fmt.Sprintf("%d schedules in %.0fs", found.Judged, time.Since(began).Seconds()))
				mu.Unlock()
			}
		})
	}
	switch workers.Wait(); {
	case found.rule() == "" && interrupted.Err() != nil:
		found.Verdict = judge.Unjudged(protocol.Facts{Failure: "the search was interrupted"})
	case found.Verdict.Status == "":
		found.Verdict = judge.Together(checked)
	}
	return found, repeats
}
