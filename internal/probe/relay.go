package probe

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/enstest/enstest/internal/protocol"
)

// relay follows one scenario's client through the endpoint's feed, and checks each event against the window.
// It fetches an event once, so a client's retries, replays and early calls never reach the endpoint.
func (s *Session) relay(events []protocol.Event) func(upTo int64) (time.Duration, error) {
	var read *reader
	var start, fetched int
	return func(position int64) (wait time.Duration, err error) {
		upTo := int(position)
		size := func(from int) *int { return new(min(upTo-from, protocol.MaxEventsPerPage)) }
		err = s.persist(func() {
			for fetched < upTo {
				current := read
				if read = nil; current == nil { // the cookie is kept only if it works
					start = slices.IndexFunc(events, func(e protocol.Event) bool { return !e.Date.Before(s.stated(events[fetched].Date)) })
					current = s.open(protocol.GetEventsRequest{StartDate: events[start].Date, EventsPerPage: size(start)})
				} else {
					current.perPage = size(start + len(current.events))
					current.next()
				}
				sameEvents("D7", events[start:], current.events)
				reached := start + len(current.events)
				if reached < upTo && !current.last().MorePagesAvailable {
					broke("D7", "a read ended before %q, which an earlier read had", events[reached].ID)
				}
				read, fetched, wait = current, max(fetched, reached), current.last().PagingCookie.BackOffTime
			}
		})
		return wait, err
	}
}

// persist does a piece of the relay's work, alone, and again when a cookie dies.
func (s *Session) persist(work func()) error {
	s.supplying.Lock()
	defer s.supplying.Unlock()
	end := withRetries(work)
	switch {
	case end == nil:
		return nil
	case end.rule != "":
		end.Failure = "the endpoint breaks a rule (" + end.rule + "): " + end.what
	}
	return errors.New(cmp.Or(end.Failure, end.Mistake, end.Lacking) + ". The client is not to blame; `enstest endpoint` checks the endpoint itself")
}
