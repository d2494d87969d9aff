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
	mu     sync.Mutex
	clock  *clock.Clock
	beatAt time.Duration
	// starvedAt is when the harness was last too slow, and starvedFor how long in all. Both are on the scenario's clock.
	starvedAt, starvedFor time.Duration
}

const beatEvery = judge.PromptReply / 2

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

// beat is also how to read the pulse, since after a pause its reader may wake first.
func (p *pulse) beat() (starvedAt, starvedFor time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.clock == nil {
		return 0, 0
	}
	now := p.clock.Waited()
	if gap := now - p.beatAt; p.clock.Real(gap) > beatEvery+judge.PromptReply {
		p.starvedAt, p.starvedFor = now, p.starvedFor+gap
	}
	p.beatAt = now
	return p.starvedAt, p.starvedFor
}

// queued reports whether a call that comes now may have been sent long ago.
func (p *pulse) queued() bool {
	starvedAt, _ := p.beat()
	return starvedAt > 0 && p.clock.Real(p.clock.Waited()-starvedAt) < judge.PromptReply
}
