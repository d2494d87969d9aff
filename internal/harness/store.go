package harness

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/judge/ledger"
	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/tap"
)

// storeWatch is what the last read of the store showed. Reads while the client runs only tell when to stop it. The
// verdict rests on the last, which is taken after the client has gone.
type storeWatch struct {
	storeState
	// The ledger follows from these.
	lines    []byte
	streams  []ledger.Stream
	ledger   protocol.Ledger
	holdings map[protocol.Stream]judge.Holding
	ifEmpty  string
	err      error
	// unreachable means that the read itself failed, as it may on a lock or a table not yet made.
	unreachable bool

	most        int64                   // events due that any read has shown
	callsAtGain map[protocol.Stream]int // when one first did
	lackedAt    time.Duration           // when the last read that lacked something began
	interval    time.Duration
}

func (w *storeWatch) describe(stream *streamState, named bool) {
	held, listed := w.holdings[stream.id]
	stream.due, stream.callsSinceGain = named || held.Judged, stream.Calls-w.callsAtGain[stream.id]
	stream.lacking = stream.due && (!listed || w.err != nil || held.Lacking > 0)
	stream.behind = stream.lacking && stream.Opened && (w.unreachable || w.err == nil && held.Behind)
}

// isUnchanged spares most reads the parsing of every line, since they come while the client waits.
func (w *storeWatch) isUnchanged(lines []byte, streams []ledger.Stream) bool {
	return bytes.Equal(lines, w.lines) && slices.EqualFunc(streams, w.streams, func(a, b ledger.Stream) bool {
		return a.Stream == b.Stream && a.Due == b.Due && slices.Equal(a.Sent, b.Sent)
	})
}

func (s *supervisor) readStore(ctx context.Context, last bool) {
	w := &s.store
	w.readAt = s.clock.Waited()
	store, err := s.session.Stored(ctx)
	w.ifEmpty, w.unreachable, w.hung = store.IfEmpty, err != nil, errors.Is(err, launcher.ErrHung)
	var seen *judge.Judge
	s.tap.With(func(state *tap.State) { seen = state.Judge.Copy() })
	reader := ledger.Reader{
		Streams: s.offered(seen, last), Key: s.Key, IDField: s.terms.Names["EventId"], Printed: store.Printed, Mixed: store.Mixed, Path: store.Path, Private: s.Source != nil,
		Dated: s.AtLeastOnce, Began: s.began.Add(-time.Second),
	}
	switch {
	case last:
		w.ledger, w.err = reader.Read(store.Lines)
	case w.err != nil || !w.isUnchanged(store.Lines, reader.Streams):
		w.ledger, w.err = reader.Count(store.Lines)
	}
	w.lines, w.streams, w.err = store.Lines, reader.Streams, cmp.Or(err, w.err)
	var stored int64
	holdings, calls := map[protocol.Stream]judge.Holding{}, map[protocol.Stream]int{}
	for _, held := range seen.Holdings(w.ledger) {
		holdings[held.Stream], calls[held.Stream], stored = held, seen.Progress(held.Stream).Calls, stored+held.Stored
		if held.Lacking > 0 {
			w.lackedAt = w.readAt
		}
	}
	// Each read may start a process, so they thin out while nothing changes.
	w.holdings, w.interval = holdings, min(2*w.interval+s.PollInterval/2, s.limits.settle/readsToSettle, longestReadGap*s.PollInterval)
	if stored > w.most {
		w.most, w.gainedAt, w.callsAtGain, w.interval = stored, s.clock.Waited(), calls, s.PollInterval/2
	}
	w.nextRead = s.clock.Waited() + w.interval
}

// offered returns the streams that are named or have been called for, with what each is due.
func (s *supervisor) offered(seen *judge.Judge, last bool) (streams []ledger.Stream) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range s.all {
		progress, o, named := seen.Progress(id), s.offers[id], slices.Contains(s.terms.Streams, id)
		if last && named {
			o.open(s.plan, s.terms.StartDate, s.began, protocol.DefaultEventsPerPage)
		}
		if !o.opened {
			continue
		}
		stream := ledger.Stream{Stream: id, Feed: o.rules.Events(), Sent: progress.Sent, Due: protocol.Range{From: s.plan.Older, To: o.end}}
		if progress.Opened && (progress.ByCount || !named) {
			stream.Due.From = progress.Start
		}
		if s.Accounts > 1 {
			stream.Token = s.tokens[id.Account-1]
		}
		streams = append(streams, stream)
	}
	return streams
}
