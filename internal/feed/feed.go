// Package feed holds an account's events in order. Generated events cost nothing until they are read.
package feed

import (
	"cmp"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/enstest/enstest/internal/protocol"
)

// MaxGenerated bounds one batch, which keeps its dates in this century.
const MaxGenerated = 1_000_000_000

// NaturalSpacing is the time between generated events of a backlog. It makes ties in EventDate common.
const NaturalSpacing = 250 * time.Millisecond

// Feed is safe for concurrent use. A position counts the events of one type from 0.
type Feed struct {
	// Untidy makes all that is generated from now on untidy.
	Untidy bool
	// Style, if set, is how events are written. Set it before adding any.
	Style *Style

	mu       sync.RWMutex
	seed     uint64
	now      func() time.Time // read under mu, so closing the live run cannot take back what a reader saw
	segments [len(Types)][]segment
	live     *run
	runs     uint64
	released [len(Types)]int64
	ids      map[string]bool // of stored events
}

// Events are a feed's events as a client sees them.
type Events interface {
	Header(kind int, position int64) protocol.Event
	Read(kind int, from, to int64) []protocol.Event
	// Versions returns the positions of the event's first and latest versions. The ID of a first version names both.
	Versions(kind int, position int64) (first, latest int64)
}

// Versions implements [Events]. ENS's own never change.
func (f *Feed) Versions(_ int, position int64) (first, latest int64) { return position, position }

// A segment is generated or stored.
type segment struct {
	first  int64
	run    *run
	stored []protocol.Event
}

// New returns an empty feed whose generated events follow from the seed.
func New(seed uint64, now func() time.Time) *Feed {
	return &Feed{seed: seed, now: now, released: [...]int64{endless, endless, endless}, ids: map[string]bool{}}
}

// Generate appends orders, and the claims and payments that follow from some. They begin at start, which defaults to now
// and must not be before the last event, and lie the spacing apart.
func (f *Feed) Generate(batch protocol.Batch, start time.Time, spacing time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := f.now()
	defer f.interruptLive(now)()
	f.appendRun(run{Batch: batch, start: cmp.Or(start, now), spacing: spacing.Seconds()})
}

// GenerateOne is Generate for one type alone, so that a scenario can treat all types alike. Given the same batches, the
// nth event of each type concerns the same item.
func (f *Feed) GenerateOne(kind int, batch protocol.Batch, start time.Time, spacing time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	first := f.length(kind, start)
	r := &run{Batch: batch, key: mix(f.seed, uint64(len(f.segments[kind]))), start: start, spacing: spacing.Seconds(), first: first, dense: true, style: f.Style}
	f.segments[kind] = append(f.segments[kind], segment{first: first, run: r})
}

// SetRate makes orders arrive at this many events a second since the given time, which defaults to now.
func (f *Feed) SetRate(perSecond float64, since time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	now := f.now()
	f.interruptLive(now)
	if perSecond > 0 {
		f.live = f.appendRun(run{start: cmp.Or(since, now), spacing: 1 / perSecond, Batch: protocol.Batch{Count: endless}})
	}
}

// interruptLive closes the live run, if any, so that events can be put after it. The result resumes it.
func (f *Feed) interruptLive(now time.Time) (resume func()) {
	live := f.live
	if live == nil {
		return func() {}
	}
	live.Count, f.live = live.arrived(now), nil
	return func() {
		// It keeps its stride, or frequent interruptions would stop a slow rate altogether.
		start := live.start.Add(time.Duration(float64(live.Count) * live.spacing * float64(time.Second)))
		f.live = f.appendRun(run{start: start, notBefore: now.Unix(), spacing: live.spacing, Batch: protocol.Batch{Count: endless}})
	}
}

func (f *Feed) appendRun(r run) *run {
	r.style, r.key, r.Untidy = f.Style, mix(f.seed, f.runs), r.Untidy || f.Untidy
	f.runs++
	for kind := range Types {
		f.segments[kind] = append(f.segments[kind], segment{first: f.length(kind, r.start), run: &r})
	}
	return &r
}

// Release shows only the first n events of a type, so that a scenario can let the rest arrive when it likes.
func (f *Feed) Release(kind int, n int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.released[kind] = n
}

func (f *Feed) length(kind int, now time.Time) int64 {
	segments := f.segments[kind]
	if len(segments) == 0 {
		return 0
	}
	last := segments[len(segments)-1]
	if last.run == nil {
		return last.first + int64(len(last.stored))
	}
	return last.first + last.run.arrived(now)/last.run.every(&Types[kind])
}

// End returns the position after the last event, and the one at which events began to arrive by the present rate.
func (f *Feed) End(kind int) (end, settled int64) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	var now time.Time
	if f.live != nil {
		now = f.now()
	}
	end = min(f.length(kind, now), f.released[kind])
	if f.live == nil {
		return end, end
	}
	return end, f.segments[kind][len(f.segments[kind])-1].first
}

func (f *Feed) segmentAt(kind int, position int64) segment {
	segments := f.segments[kind]
	return segments[sort.Search(len(segments), func(i int) bool { return segments[i].first > position })-1]
}

// Header returns the event at a position before the end. Its JSON may be missing.
func (f *Feed) Header(kind int, position int64) protocol.Event {
	f.mu.RLock()
	defer f.mu.RUnlock()
	return f.header(kind, position)
}

func (f *Feed) header(kind int, position int64) protocol.Event {
	s := f.segmentAt(kind, position)
	if s.run == nil {
		return s.stored[position-s.first]
	}
	return s.run.header(&Types[kind], position-s.first)
}

// Seek returns the first position whose event is not before date, or end when there is none.
func (f *Feed) Seek(kind int, date time.Time, end int64) int64 {
	return int64(sort.Search(int(end), func(i int) bool { return !f.Header(kind, int64(i)).Date.Before(date) }))
}

// Read returns the events in [from, to), which must lie before the end. The caller must not modify them.
func (f *Feed) Read(kind int, from, to int64) []protocol.Event {
	return f.ReadInto(nil, kind, from, to)
}

// ReadInto is Read, using the room of an empty slice where it has to join pieces.
func (f *Feed) ReadInto(events []protocol.Event, kind int, from, to int64) []protocol.Event {
	f.mu.RLock()
	defer f.mu.RUnlock()
	for position := from; position < to; position = from + int64(len(events)) {
		var piece []protocol.Event
		if s := f.segmentAt(kind, position); s.run == nil {
			piece = s.stored[position-s.first:]
		} else {
			piece = s.run.cached(&Types[kind], position-s.first)
		}
		piece = slices.Clip(piece[:min(int64(len(piece)), to-position)])
		if int64(len(piece)) == to-from {
			return piece
		}
		events = append(slices.Grow(events, int(to-position)), piece...)
	}
	return events
}
