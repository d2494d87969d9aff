package tap

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

var claims = protocol.Stream{EventType: "claim"}

// struck lists what strikes each of a row of calls, a second apart.
func struck(s *Schedule, streams ...protocol.Stream) string {
	var all []string
	for i, stream := range streams {
		effect := s.next(&protocol.Entry{Stream: stream, At: time.Duration(i) * time.Second, Cookie: uint64(i)})
		if effect.answer != nil && len(effect.struck) == 0 {
			effect.struck = []string{"still " + string(effect.answer.Code)}
		}
		all = append(all, cmp.Or(strings.Join(effect.struck, "+"), "-"))
	}
	return strings.Join(all, " ")
}

func scheduleOf(faults ...Fault) *Schedule {
	s := &Schedule{}
	for _, f := range faults {
		s.Add(Planned{Fault: f})
	}
	return s
}

func TestWhichCallsAreStruck(t *testing.T) {
	orders := protocol.Orders
	for want, faults := range map[string][]Fault{
		"- - hang -":                     {{Kind: "hang", Call: 3}},
		"- - - hang":                     {{Kind: "hang", Call: 3, Type: "ssn"}},
		"- expire - -":                   {{Kind: "expire"}},
		"reset hang empty-page -":        {{Kind: "empty-page"}, {Kind: "reset"}, {Kind: "hang"}},
		"throttled - still Throttled -":  {{Kind: Throttled, Wait: 2500 * time.Millisecond}},
		"outage outage outage+latency -": {{Kind: Outage, Times: 3}, {Kind: "latency", Call: 3}},
	} {
		testkit.Equal(t, struck(scheduleOf(faults...), orders, claims, orders, orders), want)
	}
}

func TestAFaultIsOwedUntilItStrikes(t *testing.T) {
	s := scheduleOf(Fault{Kind: "hang", Call: 2, Type: "claim"})
	testkit.Equal(t, []Owed{s.Owed(protocol.Orders), s.Owed(claims)}, []Owed{{}, {Fault: "hang", ByCalling: true}})
	struck(s, claims, claims)
	testkit.Equal(t, s.Owed(claims), Owed{})
}

func TestFaultsThatTheMockCannotInject(t *testing.T) {
	for want, f := range map[string]Fault{
		`did you mean "hang"`: {Kind: "hnag"}, "unknown fault kind": {Kind: protocol.KillAwaitingReply}, "takes no wait": {Kind: "reset", Wait: 1},
		"from 0 to 1": {Kind: "reset", Chance: 2}, "ssn, claim or payment": {Kind: "reset", Type: "refund"},
	} {
		testkit.Fails(t, Check(f), want)
	}
}
