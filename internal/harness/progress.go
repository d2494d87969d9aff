package harness

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/history"
)

// pace is what the scenarios so far have shown of the client's own pauses.
type pace struct {
	mu      sync.Mutex
	longest time.Duration
	// heard is set once the client has called at all, and hangs once it has been silent for as long as it may.
	heard, hangs atomic.Bool
}

func (p *pace) learn(pause time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.longest = max(p.longest, pause)
}

// LongestPause is the longest that the client has been seen to rest, beyond any wait that it was given.
func (h *Harness) LongestPause() time.Duration {
	h.pace.mu.Lock()
	defer h.pace.mu.Unlock()
	return h.pace.longest
}

// The least time to settle, in poll intervals: 3 s by default.
const leastSettle = 120

// settle is how long a client that keeps trying may get nowhere.
func (h *Harness) settle() time.Duration {
	if h.Settle > 0 {
		return h.Settle
	}
	return max(leastSettle*h.PollInterval, 3*h.LongestPause())
}

// patience is how long a client may stay silent. A long pause, a slow disk and a starved machine all look like a hang,
// so only a client that has hung once is given up on sooner.
func (h *Harness) patience() time.Duration {
	if h.Settle == 0 && !h.pace.hangs.Load() {
		return max(h.settle(), h.HangLimit)
	}
	return h.settle()
}

// progress tells a client that is getting somewhere from one that is not.
type progress struct {
	calls    int // that page
	position int64
	last     history.Entry // the last call
	// called tells whether the present process has called, and challenged whether the last call was denied.
	called, challenged bool
	// waitUntil is when every wait given to the client ends, and heard when it last called.
	waitUntil, heard time.Time

	// moved is when the client last got further or was disturbed, plus the wait that came with it.
	moved time.Time
	// furthest is counted from the last disturbance, since a right client may then read old events again.
	furthest int64
	tries    int // calls and crashes since it moved
	held     bool
}

func (p *progress) move(at time.Time) {
	if p.tries = 0; at.After(p.moved) {
		p.moved = at
	}
}

func (p *progress) disturb() {
	p.furthest = -1
	p.move(time.Now())
}

func (p *progress) observe(e *history.Entry, h *Harness) {
	now := time.Now()
	if !p.called {
		p.called, p.heard = true, now
		h.pace.heard.Store(true)
	}
	// A client may send credentials only when challenged, and each of its calls then comes twice.
	challenge := e.Code == ens.AccessDenied && !p.challenged
	if p.challenged = e.Code == ens.AccessDenied; challenge {
		return
	}
	if p.tries++; !e.Paging() {
		return
	}
	if p.last.Succeeded() && p.last.Process == e.Process {
		h.pace.learn(e.At - p.last.Done - p.last.Wait)
	}
	p.held = p.held || e.Held
	p.calls++
	p.last, p.heard = *e, now
	if until := now.Add(e.Wait); until.After(p.waitUntil) {
		p.waitUntil = until
	}
	// A client may time out while the tap waits for a real endpoint.
	keptWaiting := h.private && e.Lost && e.Done-e.At > h.Timeout/4
	if e.Injected != "" || keptWaiting {
		p.disturb()
		p.move(p.waitUntil)
	}
	if e.Succeeded() {
		if p.position = e.Page().To; p.position > p.furthest {
			p.furthest = p.position
			p.move(p.waitUntil)
		}
	}
}
