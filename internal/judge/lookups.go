package judge

import (
	"time"

	"github.com/enstest/enstest/internal/protocol"
)

// lookups follows the calls with which a client may fetch the details of each event that it was sent. They name no
// stream. Each page excuses only so many, or a client that is stuck on them would never be given up on.
type lookups struct {
	// due is how many the pages so far can explain, and dueForNew how many those that got further can.
	due, dueForNew int
	// heardAt is when the last of the former ended, and workedAt the last of the latter.
	heardAt, workedAt time.Duration
}

// This allows for a retry or two.
const lookupsPerEvent = 3

func (l *lookups) observe(e *protocol.Entry, furthest int64) {
	switch {
	case e.HasPage() && !e.Lost:
		l.due += lookupsPerEvent * e.Count
		l.dueForNew += lookupsPerEvent * int(min(max(e.Page().To-furthest, 0), int64(e.Count)))
	case !e.Lookup:
	case l.dueForNew > 0 && e.Succeeded():
		l.due, l.dueForNew, l.heardAt, l.workedAt = max(l.due-1, 0), l.dueForNew-1, e.Done, e.Done
	case l.due > 0:
		l.due, l.heardAt = l.due-1, e.Done
	}
}
