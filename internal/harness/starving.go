package harness

import (
	"sync"
	"time"

	"github.com/enstest/enstest/internal/judge"
)

// watchForStarving notes when a short sleep lasts far too long. Calls are then kept waiting before the tap sees them.
func (s *supervisor) watchForStarving() (stop func()) {
	const tick = judge.PromptReply / 2
	stopped := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for {
			began := time.Now()
			select {
			case <-stopped:
				return
			case <-time.After(tick):
			}
			if time.Since(began) > tick+judge.PromptReply {
				s.overslept.Store(int64(s.clock.Waited()))
			}
		}
	})
	return func() {
		close(stopped)
		watching.Wait()
	}
}
