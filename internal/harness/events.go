package harness

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/enstest/enstest/internal/account"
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
)

// An offer is one stream's events, as they are let out.
type offer struct {
	rules *account.Account
	kind  int
	// held is a real endpoint's events, of which the tail stands in for arrivals. It is nil for generated ones.
	held    []protocol.Event
	size    size
	offsets bool

	opened, delivered bool
	end               int64
	newest            time.Time
	// tied is how many events were last given one date, and mostTied the most that were.
	tied, mostTied int64
	// position is the end of the last page delivered, and caughtUp whether that was the feed's.
	position int64
	caughtUp bool
	// until is where the client last asked its read to end, if it did.
	until time.Time
}

func (o *offer) add(batch protocol.Batch, date time.Time, spacing time.Duration) {
	if o.held != nil {
		o.end = min(o.end+batch.Count, int64(len(o.held)))
		o.rules.Feed.Release(o.kind, o.end)
	} else if batch.Count > 0 {
		if date.Before(o.newest) { // dates never decrease (A1)
			date = o.newest
		}
		if spacing > 0 || !date.Equal(o.newest) {
			o.tied = 0
		}
		if batch.Offsets = o.offsets; spacing == 0 {
			o.tied += batch.Count
			o.mostTied = max(o.mostTied, o.tied)
		}
		o.rules.Feed.GenerateOne(o.kind, batch, date, spacing)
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
	groups := inGroups(plan, o.size.events(pageSize)+plan.FullPages*int64(pageSize))
	if o.rules.Wire.Late { // so that the first order was created, and not only updated, since the start date
		start = start.Add(time.Second)
	}
	if !o.until.IsZero() && o.until.Before(began) { // or it would be minutes before the client saw the backlog's end
		began = o.until
	}
	span, age := max(began.Sub(start), time.Second), backlogAge
	if late, _ := plan.faults(tap.ArriveLate); late > 0 || o.rules.Wire.Late && !plan.OneTimestamp {
		age += protocol.Lateness
	}
	age = min(age, span) // a real endpoint's window decides the start
	// The gaps shrink by a constant factor, so wherever a client looks back to, from seconds to days, there are events.
	dateOf := func(i int) time.Time {
		older := float64(len(groups)-1-i) / float64(max(len(groups)-1, 1))
		if !plan.From.IsZero() {
			return start.Add(time.Duration((1 - older) * float64(plan.To.Sub(start)))).Round(time.Second)
		}
		return began.Add(-time.Duration(float64(age) * math.Pow(float64(span)/float64(age), older))).Round(time.Second)
	}
	for i, group := range groups {
		date, room, spacing := dateOf(i), dateOf(i+1).Sub(dateOf(i)), feed.NaturalSpacing
		if i == len(groups)-1 {
			room = backlogAge / 2
		}
		switch {
		case plan.OneTimestamp:
			date, spacing = dateOf(len(groups)-1), 0
		case group.SameTimestamp || !plan.From.IsZero():
			spacing = 0
		case group.Untidy: // so that each can be the last that a client has stored
			spacing = time.Second
		}
		o.add(group, date, min(spacing, room/time.Duration(group.Count+1)))
	}
	if o.kind == feed.Orders {
		o.rules.EndBacklog(o.end)
	}
}

// inGroups cuts the backlog, and so many more events, into those that happen close together. Each group is small, unless
// the backlog is large.
func inGroups(plan Plan, more int64) (groups []protocol.Batch) {
	const small, perBatch = 3, 16
	random := rand.New(rand.NewPCG(plan.Seed, 3))
	for _, batch := range append(slices.Clip(plan.Backlog), protocol.Batch{Count: more}) {
		for largest := max(small, batch.Count/perBatch); batch.Count > 0; {
			group := batch
			if batch.Plain() && !plan.From.IsZero() {
				group.Count = 1
			} else if batch.Plain() {
				group.Count = min(batch.Count, 1+random.Int64N(largest))
			}
			groups, batch.Count = append(groups, group), batch.Count-group.Count
		}
	}
	return groups
}

// arrive adds events that happen now. They are dated earlier only as far as A12 allows.
func (o *offer) arrive(batch protocol.Batch, now time.Time, late bool) {
	if late || o.rules.Wire.Late {
		now = now.Add(-protocol.Lateness)
	}
	// What lies beyond the end of the client's reads may as well have been there all along.
	if next := o.until.Add(time.Second - 1).Truncate(time.Second); !o.until.IsZero() && next.Before(now) {
		now = next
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
