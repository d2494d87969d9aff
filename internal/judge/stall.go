package judge

import (
	"cmp"
	"fmt"
	"time"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

// stall follows a stream's signs of being stuck. They count only once the harness gives up on it.
type stall struct {
	deadCookie int // calls in a row
	diedAt     int // the entry of the first of them
	samePage   int
	deadAccess int

	gaveUp  bool
	silence time.Duration // if that is all that was wrong
	finding Finding
}

const repeatsToConvict = 3

func (s *stall) observe(e, last *protocol.Entry) {
	if s.deadCookie = streak(s.deadCookie, e.Code.DeadCookie()); s.deadCookie == 1 {
		s.diedAt = e.Seq
	}
	s.deadAccess = streak(s.deadAccess, e.Code == protocol.ExpiredAccessToken)
	s.samePage = streak(s.samePage, e.Count > 0 && e.Cookie != 0 && e.Cookie == last.Cookie)
}

// giveUp finds nothing for a client that polls on happily, or never reads the stream: that is a missed event.
func (j *Judge) giveUp(e *protocol.Entry) {
	id := cmp.Or(e.Stream, protocol.Orders)
	s := j.stream(id)
	stalled := func(seq int, what, cause string) {
		s.stall.finding = Finding{Rule: Stalled, Count: 1, What: about(id, what), Cause: cause, Seq: seq}
	}
	switch s.stall.gaveUp = true; {
	case e.Starved || j.anyUnserved():
		j.cutShort, j.starved = true, true
	case e.At < s.Free:
		j.cutShort = true
	case s.Last.Operation == protocol.NoOperation && s.Last.Code == protocol.InvalidParameter:
		j.refused(&s.Last)
	case s.stall.deadCookie >= repeatsToConvict:
		stalled(s.stall.diedAt, fmt.Sprintf("the client sent a dead cookie %d times in a row", s.stall.deadCookie),
			"An expired or invalid cookie never works again. "+recovery)
		s.stall.finding.Reason = "dead-cookie"
	case s.stall.deadAccess >= repeatsToConvict:
		stalled(s.Last.Seq, fmt.Sprintf("the client sent a dead access token %d times in a row", s.stall.deadAccess),
			"Fetch a new access token before expires_in has passed, and again when a call is refused with 403.")
	case j.crashes >= repeatsToConvict && j.callsSinceStart < j.callsBeforeExit+repeatsToConvict: // or it has got over them
		stalled(e.Seq, fmt.Sprintf("the client exited with an error %d times in a row and got no further", j.crashes),
			"The client fails at the same place on every start. Its last output and the last page should show why. "+
				"It must cope with unknown fields, any text, pages of any size, and state left by a crash.")
		s.stall.finding.Reason = "crashes"
	case s.stall.samePage >= repeatsToConvict:
		stalled(e.Seq, fmt.Sprintf("the client fetched the same page %d times in a row", s.stall.samePage+1),
			"The client never moves past this page. Either it fails on something in it, or it does not keep the new cookie.")
	case e.Silence > 0 && !j.passesOver(id):
		s.stall.silence = e.Silence
		stalled(e.Seq, fmt.Sprintf("the client made no call for %s", words.Brief(e.Silence)),
			"The client hangs, or has stopped polling. A cookie leads to later events even when MorePagesAvailable is false. "+
				"If it only pauses this long, honour ENS_POLL_INTERVAL_MS or raise --settle.")
		s.stall.finding.Reason = "silence"
	}
}

// anyUnserved ends the whole scenario, so it excuses every stream.
func (j *Judge) anyUnserved() bool {
	for _, s := range j.streams {
		if s.Unserved() {
			return true
		}
	}
	return false
}

// passesOver reports whether the client has never called for a stream, though it has polled another to its end.
func (j *Judge) passesOver(id protocol.Stream) bool {
	for _, other := range j.streams {
		if j.stream(id).Calls == 0 && other.Calls >= repeatsToConvict && other.Last.Succeeded() && !other.Last.More && other.stall.silence == 0 {
			return true
		}
	}
	return false
}
