package tap

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/enstest/enstest/internal/protocol"
)

// Planned is a Fault with what only a scenario can say.
type Planned struct {
	Fault
	// Account goes with the Fault's Type to name a stream.
	Account int
	// CatchUp, if set, takes the place of Call: the fault strikes when the client has caught up this many times.
	CatchUp int
	// EachAdvance does too: the fault strikes the call after each page that has new events.
	EachAdvance bool
	// Count is the number in a step's phrase.
	Count int
}

// Schedule decides which faults strike which calls. It is not safe for concurrent use.
type Schedule struct {
	// Patience, if set, fits faults to the client under test. An outage ends once the client pauses this long between
	// tries, and a Chance that has never come up does so when the client catches up.
	Patience time.Duration

	wire        protocol.Wire
	grace       time.Duration
	seed, added uint64
	pending     []*pending
	streams     map[protocol.Stream]*streamCalls
}

type streamCalls struct {
	catchUps       int
	ends           int   // pages that reached the feed's end since the last catch-up
	furthest       int64 // position delivered
	lastCall       time.Duration
	throttledUntil time.Duration
}

type pending struct {
	Planned
	kind         *Kind
	random       *rand.Rand // its own, so that the order in which streams call changes no draw
	calls, fired int
	firedAt      int64 // the stream's furthest position then
	cookieless   bool  // its time came, and the call had no cookie
	// An outage that is under way has struck so many calls in a row, since then. over marks one that will not come again.
	inARow int
	since  time.Duration
	over   bool
}

func (p *pending) concerns(stream protocol.Stream) bool {
	return p.Type == "" || stream == protocol.Stream{Account: p.Account, EventType: p.Type}
}

func (p *pending) times() int {
	switch {
	case p.Times > 0 && !p.EachAdvance:
		return p.Times
	case p.Chance > 0 || p.EachAdvance || p.Kind == Down:
		return math.MaxInt
	case p.kind.InARow:
		return defaultOutage
	}
	return 1
}

// goesOn reports whether an outage that is under way takes in a call, which came after this pause.
func (s *Schedule) goesOn(p *pending, call *protocol.Entry, pause time.Duration, inDoubt bool) bool {
	if p.Kind == Down {
		return call.At < p.since+p.wait()
	}
	mayGrow := call.At < p.since+longestOutage*s.Patience
	if call.Starved && mayGrow { // it shows nothing of the client's pauses, so the outage counts afresh, as the judge does
		p.inARow = 1
	}
	shownEnough := s.Patience > 0 && p.inARow >= 2 && pause >= s.Patience
	return (p.inARow < cmp.Or(p.Times, defaultOutage) || inDoubt && mayGrow) && !shownEnough
}

// spent reports whether a fault will strike no more. A scenario's outage is never cut short by its count.
func (s *Schedule) spent(p *pending) bool {
	return p.over || p.fired >= p.times() && (p.inARow == 0 || s.Patience == 0)
}

func (p *pending) strike(effect *Effect, at time.Duration, furthest int64) {
	p.kind.apply(effect, p.Planned)
	effect.struck = append(effect.struck, p.Kind)
	if p.fired, p.firedAt = p.fired+1, furthest; p.inARow == 0 {
		p.since = at
	}
	if p.kind.InARow || p.Kind == Down {
		p.inARow++
	}
}

const (
	defaultOutage = 10
	// An outage grows beyond its count only until it has lasted so many times the Patience.
	longestOutage = 20
	// A client has caught up at its second page that reaches the end, so that it has polled an idle feed.
	endsPerCatchUp = 2
)

// Add plans a fault of a known kind.
func (s *Schedule) Add(f Planned) {
	s.added++
	p := &pending{Planned: f, kind: KindNamed(f.Kind), random: rand.New(rand.NewPCG(s.seed, s.added))}
	// Faults that need a page go last, when it is known whether the call will get one.
	at := slices.IndexFunc(s.pending, func(other *pending) bool { return other.kind.needsPage })
	if at < 0 || p.kind.needsPage {
		at = len(s.pending)
	}
	s.pending = slices.Insert(s.pending, at, p)
}

// Clear drops every fault.
func (s *Schedule) Clear() { s.pending, s.streams = nil, nil }

// Pending returns the faults that can still strike.
func (s *Schedule) Pending() []Fault {
	faults := make([]Fault, len(s.pending))
	for i, p := range s.pending {
		faults[i] = p.Fault
	}
	return faults
}

// Owed is what has yet to strike a stream for the first time.
type Owed struct {
	// Fault names one, and Cookieless one that has met only calls with no cookie.
	Fault, Cookieless string
	// ByCalling means that more calls alone will bring one.
	ByCalling bool
}

// Owed returns what the stream is owed.
func (s *Schedule) Owed(stream protocol.Stream) (owed Owed) {
	for _, p := range s.pending {
		switch {
		case p.fired > 0 || !p.concerns(stream):
			continue
		case p.cookieless:
			owed.Cookieless = p.Kind
		default:
			owed.Fault = p.Kind
		}
		owed.ByCalling = owed.ByCalling || p.calls < p.Call
	}
	return owed
}

func (s *Schedule) calls(stream protocol.Stream) *streamCalls {
	if s.streams == nil {
		s.streams = map[protocol.Stream]*streamCalls{}
	}
	if s.streams[stream] == nil {
		s.streams[stream] = &streamCalls{}
	}
	return s.streams[stream]
}

// delivered notes a page that reached the client.
func (s *Schedule) delivered(page *protocol.Entry) {
	c := s.calls(page.Stream)
	if page.Count > 0 {
		c.furthest = max(c.furthest, page.Page().To)
	}
	if !page.More {
		c.ends++
	}
}

// next returns what happens to a call that has just come. inDoubt means that the judge cannot yet tell whether the client
// pauses after errors.
func (s *Schedule) next(call *protocol.Entry, inDoubt bool) (effect Effect) {
	c := s.calls(call.Stream)
	pause := call.At - c.lastCall
	c.lastCall = call.At
	if c.ends >= endsPerCatchUp {
		c.catchUps, c.ends = c.catchUps+1, 0
	}
	waitLeft := c.throttledUntil - call.At
	for _, p := range s.pending {
		if !p.concerns(call.Stream) {
			continue
		}
		if p.inARow > 0 && !s.goesOn(p, call, pause, inDoubt) {
			p.inARow, p.over = 0, p.Chance == 0 && !p.EachAdvance
		}
		switch p.calls++; {
		case s.spent(p) || waitLeft > s.grace || p.calls < p.Call || c.catchUps < p.CatchUp || !p.kind.canJoin(&effect):
		case p.inARow > 0:
			p.strike(&effect, call.At, c.furthest)
		case p.EachAdvance && c.furthest == p.firedAt:
		case p.kind.EndsCookies && call.Cookie == 0:
			p.cookieless = true
		case p.Chance == 0 || p.random.Float64() < p.Chance || s.Patience > 0 && p.fired == 0 && c.catchUps > 0:
			p.strike(&effect, call.At, c.furthest)
		}
	}
	s.pending = slices.DeleteFunc(s.pending, s.spent)
	if waitLeft > s.grace {
		effect.answer = throttled(waitLeft)
	} else if effect.answer != nil {
		effect.answer.RetryAfter = s.wire.Stated("RetryAfter", effect.answer.RetryAfter)
		c.throttledUntil = call.At + effect.answer.RetryAfter
	}
	if effect.Arrivals+effect.LateArrivals > 0 {
		c.ends = 0
	}
	return effect
}
