package judge

import (
	"iter"
	"slices"

	"github.com/enstest/enstest/internal/protocol"
)

// Holding is how much of a stream a store has.
type Holding struct {
	protocol.Listing
	// Judged is false for a stream that nobody named and the store shows nothing of. It then lacks nothing.
	Judged          bool
	Stored, Lacking int64
	// Behind means that the store only trails what was sent, as it does when a client writes late.
	Behind bool

	waived      int64
	storesOlder bool
	// hasGap means that it has an event beyond one that it lacks, which no more time would mend.
	hasGap bool
}

type listed struct {
	id       string
	position int64
	date     int64 // 0 if the ledger has none
}

func events(listing protocol.Listing) iter.Seq[listed] {
	return func(yield func(listed) bool) {
		for _, stretch := range listing.Events {
			for i, id := range stretch.IDs {
				event := listed{id: id, position: stretch.From + int64(i)}
				if i < len(stretch.Dates) {
					event.date = stretch.Dates[i]
				}
				if !yield(event) {
					return
				}
			}
		}
	}
}

func countCopies(stored []string) map[string]int32 {
	copies := make(map[string]int32, len(stored))
	for _, id := range stored {
		copies[id]++
	}
	return copies
}

// waives reports whether an event is not due after all: it has changed since, or the client's filter has only ever left it out.
func (j *Judge) waives(listing protocol.Listing, position int64) bool {
	_, replaced := listing.Replaced[position]
	s := j.stream(listing.Stream)
	return replaced || s.declined.Has(position) && !s.shown.Has(position)
}

// Holdings returns one for each feed of the ledger.
func (j *Judge) Holdings(ledger protocol.Ledger) []Holding {
	return j.holdings(ledger.Feeds, countCopies(ledger.Stored), j.terms.Streams, func(int, listed, int32) {})
}

// holdings also shows each event, with the index of its feed and its number of copies, to visit.
func (j *Judge) holdings(feeds []protocol.Listing, copies map[string]int32, named []protocol.Stream, visit func(int, listed, int32)) []Holding {
	holdings := make([]Holding, len(feeds))
	for i, listing := range feeds {
		h := Holding{Listing: listing, Judged: slices.Contains(named, listing.Stream)}
		firstLacking, lastStored := listing.Due.To, int64(-1)
		for event := range events(listing) {
			stored := copies[event.id]
			waived := stored == 0 && j.waives(listing, event.position)
			if !waived {
				visit(i, event, stored)
			}
			h.Judged = h.Judged || stored > 0
			switch due := listing.Due.Has(event.position); {
			case due && waived:
				h.waived++
			case due && stored > 0:
				h.Stored, lastStored = h.Stored+1, event.position
			case due:
				firstLacking = min(firstLacking, event.position)
			case stored > 0 && event.position < listing.Due.From:
				h.storesOlder = true
			}
		}
		if h.Judged {
			h.Lacking = max(listing.Due.To-listing.Due.From-h.Stored-h.waived, 0)
			h.hasGap = firstLacking < lastStored
			h.Behind = !h.hasGap && j.stream(listing.Stream).Sent.Has(firstLacking)
		}
		holdings[i] = h
	}
	return holdings
}
