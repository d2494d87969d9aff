// Package harness runs one planned scenario on a client and has it judged.
package harness

import (
	"context"
	"slices"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/fault"
	"github.com/enstest/enstest/internal/feed"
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

func (p Plan) backlog() (count int) {
	for _, batch := range p.Backlog {
		count += batch.Count
	}
	return count
}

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
		batches = []Batch{{p.backlog() + later, SameTimestamp}}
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
	if p.backlog()+later == 0 {
		layout = append(layout, Batch{1, NewDate})
	}
	return layout
}

// Source supplies a scenario's events.
type Source interface {
	// Supply returns a feed that has the layout, and the relay, if any, for [mock.Account].
	Supply(ctx context.Context, layout []Batch, seed uint64) (*feed.Feed, Relay, error)
}

// Relay fetches the events before a position from a real endpoint, and returns the wait that it imposes.
type Relay = func(upTo int64) (time.Duration, error)

// Lacking is a Source's error for a layout that it has no events for.
type Lacking string

func (l Lacking) Error() string { return string(l) }

type generator struct{}

// Supply dates every event well in the past, so that a client that takes its own clock for a bookmark loses some.
func (generator) Supply(_ context.Context, layout []Batch, seed uint64) (*feed.Feed, Relay, error) {
	events := feed.New(seed, time.Now)
	start := time.Now().Truncate(24 * time.Hour).Add(-7 * 24 * time.Hour)
	for _, batch := range layout {
		spacing := feed.NaturalSpacing
		if batch.Trait == SameTimestamp {
			spacing = 0
		}
		events.Generate(feed.Batch{Count: int64(batch.Count), Start: start, Spacing: spacing, AwkwardText: batch.Trait == AwkwardText})
		start = start.Add(time.Duration(batch.Count)*spacing + time.Hour)
	}
	return events, nil, nil
}

// Events is the most events that the plan can show.
func (p Plan) Events() (count int) {
	for _, batch := range p.layout() {
		count += batch.Count
	}
	return count
}
