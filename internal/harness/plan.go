// Package harness runs one planned scenario on a client and has it judged.
package harness

import (
	"slices"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/fault"
	"github.com/enstest/enstest/internal/mock"
)

// Plan is a scenario as data.
type Plan struct {
	Seed uint64
	// Older is how many events lie before the start date.
	Older   int
	Backlog []Batch
	// FullPages adds that many pages to the backlog, of whatever size the client asks for.
	FullPages int
	// OneTimestamp gives the backlog and all arrivals the same date.
	OneTimestamp bool
	Tuning       mock.Tuning
	Faults       []fault.Planned
	// KillsAtChange and KillsAtMoment are how many times the client is killed in each of the two sampling ways.
	KillsAtChange, KillsAtMoment int
}

// Batch is a number of events with something in common.
type Batch struct {
	Count int
	Trait Trait
}

// Trait is what a scenario needs of its events.
type Trait string

// The traits. Each begins at a new date, except Any, which just follows on.
const (
	Any           Trait = "any"
	NewDate       Trait = "new-date"
	SameTimestamp Trait = "same-timestamp"
	AwkwardText   Trait = "awkward-text"
	MultiItem     Trait = "multi-item"
)

// While kills remain, the feed is kept this far ahead of the client, so that there is always a page to be killed in.
const eventsPerKill = 6

func (p Plan) arrivals() (count int) {
	for _, f := range p.Faults {
		if f.Kind == fault.Arrive {
			count += f.Count * max(f.Times, 1)
		}
	}
	return count
}

func (p Plan) spare() int { return eventsPerKill * (p.KillsAtChange + p.KillsAtMoment) }

// layout lists every event that the scenario may show, in order. The one at Older gives the start date.
func (p Plan) layout() []Batch {
	later := p.FullPages*ens.MaxEventsPerPage + p.arrivals() + p.spare()
	batches := append(slices.Clone(p.Backlog), Batch{later, Any})
	if p.OneTimestamp {
		batches = []Batch{{Total(p.Backlog) + later, SameTimestamp}}
	}
	layout := []Batch{{p.Older, NewDate}, {0, NewDate}}
	for _, batch := range batches {
		if last := &layout[len(layout)-1]; batch.Trait == Any && last.Trait != SameTimestamp && last.Trait != AwkwardText {
			last.Count += batch.Count
		} else {
			layout = append(layout, batch)
		}
	}
	layout = slices.DeleteFunc(layout, func(b Batch) bool { return b.Count == 0 })
	if Total(p.Backlog)+later == 0 {
		layout = append(layout, Batch{1, NewDate})
	}
	return layout
}

// Events is the most events that the plan can show.
func (p Plan) Events() int { return Total(p.layout()) }

// Total is how many events the batches have.
func Total(batches []Batch) (count int) {
	for _, batch := range batches {
		count += batch.Count
	}
	return count
}

func (p Plan) killsAtChange() bool {
	return p.KillsAtChange > 0 || slices.ContainsFunc(p.Faults, func(f fault.Planned) bool { return f.Kind == fault.KillAtChange })
}
