package clock

import (
	"context"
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
