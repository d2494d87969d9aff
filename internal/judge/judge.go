// Package judge decides every outcome: passed, failed, skipped or inconclusive. It reads no clock, does no I/O and shares
// no paging logic with the mock. It is a fold with bounded state, so old entries can be dropped once it has seen them.
//
// A client fails by breaking one of the Rules. It passes only if it broke none and everything that the scenario exists
// to test was tested. Anything else is a skip, if the scenario does not apply to it, or inconclusive.
package judge

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

// Judge holds what the entries so far come to.
type Judge struct {
	terms    protocol.Terms
	findings []Finding
	checked  Checked
	streams  map[protocol.Stream]*stream
	cookies  cookieJar
	lookups  lookups
	// denied counts the calls in a row that had no valid token, by event type, since their account is unknown.
	denied map[string]int

	lastCall protocol.Entry // of the present process
	crashes  int            // since the client last got further
	// These count the calls of the present process, and of the last one that exited.
	callsSinceStart, callsBeforeExit int
	// goneAt is when the last process ended, until the next starts. A client that calls meanwhile has survived.
	goneAt   time.Duration
	survived bool
	// copies counts the processes that run. Calls cannot be told apart while there are two, so waits bind nobody until
	// aloneFrom.
	copies    int
	aloneFrom time.Duration
	// cutShort is set when the client was stopped with no time to drain, and starved when the harness was the cause.
	cutShort, starved bool
	held              bool
	// waitUnread is set when a wait went untested because the client may not have got the reply that told of it.
	waitUnread bool
}

// New returns a judge that has seen nothing.
func New(terms protocol.Terms) *Judge {
	return &Judge{terms: terms, streams: map[protocol.Stream]*stream{}, denied: map[string]int{}}
}

// Copy returns a judge that can Decide while calls go on. It must not Observe.
func (j *Judge) Copy() *Judge {
	copied := *j
	copied.findings, copied.streams, copied.checked = slices.Clone(j.findings), maps.Clone(j.streams), Checked{}
	copied.checked.Add(j.checked)
	for id, s := range j.streams {
		own := *s
		own.Sent, own.replays = slices.Clone(s.Sent), slices.Clone(s.replays)
		own.declined, own.shown = slices.Clone(s.declined), slices.Clone(s.shown)
		copied.streams[id] = &own
	}
	return &copied
}

// Progress returns how far the client has got with a stream.
func (j *Judge) Progress(id protocol.Stream) Progress {
	progress := j.stream(id).Progress
	progress.Free, progress.Heard = max(progress.Free, j.lookups.workedAt), max(progress.Last.Done, j.lookups.heardAt)
	return progress
}

// Breaches is how many calls have broken a rule.
func (j *Judge) Breaches() (count int64) {
	for _, f := range j.findings {
		count += f.Count
	}
	return count
}

// Held reports whether a call was left unanswered to the limit.
func (j *Judge) Held() bool { return j.held }

// Calls is how many calls there have been.
func (j *Judge) Calls() int { return j.checked.Calls }

func (j *Judge) stream(id protocol.Stream) *stream {
	if j.streams[id] == nil {
		j.streams[id] = &stream{Progress: Progress{Furthest: -1}}
	}
	return j.streams[id]
}

// Observe takes in the next entry, and sets its Broke.
func (j *Judge) Observe(e *protocol.Entry) {
	e.Broke = ""
	switch e.Kind {
	case protocol.Called:
		j.observeCall(e)
	case protocol.Started:
		j.goneAt, j.lastCall, j.callsSinceStart = 0, protocol.Entry{}, 0
		for _, s := range j.streams {
			s.strayCalls = 0
		}
		if j.copies++; j.copies > 1 {
			j.aloneFrom = math.MaxInt64
		}
	case protocol.Mended:
		for _, s := range j.streams {
			s.excuseRewrites(e.At)
		}
	case protocol.Exited, protocol.Killed, protocol.Stopped:
		j.observeEnd(e)
	case protocol.Decided:
		j.cutShort = true
	case protocol.GaveUp:
		j.giveUp(e)
	case protocol.Noted:
		for id, s := range j.streams {
			if e.Count > 0 && (e.EventType == "" || e.Stream == id) {
				s.move(e.At)
			}
		}
	}
}

func (j *Judge) observeCall(e *protocol.Entry) {
	j.checked.Calls++
	j.callsSinceStart++
	if e.Paging() && e.EventType == "" { // a record of version 1 names the type only beside a page
		e.EventType = cmp.Or(j.cookies.find(e.Cookie).EventType, protocol.OrderEvents)
	}
	// A client may send no credentials until it is challenged, so a few AccessDenied are no failure of any sort.
	if j.denied[e.EventType] = streak(j.denied[e.EventType], e.Code == protocol.AccessDenied); e.Code == protocol.AccessDenied {
		if j.denied[e.EventType] < deniedInARow+len(j.terms.Streams) {
			return
		}
		j.found(e, InvalidRequest, "Send ENS_TOKEN with every call, as `Authorization: Bearer TOKEN`.",
			"%d calls in a row were refused with AccessDenied", j.denied[e.EventType])
	} else if e.Code.Permanent() && e.Operation != protocol.NoOperation {
		j.refused(e)
	}
	j.lastCall = *e
	for kind := range strings.SplitSeq(e.Injected, ", ") {
		if kind != "" && !slices.Contains(countedOnLanding, kind) {
			count(&j.checked.Faults, kind, 1)
		}
	}
	s := j.stream(e.Stream)
	if s.strayCalls = streak(s.strayCalls, j.goneAt > 0 && e.At > j.goneAt); s.strayCalls > 1 {
		j.survived = true // one call may have been on its way as the process ended
	}
	j.checkStorm(e, s)
	if e.Paging() {
		j.checkCookie(e)
		j.checkWaits(e, s)
	}
	if e.Held {
		j.cutShort, j.held = true, true
		j.found(e, Stalled, "Give every request a timeout, and try again when it runs out. ENS_TIMEOUT_MS suggests one. "+
			"It must cover the reading of the body, which that of Java's HttpRequest and Go's ResponseHeaderTimeout do not.",
			"the client waited %s for a reply that never came whole", words.Brief(e.Done-e.At))
	}
	if e.HasPage() && e.From > s.Asked {
		j.crashes = 0
	}
	j.lookups.observe(e, s.Furthest)
	s.observe(e, j.slowReply(e))
	j.checked.LongestRead = max(j.checked.LongestRead, s.pagesInRead)
}

var countedOnLanding = []string{protocol.KillAwaitingReply, protocol.KillAtChange, protocol.StopAwaitingReply, protocol.StopInBackOff}

// Kills and unanswered calls can put a few challenges next to each other, and each stream can add one.
const deniedInARow = 4

func (j *Judge) refused(e *protocol.Entry) {
	j.found(e, InvalidRequest, "The request breaks the protocol. The message above names what is allowed.",
		"%s was refused with %s: %s", e.Operation, e.Code, e.Text)
}

func (j *Judge) observeEnd(e *protocol.Entry) {
	if j.copies = max(j.copies-1, 0); j.copies == 0 {
		j.goneAt = e.At
	} else {
		j.aloneFrom = e.At + j.terms.OnClock(PromptReply) // the last call of the copy that ended may still be on its way
	}
	clear(j.denied)
	switch e.Kind {
	case protocol.Stopped:
		if e.Injected != "" {
			j.checked.Stops++
		}
	case protocol.Killed:
		count(&j.checked.Kills, cmp.Or(e.Injected, protocol.KillAwaitingReply), 1)
	case protocol.Exited:
		j.crashes, j.callsBeforeExit = streak(j.crashes, e.Failed && j.copies == 0), j.callsSinceStart
		count(&j.checked.Exits, j.terms.Reword(describeExit(e, &j.lastCall, j.copies)), 1)
	}
	for _, s := range j.streams {
		if e.Kind != protocol.Exited || e.Failed {
			s.crashes++
		}
		if e.Kind != protocol.Exited {
			s.backOff, s.retryAfter, s.unsure = wait{}, wait{}, wait{} // the client may not have seen its last reply
			s.disturb(e.At)
		} else if e.Failed && j.lastCall.Kind == "" {
			s.Tries, s.Attempts = s.Tries+1, s.Attempts+1
		}
	}
}

func streak(count int, continues bool) int {
	if continues {
		return count + 1
	}
	return 0
}

// found records that an entry breaks a rule. Only the first breach of each rule is described.
func (j *Judge) found(e *protocol.Entry, rule, cause, format string, args ...any) {
	e.Broke = cmp.Or(e.Broke, rule)
	if i := slices.IndexFunc(j.findings, func(f Finding) bool { return f.Rule == rule }); i >= 0 {
		j.findings[i].Count++
		return
	}
	j.findings = append(j.findings, Finding{Rule: rule, Count: 1, What: about(e.Stream, fmt.Sprintf(format, args...)), Cause: cause, Seq: e.Seq})
}

// about names the stream, unless it is the usual one.
func about(id protocol.Stream, what string) string {
	if id == protocol.Orders || id.EventType == "" {
		return what
	}
	return what + " (" + id.String() + ")"
}
