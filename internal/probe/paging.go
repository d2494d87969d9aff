package probe

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/enstest/enstest/internal/protocol"
)

// ReadReference reads the latest events by date, so that other reads can start at the same one however the feed grows.
func (s *Session) ReadReference(wanted int) {
	var latest []protocol.Event
	// A smaller feed will do, so long as it is large enough for the pages that a scenario of this size uses.
	s.withEvents(wanted, func() bool {
		latest = s.readLatest(wanted)
		return len(latest) >= max(wanted/2, 1)
	})
	s.reference, s.known, s.fromOldest = s.open(protocol.GetEventsRequest{StartDate: latest[0].Date, EventsPerPage: largestPage}), wanted, false
	if events := s.reference.until(wanted).events; len(events) == 0 || events[0].Date.After(latest[0].Date) {
		broke("D5", "a read from the date of event %q does not begin at that date", latest[0].ID)
	}
}

func (s *Session) readLatest(count int) []protocol.Event {
	latest := s.open(s.latest(count, protocol.MaxEventsPerPage)).until(count).events
	if len(latest) >= count || len(latest) == 0 {
		return latest
	}
	// Fewer than were asked for must be all that there are.
	oldest := s.open(protocol.GetEventsRequest{StartDate: longAgo, EventsPerPage: new(1)}).until(1).events
	if len(oldest) > 0 && oldest[0].Date.Before(latest[0].Date) {
		broke("D5", "a read of the last %d events gave %d, though the feed has earlier ones", count, len(latest))
	}
	return latest
}

// withEvents makes events happen if the feed has too few, and gives them a moment to show.
func (s *Session) withEvents(count int, enough func() bool) {
	for round := 0; !enough(); round++ {
		if s.Emit == nil || round == 3 {
			s.lacking(fmt.Sprintf("the feed has too few events, of the %d that it is meant for", count))
		} else if round == 0 {
			s.emit(protocol.Batch{Count: int64(count)})
		}
		s.sleep(time.Duration(round) * 1500 * time.Millisecond)
	}
}

func (s *Session) lacking(what string) {
	if s.Emit != nil {
		skip("%s, and those emitted did not show within 3s", what)
	}
	skip("%s; --control or --emit-cmd can add some", what)
}

// CheckAfterNewest looks at the events of one page only, since StartDate may only say where a read starts (A3).
func (s *Session) CheckAfterNewest() {
	events := s.theReference().drain().events
	page := s.open(protocol.GetEventsRequest{StartDate: events[len(events)-1].Date.Add(time.Second)}).last() // which checks each event's date
	(&reader{session: s}).follow(page, 0)
}

// ReadOldest makes the reference a read from the start of the history, which it finds by count.
func (s *Session) ReadOldest() {
	s.withEvents(shortRead, func() bool {
		s.reference, s.known, s.fromOldest = s.open(s.latest(math.MaxInt32, protocol.MaxEventsPerPage)), shortRead, true
		return len(s.reference.until(shortRead).events) > 0
	})
}

// CheckAround reads from dates before, at and after the reference's first event, or else its last.
func (s *Session) CheckAround(first bool) {
	edge := s.theReference().events[0]
	if !first {
		events := s.reference.drain().events
		edge = events[len(events)-1]
	}
	const longBefore = -400*24*time.Hour - 250*time.Millisecond // many clients write dates with a fraction
	for _, shift := range []time.Duration{longBefore, -time.Second, 0, time.Second} {
		from, known := s.stated(edge.Date.Add(shift)), s.reference.events
		at := slices.IndexFunc(known, func(e protocol.Event) bool { return !e.Date.Before(from) })
		if at < 0 || !s.fromOldest && from.Before(known[0].Date) { // the reference cannot tell what should come
			continue
		}
		got := s.open(protocol.GetEventsRequest{StartDate: from, EventsPerPage: new(3)}).until(1).events
		if len(got) == 0 || got[0].ID != known[at].ID {
			broke("D5", "a read from %s does not begin with %q, the first event since then", from.Format(time.RFC3339), known[at].ID)
		}
	}
}

// Reread reads the reference's events again, with these page sizes for GetEvents and GetMore.
func (s *Session) Reread(first, later *int) {
	if s.needs("EventsPerPage"); later != nil {
		s.needs("EventsPerPage in GetMore")
	}
	s.known = min(s.known, len(s.theReference().events))
	request := s.reference.request
	request.EventsPerPage = first
	s.read = s.open(request)
	s.read.perPage, s.read.repeats = later, s.reference
	s.read.until(s.known)
}

// CheckSameEvents holds the read against the reference.
func (s *Session) CheckSameEvents() {
	s.mustRestOnReference(s.theRead().repeats, "one that reads the same events again")
	if sameEvents("D7", s.reference.events[s.read.offset:], s.read.events); len(s.read.events) < s.known {
		broke("A4", "MorePagesAvailable was false after %d events, though an earlier read had %d", len(s.read.events), s.known)
	}
}

// DateOf returns the date of the reference's nth event, in a zone that is not UTC.
func (s *Session) DateOf(n int) time.Time {
	events := s.theReference().events
	return events[max(min(n, len(events))-1, 0)].Date.In(time.FixedZone("", 5*3600+1800))
}

// ReadTail reads to the end before and after, so that on a growing feed the right start is known to lie in between.
func (s *Session) ReadTail(request protocol.GetEventsRequest) {
	s.needs("QuantityLimit", "MorePagesAvailable")
	s.known = len(s.theReference().drain().events)
	s.read = s.open(request)
	s.read.tailOf = s.reference
	s.read.until(min(*request.QuantityLimit, s.known) + 1)
	s.reference.next()
	s.reference.drain()
}

// CheckTail holds a read by QuantityLimit against the reference.
func (s *Session) CheckTail() {
	s.mustRestOnReference(s.theRead().tailOf, "one that asks for the last events")
	all, request, got := s.reference.events, s.read.request, s.read.events
	limit := *request.QuantityLimit
	if limit > s.known && request.StartDate.IsZero() {
		skip("it needs %d events, and %d are known", limit, s.known)
	}
	byDate := slices.IndexFunc(all, func(e protocol.Event) bool { return !e.Date.Before(request.StartDate) })
	earliest, latest, start := max(s.known-limit, byDate), max(len(all)-limit, byDate), s.known
	if len(got) > 0 {
		start = s.reference.index(got[0].ID)
	}
	if start < 0 {
		broke("D5", "a read of the last %d events began at %q, which is not among the last %d", limit, got[0].ID, s.known)
	} else if start < earliest || start > latest {
		broke("D5", "the read began %d events before the feed's end, not %d", s.known-start, s.known-earliest)
	}
	if sameEvents("D7", all[start:], got); !s.read.last().MorePagesAvailable && start+len(got) < s.known {
		broke("A4", "MorePagesAvailable was false with %d events still to come", s.known-start-len(got))
	}
}
