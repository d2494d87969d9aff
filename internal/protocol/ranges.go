package protocol

import (
	"slices"
	"sort"
)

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
