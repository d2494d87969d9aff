package history

import (
	"slices"
	"sort"
	"time"

	"github.com/enstest/enstest/internal/text"
)

// TimerGrace is how much sooner than a wait allows a call may come, since timers are not exact.
const TimerGrace = 2 * time.Millisecond

// History is everything that a verdict rests on.
type History struct {
	Promise Promise
	Entries []Entry
	Ledger  Ledger
}

// Promise is what the client is held to, beyond the defaults.
type Promise struct {
	// AtLeastOnce allows repeats from where the client resumed after a kill or an expiry.
	AtLeastOnce bool `json:"atLeastOnce,omitempty"`
	// WaitsOutliveRestarts holds a new process to the waits that an earlier one was given.
	WaitsOutliveRestarts bool `json:"waitsOutliveRestarts,omitempty"`
}

// Ledger sets what the client stored against the feed.
type Ledger struct {
	// Due is what the client had to store.
	Due Range `json:"due,omitzero"`
	// Events lists by position all that was sent, and at least the start of each stretch that was due but not sent.
	Events []Stretch `json:"events,omitempty"`
	// Stored has an EventId for each line of the store, or what stood in its place.
	Stored  []string `json:"stored,omitempty"`
	Changed []Change `json:"changed,omitempty"`
}

// Stretch is consecutive events of a feed.
type Stretch struct {
	From int64    `json:"from"`
	IDs  []string `json:"ids"`
}

// Change is a stored event that differs from the one sent.
type Change struct {
	ID     string   `json:"id"`
	Fields []string `json:"fields"`
	// Diff holds values, so it is never saved.
	Diff string `json:"-"`
}

// Range is the positions in [From, To).
type Range struct {
	From int64 `json:"from"`
	To   int64 `json:"to"`
}

// Has reports whether the position lies in the range.
func (r Range) Has(position int64) bool { return r.From <= position && position < r.To }

// Ranges is a set of positions, as sorted ranges that do not touch.
type Ranges []Range

// Add puts a range into the set.
func (s *Ranges) Add(r Range) {
	if r.From >= r.To {
		return
	}
	first := sort.Search(len(*s), func(i int) bool { return (*s)[i].To >= r.From })
	last := first
	for ; last < len(*s) && (*s)[last].From <= r.To; last++ {
		r = Range{min(r.From, (*s)[last].From), max(r.To, (*s)[last].To)}
	}
	*s = slices.Replace(*s, first, last, r)
}

// Has reports whether the position is in the set.
func (s Ranges) Has(position int64) bool {
	i := sort.Search(len(s), func(i int) bool { return s[i].To > position })
	return i < len(s) && s[i].From <= position
}

// ParseGuarantee reads the name of a delivery promise. No name means exactly once.
func ParseGuarantee(name string) (atLeastOnce bool, err error) {
	if name == "" || text.SameName(name, "exactly-once") || text.SameName(name, "at-least-once") {
		return text.SameName(name, "at-least-once"), nil
	}
	return false, text.Unknown("guarantee", name, []string{"exactly-once", "at-least-once"})
}
