package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/tap"
)

// A supervisor runs the client until it is done or stuck. It takes a snapshot, and does what choose says.
type supervisor struct {
	*service
	session launcher.Session
	limits  limits

	process        *launcher.Process
	client         clientState
	callsBefore    int  // the present process
	crashed        bool // the last process has, and no other runs
	store          storeWatch
	timedLoneEvent bool
	mishaps        mishaps
}

// A client may tidy its store as it starts, so one that was stopped at an unlucky moment gets to start again.
const maxStops = 3

// run returns an error if the harness failed.
func (s *supervisor) run(ctx context.Context) (_ Outcome, err error) {
	if planned, _ := s.plan.faults(protocol.KillAtChange); planned+s.plan.KillsAtChange > 0 {
		if err := s.session.Watch(s.killer.changed); err != nil {
			return Outcome{}, fmt.Errorf("cannot watch the state folder: %w", err)
		}
	}
	if s.Bubble == nil {
		defer s.pulse.start(s.clock)()
	}
	var pace Pace
	for range maxStops {
		var finished bool
		finished, err = s.supervise(ctx)
		pace = s.measure(finished)
		err = errors.Join(err, s.endMishaps())
		if s.stop(); err != nil {
			break
		}
		s.awaitSurvivors(ctx, pace)
		if s.readStore(ctx, true); !finished || !slices.ContainsFunc(s.snapshot().streams, func(stream streamState) bool { return stream.lacking }) {
			break
		}
	}
	if ctx.Err() != nil && err == nil {
		err = context.Cause(ctx)
	}
	output := s.session.Output()
	for _, line := range commandOutput(s.store.err, nil) {
		output = append(output, "(reading the store) "+line)
	}
	return Outcome{History: s.history(), Output: output, Pace: pace}, err
}

func (s *supervisor) supervise(ctx context.Context) (finished bool, err error) {
	for ctx.Err() == nil && err == nil {
		var gone <-chan error
		if s.process != nil {
			gone = s.process.Gone
		}
		if len(gone) > 0 {
			s.ended(<-gone)
			continue
		}
		now := s.snapshot()
		switch choose(now) {
		case finish:
			return true, nil
		case giveUp:
			return s.giveUp(now), nil
		case decide:
			s.tap.Note(protocol.Entry{Kind: protocol.Decided, Text: "ended early, since a rule was broken"})
			return false, nil
		case start:
			err = s.start(ctx)
		case mendStore:
			err = s.mendStore(ctx)
		case endOverlap:
			s.endOverlap()
		case tendCopies:
			err = s.tendCopies(ctx, now)
			_ = clock.Sleep(ctx, s.clock.Real(s.PollInterval)) // the loop looks at ctx
		case readStore:
			s.readStore(ctx, false)
		case addEvents:
			s.addEvents()
		case wait:
			select {
			case <-ctx.Done():
			case err := <-gone:
				s.ended(err)
			case <-time.After(s.clock.Real(max(s.PollInterval, now.leastWait()/100))): // minutes of virtual time need few looks
			}
		}
	}
	return false, cmp.Or(err, context.Cause(ctx))
}

func (s *supervisor) snapshot() snapshot {
	now := snapshot{limits: s.limits, contract: s.plan.Contract, store: s.store.storeState}
	now.brokenAt, now.overlapAt = time.Duration(s.mishaps.brokenAt.Load()), time.Duration(s.mishaps.overlapAt.Load())
	now.starvedAt, now.starvedFor = s.pulse.beat()
	now.starvedAt = max(now.starvedAt, s.tap.LateAt())
	s.tap.With(func(state *tap.State) {
		now.now, now.brokeRule, now.busy = s.clock.Waited(), state.Judge.Breaches() > 0, s.tap.InFlight() > 0
		s.noteCalls(state.Judge)
		for _, id := range s.all {
			if progress := state.Judge.Progress(id); progress.Calls > 0 || slices.Contains(s.terms.Streams, id) {
				now.streams = append(now.streams, streamState{Progress: progress, id: id, owed: state.Faults.Owed(id)})
			}
		}
		now.held = state.Judge.Held()
	})
	dying, _, killsOwed := s.killer.state()
	now.client, now.busy, now.moreToTry = s.client, now.busy || dying, killsOwed || s.plan.Contract && !s.plan.brief && !s.timedLoneEvent
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range now.streams {
		stream := &now.streams[i]
		stream.end = s.offers[stream.id].end
		s.store.describe(stream, slices.Contains(s.terms.Streams, stream.id))
		// D7 lets a client forget its waits, so by default the harness sits them out for it.
		if s.RestartEvery == 0 || !s.client.exited {
			now.client.restartAt = max(now.client.restartAt, stream.WaitUntil, s.refilledAt(&stream.Last))
		}
	}
	return now
}

// refilledAt is when a small bucket that has throttled the call is full again, as it is between the runs of a scheduled job.
func (s *supervisor) refilledAt(call *protocol.Entry) time.Duration {
	bucket := s.plan.Tuning
	if call.Code != protocol.Throttled || bucket.CallRate == generousRate {
		return 0
	}
	return call.Done + time.Duration(float64(bucket.Burst)/bucket.CallRate*float64(time.Second))
}

func (s *supervisor) noteCalls(j *judge.Judge) {
	if c := &s.client; !c.called && j.Calls() > s.callsBefore {
		c.called, c.everCalled, c.bootTime = true, true, s.clock.Waited()-c.endedAt
		c.firstBoot = cmp.Or(c.firstBoot, c.bootTime)
	}
}

func (s *supervisor) start(ctx context.Context) error {
	s.tap.Note(protocol.Entry{Kind: protocol.Started, Text: "client started"})
	return s.adopt(func() (*launcher.Process, error) { return s.session.Start(ctx) })
}

// adopt makes a process the one that is supervised.
func (s *supervisor) adopt(start func() (*launcher.Process, error)) (err error) {
	s.tap.With(func(state *tap.State) { s.callsBefore = state.Judge.Calls() })
	s.client.running, s.client.called, s.client.exited, s.client.startedAt = true, false, false, s.clock.Waited()
	s.crashed = false
	if s.process, err = s.killer.launch(start); err != nil {
		return fmt.Errorf("the client will not start: %w", err)
	}
	return nil
}

// ended notes that the process has gone, by itself unless the killer says otherwise.
func (s *supervisor) ended(err error) {
	entry := protocol.Entry{Kind: protocol.Exited, Text: "client exited", Failed: err != nil}
	if entry.Failed {
		entry.Text += " with an error"
	}
	s.noteEnd(entry)
}

func (s *supervisor) noteEnd(entry protocol.Entry) {
	if kill := s.killer.ended(); kill.Kind != "" {
		entry = kill
	}
	s.tap.Note(entry)
	s.tap.With(func(state *tap.State) { s.noteCalls(state.Judge) })
	c := &s.client
	s.crashed = entry.Failed
	s.process, c.running, c.exited, c.endedAt = nil, false, entry.Kind == protocol.Exited, s.clock.Waited()
	if c.silentExits++; c.called || !c.exited {
		c.silentExits = 0
	}
	if c.restartAt = c.endedAt + s.PollInterval; c.exited && s.RestartEvery > 0 {
		c.restartAt = c.startedAt + s.RestartEvery
	}
	s.store.nextRead = 0
}

func (s *supervisor) stop() {
	if s.killer.disarm(); s.process != nil {
		s.process.Stop()
		s.noteEnd(protocol.Entry{Kind: protocol.Stopped, Text: "client stopped"})
	}
}

// giveUp notes each stream that is not finished, and reports whether none lacked anything.
func (s *supervisor) giveUp(now snapshot) (finished bool) {
	finished = !now.held && !now.store.hung && now.client.everCalled
	for _, stream := range now.streams {
		if stream.finished() || now.held {
			continue
		}
		entry := protocol.Entry{Kind: protocol.GaveUp, Stream: stream.id, Text: "gave up waiting"}
		deadline, silent := now.deadlineOf(stream)
		if silent && stream.due {
			entry.Silence = now.now - stream.Last.Done
		}
		entry.Starved = stream.due && now.now >= deadline && now.now < now.recoveredAt()
		s.tap.Note(entry)
		finished = finished && !stream.due
	}
	return finished
}

// addEvents is for a store that has caught up. A client that writes in batches shows its lag only on an event that fills none.
func (s *supervisor) addEvents() {
	id, batch := s.terms.Streams[0], protocol.Batch{Count: 1}
	if s.plan.Contract && !s.timedLoneEvent {
		s.timedLoneEvent = true
	} else {
		id, batch.Count = s.killer.retry(), eventsPerKill
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.arrive(id, batch, false)
}

// awaitSurvivors gives a client that outlived its process the time to show that, by calling twice more.
func (s *supervisor) awaitSurvivors(ctx context.Context, pace Pace) {
	_, anyKills, _ := s.killer.state()
	for calls, round := -1, 0; round < 2 && (s.plan.Contract && !s.plan.brief || anyKills); round++ {
		before := calls
		if s.tap.With(func(state *tap.State) { calls = state.Judge.Calls() }); calls != before {
			_ = clock.Sleep(ctx, s.clock.Real(max(pace.Pause, s.pace().Pause)*5/4+4*s.PollInterval)) // the caller looks at ctx
		}
	}
}

// measure is for the moment before the client is stopped. A store that only the stop completes is not worth waiting for.
func (s *supervisor) measure(finished bool) (pace Pace) {
	var moved time.Duration
	for _, stream := range s.snapshot().streams {
		if moved = max(moved, stream.Moved); stream.due {
			pace.Pause = max(pace.Pause, stream.Pause().Round(time.Millisecond))
			pace.Page = max(pace.Page, stream.Quickest.Round(time.Millisecond))
		}
	}
	if finished {
		pace.Lag = max(s.store.lackedAt-moved, 0).Round(time.Millisecond)
	}
	return pace
}

func (s *supervisor) history() protocol.History {
	h := protocol.History{Terms: s.terms, Facts: protocol.Facts{Store: s.store.ifEmpty, Unbroken: s.mishaps.unbroken, Refused: s.session.Refused()}, Entries: s.tap.Entries(), Ledger: s.store.ledger}
	if h.Terms.Kills = s.killer.wanted; s.store.err != nil {
		h.Facts.StoreError = s.store.err.Error()
	}
	for _, stream := range s.snapshot().streams {
		if stream.due {
			h.Facts.Unstruck, h.Facts.Cookieless = max(h.Facts.Unstruck, stream.owed.Fault), max(h.Facts.Cookieless, stream.owed.Cookieless)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	first := s.offers[s.terms.Streams[0]]
	h.Facts.SharedDate, h.Facts.Shrunk = first.mostTied, first.size.shrunk
	return h
}
