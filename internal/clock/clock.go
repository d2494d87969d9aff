// Package clock is the time of one scenario or mock account, and the way to wait.
package clock

import (
	"context"
	"sync/atomic"
	"time"
)

// Clock is an account's time, which a test can freeze and advance. It never runs backwards.
type Clock struct {
	origin time.Time
	speed  time.Duration
	state  atomic.Pointer[clockState]
}

type clockState struct {
	advanced time.Duration
	stopped  time.Duration // real time spent frozen before frozenAt
	frozen   bool
	frozenAt time.Duration
}

// New returns a clock that shows the real time.
func New() *Clock { return Fast(1) }

// Fast returns a clock that begins at the real time, and runs so many times as fast.
func Fast(speed int) *Clock {
	c := &Clock{origin: time.Now(), speed: time.Duration(max(speed, 1))}
	c.state.Store(&clockState{})
	return c
}

// Speed is how many times as fast as real time the clock runs.
func (c *Clock) Speed() int { return int(c.speed) }

// Real is how long it really takes for d to pass on the clock.
func (c *Clock) Real(d time.Duration) time.Duration { return d / c.speed }

// Lead is how far the clock has run ahead at a real moment.
func (c *Clock) Lead(at time.Time) time.Duration { return at.Sub(c.origin) * (c.speed - 1) }

func (c *Clock) run() time.Duration { return time.Since(c.origin) * c.speed }

// Now is the account's time.
func (c *Clock) Now() time.Time { return c.origin.Add(c.elapsed()) }

func (c *Clock) elapsed() time.Duration {
	s := c.state.Load()
	if s.frozen {
		return s.frozenAt - s.stopped + s.advanced
	}
	return c.run() - s.stopped + s.advanced
}

// Waited is the time since the start, frozen or not, plus every advance. The judge uses it, so that a wait counts whether the
// client slept through it or the test skipped it.
func (c *Clock) Waited() time.Duration { return c.run() + c.state.Load().advanced }

// Frozen reports whether the clock stands still.
func (c *Clock) Frozen() bool { return c.state.Load().frozen }

// Advance moves the clock forward.
func (c *Clock) Advance(d time.Duration) { c.change(func(s *clockState) { s.advanced += d }) }

// Freeze stops the clock, or lets it run on from where it stands.
func (c *Clock) Freeze(frozen bool) {
	c.change(func(s *clockState) {
		now := c.run()
		if s.frozen {
			s.stopped += now - s.frozenAt
		}
		s.frozen, s.frozenAt = frozen, now
	})
}

func (c *Clock) change(edit func(*clockState)) {
	for {
		old := c.state.Load()
		changed := *old
		if edit(&changed); c.state.CompareAndSwap(old, &changed) {
			return
		}
	}
}

// Sleep waits for d, or until ctx ends, and returns ctx's error.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 { // in virtual time, two timers that are due as they are made can crash Go's race detector
		return ctx.Err()
	}
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
