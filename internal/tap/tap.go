// Package tap stands between a client and an account. It injects faults, records every call and feeds the judge.
package tap

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/enstest/enstest/internal/fault"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/mock"
)

// Tap watches one account. Set the exported fields before the first call.
type Tap struct {
	Account *mock.Account
	// HangLimit is how long a call is left unanswered.
	HangLimit time.Duration
	// Keep is how many entries are held. With 0, all are.
	Keep int
	// BeforeCall, if set, runs before the account sees a paging call.
	BeforeCall func(perPage *int, effect fault.Effect)
	// OnEntry, if set, gets each entry before the client gets the reply.
	OnEntry func(entry history.Entry, effect fault.Effect)

	mu       sync.Mutex
	inFlight atomic.Int32
	state    State
	entries  []history.Entry // a ring once Keep are held
	// hung is closed to end the calls that are being left unanswered.
	hung chan struct{}
}

// State is what a Tap guards.
type State struct {
	Judge  judge.Judge
	Faults *fault.Schedule
	// Process numbers the client's present process.
	Process int
	// Entries is how many there have been.
	Entries int
}

// DefaultHangLimit outlasts the timeouts of common HTTP clients.
const DefaultHangLimit = time.Minute

// New returns a tap whose random faults follow from the seed.
func New(account *mock.Account, seed uint64) *Tap {
	return &Tap{Account: account, HangLimit: DefaultHangLimit, state: State{Faults: fault.NewSchedule(seed)}}
}

// With runs use while no call can change the state.
func (t *Tap) With(use func(*State)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	use(&t.state)
}

// Entries returns a copy of the entries held, oldest first.
func (t *Tap) Entries() []history.Entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	oldest := 0
	if len(t.entries) > 0 {
		oldest = t.state.Entries % len(t.entries)
	}
	return slices.Concat(t.entries[oldest:], t.entries[:oldest])
}

// Note records something that is no call. A Start begins a new process.
func (t *Tap) Note(entry history.Entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if entry.Kind == history.Start {
		t.state.Process++
	}
	entry.At, entry.Process = t.Account.Clock.Waited(), t.state.Process
	t.add(entry)
}

func (t *Tap) add(entry history.Entry) history.Entry {
	slot := len(t.entries)
	if t.Keep > 0 && slot == t.Keep {
		slot = t.state.Entries % t.Keep
		t.entries[slot] = entry
	} else {
		t.entries = append(t.entries, entry)
	}
	t.state.Entries++
	t.entries[slot].Seq = t.state.Entries
	t.state.Judge.Observe(&t.entries[slot])
	return t.entries[slot]
}

// begin opens the entry of a call, and draws its faults if it can have any.
func (t *Tap) begin(entry *history.Entry, strikable bool) (effect fault.Effect, released <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inFlight.Add(1)
	entry.Process = t.state.Process
	if !strikable {
		return effect, nil
	}
	// A client that calls again has given up on the earlier call, even if it left the connection open.
	if t.hung != nil && t.state.Process > 0 {
		close(t.hung)
		t.hung = nil
	}
	if effect = t.state.Faults.Next(entry.At, entry.Cookie != 0); effect.Wire == fault.Hung && t.hung == nil {
		t.hung = make(chan struct{})
	}
	return effect, t.hung
}

func (t *Tap) finish(entry history.Entry, effect fault.Effect) {
	t.mu.Lock()
	entry.Done = t.Account.Clock.Waited()
	entry = t.add(entry)
	if entry.HasPage() && !entry.More && !entry.Lost {
		t.state.Faults.ReachedEnd()
	}
	t.mu.Unlock()
	if t.OnEntry != nil {
		t.OnEntry(entry, effect)
	}
	t.inFlight.Add(-1)
}

// InFlight is how many calls have arrived and not yet been through OnEntry.
func (t *Tap) InFlight() int { return int(t.inFlight.Load()) }
