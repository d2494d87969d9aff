package harness

import (
	"sync"
	"time"

	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/judge"
)

// A pulse shows when the harness itself was too slow, as on a starved or paused machine. Calls are then kept waiting
// before the tap sees them. It shows nothing until it is started.
type pulse struct {
	mu    sync.Mutex
	clock *clock.Clock
	// pausedAt is the end of the last gap in which a client may have sent several calls.
	beatAt, pausedAt time.Duration
	starving
}

// starving is when the harness was last too slow, and for how long in all. Both are on the scenario's clock.
type starving struct{ at, total time.Duration }

const (
	beatEvery = judge.PromptReply / 2
	longGap   = time.Second
)

// start beats until stop is called.
func (p *pulse) start(on *clock.Clock) (stop func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.clock, p.beatAt = on, on.Waited()
	stopped := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(beatEvery):
				p.beat()
			}
		}
	})
	return func() {
		close(stopped)
		beating.Wait()
	}
}

// beat is also how to read the pulse, since after a pause its reader may wake first. queued means that a call which
// comes now may have been sent long ago.
func (p *pulse) beat() (_ starving, queued bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.clock == nil {
		return starving{}, false
	}
	now := p.clock.Waited()
	gap := now - p.beatAt
	if p.beatAt = now; p.clock.Real(gap) > beatEvery+judge.PromptReply {
		p.starving = starving{now, p.total + gap}
	}
	if p.clock.Real(gap) > longGap {
		p.pausedAt = now
	}
	return p.starving, p.pausedAt > 0 && p.clock.Real(now-p.pausedAt) < judge.PromptReply
}

func (p *pulse) queued() bool {
	_, queued := p.beat()
	return queued
}
