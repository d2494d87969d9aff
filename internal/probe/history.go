package probe

import (
	"cmp"
	"math"
	"time"

	"github.com/enstest/enstest/internal/protocol"
)

// historyExplains reports whether a history that drops its oldest events can have made a right endpoint end a scenario so (A6).
func (s *Session) historyExplains(end *ending) (explains bool) {
	look := func(question func() bool) (unlucky bool) {
		s.waited = 0
		failed := withRetries(func() { explains = explains || question() }) // a cookie at the history's start dies as that moves
		return failed != nil && failed.unlucky
	}
	if s.fromOldest && s.reference != nil && len(s.reference.events) > 0 {
		look(func() bool { return s.oldestIsNot(s.reference.events[0].ID) })
	}
	if undecided := look(s.historyMoved); undecided || end.unlucky {
		look(func() bool {
			before := s.oldest()
			s.sleep(time.Second)
			return len(before) > 0 && s.oldestIsNot(before[0].ID)
		})
	}
	return explains
}

func (s *Session) oldest() []protocol.Event {
	return s.open(s.latest(math.MaxInt32, protocol.MaxEventsPerPage)).until(1).events
}

func (s *Session) oldestIsNot(id string) bool {
	events := s.oldest()
	return len(events) > 0 && events[0].ID != id
}

// historyMoved reports whether events that were read are gone.
// Both ways of asking for the oldest event must agree, so that a bug in one cannot excuse itself.
func (s *Session) historyMoved() bool {
	read := cmp.Or(s.reference, s.read)
	if read == nil || len(read.events) == 0 && read.request.StartDate.IsZero() {
		return false
	}
	start := read.request.StartDate
	if start.IsZero() {
		start = read.events[0].Date
	}
	for _, request := range []protocol.GetEventsRequest{{StartDate: longAgo}, s.latest(math.MaxInt32, protocol.DefaultEventsPerPage)} {
		oldest := s.open(request).until(1)
		if len(oldest.events) == 0 {
			return false
		}
		// Within one second only ids tell the order.
		if first := oldest.events[0]; first.Date.Before(start) || first.Date.Equal(start) && read.index(first.ID) <= 0 && !oldest.passed(read) {
			return false
		}
	}
	return true
}

// passed reports whether this read has got to the feed's end, or beyond the date of the other's first event, without meeting that event.
func (r *reader) passed(other *reader) bool {
	return len(other.events) > 0 && !r.seen[other.events[0].ID] &&
		(!r.last().MorePagesAvailable || r.events[len(r.events)-1].Date.After(other.events[0].Date))
}
