// Package explore searches for a plan that a client fails, shrinks it, and prints it as a scenario.
package explore

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/tap"
)

// Losses come mostly from restarts and reopened reads, so those are drawn most often.
// Those that cost seconds of real time are rare.
var weights = map[string]int{
	"expire": 42, protocol.KillAwaitingReply: 28, tap.Throttled: 18, "empty-page": 16, tap.Arrive: 12, protocol.KillAtChange: 10,
	tap.Outage: 3, "gateway-outage": 1, "network-outage": 1, tap.Down: 2,
	tap.StoreFull: 2, tap.StoreRefuses: 2, tap.SecondCopy: 2, "hang": 1, "stall-body": 1,
}

const usualWeight = 7

type dice struct {
	*rand.Rand
	// unit is what waits are counted in. In virtual time, they take minutes and cookies live for hours.
	unit             time.Duration
	virtual, overlap bool
}

func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func (d dice) span(low, high int, unit time.Duration) time.Duration {
	return time.Duration(d.between(low, high)) * unit
}

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// Draw returns the nth plan of a seed.
func Draw(seed, n uint64, config harness.Config) harness.Plan {
	virtual := config.Bubble != nil
	d := dice{rand.New(rand.NewPCG(seed, n)), time.Millisecond, virtual, config.Overlap}
	plan := harness.Plan{Seed: uint64(d.Uint32())}
	if virtual {
		d.unit, plan.Tuning.TTL = 30*time.Second, account.Between(d.span(1, 2, time.Hour), d.span(2, 24, time.Hour))
	}
	for range d.between(0, 2) + d.IntN(2) {
		trait := d.IntN(6)
		plan.Backlog = append(plan.Backlog, protocol.Batch{Count: int64(d.between(1, 9)), SameTimestamp: trait < 2, AwkwardText: trait == 2})
	}
	sizes := oneOf(d, [2]int{1, 1}, [2]int{2, 2}, [2]int{2, 2}, [2]int{3, 3}, [2]int{5, 5}, [2]int{1, 4}, [2]int{0, 3})
	if plan.Tuning.MaxPageSize = account.Between(sizes[0], sizes[1]); virtual || d.IntN(4) == 0 {
		plan.Tuning.BackOff = account.Between(0, d.span(1, 40, d.unit))
	}
	if plan.OneTimestamp = d.IntN(12) == 0; d.IntN(12) == 0 {
		plan.Tuning.Cookies = oneOf(d, "digits", "punctuation", "long")
	}
	d.addRarity(&plan)
	// Faults come in close succession: it is their coinciding that fixed scenarios do not try.
	call := d.between(0, 3)
	for range d.between(2, 6) {
		call = max(call+oneOf(d, 0, 1, 1, 1, 1, 1, 2, 3), 1)
		plan.Faults = append(plan.Faults, d.fault(call))
	}
	arrival := oneOf(d, tap.Planned{Fault: tap.Fault{Call: call}}, tap.Planned{CatchUp: 1})
	arrival.Kind, arrival.Count = tap.Arrive, d.between(1, 6)
	plan.Faults = append(plan.Faults, harness.Fault{Planned: arrival})
	return plan
}

// awkwardDates begin two hours that hold a repeated hour's start, a year's end and a leap day's.
var awkwardDates = []struct{ from, zone string }{
	{"2025-11-02T05:00:00Z", "America/New_York"}, {"2025-10-26T00:00:00Z", "Europe/Berlin"}, {"2024-12-31T23:00:00Z", "Pacific/Auckland"}, {"2024-02-29T23:00:00Z", "Asia/Kolkata"},
}

// addRarity gives about one plan in three something that is out of the ordinary.
func (d dice) addRarity(plan *harness.Plan) {
	switch lot := d.IntN(100); {
	case lot < 8:
		plan.Backlog = append(plan.Backlog, protocol.Batch{Count: feed.UntidyCycle, Untidy: true})
	case lot < 16:
		plan.Tuning.Spelling = oneOf(d, protocol.Reordered, protocol.Spaced)
	case lot < 22:
		plan.Offsets = true
	case lot < 28:
		date := oneOf(d, awkwardDates...)
		plan.From, _ = time.Parse(time.RFC3339, date.from) // it is ours
		plan.To, plan.Zone = plan.From.Add(2*time.Hour), date.zone
	case lot < 31:
		plan.Span = d.span(4, 60, 24*time.Hour)
	case lot < 32:
		plan.UnevenPages = int64(d.between(20, 300))
	case lot < 33:
		plan.UpTo, plan.OneTimestamp, plan.Tuning.MaxPageSize = int64(d.between(200, 1500)), true, account.Values[int]{}
	}
}

func (d dice) fault(call int) (f harness.Fault) {
	var lots []tap.Kind
	for _, kind := range tap.Kinds {
		if (kind.Name != tap.SecondCopy || d.overlap) && kind.Name != tap.ExpireAccess { // which is fair only beside a short life
			lots = append(lots, slices.Repeat([]tap.Kind{kind}, cmp.Or(weights[kind.Name], usualWeight))...)
		}
	}
	kind := oneOf(d, lots...)
	switch f.Kind, f.Call = kind.Name, call; {
	case kind.InARow:
		f.Times = d.between(3, 6)
	case strings.Contains(kind.Phrase, "{count}"):
		f.Count = d.between(1, 4)
	case !strings.Contains(kind.Phrase, "{duration}"):
	case d.virtual && kind.Name != tap.Throttled:
		f.Wait = d.span(1, 60, time.Second)
	case d.virtual && d.IntN(4) == 0:
		f.Wait = d.span(120, 600, d.unit) // long enough for a cookie to expire by itself
	default:
		f.Wait = d.span(5, 60, d.unit)
	}
	return f
}
