package tap

import (
	"slices"
	"time"

	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/protocol"
)

// Effect is what the faults that strike one call do to it. The exported part is for a harness to carry out.
type Effect struct {
	Arrivals, LateArrivals int
	KillAwaitingReply      bool
	KillAtChange           int // after this many changes to the state folder
	// Stop and BreakStore hold the name of the fault, if one struck.
	Stop, BreakStore string
	SecondCopy       bool

	struck       []string
	endCookies   func(rules *account.Account, kind int)
	cookieDies   bool // the one that the call sent, too
	endAccess    bool
	trim         account.Trim
	extra, split bool
	delay        time.Duration
	answer       *protocol.Error // in place of the service's own
	connection   connectionFate
}

type connectionFate int

const (
	intact connectionFate = iota
	badGateway
	hung
	reset
	replyLost
	bodyCut
)

// Names that other packages treat specially.
const (
	Outage       = "outage"
	Down         = "down"
	Throttled    = "throttled"
	ExpireAccess = "expire-access"
	Arrive       = "arrive"
	ArriveLate   = "arrive-late"
	StoreRefuses = "store-refuses"
	StoreFull    = "store-full"
	SecondCopy   = "second-copy"
)

// Kind is one sort of fault.
type Kind struct {
	Name string
	// Phrase is how a step says it.
	Phrase string

	// EndsCookies marks a fault that waits for a call which sends one.
	EndsCookies bool
	// OfProcess marks what befalls the client's whole process, and Subject is the likely cause of a failure that follows.
	OfProcess bool
	Subject   protocol.Subject

	scenarioOnly bool
	// A call has one reply, so a fault that decides it waits for a call that no other has decided.
	decidesReply bool
	needsPage    bool
	apply        func(*Effect, Planned)
}

// canJoin reports whether a fault of this kind would still be felt beside those that have struck the call.
func (k *Kind) canJoin(e *Effect) bool {
	decided := e.answer != nil || e.connection != intact
	switch {
	case k.needsPage:
		return !decided && !e.cookieDies
	case k.EndsCookies:
		return e.endCookies == nil
	}
	return !k.decidesReply || !decided
}

func answers(name, phrase string, code protocol.Code) Kind {
	return Kind{Name: name, Phrase: phrase, decidesReply: true, apply: func(e *Effect, _ Planned) {
		e.answer = &protocol.Error{Code: code, Message: "injected fault: " + name}
	}}
}

func breaks(name, phrase string, fate connectionFate) Kind {
	return Kind{Name: name, Phrase: phrase, decidesReply: true, apply: func(e *Effect, _ Planned) { e.connection = fate }}
}

func endsCookies(name, phrase string, all bool, end func(*account.Account, int)) Kind {
	return Kind{Name: name, Phrase: phrase, EndsCookies: true, apply: func(e *Effect, _ Planned) { e.endCookies, e.cookieDies = end, all }}
}

func befalls(name, phrase string, subject protocol.Subject, apply func(*Effect, Planned)) Kind {
	return Kind{Name: name, Phrase: phrase, OfProcess: true, Subject: subject, scenarioOnly: true, needsPage: true, apply: apply}
}

// Kinds lists every sort of fault.
var Kinds = []Kind{
	answers("internal-error", "the service answers 500", protocol.InternalError),
	answers("unavailable", "the service answers 503", protocol.ServiceUnavailable),
	answers(Outage, "an outage of {count} calls begins", protocol.ServiceUnavailable),
	answers(Down, "the service is down for {duration}", protocol.ServiceUnavailable),
	{Name: Throttled, Phrase: "the client is throttled for {duration}", decidesReply: true, apply: func(e *Effect, f Planned) {
		e.answer = throttled(f.wait())
	}},
	breaks("bad-gateway", "a gateway answers 502 in HTML", badGateway),
	breaks("hang", "the call is never answered", hung),
	breaks("reset", "the connection is reset", reset),
	breaks("lost-reply", "the reply is lost", replyLost),
	breaks("cut-body", "the reply is cut short", bodyCut),
	{Name: "latency", Phrase: "the reply is delayed by {duration}", apply: func(e *Effect, f Planned) { e.delay += f.wait() }},
	endsCookies("expire", "the cookies expire", true, (*account.Account).Expire),
	endsCookies("expire-older", "all but the newest cookie expire", false, (*account.Account).ExpireOlder),
	endsCookies(protocol.WithdrawnCookies, "the cookies are declared invalid", true, (*account.Account).Refuse),
	{Name: ExpireAccess, Phrase: "the access tokens expire", apply: func(e *Effect, _ Planned) { e.endAccess = true }},
	{Name: "short-page", Phrase: "the page is short", needsPage: true, apply: func(e *Effect, _ Planned) {
		e.trim = func(events int) int { return (events + 1) / 2 }
	}},
	{Name: "empty-page", Phrase: "the page is empty", needsPage: true, apply: func(e *Effect, _ Planned) { e.trim = func(int) int { return 0 } }},
	{Name: "unknown-fields", Phrase: "the reply has unknown fields", needsPage: true, apply: func(e *Effect, _ Planned) { e.extra = true }},
	{Name: "split-reply", Phrase: "the reply comes in pieces", needsPage: true, apply: func(e *Effect, _ Planned) { e.split = true }},

	{Name: Arrive, Phrase: "{count} events arrive", scenarioOnly: true, apply: func(e *Effect, f Planned) { e.Arrivals += f.Count }},
	{Name: ArriveLate, Phrase: "{count} events arrive late", scenarioOnly: true, apply: func(e *Effect, f Planned) { e.LateArrivals += f.Count }},
	{Name: protocol.KillAwaitingReply, Phrase: "the client is killed awaiting its reply", scenarioOnly: true, OfProcess: true, decidesReply: true, apply: func(e *Effect, _ Planned) {
		e.KillAwaitingReply, e.connection = true, replyLost
	}},
	{Name: protocol.KillAtChange, Phrase: "the client is killed after {count} changes to its state", scenarioOnly: true, OfProcess: true, needsPage: true, apply: func(e *Effect, f Planned) {
		e.KillAtChange = f.Count
	}},
	befalls(protocol.StopAwaitingReply, "the client is stopped politely awaiting its reply", protocol.PoliteStop, func(e *Effect, f Planned) { e.Stop = f.Kind }),
	befalls(protocol.StopInBackOff, "the client is stopped politely in its back-off", protocol.PoliteStop, func(e *Effect, f Planned) { e.Stop = f.Kind }),
	befalls(StoreRefuses, "the store refuses all writes", protocol.BrokenStore, func(e *Effect, f Planned) { e.BreakStore = f.Kind }),
	befalls(StoreFull, "the store runs out of space", protocol.BrokenStore, func(e *Effect, f Planned) { e.BreakStore = f.Kind }),
	befalls(SecondCopy, "a second copy of the client starts", protocol.TwoCopies, func(e *Effect, _ Planned) { e.SecondCopy = true }),
}

func throttled(wait time.Duration) *protocol.Error {
	return &protocol.Error{Code: protocol.Throttled, Message: "the service is shedding load", RetryAfter: wait}
}

// KindNamed returns nil for a name that no kind has.
func KindNamed(name string) *Kind {
	if i := slices.IndexFunc(Kinds, func(k Kind) bool { return k.Name == name }); i >= 0 {
		return &Kinds[i]
	}
	return nil
}
