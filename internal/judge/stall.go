package judge

import (
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/text"
)

// stall follows the signs of being stuck. They count only once the harness gives up.
type stall struct {
	held       bool
	deadCookie int // calls in a row
	diedAt     int // the entry of the first of them
	samePage   int
	lastCookie uint64
	crashes    int // since the client last got further
	furthest   int64
}

const repeatsToConvict = 3

func (j *Judge) observeStall(e *history.Entry) {
	s := &j.stall
	switch {
	case e.Held:
		s.held = true
		j.found(e, Stalled, "Give every request a timeout, and try again when it runs out. ENS_TIMEOUT_MS suggests one.",
			"the client waited %s for a reply that never came", text.Brief(e.Done-e.At))
	case e.Paging():
		if s.deadCookie = streak(s.deadCookie, e.Code.DeadCookie()); s.deadCookie == 1 {
			s.diedAt = e.Seq
		}
		s.samePage = streak(s.samePage, e.Count > 0 && e.Cookie != 0 && e.Cookie == s.lastCookie)
		s.lastCookie = e.Cookie
		if e.HasPage() && e.From > s.furthest {
			s.furthest, s.crashes = e.From, 0
		}
	case e.Kind == history.Exit:
		s.crashes = streak(s.crashes, e.Failed)
	case e.Kind == history.GiveUp:
		j.explainStall(e)
	}
}

func streak(count int, continues bool) int {
	if continues {
		return count + 1
	}
	return 0
}

// explainStall finds nothing for a client that polls on happily while events are lacking: that is a missed event.
func (j *Judge) explainStall(e *history.Entry) {
	switch s := j.stall; {
	case s.deadCookie >= repeatsToConvict:
		j.found(e, Stalled, "An expired or invalid cookie never works again. Call GetEvents with the date of the last stored event, "+
			"and drop the EventIds that are stored already.", "the client sent a dead cookie %d times in a row", s.deadCookie)
		j.findings[len(j.findings)-1].Seq = s.diedAt
	case s.crashes >= repeatsToConvict:
		j.found(e, Stalled, "The client fails at the same place on every start. Its last output and the last page should show why. "+
			"It must cope with unknown fields, any text, pages of any size, and state left by a crash.",
			"the client exited with an error %d times in a row and got no further", s.crashes)
	case s.samePage >= repeatsToConvict:
		j.found(e, Stalled, "The client never moves past this page. Either it fails on something in it, or it does not keep the new cookie.",
			"the client fetched the same page %d times in a row", s.samePage+1)
	case e.Silence > 0:
		j.found(e, Stalled, "The client hangs, or has stopped polling. A cookie leads to later events even when MorePagesAvailable is false. "+
			"If it only pauses this long, honour ENS_POLL_INTERVAL_MS or raise --settle.",
			"the client made no call for %s while events were lacking", text.Brief(e.Silence))
	}
}
