package judge

import "slices"

// The rules that a client can break.
const (
	AlteredCookie  = "altered-cookie"
	CrossedStream  = "crossed-stream"
	InvalidRequest = "invalid-request"
	EarlyCall      = "early-call"
	RetryStorm     = "retry-storm"
	Stalled        = "stalled"
	UnknownEvent   = "unknown-event"
	MissedEvent    = "missed-event"
	DuplicateEvent = "duplicate-event"
	CorruptEvent   = "corrupt-event"
)

// Rule is one of those, as the manual states it.
type Rule struct {
	Name string
	// BrokenWhen completes "The client ...".
	BrokenWhen string
	// timed marks a rule that a fast clock can make a right client seem to break.
	timed bool
}

// Rules are ordered with causes before their usual effects, since a verdict leads with the first that was broken.
var Rules = []Rule{
	{Name: AlteredCookie, BrokenWhen: "sent a cookie that was never issued."},
	{Name: CrossedStream, BrokenWhen: "sent one account's cookie with another's token, or stored an event beside another account's token."},
	{Name: InvalidRequest, BrokenWhen: "sent a request that the protocol forbids, or five in a row with no valid token. Sending it only when challenged is fine."},
	{Name: EarlyCall, timed: true, BrokenWhen: "used a cookie more than 2 ms before its BackOffTime had passed, or twice called within a RetryAfter or sent GetEvents within a BackOffTime. " +
		"Replies that were lost or took over 250 ms do not count towards the two, and one is enough if it came 2 s or more after the reply."},
	{Name: RetryStorm, timed: true, BrokenWhen: "made ten failing calls in a row for one stream from one process, with a median gap under 10 ms. " +
		"It is enough to pause after every fourth call, since HTTP stacks try again by themselves."},
	{Name: Stalled, timed: true, BrokenWhen: "stopped making progress: it hangs, crashes in a loop or retries a dead cookie."},
	{Name: UnknownEvent, BrokenWhen: "stored an event that it was never sent."},
	{Name: MissedEvent, BrokenWhen: "has not stored an event that it was due, after faults stopped and it had time to drain."},
	{Name: DuplicateEvent, BrokenWhen: "stored an event twice."},
	{Name: CorruptEvent, BrokenWhen: "stored an event with a field changed."},
}

func rank(rule string) int {
	return slices.IndexFunc(Rules, func(r Rule) bool { return r.Name == rule })
}
