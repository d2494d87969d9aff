package judge

import (
	"slices"
	"sort"

	"github.com/enstest/enstest/internal/protocol"
)

// A repeat is an event, and how many copies of it the store has too many.
type repeat struct {
	listed
	extra int
}

// unexcused returns the repeats, in the order of the feed, that the client's promise does not cover.
//
// Under at-least-once each step back excuses one more copy of the events that came again. After a crash that is all of
// them. Otherwise it is those within the look-back of the last event that the client had delivered, which is the newest
// that it repeated: a client that buffers may have been sent more.
func unexcused(repeats []repeat, replays []replay, terms protocol.Terms) []repeat {
	for _, r := range slices.Backward(replays) {
		if !terms.AtLeastOnce {
			break
		}
		at := func(position int64) int {
			return sort.Search(len(repeats), func(i int) bool { return repeats[i].position >= position })
		}
		var newest int64
		for i := at(r.To) - 1; i >= 0 && repeats[i].position >= r.From; i-- {
			event := &repeats[i]
			if event.extra <= 0 {
				continue
			}
			newest = max(newest, event.date)
			// A record of version 1 has no dates, and was made when only a dead cookie excused a reopening.
			if r.afterCrash || event.date == 0 && r.afterExpiry || event.date != 0 && float64(newest-event.date) <= terms.LookBack.Seconds() {
				event.extra -= r.times
			}
		}
	}
	return slices.DeleteFunc(repeats, func(event repeat) bool { return event.extra <= 0 })
}
