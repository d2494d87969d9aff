package explore

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

// Shrinking stops here at the latest, with the smallest plan so far.
const shrinkTime = 2 * time.Minute

// shrink returns a plan that fails alike and from which nothing more can be taken.
func (s *Search) shrink(interrupted context.Context, found trial) trial {
	ctx, cancel := context.WithTimeout(interrupted, shrinkTime)
	defer cancel()
	// Each run that loses events costs a whole settling time, so candidates get a short one.
	hasty := s.Config
	hasty.Source, hasty.Settle = nil, max(10*hasty.PollInterval, 3*(hasty.Pace.Pause+hasty.Pace.Lag))

	trail := []harness.Plan{found.plan}
	for offset := 0; ctx.Err() == nil; {
		best := trail[len(trail)-1]
		s.Progress(fmt.Sprintf("found %s; shrinking, now %s", found.rule(), words.Count(len(best.Faults), "fault")))
		// Going on from where the last cut was made spares trying the same hopeless cuts each time.
		candidates := smaller(best)
		offset = min(offset, len(candidates))
		index := s.firstFailing(ctx, hasty, found.rule(), slices.Concat(candidates[offset:], candidates[:offset]))
		if index < 0 {
			break
		}
		offset = (offset + index) % len(candidates)
		trail = append(trail, candidates[offset])
	}
	// Haste can make a right client look stuck, so the result must also fail when given its full time.
	for _, plan := range slices.Backward(trail[1:]) {
		if confirmed := play(interrupted, s.Config, plan); confirmed.rule() == found.rule() {
			return confirmed
		}
	}
	return found
}

// firstFailing finds the first candidate that fails twice running, which keeps shrinking away from lucky timing.
func (s *Search) firstFailing(ctx context.Context, config harness.Config, rule string, candidates []harness.Plan) int {
	fails := make([]bool, len(candidates))
	for first := 0; first < len(candidates) && !slices.Contains(fails, true); first += s.Jobs {
		var running sync.WaitGroup
		for i := first; i < min(first+s.Jobs, len(candidates)); i++ {
			running.Go(func() {
				once := play(ctx, config, candidates[i]).rule() == rule
				fails[i] = once && play(ctx, config, candidates[i]).rule() == rule
			})
		}
		running.Wait()
	}
	return slices.Index(fails, true)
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
	with(func(p *harness.Plan) { p.OneTimestamp = false })
	with(func(p *harness.Plan) {
		p.Tuning = account.Tuning{MaxPageSize: p.Tuning.MaxPageSize, TTL: p.Tuning.TTL, Cookies: p.Tuning.Cookies}
	})
	with(func(p *harness.Plan) {
		p.Tuning = account.Tuning{MaxPageSize: p.Tuning.MaxPageSize, BackOff: p.Tuning.BackOff}
	})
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
