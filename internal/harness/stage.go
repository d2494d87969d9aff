package harness

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"net/http"
	"sync"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/fault"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/mock"
	"github.com/enstest/enstest/internal/tap"
	"github.com/enstest/enstest/internal/text"
	"github.com/enstest/enstest/internal/wire"
)

// A stage is the service's side of one scenario: the tap, and the feed as it is let out.
type stage struct {
	*Harness
	plan      Plan
	feed      *feed.Feed
	tap       *tap.Tap
	token     string
	startDate time.Time
	killer    *killer

	mu       sync.Mutex
	released int64 // events shown so far
	arrivals int   // events still to arrive
	spare    int
	sized    bool // FullPages has been added
	progress progress
}

const (
	// DefaultBackOff keeps a client that never pauses from flooding a scenario that is about something else.
	DefaultBackOff = 5 * time.Millisecond
	// An outage has shown what it can once the client's pauses have grown to this many poll intervals.
	outagePatience = 20
)

// newStage returns a stage along with the error when only this plan is at fault.
func (h *Harness) newStage(ctx context.Context, plan Plan, abort func(error)) (*stage, error) {
	events, relay, err := h.Source.Supply(ctx, plan.layout(), plan.Seed)
	if err != nil {
		return nil, err
	}
	account := mock.NewAccount(events, mock.NewClock(), plan.Seed)
	account.VirtualTime = h.VirtualTime
	if relay != nil {
		account.Relay = func(upTo int64) (time.Duration, error) {
			wait, err := relay(upTo)
			if err != nil {
				abort(err)
				return 0, &ens.Error{Code: ens.ServiceUnavailable, Message: "the endpoint behind the tap failed"}
			}
			return wait, nil
		}
	}
	s := &stage{
		Harness: h, plan: plan, feed: events, tap: tap.New(account, plan.Seed), token: rand.Text(),
		startDate: events.Header(feed.Orders, int64(plan.Older)).Date,
		released:  int64(plan.Older + Total(plan.Backlog)), arrivals: plan.arrivals(), spare: plan.spare(),
		killer: newKiller(plan),
	}
	events.Release(s.released)
	if plan.Tuning.BackOff.IsZero() {
		plan.Tuning.BackOff = mock.Between(DefaultBackOff, DefaultBackOff)
	}
	if _, err := account.Tune(plan.Tuning, time.Time{}); err != nil {
		return s, err
	}
	s.tap.HangLimit, s.tap.BeforeCall, s.tap.OnEntry = h.HangLimit, s.beforeCall, s.onEntry
	s.tap.With(func(state *tap.State) {
		state.Judge.Promise = history.Promise{AtLeastOnce: h.AtLeastOnce, WaitsOutliveRestarts: h.RestartEvery > 0}
		state.Faults.Patience = outagePatience * h.PollInterval
		for _, f := range plan.Faults {
			state.Faults.Add(f)
		}
	})
	return s, nil
}

func (s *stage) env(worker int) launcher.Env {
	return launcher.Env{
		Token: s.token, EventType: ens.OrderEvents, StartDate: s.startDate, Worker: worker,
		PollInterval: s.PollInterval, Timeout: s.Timeout,
	}
}

func (s *stage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !wire.ServeDocument(w, r, s.Namespace) {
		s.tap.Serve(w, r, s.Namespace, subtle.ConstantTimeCompare([]byte(wire.Token(r)), []byte(s.token)) == 1)
	}
}

func (s *stage) beforeCall(perPage *int, effect fault.Effect) {
	sampling := s.killer.beforeCall()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.sized {
		size := ens.DefaultEventsPerPage
		if perPage != nil {
			size = max(min(*perPage, ens.MaxEventsPerPage), 1)
		}
		s.sized = true
		s.release(s.plan.FullPages * size)
	}
	if sampling {
		lead := int(s.released - s.progress.position)
		extra := max(min(eventsPerKill-lead, s.spare), 0)
		s.spare -= extra
		s.release(extra)
	}
	s.arrive(effect.Arrivals)
}

func (s *stage) release(count int) {
	s.released += int64(count)
	s.feed.Release(s.released)
}

func (s *stage) arrive(count int) {
	if count = min(count, s.arrivals); count > 0 {
		s.arrivals -= count
		s.release(count)
		s.tap.Note(history.Entry{Kind: history.Note, Text: "arrival of " + text.Count(count, "event")})
	}
}

func (s *stage) onEntry(entry history.Entry, effect fault.Effect) {
	s.mu.Lock()
	s.progress.observe(&entry, s.Harness)
	s.mu.Unlock()
	s.killer.onEntry(&entry, effect)
}

func (s *stage) due() history.Range {
	s.mu.Lock()
	defer s.mu.Unlock()
	return history.Range{From: int64(s.plan.Older), To: s.released}
}
