// Package tap stands between a client and an account. It injects faults, records every call and feeds the judge.
package tap

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
)

// Tap watches the calls of one client. Set the exported fields before the first.
type Tap struct {
	// HangLimit is how long a call is left unanswered.
	HangLimit time.Duration
	// Keep is how many entries are held. With 0, all are.
	Keep int
	// BeforeCall, if set, runs before the account sees a paging call.
	BeforeCall func(call protocol.Entry, effect Effect)
	// OnEntry, if set, gets each entry before the client gets the reply.
	OnEntry func(entry protocol.Entry, effect Effect)

	// Queued, if set, reports whether a call that comes now may have been kept waiting for long.
	Queued func() bool

	clock    *clock.Clock
	mu       sync.Mutex
	inFlight atomic.Int32
	lateAt   atomic.Int64
	state    State
	process  int
	recorded int
	entries  []protocol.Entry // a ring once Keep are held
	// hung has a channel for each stream whose calls are being left unanswered. Closing it ends them.
	hung map[protocol.Stream]chan struct{}
	// echoes has, by account, the last error that was injected. The next lookup gets it too, since lookups have no calls to count.
	echoes map[int]*protocol.Error
}

// State is what a Tap guards.
type State struct {
	Judge  *judge.Judge
	Faults Schedule
}

// DefaultHangLimit outlasts the timeouts of common HTTP clients.
const DefaultHangLimit = time.Minute

// New returns a tap whose random faults follow from the seed.
func New(clock *clock.Clock, seed uint64, terms protocol.Terms, wire protocol.Wire) *Tap {
	return &Tap{
		HangLimit: DefaultHangLimit, clock: clock, hung: map[protocol.Stream]chan struct{}{}, echoes: map[int]*protocol.Error{},
		state: State{judge.New(terms), Schedule{seed: seed, wire: wire, grace: terms.OnClock(protocol.TimerGrace)}},
	}
}

// With runs use while no call can change the state.
func (t *Tap) With(use func(*State)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	use(&t.state)
}

// Entries returns a copy of the entries held, oldest first.
func (t *Tap) Entries() []protocol.Entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	oldest := 0
	if len(t.entries) > 0 {
		oldest = t.recorded % len(t.entries)
	}
	return slices.Concat(t.entries[oldest:], t.entries[:oldest])
}

// Note records something that is no call. A start begins a new process.
func (t *Tap) Note(entry protocol.Entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if entry.Kind == protocol.Started {
		t.process++
	}
	entry.At, entry.Process = t.clock.Waited(), t.process
	t.add(entry)
}

func (t *Tap) add(entry protocol.Entry) protocol.Entry {
	slot := len(t.entries)
	if t.Keep > 0 && slot == t.Keep {
		slot = t.recorded % t.Keep
		t.entries[slot] = entry
	} else {
		t.entries = append(t.entries, entry)
	}
	t.recorded++
	t.entries[slot].Seq = t.recorded
	t.state.Judge.Observe(&t.entries[slot])
	return t.entries[slot]
}

// begin opens the entry of a call, and draws its faults if it can have any.
func (t *Tap) begin(entry *protocol.Entry, strikable bool) (effect Effect, released <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inFlight.Add(1)
	entry.Process = t.process
	if !strikable {
		return effect, nil
	}
	// A client that calls again has given up on the stream's earlier call, even if it left the connection open.
	if waiting := t.hung[entry.Stream]; waiting != nil {
		close(waiting)
		delete(t.hung, entry.Stream)
	}
	inDoubt := t.process > 0 && t.state.Judge.Progress(entry.Stream).MayHaveNoPause // the mock alone keeps to its counts
	if effect = t.state.Faults.next(entry, inDoubt); effect.connection.holds() && t.process > 0 {
		t.hung[entry.Stream] = make(chan struct{})
	}
	if effect.answer != nil {
		t.echoes[entry.Account] = effect.answer
	}
	return effect, t.hung[entry.Stream]
}

func (t *Tap) echo(account int) *protocol.Error {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer delete(t.echoes, account)
	return t.echoes[account]
}

func (t *Tap) finish(entry protocol.Entry, effect Effect) {
	t.mu.Lock()
	entry.Done = t.clock.Waited()
	entry = t.add(entry)
	if entry.HasPage() && !entry.Lost {
		t.state.Faults.delivered(&entry)
	}
	t.mu.Unlock()
	if t.OnEntry != nil {
		t.OnEntry(entry, effect)
	}
	t.inFlight.Add(-1)
}

// InFlight is how many calls have arrived and not yet been through OnEntry.
func (t *Tap) InFlight() int { return int(t.inFlight.Load()) }

// LateAt is when a reply last went out so late, and not by a fault's design, that its client may have given up on it.
func (t *Tap) LateAt() time.Duration { return time.Duration(t.lateAt.Load()) }

func (t *Tap) noteIfLate(due time.Duration) {
	if now := t.clock.Waited(); t.clock.Real(now-due) > judge.PromptReply {
		t.lateAt.Store(int64(now))
	}
}
