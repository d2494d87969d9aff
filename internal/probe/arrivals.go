package probe

import (
	"slices"
	"time"

	"github.com/enstest/enstest/internal/protocol"
)

// Events that were emitted get this long to show.
const watchTime = 3 * time.Second

// AwaitEvents has events happen beside the read, more than a small page takes, and sees them in a read of its own.
func (s *Session) AwaitEvents() {
	const burst = 5
	read, wanted := s.theRead(), 1
	watcher := s.open(s.latest(1, protocol.MaxEventsPerPage)).drain()
	before := len(watcher.events)
	if s.Emit != nil {
		s.emit(protocol.Batch{Count: burst})
		wanted = burst
	}
	for deadline := time.Now().Add(watchTime); len(watcher.events) < before+wanted && time.Now().Before(deadline); watcher.drain() {
		s.sleep(min(100*time.Millisecond, watcher.last().PagingCookie.TimeToLive/4))
		watcher.next()
	}
	if len(watcher.events) == before {
		s.lacking("no event happened during the read")
	} else if last := read.last(); time.Since(last.sent) >= last.PagingCookie.TimeToLive {
		skip("new events took longer to show than a cookie lives")
	}
	read.owed = &watcher.events[len(watcher.events)-1]
}

// CheckReachesArrivals follows the read, which must not end before the events that were seen to happen.
func (s *Session) CheckReachesArrivals() {
	s.needs("MorePagesAvailable")
	owed := must(s.theRead().owed, `"more events happen"`)
	for s.read.next(); !s.read.seen[owed.ID]; s.read.next() {
		if !s.read.last().MorePagesAvailable {
			broke("A4", "MorePagesAvailable was false before event %q had come, which another read had had by then", owed.ID)
		}
	}
}

// ReadWhileGrowing begins with the last so many events. It has more happen between pages and after the end, then reads all
// again for comparison.
func (s *Session) ReadWhileGrowing(last, perPage int) {
	const rounds, perRound = 3, 2
	before := len(s.theReference().drain().events)
	// QuantityLimit only says where a read starts (A3), and this one is no larger than the events there already are.
	request := protocol.GetEventsRequest{QuantityLimit: new(min(before, last)), EventsPerPage: &perPage}
	if last > 0 {
		if request.StartDate = s.reference.request.StartDate; !s.wire.Has("QuantityLimit") {
			request.QuantityLimit = nil
		}
	}
	s.read = s.open(request)
	s.reference.next() // the feed may have grown, and only what happens from here on is sure to be due
	before = len(s.reference.drain().events)
	arrived := func() int {
		return len(slices.DeleteFunc(slices.Clone(s.read.events), func(e protocol.Event) bool { return s.reference.seen[e.ID] }))
	}
	for round, deadline := 0, time.Now().Add(watchTime); round < rounds || arrived() < rounds*perRound && time.Now().Before(deadline); round++ {
		if s.Emit != nil && round < rounds {
			s.emit(protocol.Batch{Count: perRound})
			deadline = time.Now().Add(watchTime)
		}
		s.sleep(min(100*time.Millisecond, s.read.last().PagingCookie.TimeToLive/4))
		if s.read.next(); round > 0 { // the first events must happen in mid-read
			s.read.until(len(s.read.events) + rounds*perRound)
		}
	}
	s.compareWithFreshRead(before)
}

// compareWithFreshRead makes the reference anew, so that it has all that the read should have had.
func (s *Session) compareWithFreshRead(before int) {
	fresh := s.open(s.reference.request).drain()
	if len(fresh.events) == before {
		s.lacking("no event happened during the read")
	}
	// All that the fresh read found has happened by now, so the first read must be able to reach it.
	s.read.perPage = largestPage
	s.read.next()
	got, start := s.read.until(len(fresh.events)).events, before
	if len(got) > 0 {
		start = min(max(fresh.index(got[0].ID), 0), before)
	}
	s.reference, s.read.repeats, s.read.offset = fresh, fresh, start
	if s.known = len(fresh.events) - start; len(got) < s.known {
		sameEvents("D7", fresh.events[start:], got)
		broke("D7", "%d events that happened during the read never came", s.known-len(got))
	}
}
