package explore

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/enstest/enstest/internal/harness"
)

// Shrinking stops here at the latest, with the smallest schedule so far.
const shrinkTime = 2 * time.Minute

// shrink returns a schedule that fails alike and from which nothing more can be taken.
func (s *Search) shrink(interrupted context.Context, found failure) failure {
	ctx, cancel := context.WithTimeout(interrupted, shrinkTime)
	defer cancel()
	// Each run that loses events costs a whole settling time, so candidates get a short one.
	config := s.Harness.Config
	config.Source, config.Settle = nil, max(10*config.PollInterval, 3*s.Harness.LongestPause())
	hasty := harness.New(config)

	trail := []failure{found}
	for offset := 0; ctx.Err() == nil; {
		best := trail[len(trail)-1]
		s.progress("found %s; shrinking, now %d steps", found.rule(), len(best.schedule)+1)
		// Going on from where the last cut was made spares trying the same hopeless cuts each time.
		candidates := smaller(best.schedule)
		offset = min(offset, len(candidates))
		index, better := s.firstFailing(ctx, hasty, best, slices.Concat(candidates[offset:], candidates[:offset]))
		if index < 0 {
			break
		}
		trail, offset = append(trail, better), (offset+index)%len(candidates)
	}
	// Haste can make a right client look stuck, so the result must also fail when given its full time.
	for _, step := range slices.Backward(trail[1:]) {
		if confirmed, ok := s.failsAlike(interrupted, s.Harness, found, step.schedule, 0); ok {
			return confirmed
		}
	}
	return found
}

// firstFailing returns the first candidate that fails twice running, which keeps shrinking away from lucky timing.
func (s *Search) firstFailing(ctx context.Context, h *harness.Harness, known failure, candidates []Schedule) (int, failure) {
	for first := 0; first < len(candidates); first += s.Jobs {
		batch := candidates[first:min(first+s.Jobs, len(candidates))]
		failures := make([]*failure, len(batch))
		var running sync.WaitGroup
		for worker, candidate := range batch {
			running.Go(func() {
				if _, once := s.failsAlike(ctx, h, known, candidate, worker); once {
					if got, twice := s.failsAlike(ctx, h, known, candidate, worker); twice {
						failures[worker] = &got
					}
				}
			})
		}
		running.Wait()
		if i := slices.IndexFunc(failures, func(f *failure) bool { return f != nil }); i >= 0 {
			return first + i, *failures[i]
		}
	}
	return -1, failure{}
}

var (
	count    = regexp.MustCompile(`\b(\d+) (?:events|changes|calls)\b`)
	callOnly = regexp.MustCompile(`at call (\d+)$`)
	plainer  = strings.NewReplacer(" that share one timestamp", "", " with awkward text", "", "1 to ", "", "0 to ", "")
)

// smaller lists schedules that are a little simpler, the largest cuts first.
func smaller(s Schedule) (candidates []Schedule) {
	add := func(candidate Schedule) {
		if !slices.Equal(candidate, s) && !slices.ContainsFunc(candidates, func(c Schedule) bool { return slices.Equal(c, candidate) }) {
			candidates = append(candidates, candidate)
		}
	}
	with := func(i int, step string) Schedule { return slices.Replace(slices.Clone(s), i, i+1, step) }
	for i := len(s) - 1; i > 0; i-- {
		without := slices.Delete(slices.Clone(s), i, i+1)
		add(without)
		add(earlier(without, i)) // a fault often takes up a call, so those after it must move to stay in place
	}
	for i := 1; i < len(s); i++ {
		add(with(i, plainer.Replace(s[i])))
		add(earlier(s, i))
		add(with(i, changeNumber(count, s[i], func(n int) int { return n / 2 })))
		add(with(i, changeNumber(count, s[i], func(n int) int { return n - 1 })))
	}
	return candidates
}

// earlier moves every step from the given one on to the call before.
func earlier(s Schedule, from int) Schedule {
	moved := slices.Clone(s)
	for i := from; i < len(s); i++ {
		moved[i] = changeNumber(callOnly, s[i], func(n int) int { return n - 1 })
	}
	return moved
}

func changeNumber(pattern *regexp.Regexp, step string, change func(int) int) string {
	at := pattern.FindStringSubmatchIndex(step)
	if at == nil {
		return step
	}
	n, _ := strconv.Atoi(step[at[2]:at[3]]) // the pattern admits only digits
	return step[:at[2]] + strconv.Itoa(max(change(n), 1)) + step[at[3]:]
}
