package tap

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

func TestAClientGetsItsTurnWhenAPauseEndsTheHangLimit(t *testing.T) {
	for _, paused := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			tap, calledAgain := New(clock.Fast(1), 1, protocol.Terms{}, protocol.Wire{}), make(chan struct{})
			tap.HangLimit, tap.Queued = 20*time.Second, func() bool { return paused }
			defer time.AfterFunc(21100*time.Millisecond, func() { close(calledAgain) }).Stop()
			testkit.Equal(t, tap.hang(new(http.Request), calledAgain), !paused)
		})
	}
}
