package explore

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/tap"
	"github.com/enstest/enstest/internal/words"
)

// Shrinking stops here at the latest, with the smallest plan so far.
const shrinkTime = 2 * time.Minute

// shrink returns the failure, and ever smaller plans that fail alike. Nothing more can be taken from the last.
func (s *Search) shrink(interrupted context.Context, found trial) (trail []trial) {
	ctx, cancel := context.WithTimeout(interrupted, shrinkTime)
	defer cancel()
	// Each run that loses events costs a whole settling time, so candidates get a short one.
	hasty := s.Config
	hasty.Source, hasty.Settle = nil, max(10*hasty.PollInterval, 3*(hasty.Pace.Pause+hasty.Pace.Lag))

	trail = []trial{found}
	for offset := 0; ctx.Err() == nil; {
		best := trail[len(trail)-1].plan
		s.Progress(fmt.Sprintf("found %s; shrinking, now %s", found.rule(), words.Count(len(best.Faults), "fault")))
		// Going on from where the last cut was made spares trying the same hopeless cuts each time.
		candidates := smaller(best)
		offset = min(offset, len(candidates))
		index := s.firstFailing(ctx, hasty, found.rule(), slices.Concat(candidates[offset:], candidates[:offset]))
		if index < 0 {
			break
		}
		offset = (offset + index) % len(candidates)
		trail = append(trail, trial{plan: candidates[offset]})
	}
	return trail
}

// A scenario is worth saving if it fails on so many runs at once, which makes the machine busy.
const confirmations = 8

// confirm returns the smallest plan of the trail that always fails when given its full time, since haste can make a right
// client look stuck. If none does, it returns the one that failed most often.
func (s *Search) confirm(ctx context.Context, trail []trial) (best trial, failures int) {
	best, rule, last := trail[0], trail[0].rule(), len(trail)-1
	// Each try costs a settling time or more, so the steps back lengthen.
	for _, step := range slices.Compact([]int{last, max(last-1, 0), last / 2, 0}) {
		if failures == confirmations {
			break
		}
		plan := trail[step].plan
		s.Progress("confirming " + rule)
		runs := s.playAll(ctx, s.Config, slices.Repeat([]harness.Plan{plan}, confirmations))
		if runs = slices.DeleteFunc(runs, func(t trial) bool { return t.rule() != rule }); len(runs) > failures {
			best, failures = runs[0], len(runs)
		}
	}
	return best, failures
}

func (s *Search) playAll(ctx context.Context, config harness.Config, plans []harness.Plan) []trial {
	trials := make([]trial, len(plans))
	var running errgroup.Group
	running.SetLimit(s.Jobs)
	for i, plan := range plans {
		running.Go(func() error {
			trials[i] = play(ctx, config, plan)
			return nil
		})
	}
	_ = running.Wait() // none returns an error
	return trials
}

// firstFailing finds the first candidate that fails twice running, which keeps shrinking away from lucky timing.
func (s *Search) firstFailing(ctx context.Context, config harness.Config, rule string, candidates []harness.Plan) int {
	for first := 0; first < len(candidates); first += s.Jobs {
		for i, once := range s.playAll(ctx, config, candidates[first:min(first+s.Jobs, len(candidates))]) {
			if once.rule() == rule && play(ctx, config, once.plan).rule() == rule {
				return first + i
			}
		}
	}
	return -1
}

// smaller lists plans that are a little simpler, the largest cuts first.
func smaller(plan harness.Plan) (candidates []harness.Plan) {
	seen := map[string]bool{Feature(plan, "", ""): true}
	with := func(edit func(*harness.Plan)) {
		p := plan
		p.Backlog, p.Faults = slices.Clone(p.Backlog), slices.Clone(p.Faults)
		if edit(&p); !seen[Feature(p, "", "")] {
			seen[Feature(p, "", "")], candidates = true, append(candidates, p)
		}
	}
	for i := range slices.Backward(plan.Faults) {
		with(func(p *harness.Plan) { p.Faults = slices.Delete(p.Faults, i, i+1) })
		// A fault often takes up a call, so those after it must move to stay in place.
		with(func(p *harness.Plan) { p.Faults = earlier(slices.Delete(p.Faults, i, i+1), i) })
	}
	for i, fault := range plan.Faults {
		if fault.Kind == protocol.KillAtChange || fault.Kind == protocol.StopInBackOff { // these race the client, and the next call does not
			exact := tap.Fault{Kind: map[string]string{protocol.KillAtChange: protocol.KillAwaitingReply, protocol.StopInBackOff: protocol.StopAwaitingReply}[fault.Kind]}
			for _, exact.Call = range []int{fault.Call + 1, fault.Call} {
				with(func(p *harness.Plan) { p.Faults[i].Planned = tap.Planned{Fault: exact} })
			}
		}
	}
	with(func(p *harness.Plan) { p.OneTimestamp = false })
	with(func(p *harness.Plan) {
		p.Offsets, p.Span, p.From, p.To, p.Zone, p.Tuning.Spelling = false, 0, time.Time{}, time.Time{}, "", ""
	})
	with(func(p *harness.Plan) { p.UpTo, p.UnevenPages = 0, 0 })
	with(func(p *harness.Plan) { p.UpTo, p.UnevenPages = p.UpTo*2/3, p.UnevenPages*2/3 })
	with(func(p *harness.Plan) { p.Tuning.BackOff = account.Values[time.Duration]{} })
	with(func(p *harness.Plan) { p.Tuning.TTL, p.Tuning.Cookies = account.Values[time.Duration]{}, "" })
	with(func(p *harness.Plan) { p.Tuning.MaxPageSize = account.Values[int]{} })
	for i, batch := range plan.Backlog {
		with(func(p *harness.Plan) { p.Backlog = slices.Delete(p.Backlog, i, i+1) })
		with(func(p *harness.Plan) { p.Backlog[i] = protocol.Batch{Count: batch.Count} })
		with(func(p *harness.Plan) { p.Backlog[i].Count -= batch.Count / 2 })
		with(func(p *harness.Plan) { p.Backlog[i].Count = less(batch.Count) })
	}
	for i, fault := range plan.Faults {
		with(func(p *harness.Plan) { earlier(p.Faults, i) })
		with(func(p *harness.Plan) { p.Faults[i].Count, p.Faults[i].Times = less(fault.Count), less(fault.Times) })
	}
	return candidates
}

// less stops at 1, and leaves 0 alone.
func less[N int | int64](n N) N { return max(n-1, min(n, 1)) }

// earlier moves every fault from the given one on to the call before.
func earlier(faults []harness.Fault, from int) []harness.Fault {
	for i := from; i < len(faults); i++ {
		faults[i].Call = less(faults[i].Call)
	}
	return faults
}
