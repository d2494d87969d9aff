package tap

import (
	"net/http"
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
	gateway      gatewayReply // for a connection that is diverted
}

// A gatewayReply comes from something in front of the service, and so is in no binding.
type gatewayReply struct {
	status            int
	contentType, body string
}

var badGateway = gatewayReply{
	http.StatusBadGateway, "text/html", "<html><head><title>502 Bad Gateway</title></head><body><h1>502 Bad Gateway</h1><hr></body></html>\n",
}

type connectionFate int

const (
	intact connectionFate = iota
	replyLost
	bodyCut
	bodyStalled
	// With these, the call never reaches the service.
	diverted
	hung
	reset
)

// holds reports whether the client is kept waiting until it gives up.
func (fate connectionFate) holds() bool { return fate == hung || fate == bodyStalled }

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
	// Phrase is how a step says it, and Help adds what that leaves out.
	Phrase, Help string

	// EndsCookies marks a fault that waits for a call which sends one.
	EndsCookies bool
	// OfProcess marks what befalls the client's whole process, and Subject is the likely cause of a failure that follows.
	OfProcess bool
	Subject   protocol.Subject

	// InARow marks an outage, which strikes so many calls running.
	InARow bool
	// ScenarioOnly marks what a mock cannot do by itself.
	ScenarioOnly bool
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

func (k Kind) with(help string) Kind {
	k.Help = help
	return k
}

func (k Kind) inARow() Kind {
	k.InARow = true
	return k
}

// answers is for a fault of the protocol, and diverts for any other reply.
func answers(name, phrase string, code protocol.Code) Kind {
	return Kind{Name: name, Phrase: phrase, decidesReply: true, apply: func(e *Effect, _ Planned) {
		e.answer = &protocol.Error{Code: code, Message: "injected fault: " + name}
	}}
}

func diverts(name, phrase string, reply gatewayReply) Kind {
	return Kind{Name: name, Phrase: phrase, decidesReply: true, apply: func(e *Effect, _ Planned) { e.connection, e.gateway = diverted, reply }}
}

func breaks(name, phrase string, fate connectionFate) Kind {
	return Kind{Name: name, Phrase: phrase, decidesReply: true, apply: func(e *Effect, _ Planned) { e.connection = fate }}
}

func shapes(name, phrase string, shape func(*Effect)) Kind {
	return Kind{Name: name, Phrase: phrase, needsPage: true, apply: func(e *Effect, _ Planned) { shape(e) }}
}

func endsCookies(name, phrase string, all bool, end func(*account.Account, int)) Kind {
	return Kind{Name: name, Phrase: phrase, EndsCookies: true, apply: func(e *Effect, _ Planned) { e.endCookies, e.cookieDies = end, all }}
}

func befalls(name, phrase string, subject protocol.Subject, apply func(*Effect, Planned)) Kind {
	return Kind{Name: name, Phrase: phrase, OfProcess: true, Subject: subject, ScenarioOnly: true, needsPage: true, apply: apply}
}

// Kinds lists every sort of fault.
var Kinds = []Kind{
	answers("internal-error", "the service answers 500", protocol.InternalError),
	answers("unavailable", "the service answers 503", protocol.ServiceUnavailable),
	answers(Outage, "an outage of {count} calls begins", protocol.ServiceUnavailable).inARow().with("Each call gets 503."),
	answers(Down, "the service is down for {duration}", protocol.ServiceUnavailable).with("Each call gets 503."),
	{Name: Throttled, Phrase: "the client is throttled for {duration}", decidesReply: true, apply: func(e *Effect, f Planned) {
		e.answer = throttled(f.wait())
	}, Help: "So is any call before the wait is over."},
	diverts("bad-gateway", "a gateway answers 502 in HTML", badGateway),
	diverts("gateway-outage", "a gateway fails for {count} calls", badGateway).inARow().with("Each gets 502 in HTML."),
	breaks("network-outage", "the network fails for {count} calls", reset).inARow().with("Each connection is reset."),
	breaks("hang", "the call is never answered", hung).with("It is held for a minute, or --hang-limit."),
	breaks("reset", "the connection is reset", reset).with("The call is not handled."),
	breaks("lost-reply", "the reply is lost", replyLost).with("The call is handled, and then its connection is closed."),
	breaks("cut-body", "the reply is cut short", bodyCut).with("Half of it is sent."),
	breaks("stall-body", "the reply stops halfway", bodyStalled).with("Half of it is sent, and then it is held like a hang."),
	{Name: "latency", Phrase: "the reply is delayed by {duration}", apply: func(e *Effect, f Planned) { e.delay += f.wait() }},
	endsCookies("expire", "the cookies expire", true, (*account.Account).Expire).with("All that have been issued so far."),
	endsCookies("expire-older", "all but the newest cookie expire", false, (*account.Account).ExpireOlder),
	endsCookies(protocol.WithdrawnCookies, "the cookies are declared invalid", true, (*account.Account).Refuse).with("All that have been issued so far."),
	{Name: ExpireAccess, Phrase: "the access tokens expire", Help: "For SP-API.", apply: func(e *Effect, _ Planned) { e.endAccess = true }},
	shapes("short-page", "the page is short", func(e *Effect) { e.trim = func(events int) int { return (events + 1) / 2 } }).with("It has half its events."),
	shapes("empty-page", "the page is empty", func(e *Effect) { e.trim = func(int) int { return 0 } }),
	shapes("unknown-fields", "the reply has unknown fields", func(e *Effect) { e.extra = true }).with("In the page, its cookie and its events."),
	shapes("split-reply", "the reply comes in pieces", func(e *Effect) { e.split = true }).with("It is split inside characters of several bytes."),

	{Name: Arrive, Phrase: "{count} events arrive", ScenarioOnly: true, apply: func(e *Effect, f Planned) { e.Arrivals += f.Count }},
	{Name: ArriveLate, Phrase: "{count} events arrive late", ScenarioOnly: true, apply: func(e *Effect, f Planned) { e.LateArrivals += f.Count }},
	{Name: protocol.KillAwaitingReply, Phrase: "the client is killed awaiting its reply", ScenarioOnly: true, OfProcess: true, decidesReply: true, apply: func(e *Effect, _ Planned) {
		e.KillAwaitingReply, e.connection = true, replyLost
	}},
	{Name: protocol.KillAtChange, Phrase: "the client is killed after {count} changes to its state", ScenarioOnly: true, OfProcess: true, needsPage: true, apply: func(e *Effect, f Planned) {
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
