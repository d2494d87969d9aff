package harness

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/testkit"
)

func TestCallsAreQueuedOnlyJustAfterAMissedBeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := &pulse{clock: clock.Fast(1)}
		var queued []bool
		for _, gap := range []time.Duration{300, 500, 100, 200} {
			time.Sleep(gap * time.Millisecond)
			queued = append(queued, p.queued())
		}
		testkit.Equal(t, queued, []bool{false, true, true, false})
		testkit.Equal(t, p.starvedFor, 500*time.Millisecond)
	})
}
