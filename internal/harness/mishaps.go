package harness

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/tap"
)

// mishaps are the faults of the client's own world that last a while: a broken store, and a second copy. A call begins
// them, and the supervisor ends them.
type mishaps struct {
	// changing is full while the store is broken or mended, which can take as long as a shell command does. Waiting on a
	// mutex would stop virtual time.
	changing chan struct{}
	mend     func() error
	over     bool // the scenario is, so the store must stay mended
	unbroken string

	// These are on the scenario's clock, and 0 while there is none.
	brokenAt, overlapAt atomic.Int64

	second   *launcher.Process
	arrivals int
}

// While two copies run, an event arrives now and then, up to this many, so that both would have something to store.
const eventsPerOverlap = 40

func (m *mishaps) lock() (unlock func()) {
	m.changing <- struct{}{}
	return func() { <-m.changing }
}

func (s *supervisor) befall(ctx context.Context, effect tap.Effect) {
	m, now := &s.mishaps, int64(s.clock.Waited())+1
	if effect.SecondCopy {
		m.overlapAt.CompareAndSwap(0, now)
	}
	defer m.lock()() // so no later call gets its page before the store is broken
	if effect.BreakStore == "" || m.over || !m.brokenAt.CompareAndSwap(0, now) {
		return
	}
	var err error
	m.mend, err = s.session.BreakStore(ctx, s.killer.current(), effect.BreakStore == tap.StoreFull)
	m.brokenAt.Store(int64(s.clock.Waited()) + 1)
	if m.notesUnbroken(err) {
		m.mend = nil
		m.brokenAt.Store(0)
	} else if err != nil {
		s.abort(err)
	}
}

// notesUnbroken reports whether an error only says that this store cannot be broken, and keeps the reason.
func (m *mishaps) notesUnbroken(err error) bool {
	lacking, ok := errors.AsType[protocol.Lacking](err)
	if ok {
		m.unbroken = string(lacking)
	}
	return ok
}

// mendStore first looks for a sign that a write was refused: a crash, or an event that was sent and is not stored.
func (s *supervisor) mendStore(ctx context.Context) error {
	// A store that is locked against writes may keep readers waiting too.
	brief, cancel := context.WithTimeout(ctx, s.clock.Real(longestReadGap*s.PollInterval))
	defer cancel()
	s.readStore(brief, false)
	refused := s.store.err != nil || s.crashed || slices.ContainsFunc(s.snapshot().streams, func(stream streamState) bool {
		held := s.store.holdings[stream.id]
		return stream.due && held.Stored < stream.Position-held.Due.From
	})
	m := &s.mishaps
	defer m.lock()()
	if m.mend != nil && !refused {
		m.unbroken = "it took every event that was sent meanwhile"
	}
	s.tap.Note(protocol.Entry{Kind: protocol.Mended, Text: "store mended"})
	return m.undo()
}

func (m *mishaps) undo() error {
	mend := m.mend
	if m.mend = nil; mend == nil {
		return nil
	}
	defer m.brokenAt.Store(0)
	if err := mend(); !m.notesUnbroken(err) {
		return err
	}
	return nil
}

// endMishaps runs however the scenario ends.
func (s *supervisor) endMishaps() error {
	m := &s.mishaps
	if m.second != nil {
		m.second.Stop()
		m.second = nil
		s.tap.Note(protocol.Entry{Kind: protocol.Stopped, Text: "second copy stopped"})
	}
	defer m.lock()()
	m.over = true
	return m.undo()
}

// tendCopies keeps a second copy running, and lets out the events that are due by now.
func (s *supervisor) tendCopies(ctx context.Context, now snapshot) (err error) {
	m := &s.mishaps
	if m.second != nil && len(m.second.Gone) > 0 {
		s.tap.Note(protocol.Entry{Kind: protocol.Exited, Text: "second copy exited", Failed: <-m.second.Gone != nil})
		m.second = nil
	} else if m.second == nil {
		s.tap.Note(protocol.Entry{Kind: protocol.Started, Text: "second copy started"})
		m.second, err = s.session.Start(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for due := int(eventsPerOverlap * (now.now - now.overlapAt) / now.overlapLength()); m.arrivals < min(due, eventsPerOverlap); m.arrivals++ {
		s.arrive(s.terms.Streams[0], protocol.Batch{Count: 1}, s.plan.OneTimestamp)
	}
	return err
}

// endOverlap kills the first copy, which is the one that holds any lock. The second, if it still runs, must take over.
func (s *supervisor) endOverlap() {
	m := &s.mishaps
	s.killer.killNow("beside a second copy")
	s.ended(<-s.process.Gone)
	s.mu.Lock()
	s.arrive(s.terms.Streams[0], protocol.Batch{Count: 1}, s.plan.OneTimestamp)
	s.mu.Unlock()
	if second := m.second; second != nil {
		_ = s.adopt(func() (*launcher.Process, error) { return second, nil })
		s.client.called = true // so that silence counts from now, and not from its start
	}
	m.second, m.arrivals = nil, 0
	m.overlapAt.Store(0)
}
