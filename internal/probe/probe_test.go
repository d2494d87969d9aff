package probe

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/enstest/enstest/mockserver"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

func inVirtualTime(t *testing.T, config mockserver.Config, test func(*testing.T, *mockserver.Server, *Endpoint)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		config.InMemory, config.Backlog, config.Seed, config.BackOff = true, 300, 1, mockserver.Fixed(time.Second)
		mock := mockserver.Start(t, config)
		test(t, mock, &Endpoint{Service: mock.Client()})
	})
}

func TestTheRelayIsOnePoliteReaderThroughFaults(t *testing.T) {
	faults := []mockserver.Fault{{Kind: "throttled", Chance: 0.2, Wait: 5 * time.Second}, {Kind: "expire", Chance: 0.1}, {Kind: "bad-gateway", Chance: 0.2}}
	inVirtualTime(t, mockserver.Config{Faults: faults}, func(t *testing.T, mock *mockserver.Server, endpoint *Endpoint) {
		for range 5 {
			events, relay, err := endpoint.Supply(t.Context(), []protocol.Batch{{Count: 2}, {Count: 3, SameTimestamp: true}, {Count: 20}})
			testkit.Check(t, err)
			testkit.Equal(t, []bool{events[1].Date.Before(events[2].Date), events[2].Date.Equal(events[4].Date)}, []bool{true, true})
			for upTo := range int64(len(events) + 1) {
				testkit.Must(relay(upTo))
			}
		}
		testkit.Equal(t, testkit.Must(mock.Accounts(t.Context()))[0].Violations, 0)
	})
}

func TestWhatTheWindowLacksIsEmittedOrSkipped(t *testing.T) {
	inVirtualTime(t, mockserver.Config{}, func(t *testing.T, mock *mockserver.Server, endpoint *Endpoint) {
		layout := []protocol.Batch{{}, {Count: 9, AwkwardText: true}}
		_, _, err := endpoint.Supply(t.Context(), layout)
		testkit.Equal(t, err, error(protocol.Lacking("it needs 9 events, 9 of them awkward-text, which the endpoint's latest 300 lack; --control or --emit-cmd can add them")))
		endpoint.Emit = mock.Emit
		_, _, err = endpoint.Supply(t.Context(), layout)
		testkit.Check(t, err)
	})
}

func TestAFeedThatIsNeverIdleHasNoEmptyPollToForget(t *testing.T) {
	inVirtualTime(t, mockserver.Config{Tuning: mockserver.Tuning{Rate: new(50.0)}}, func(t *testing.T, _ *mockserver.Server, endpoint *Endpoint) {
		s := endpoint.Begin(t.Context())
		s.Do(func() { s.OpenAtEnd(); s.ForgetEmptyPoll() })
		h, _ := s.Finish()
		testkit.Contains(t, h.Facts.Lacking, "never idle")
	})
}

func TestHowASessionEnds(t *testing.T) {
	inVirtualTime(t, mockserver.Config{}, func(t *testing.T, _ *mockserver.Server, endpoint *Endpoint) {
		for want, step := range map[string]func(*Session){
			"must follow one that reads": (*Session).Next,
			"--max-wait is 30s":          func(s *Session) { s.OpenAtEnd(); s.SendLate(1) },
			"Supported is true":          func(s *Session) { s.CheckSupported("ssn", false) },
		} {
			s := endpoint.Begin(t.Context())
			testkit.Equal(t, s.Do(func() { step(s) }), false)
			h, broken := s.Finish()
			testkit.Contains(t, fmt.Sprint(h.Facts, broken), want)
		}
	})
}
