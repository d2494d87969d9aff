package fault

import (
	"slices"
	"time"

	"github.com/enstest/enstest/ens"
)

// Effect is what the faults that strike one call do to it.
type Effect struct {
	// Struck names those faults.
	Struck []string

	Cookies  CookieFate
	Arrivals int
	Trim     func(events int) int
	Extra    bool // add unknown fields
	Split    bool // send the reply in pieces
	Delay    time.Duration
	// Answer, if set, is given in place of the service's own.
	Answer *ens.Error
	Wire   WireFate

	KillInFlight bool
	KillAtChange int // after this many changes to the state folder
}

// CookieFate is what happens to the cookies issued so far.
type CookieFate int

// The fates of cookies.
const (
	Spared CookieFate = iota
	Expired
	OlderExpired
	Refused
)

// WireFate is what happens to the connection.
type WireFate int

// The fates of a connection.
const (
	Intact WireFate = iota
	BadGateway
	Hung
	Reset
	ReplyLost
	BodyCut
)

// Names that other packages treat specially.
const (
	Outage        = "outage"
	Throttled     = "throttled"
	Hang          = "hang"
	Expire        = "expire"
	InvalidCookie = "invalid-cookie"
	Arrive        = "arrive"
	Kill          = "kill"
	KillAtChange  = "kill-at-change"
)

// Kind is one sort of fault.
type Kind struct {
	Name string
	// Phrase is how a step says it.
	Phrase string

	scenarioOnly bool
	// A call has one reply, so a fault that decides it waits for a call that no other has decided.
	decidesReply bool
	needsCookie  bool
	needsPage    bool
	apply        func(*Effect, Planned)
}

func answers(name, phrase string, code ens.Code) Kind {
	return Kind{Name: name, Phrase: phrase, decidesReply: true, apply: func(e *Effect, _ Planned) {
		e.Answer = &ens.Error{Code: code, Message: "injected fault: " + name}
	}}
}

func breaks(name, phrase string, fate WireFate) Kind {
	return Kind{Name: name, Phrase: phrase, decidesReply: true, apply: func(e *Effect, _ Planned) { e.Wire = fate }}
}

func spoils(name, phrase string, fate CookieFate) Kind {
	return Kind{Name: name, Phrase: phrase, needsCookie: true, apply: func(e *Effect, _ Planned) { e.Cookies = fate }}
}

// Kinds lists every sort of fault.
var Kinds = []Kind{
	answers("internal-error", "the service answers 500", ens.InternalError),
	answers("unavailable", "the service answers 503", ens.ServiceUnavailable),
	answers(Outage, "an outage of {count} calls begins", ens.ServiceUnavailable),
	{Name: Throttled, Phrase: "the client is throttled for {duration}", decidesReply: true, apply: func(e *Effect, f Planned) {
		e.Answer = throttled(f.wait())
	}},
	breaks("bad-gateway", "a gateway answers 502 in HTML", BadGateway),
	breaks(Hang, "the call is never answered", Hung),
	breaks("reset", "the connection is reset", Reset),
	breaks("lost-reply", "the reply is lost", ReplyLost),
	breaks("cut-body", "the reply is cut short", BodyCut),
	{Name: "latency", Phrase: "the reply is delayed by {duration}", apply: func(e *Effect, f Planned) { e.Delay += f.wait() }},
	spoils(Expire, "the cookies expire", Expired),
	spoils("expire-older", "all but the newest cookie expire", OlderExpired),
	spoils(InvalidCookie, "the cookies are declared invalid", Refused),
	{Name: "short-page", Phrase: "the page is short", needsPage: true, apply: func(e *Effect, _ Planned) {
		e.Trim = func(events int) int { return (events + 1) / 2 }
	}},
	{Name: "empty-page", Phrase: "the page is empty", needsPage: true, apply: func(e *Effect, _ Planned) { e.Trim = func(int) int { return 0 } }},
	{Name: "unknown-fields", Phrase: "the reply has unknown fields", needsPage: true, apply: func(e *Effect, _ Planned) { e.Extra = true }},
	{Name: "split-reply", Phrase: "the reply comes in pieces", needsPage: true, apply: func(e *Effect, _ Planned) { e.Split = true }},

	{Name: Arrive, Phrase: "{count} events arrive", scenarioOnly: true, apply: func(e *Effect, f Planned) { e.Arrivals += f.Count }},
	{Name: Kill, Phrase: "the client is killed awaiting its reply", scenarioOnly: true, decidesReply: true, apply: func(e *Effect, _ Planned) {
		e.KillInFlight, e.Wire = true, ReplyLost
	}},
	{Name: KillAtChange, Phrase: "the client is killed after {count} changes to its state", scenarioOnly: true, needsPage: true, apply: func(e *Effect, f Planned) {
		e.KillAtChange = f.Count
	}},
}

func throttled(wait time.Duration) *ens.Error {
	return &ens.Error{Code: ens.Throttled, Message: "the service is shedding load", RetryAfter: wait}
}

func find(name string) *Kind {
	if i := slices.IndexFunc(Kinds, func(k Kind) bool { return k.Name == name }); i >= 0 {
		return &Kinds[i]
	}
	return nil
}
