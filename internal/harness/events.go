package harness

import (
	"context"
	"math"
	"math/rand/v2"
	"time"

	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/tap"
)

// Source is a real endpoint.
type Source interface {
	// Supply returns order events that have the layout. The relay fetches those before a position from the endpoint
	// again, and returns the wait that it imposes.
	Supply(ctx context.Context, layout []protocol.Batch) (events []protocol.Event, relay func(upTo int64) (time.Duration, error), err error)
}

const (
	backlogSpan = 3 * 24 * time.Hour
	// A backlog ends this long ago, so that a store's own time stamp cannot be taken for an EventDate.
	backlogAge = 10 * time.Second
	// An event that arrives late is dated this long ago. A12 allows two minutes, and the rest is for a slow machine.
	lateness = 90 * time.Second
)

// An offer is one stream's events, as they are let out.
type offer struct {
	events *feed.Feed
	kind   int
	// held is a real endpoint's events, of which the tail stands in for arrivals. It is nil for generated ones.
	held []protocol.Event

	opened, delivered bool
	end               int64
	newest            time.Time
	// position is the end of the last page delivered, and caughtUp whether that was the feed's.
	position int64
	caughtUp bool
}

func (o *offer) add(batch protocol.Batch, date time.Time, spacing time.Duration) {
	if o.held != nil {
		o.end = min(o.end+batch.Count, int64(len(o.held)))
		o.events.Release(o.kind, o.end)
	} else if batch.Count > 0 {
		if date.Before(o.newest) { // dates never decrease (A1)
			date = o.newest
		}
		o.events.GenerateOne(o.kind, batch, date, spacing)
		o.end, o.newest = o.end+batch.Count, date.Add(time.Duration(batch.Count)*spacing)
	}
}

// open adds all that happened before the client began. It waits for the first call, which has the size of a full page.
func (o *offer) open(plan Plan, start, began time.Time, pageSize int) {
	if o.opened {
		return
	}
	o.opened = true
	o.add(protocol.Batch{Count: plan.Older}, start.Add(-backlogSpan), 0)
	span, age := max(began.Sub(start), time.Second), backlogAge
	if late, _ := plan.faults(tap.ArriveLate); late > 0 {
		age += lateness
	}
	age = min(age, span) // a real endpoint's window decides the start
	// The gaps shrink by a constant factor, so wherever a client looks back to, from seconds to days, there are events.
	groups := inGroups(plan, pageSize)
	ageOf := func(i int) time.Duration {
		older := float64(len(groups)-1-i) / float64(max(len(groups)-1, 1))
		return time.Duration(float64(age) * math.Pow(float64(span)/float64(age), older))
	}
	for i, group := range groups {
		date, spacing := began.Add(-ageOf(i)).Round(time.Second), min(feed.NaturalSpacing, min(ageOf(i)-ageOf(i+1), backlogAge/2)/time.Duration(group.Count+1))
		if plan.OneTimestamp {
			date = began.Add(-age)
		}
		if group.SameTimestamp || plan.OneTimestamp {
			spacing = 0
		}
		o.add(group, date, spacing)
	}
}

// inGroups cuts the backlog into events that happen close together. Each group is small, unless the backlog is large.
func inGroups(plan Plan, pageSize int) (groups []protocol.Batch) {
	const small, perBatch = 3, 16
	random := rand.New(rand.NewPCG(plan.Seed, 3))
	for _, batch := range append(plan.Backlog[:len(plan.Backlog):len(plan.Backlog)], protocol.Batch{Count: plan.FullPages * int64(pageSize)}) {
		for largest := max(small, batch.Count/perBatch); batch.Count > 0; {
			group := batch
			if batch.Plain() {
				group.Count = min(batch.Count, 1+random.Int64N(largest))
			}
			groups, batch.Count = append(groups, group), batch.Count-group.Count
		}
	}
	return groups
}

// arrive adds events that happen now. They are dated earlier only as far as A12 allows.
func (o *offer) arrive(batch protocol.Batch, now time.Time, late bool) {
	if late {
		now = now.Add(-lateness)
	}
	o.add(batch, now, 0)
}

// outdated reports whether a client that was caught up reopens by its clock, as A12 allows, and so passes over a real
// endpoint's events that were held back for longer than that.
func (o *offer) outdated(start, now time.Time) bool {
	const roundingUp = 2 * time.Second // of the last event's date, which is the client's mistake
	return o.caughtUp && o.position < int64(len(o.held)) && now.Sub(start) >= 2*time.Minute && start.After(o.held[o.position].Date) &&
		start.Sub(o.held[max(o.position-1, 0)].Date) > roundingUp
}
