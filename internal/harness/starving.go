package harness

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/judge"
)

// A pulse shows when the harness itself was too slow, as on a starved or paused machine. Calls are then kept waiting
// before the tap sees them.
type pulse struct {
	clock *clock.Clock
	// These are on the scenario's clock.
	beatAt, missedAt atomic.Int64
}

const beatEvery = judge.PromptReply / 2

// start beats until stop is called.
func (p *pulse) start(on *clock.Clock) (stop func()) {
	p.clock = on
	p.beatAt.Store(int64(on.Waited()))
	stopped := make(chan struct{})
	var beating sync.WaitGroup
	beating.Go(func() {
		for {
			select {
			case <-stopped:
				return
			case <-time.After(beatEvery):
				p.missedAt.Store(int64(p.starvedAt()))
				p.beatAt.Store(int64(on.Waited()))
			}
		}
	})
	return func() {
		close(stopped)
		beating.Wait()
	}
}

// starvedAt is when a beat was last overdue, or 0. That can be now, since after a pause the caller may wake first.
func (p *pulse) starvedAt() time.Duration {
	if p.clock == nil {
		return 0
	}
	if now := p.clock.Waited(); p.clock.Real(now-time.Duration(p.beatAt.Load())) > beatEvery+judge.PromptReply {
		return now
	}
	return time.Duration(p.missedAt.Load())
}
