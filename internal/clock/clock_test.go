package clock

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/enstest/enstest/internal/testkit"
)

func TestAFrozenClockStandsStillWhileWaitsGoOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, began := New(), time.Now()
		c.Freeze(true)
		time.Sleep(time.Minute)
		c.Advance(time.Hour)
		c.Freeze(false)
		time.Sleep(time.Second)
		testkit.Equal(t, []time.Duration{c.Now().Sub(began), c.Waited()}, []time.Duration{time.Hour + time.Second, time.Hour + time.Minute + time.Second})
	})
}

func TestSleepEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	testkit.Fails(t, Sleep(ctx, time.Hour), "canceled")
}

func TestAFastClock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, fast := time.Now(), Fast(60)
		time.Sleep(fast.Real(time.Minute))
		testkit.Equal(t, []time.Duration{fast.Waited(), fast.Now().Sub(began), fast.Lead(time.Now())}, []time.Duration{time.Minute, time.Minute, 59 * time.Second})
	})
}

// With a timer for each, this crashes Go 1.26 under the race detector.
func TestManySleepForNoTimeAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var sleepers sync.WaitGroup
		for range 4 {
			sleepers.Go(func() {
				for i := range 100_000 {
					testkit.Check(t, Sleep(t.Context(), time.Duration(-i%2)))
				}
			})
		}
		sleepers.Wait()
	})
}
