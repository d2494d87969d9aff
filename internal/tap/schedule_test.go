package tap

import (
	"cmp"
	"regexp"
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
		effect := s.next(&protocol.Entry{Stream: stream, At: time.Duration(i) * time.Second, Cookie: uint64(i)}, false)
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

func TestAnOutageIsUnbrokenWhateverBeginsIt(t *testing.T) {
	for want, planned := range map[string]Planned{
		`^\.XXX\.+$`:        {Fault: Fault{Kind: Outage, Times: 3, Call: 2}},
		`^\.+XXX\.+$`:       {Fault: Fault{Kind: Outage, Times: 3, Call: 2, Chance: 0.3}},
		`^(\.XXX){10}$`:     {Fault: Fault{Kind: Outage, Times: 3}, EachAdvance: true},
		`^(\.XXXX){8}$`:     {Fault: Fault{Kind: Down, Wait: 4 * time.Second}, EachAdvance: true},
		`^(\.*XXXX){2}\.+$`: {Fault: Fault{Kind: Down, Wait: 4 * time.Second, Chance: 0.5, Times: 5}},
	} {
		s, calls := &Schedule{Patience: time.Hour}, ""
		s.Add(planned)
		for i := range 40 {
			call := &protocol.Entry{Stream: protocol.Orders, At: time.Duration(i) * time.Second, From: int64(i), Count: 1, More: true}
			if s.next(call, false).answer != nil {
				calls += "X"
			} else {
				calls += "."
				s.delivered(call)
			}
		}
		if !regexp.MustCompile(want).MatchString(calls) {
			t.Errorf("%+v struck %s", planned, calls)
		}
	}
}

func TestAnOutageGrowsWhileItHasShownNothing(t *testing.T) {
	length := func(starved, inDoubt func(call int) bool) (calls int) {
		s := &Schedule{Patience: time.Second}
		s.Add(Planned{Fault: Fault{Kind: Outage, Times: 14}})
		for s.next(&protocol.Entry{At: time.Duration(calls) * time.Second / 2, Starved: starved(calls)}, inDoubt(calls)).answer != nil {
			calls++
		}
		return calls
	}
	never, once, always := func(int) bool { return false }, func(call int) bool { return call == 8 }, func(int) bool { return true }
	testkit.Equal(t, []int{length(never, never), length(once, never), length(always, never), length(never, always)}, []int{14, 21, 52, 40})
}

// The mock's faults have no count but their times.
func TestAKindWithACountOfItsOwnIsForScenariosOnly(t *testing.T) {
	for _, kind := range Kinds {
		if strings.Contains(kind.Phrase, "{count}") && !kind.InARow && !kind.ScenarioOnly {
			t.Error(kind.Name)
		}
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
