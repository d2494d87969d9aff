package fault

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/enstest/enstest/internal/history"
)

// Planned is a Fault with what only a scenario can say.
type Planned struct {
	Fault
	// CatchUp, if set, takes the place of Call: the fault strikes when the client has caught up this many times.
	CatchUp int
	// Count is the number in a step's phrase.
	Count int
}

// Schedule decides which faults strike which calls. It is not safe for concurrent use.
type Schedule struct {
	// Patience, if set, fits faults to the client under test. An outage ends once the client pauses this long between
	// tries, and a Chance that has never come up does so when the client catches up.
	Patience time.Duration

	random         *rand.Rand
	pending        []*pending
	calls          int
	catchUps       int
	ends           int // pages that reached the feed's end since the last catch-up
	lastCall       time.Duration
	throttledUntil time.Duration
}

type pending struct {
	Planned
	kind  *Kind
	from  int
	times int
	fired int
}

const (
	defaultOutage = 10
	// A client has caught up at its second page that reaches the end, so that it has polled an idle feed.
	endsPerCatchUp = 2
)

// NewSchedule returns a schedule with no faults.
func NewSchedule(seed uint64) *Schedule { return &Schedule{random: rand.New(rand.NewPCG(seed, 1))} }

// Add plans a fault of a known kind.
func (s *Schedule) Add(f Planned) {
	p := &pending{Planned: f, kind: find(f.Kind), from: s.calls + f.Call, times: f.Times}
	switch {
	case f.Times > 0:
	case f.Chance > 0:
		p.times = math.MaxInt
	case f.Kind == Outage:
		p.times = defaultOutage
	default:
		p.times = 1
	}
	// Faults that need a page go last, when it is known whether the call will get one.
	at := slices.IndexFunc(s.pending, func(other *pending) bool { return other.kind.needsPage })
	if at < 0 || p.kind.needsPage {
		at = len(s.pending)
	}
	s.pending = slices.Insert(s.pending, at, p)
}

// Clear drops every fault.
func (s *Schedule) Clear() { s.pending, s.throttledUntil = nil, 0 }

// Pending returns the faults that can still strike.
func (s *Schedule) Pending() []Fault {
	faults := make([]Fault, len(s.pending))
	for i, p := range s.pending {
		faults[i] = p.Fault
	}
	return faults
}

// Owed names a fault that has yet to strike for the first time, and tells whether more calls alone will bring one.
func (s *Schedule) Owed() (kind string, byCalling bool) {
	for _, p := range s.pending {
		if p.fired == 0 {
			kind, byCalling = p.Kind, byCalling || s.calls < p.from
		}
	}
	return kind, byCalling
}

// ReachedEnd tells the schedule that a page which reached the feed's end was delivered.
func (s *Schedule) ReachedEnd() { s.ends++ }

// Next returns what happens to a call that arrives at the given time.
func (s *Schedule) Next(now time.Duration, hasCookie bool) Effect {
	s.calls++
	pause := now - s.lastCall
	s.lastCall = now
	if s.ends >= endsPerCatchUp {
		s.catchUps, s.ends = s.catchUps+1, 0
	}
	if left := s.throttledUntil - now; left > history.TimerGrace {
		return Effect{Answer: throttled(left)}
	}
	if len(s.pending) == 0 {
		return Effect{}
	}
	var effect Effect
	for _, p := range s.pending {
		if p.Kind == Outage && s.Patience > 0 && p.fired >= 2 && pause >= s.Patience {
			p.times = p.fired
		} else if s.strikes(p, &effect, hasCookie) {
			p.kind.apply(&effect, p.Planned)
			p.fired++
			effect.Struck = append(effect.Struck, p.Kind)
		}
	}
	s.pending = slices.DeleteFunc(s.pending, func(p *pending) bool { return p.fired >= p.times })
	if effect.Answer != nil {
		s.throttledUntil = now + effect.Answer.RetryAfter
	}
	if effect.Arrivals > 0 {
		s.ends = 0
	}
	return effect
}

func (s *Schedule) strikes(p *pending, effect *Effect, hasCookie bool) bool {
	switch {
	case s.calls < p.from || s.catchUps < p.CatchUp,
		p.kind.needsCookie && (!hasCookie || effect.Cookies != Spared),
		p.kind.needsPage && (effect.Cookies == Expired || effect.Cookies == Refused),
		(p.kind.decidesReply || p.kind.needsPage) && (effect.Answer != nil || effect.Wire != Intact):
		return false
	case p.Chance > 0:
		return s.random.Float64() < p.Chance || s.Patience > 0 && p.fired == 0 && s.catchUps > 0
	}
	return true
}
