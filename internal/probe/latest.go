package probe

import (
	"math"
	"time"

	"github.com/enstest/enstest/internal/protocol"
)

// needs skips a scenario about something that the wire format cannot say.
func (s *Session) needs(names ...string) {
	for _, name := range names {
		if !s.wire.Has(name) {
			skip("%s", protocol.NotInFormat+name)
		}
	}
}

// latest returns a request for a read that begins about so many events before the feed's end.
func (s *Session) latest(count, perPage int) protocol.GetEventsRequest {
	switch {
	case s.wire.Has("QuantityLimit"):
		return protocol.GetEventsRequest{QuantityLimit: &count, EventsPerPage: &perPage}
	case count == math.MaxInt32:
		return protocol.GetEventsRequest{StartDate: longAgo, EventsPerPage: &perPage}
	}
	return protocol.GetEventsRequest{StartDate: s.dateOfLatest(count), EventsPerPage: &perPage}
}

// dateOfLatest looks ever further back for a date with that many events after it, and then halves the gap while there are
// too many to read.
func (s *Session) dateOfLatest(count int) time.Time {
	now, waited := time.Now().Truncate(time.Second), s.waited
	defer func() { s.waited = waited }() // the search is no part of what a scenario waits for
	var tooFew, tooMany time.Duration
	for age := time.Minute; count > 0 && (tooMany == 0 || tooMany-tooFew > time.Second); {
		read := s.open(protocol.GetEventsRequest{StartDate: now.Add(-age), EventsPerPage: largestPage}).until(count + protocol.MaxEventsPerPage)
		switch {
		case read.last().MorePagesAvailable:
			tooMany = age
		case len(read.events) >= count:
			return read.events[len(read.events)-count].Date
		case age > 20*365*24*time.Hour:
			return longAgo
		default:
			tooFew = age
		}
		if age = min(8*age, 21*365*24*time.Hour); tooMany > 0 {
			age = ((tooFew + tooMany) / 2).Truncate(time.Second)
		}
	}
	return now.Add(-tooMany)
}
