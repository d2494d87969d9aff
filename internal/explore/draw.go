// Package explore searches for a plan that a client fails, shrinks it, and prints it as a scenario.
package explore

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/tap"
)

// Losses come mostly from restarts and reopened reads, so those are drawn most often.
// A call that is never answered costs a real timeout, so it is rare.
var weights = map[string]int{"expire": 36, protocol.KillAwaitingReply: 26, tap.Throttled: 16, "empty-page": 14, tap.Arrive: 12, protocol.KillAtChange: 12, tap.Outage: 3, "hang": 1}

const usualWeight = 7

type dice struct {
	*rand.Rand
	// unit is what waits are counted in. In virtual time, they take minutes and cookies live for hours.
	unit    time.Duration
	virtual bool
}

func (d dice) between(low, high int) int { return low + d.IntN(high-low+1) }

func (d dice) span(low, high int, unit time.Duration) time.Duration {
	return time.Duration(d.between(low, high)) * unit
}

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// Draw returns the nth plan of a seed.
func Draw(seed, n uint64, virtual bool) harness.Plan {
	d := dice{rand.New(rand.NewPCG(seed, n)), time.Millisecond, virtual}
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

func (d dice) fault(call int) (f harness.Fault) {
	var lots []tap.Kind
	for _, kind := range tap.Kinds {
		lots = append(lots, slices.Repeat([]tap.Kind{kind}, cmp.Or(weights[kind.Name], usualWeight))...)
	}
	kind := oneOf(d, lots...)
	switch f.Kind, f.Call = kind.Name, call; {
	case kind.Name == tap.Outage:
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
