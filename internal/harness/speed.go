package harness

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
)

const (
	// A scenario's longest wait takes at least this much real time, so that falling short of it shows.
	measurable = 100 * time.Millisecond
	// Waits of seconds end in this fraction, and pass no faster than this, so that cutting or rounding one to seconds shows.
	oddFraction, mostForSeconds = 490 * time.Millisecond, 20
	// Waits that are timed closely pass no faster than this, so that a few milliseconds too few still show.
	mostForClose = 5
	// Waits of minutes and hours pass up to this many times as fast as the rest, so as to take about so long.
	mostBoost, boostedLength = 20, 2 * time.Second
	// Where they would still take longer than this, their scenario is skipped.
	tooLong = time.Minute
	// A fast clock cuts no cookie's or access token's life below this much real time, or it could die on its way back.
	leastLife = 10 * time.Second
)

// playUntilSure slows down for as long as the judge doubts the clock.
func (c Config) playUntilSure(ctx context.Context, plan Plan, worker int) (outcome Outcome) {
	for speed := c.speedFor(plan); speed > 0; c.rerun = true {
		outcome = c.at(speed).play(ctx, plan, worker)
		outcome.Pace.Page = outcome.Pace.Page * time.Duration(max(c.TimeScale, 1)) / time.Duration(speed)
		if speed == 1 {
			break
		}
		speed = judge.Replay(&outcome.History).RerunAt
	}
	return outcome
}

func (c Config) speedFor(plan Plan) int {
	speed := c.TimeScale
	if life := plan.shortestLife(); life > 0 {
		speed = min(speed, max(int(life/leastLife), 1))
	}
	switch longest := plan.longestWait(); {
	case c.TimeScale <= 1:
		return 1
	case plan.LongWaits:
		return max(min(int(longest/boostedLength), mostBoost*c.TimeScale, maxSpeed), c.TimeScale)
	case plan.CloseWaits:
		return min(speed, mostForClose)
	case plan.Aim != "" && inSeconds(longest):
		return min(speed, mostForSeconds)
	}
	return speed
}

// shortestLife is the least of those that the plan sets and that really run out, or 0.
func (p Plan) shortestLife() time.Duration {
	cookie, _ := p.Tuning.TTL.Bounds()
	access, _ := p.Tuning.AccessTTL.Bounds()
	if access == 0 || p.forcesAccessExpiry() {
		return cookie
	}
	return min(cmp.Or(cookie, access), access)
}

func inSeconds(wait time.Duration) bool { return wait >= time.Second && wait < time.Minute }

// at returns the configuration for a clock of that speed. What allows for a slow machine stays as long in real time.
func (c Config) at(speed int) Config {
	times := time.Duration(speed)
	if c.Pace != nil {
		c.Pace = &Pace{c.Pace.Pause, c.Pace.Lag, c.Pace.Page * times / time.Duration(max(c.TimeScale, 1))}
	}
	c.speed, c.PollInterval, c.StartTimeout = speed, c.PollInterval*times, c.StartTimeout*times
	c.Timeout = max(c.Timeout, min(c.Timeout*times, c.HangLimit/2))
	c.Settle = max(c.Settle, min(c.Settle, judge.LeastSettle)*times)
	return c
}

func (p Plan) longestWait() time.Duration {
	_, longest := p.Tuning.BackOff.Bounds()
	for _, f := range p.Faults {
		longest = max(longest, f.Wait)
	}
	return longest
}

// stretched lengthens all the plan's waits alike, if they would be too short to measure at that speed, or have proved so.
func (p Plan) stretched(speed int) Plan {
	if p.Tuning.CallRate > 0 && p.Tuning.CallRate < generousRate && !p.LongWaits {
		p.Tuning.CallRate /= float64(max(speed, 1))
	}
	longest := p.longestWait()
	if speed = max(speed, 1); speed == 1 && !p.lengthened || longest <= DefaultBackOff {
		return p
	}
	factor := min(max(float64(measurable)*float64(speed)/float64(longest), 1), float64(speed))
	if p.CloseWaits {
		factor = float64(speed)
	}
	if p.lengthened {
		factor *= lengthening
	}
	stretch := func(wait time.Duration) time.Duration {
		if wait = time.Duration(float64(wait) * factor).Round(time.Millisecond); inSeconds(wait) && !p.CloseWaits {
			return (wait - oddFraction + time.Second - 1).Truncate(time.Second) + oddFraction
		}
		return wait
	}
	p.Faults, p.Tuning.BackOff = slices.Clone(p.Faults), p.Tuning.BackOff.Map(stretch)
	p.Tuning.TTL = p.Tuning.TTL.Map(func(ttl time.Duration) time.Duration { return stretch(ttl) + time.Second })
	for i := range p.Faults {
		p.Faults[i].Wait = stretch(p.Faults[i].Wait)
	}
	return p
}

// FollowsClock reports whether the client's own waits speed up with the clock. One that does rests for less real time at a
// higher speed, and one that does not for as long at any.
func (c Config) FollowsClock(ctx context.Context, seed uint64) bool {
	fast := max(c.TimeScale, 8)
	c.Pace = nil
	c = c.at(fast)
	c.PollInterval = max(c.PollInterval, time.Second)
	plan := Plan{Seed: seed, Contract: true, brief: true, Backlog: []protocol.Batch{{Count: 3}}}
	plan.Tuning.MaxPageSize, plan.Tuning.BackOff = account.InTurn(1), account.InTurn(0, c.PollInterval, 0)
	var quickest time.Duration
	for _, speed := range []int{fast, fast / 4, max(fast/16, 1)} {
		c.speed = speed
		outcome := c.play(ctx, plan, 0)
		if !slices.ContainsFunc(outcome.History.Entries, func(e protocol.Entry) bool { return e.HasPage() }) {
			return true // the next scenario will fail alike, and say why
		}
		rest := (outcome.Pace.Pause + gapAfterPage(outcome.History.Entries, 2)) / time.Duration(speed)
		switch {
		case rest == 0 || slices.ContainsFunc(outcome.History.Entries, func(e protocol.Entry) bool { return e.Silence > 0 }):
			return false
		case speed == fast:
			quickest = rest
		case 2*quickest < rest:
			return true
		case quickest >= time.Second: // a shorter rest may be mostly a busy machine's, which the lowest speed outweighs
			return false
		}
	}
	return false
}

// gapAfterPage is how long a process waited after the nth page, or 0 if it made no further call.
func gapAfterPage(entries []protocol.Entry, n int) time.Duration {
	for i, page := range entries {
		if page.HasPage() && page.Page().To == int64(n) {
			for _, next := range entries[i+1:] {
				if next.HasPage() && next.Stream == page.Stream && next.Process == page.Process {
					return next.At - page.Done
				}
			}
		}
	}
	return 0
}
