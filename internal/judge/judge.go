// Package judge turns a history into a verdict. It reads no clock, does no I/O and shares no paging logic with the
// mock. It is a fold with bounded state, so old entries can be dropped once it has seen them.
package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/text"
)

// The rules that a client can break.
const (
	AlteredCookie  = "altered-cookie"
	InvalidRequest = "invalid-request"
	EarlyCall      = "early-call"
	RetryStorm     = "retry-storm"
	Stalled        = "stalled"
	MissedEvent    = "missed-event"
	DuplicateEvent = "duplicate-event"
	UnknownEvent   = "unknown-event"
	CorruptEvent   = "corrupt-event"
)

// Rules are ordered with causes before their usual effects.
var Rules = []string{AlteredCookie, InvalidRequest, EarlyCall, RetryStorm, Stalled, UnknownEvent, MissedEvent, DuplicateEvent, CorruptEvent}

// Finding is one broken rule.
type Finding struct {
	Rule string `json:"rule"`
	// Count is how many calls or events break the rule.
	Count int64 `json:"count"`
	// What happened, with numbers.
	What string `json:"what"`
	// Cause is the likely cause and its fix.
	Cause string `json:"cause"`
	// Seq is the entry of the history at which it first shows, or 0.
	Seq int `json:"seq,omitempty"`
	// Events are the first few events concerned.
	Events []Trace `json:"events,omitempty"`
	// Diff shows how the first changed event differs.
	Diff string `json:"diff,omitempty"`
}

// Trace ties an event to the pages that carried it.
type Trace struct {
	ID string `json:"id"`
	// Number counts the feed's events from 1. It is 0 for an event that is not in the feed.
	Number int64 `json:"number,omitempty"`
	// Unsent marks an event of the feed that no page carried.
	Unsent bool `json:"unsent,omitempty"`
	// Pages are the Seq of the first few calls that carried it.
	Pages []int `json:"pages,omitempty"`
}

// Judge holds what the entries so far come to. Set Promise before the first entry.
type Judge struct {
	Promise history.Promise

	Calls  int
	Tested Tested

	findings []Finding
	cookies  cookieJar
	reads    map[string]*Read
	process  int
	denied   int // calls in a row
	dodges   int // breaches of A11
	storm    storm
	stall    stall
}

// Tested counts the calls that could have come too early, for each kind of wait.
type Tested struct{ BackOffs, RetryAfters int }

// Read is what the client did with one event type.
type Read struct {
	// Opened tells whether a page has been delivered, and Start where the first began.
	Opened bool
	Start  int64
	// Sent is the positions of all pages made, and Position the end of the last one delivered.
	Sent     history.Ranges
	Position int64
	// Asked is the furthest position that the client asked to go on from.
	Asked int64

	backOff, retryAfter wait
	resuming            bool
	replays             []history.Range // each allows one more copy under at-least-once
}

// Replay judges a whole history, and marks its entries with the rules that they break.
func Replay(h *history.History) []Finding {
	j := Judge{Promise: h.Promise}
	for i := range h.Entries {
		j.Observe(&h.Entries[i])
	}
	return j.Summary(ens.OrderEvents).Verdict(h.Ledger, h.Entries)
}

// Read returns the state of an event type's read.
func (j *Judge) Read(eventType string) *Read {
	if j.reads[eventType] == nil {
		if j.reads == nil {
			j.reads = map[string]*Read{}
		}
		j.reads[eventType] = &Read{}
	}
	return j.reads[eventType]
}

// Observe takes in the next entry, and sets its Broke.
func (j *Judge) Observe(e *history.Entry) {
	e.Broke = ""
	switch e.Kind {
	case history.Call:
		j.Calls++
		// A client may send no credentials until it is challenged, so a lone AccessDenied is no failure of any sort.
		if j.denied = streak(j.denied, e.Code == ens.AccessDenied); j.denied == 1 {
			return
		}
		j.observeCall(e)
	case history.Kill:
		// A killed client may not have seen its last reply.
		j.denied = 0
		for _, read := range j.reads {
			read.resuming, read.backOff, read.retryAfter = true, wait{}, wait{}
		}
	}
	j.observeStall(e)
}

func (j *Judge) observeCall(e *history.Entry) {
	if e.Process != j.process {
		j.process, j.storm = e.Process, storm{}
	}
	j.checkRequest(e)
	j.checkStorm(e)
	if !e.Paging() {
		return
	}
	read := j.Read(cmp.Or(e.EventType, j.checkCookie(e), ens.OrderEvents))
	j.checkWaits(e, read)
	// Where processes cannot be seen, as in serve, a step back is the only sign of a crash.
	read.resuming = read.resuming || e.Code.DeadCookie() || e.Process == 0 && e.HasPage() && e.From < read.Position
	if e.HasPage() {
		j.cookies.add(e)
		read.observePage(e)
	}
}

const maxReplays = 1000

func (r *Read) observePage(e *history.Entry) {
	if r.resuming && len(r.Sent) > 0 {
		replay := history.Range{From: e.From, To: r.Sent[len(r.Sent)-1].To}
		if last := len(r.replays) - 1; last+1 >= maxReplays {
			r.replays[last] = history.Range{From: min(replay.From, r.replays[last].From), To: replay.To}
		} else if replay.From < replay.To {
			r.replays = append(r.replays, replay)
		}
	}
	r.resuming = r.resuming && e.Lost
	r.Sent.Add(e.Page())
	r.Asked = max(r.Asked, e.From)
	if !e.Lost {
		if r.Position = e.Page().To; !r.Opened {
			r.Opened, r.Start = true, e.From
		}
	}
}

// Kills and unanswered calls can put a few challenges next to each other.
const deniedInARow = 5

func (j *Judge) checkRequest(e *history.Entry) {
	switch {
	case j.denied >= deniedInARow:
		j.found(e, InvalidRequest, "Send ENS_TOKEN with every call, as `Authorization: Bearer TOKEN`.",
			"%d calls in a row were refused with AccessDenied", j.denied)
	case e.Code == ens.InvalidParameter || e.Code == ens.UnsupportedEventType:
		j.found(e, InvalidRequest, "The request breaks the protocol. The message above names what is allowed.",
			"%s was refused with %s: %s", e.Operation, e.Code, e.Text)
	}
}

// found records that an entry breaks a rule. Only the first breach of each rule is described.
func (j *Judge) found(e *history.Entry, rule, cause, format string, args ...any) {
	e.Broke = cmp.Or(e.Broke, rule)
	if i := slices.IndexFunc(j.findings, func(f Finding) bool { return f.Rule == rule }); i >= 0 {
		j.findings[i].Count++
		return
	}
	j.findings = append(j.findings, Finding{Rule: rule, Count: 1, What: fmt.Sprintf(format, args...), Cause: cause, Seq: e.Seq})
}

// OnTheWire returns the findings that need no look at the store.
func (j *Judge) OnTheWire() []Finding {
	findings := slices.Clone(j.findings)
	for i, f := range findings {
		if f.Count > 1 {
			findings[i].What += fmt.Sprintf(" (%s broke this rule)", text.Count(f.Count, "call"))
		}
	}
	return findings
}

// Summary is a copy of what the judge knows of one event type, so that a verdict can be reached while calls go on.
type Summary struct {
	Read
	Promise   history.Promise
	OnTheWire []Finding

	eventType string
	cutShort  bool // the client had no time to drain
}

// Summary returns the state so far.
func (j *Judge) Summary(eventType string) Summary {
	read := *j.Read(eventType)
	read.Sent, read.replays = slices.Clone(read.Sent), slices.Clone(read.replays)
	return Summary{Read: read, Promise: j.Promise, OnTheWire: j.OnTheWire(), eventType: eventType, cutShort: j.stall.held}
}

// Verdict returns every finding. The entries, which may lack the oldest, only help to explain them.
func (s Summary) Verdict(ledger history.Ledger, entries []history.Entry) []Finding {
	findings := slices.Concat(s.OnTheWire, delivery{s, ledger, entries}.findings())
	slices.SortFunc(findings, func(a, b Finding) int { return slices.Index(Rules, a.Rule) - slices.Index(Rules, b.Rule) })
	return findings
}
