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

// Rule is one of those, as the manual states it. BrokenWhen completes "The client ...".
type Rule struct{ Name, BrokenWhen string }

// Rules are ordered with causes before their usual effects.
var Rules = []Rule{
	{AlteredCookie, "sent a cookie that was never issued."},
	{CrossedStream, "sent one account's cookie with another's token, or stored an event beside another account's token."},
	{InvalidRequest, "sent a request that the protocol forbids, or five in a row with no valid token. Sending it only when challenged is fine."},
	{EarlyCall, "used a cookie more than 2 ms before its BackOffTime had passed, or twice called within a RetryAfter or sent GetEvents within a BackOffTime. " +
		"Replies that were lost or took over 250 ms do not count towards the two, and one is enough if it came 2 s or more after the reply."},
	{RetryStorm, "made ten failing calls in a row for one stream from one process, with a median gap under 10 ms."},
	{Stalled, "stopped making progress: it hangs, crashes in a loop or retries a dead cookie."},
	{UnknownEvent, "stored an event that it was never sent."},
	{MissedEvent, "has not stored an event that it was due, after faults stopped and it had time to drain."},
	{DuplicateEvent, "stored an event twice."},
	{CorruptEvent, "stored an event with a field changed."},
}

func rank(rule string) int {
	return slices.IndexFunc(Rules, func(r Rule) bool { return r.Name == rule })
}
