package probe

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
)

// Session is one scenario's dealings with the endpoint. Call its checks only inside Do.
type Session struct {
	*Endpoint
	callers
	ctx context.Context //nolint:containedctx // a session lasts one scenario
	// relaying means that the session fetches events for a client, and minds only what would spoil that.
	relaying bool
	began    time.Time
	waited   time.Duration
	entries  []protocol.Entry

	// steps are those done so far, kept so that the scenario can start over.
	steps    []func()
	attempts int
	// incidents counts the cookies in a row that died at one place: a step, a read and a page.
	incidents int
	place     [3]int
	end       *ending
	attempt
}

// attempt is what the steps have learnt since the scenario last started.
type attempt struct {
	// reference is a plain read of recent events, which other reads are held against.
	reference, read *reader
	fromOldest      bool // the reference is, so no event lies before it
	opened          int  // reads
	// known is how many events of the reference existed before read began.
	known int
	// answer is to the last call that a later step looks at, and list to the last that asked for the event types.
	answer, list *reply
}

// Begin returns a session that ends with ctx.
func (e *Endpoint) Begin(ctx context.Context) *Session {
	return &Session{Endpoint: e, callers: callersOf(e.Service), ctx: ctx, began: time.Now()}
}

const (
	// Cookies that die this many times running at the same place are dying by design.
	maxIncidents = 8
	maxAttempts  = 20
)

// Do does a step, and reports whether the scenario can go on. It starts the scenario over when bad luck spoils it.
func (s *Session) Do(step func()) bool {
	s.steps, s.end = append(s.steps, step), try(step)
	for failed := len(s.steps); s.end != nil && s.end.unlucky; {
		if s.end.rule != "" {
			if place := [3]int{failed, s.opened, s.end.page}; place != s.place {
				s.place, s.incidents = place, 0
			}
			if s.incidents++; s.incidents == maxIncidents {
				break
			}
			if s.attempts == 0 || s.incidents > 1 {
				s.waited = 0 // a suspicion is worth seeing through
			}
			s.end = &ending{Facts: protocol.Facts{Lacking: "the endpoint keeps ending cookies early, as it may in an incident"}}
		}
		if s.attempts++; s.attempts == maxAttempts {
			break
		}
		s.attempt, s.end = attempt{}, nil
		for failed = 0; failed < len(s.steps) && s.end == nil; failed++ {
			s.end = try(s.steps[failed])
		}
	}
	return s.end == nil
}

// ByCalling does a check that rests on calls of its own. If the steps before left it none to make, it has shown nothing.
func (s *Session) ByCalling(check func()) {
	before := len(s.entries)
	if check(); len(s.entries) == before {
		skip("the steps before this one left it nothing to try")
	}
}

// Finish returns what happened, and the rule that was seen broken, if any.
func (s *Session) Finish() (*protocol.History, []judge.Finding) {
	end := cmp.Or(s.end, &ending{})
	h := &protocol.History{Terms: protocol.Terms{Names: s.wire.Names}, Facts: end.Facts, Entries: slices.Clone(s.entries)}
	if end.rule == "" {
		return h, nil
	}
	if s.historyExplains(end) {
		h.Facts.Lacking = "the events under test left the endpoint's history meanwhile"
		return h, nil
	}
	h.Entries[len(h.Entries)-1].Broke = end.rule
	return h, []judge.Finding{{Rule: end.rule, Count: 1, What: end.what, Cause: causes[end.rule], Seq: len(h.Entries)}}
}

// must returns what an earlier step was to leave behind.
func must[T any](left *T, step string) *T {
	if left == nil {
		giveUp("this step must follow " + step)
	}
	return left
}

// mustRestOnReference keeps a read from being held against events that it was never meant to have.
func (s *Session) mustRestOnReference(madeFor *reader, step string) {
	if madeFor != s.theReference() {
		giveUp("this step must follow " + step)
	}
}

func (s *Session) theReference() *reader { return must(s.reference, `"the latest {count} events"`) }
func (s *Session) theRead() *reader      { return must(s.read, "one that reads") }
func (s *Session) theAnswer() *reply     { return must(s.answer, "one that makes the call") }
