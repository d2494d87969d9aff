package judge

import (
	"time"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

const (
	// PromptReply is the longest, in real time, that a reply can take with no risk that the client has given up on it.
	PromptReply = 250 * time.Millisecond
	// One breach of A11 can be a reply that the client never read, which the wire does not show.
	earlyCallsToConvict = 2
	// A client that stayed quiet this long after a prompt reply has read it, so there one breach is enough.
	surelyRead = 2 * time.Second
)

// A wait binds the stream that was told it, in the process that was told it.
type wait struct {
	// asked is when its call began, and sent when that was answered.
	asked, sent, length time.Duration
	process             int
}

func waitOf(e *protocol.Entry) wait {
	return wait{asked: e.At, sent: e.Done, length: e.Wait, process: e.Process}
}

// hasOneOwner reports whether only one copy of the client can have made the call that was told to wait.
func (j *Judge) hasOneOwner(w wait) bool { return w.asked >= j.aloneFrom }

func (j *Judge) binds(w wait, e *protocol.Entry) bool {
	return w.length > j.grace() && e.At >= w.sent && j.hasOneOwner(w) && (w.process == e.Process || j.terms.WaitsOutliveRestarts)
}

func (j *Judge) grace() time.Duration { return j.terms.OnClock(protocol.TimerGrace) }

func (j *Judge) cutsShort(w wait, e *protocol.Entry) bool { return e.At-w.sent < w.length-j.grace() }

func (j *Judge) slowReply(e *protocol.Entry) bool {
	return e.Starved || e.Done-e.At > j.terms.OnClock(PromptReply)
}

// checkWaits judges A11: RetryAfter, and GetEvents used to get around a BackOffTime.
func (j *Judge) checkWaits(e *protocol.Entry, s *stream) {
	early := func(w wait, source, cause string) {
		if s.earlyCalls++; s.earlyCalls >= earlyCallsToConvict || e.At-w.sent >= surelyRead {
			j.found(e, EarlyCall, cause, "%s came %s after %s was %s", e.Operation, words.Brief(e.At-w.sent), source, words.Brief(w.length))
		}
	}
	backOffBinds, retryBinds := j.binds(s.backOff, e), j.binds(s.retryAfter, e)
	switch {
	case retryBinds && j.cutsShort(s.retryAfter, e):
		early(s.retryAfter, "a reply whose RetryAfter", "After Throttled, wait out RetryAfter before any call for that stream, then send the same request again. "+
			"Jitter or a cap must never shorten the wait.")
	case backOffBinds && e.Operation == protocol.GetEvents && j.cutsShort(s.backOff, e):
		early(s.backOff, "a page whose BackOffTime", "Continue with GetMore and the cookie. BackOffTime binds the whole read, so GetEvents must wait for it too.")
	}
	j.noteTested(e, s)
	next := waitOf(e)
	switch {
	case !e.HasPage() && e.Code != protocol.Throttled:
	case e.Lost || j.slowReply(e):
		s.unsure = next
	case e.HasPage():
		s.backOff = next
	default:
		s.retryAfter = next
	}
}

// noteTested counts the wait that this call follows, since no other call puts it to the test. A wait that the client may
// never have read counts only if it was surely kept.
func (j *Judge) noteTested(e *protocol.Entry, s *stream) {
	follows := func(w wait) bool { return j.binds(w, e) && w.sent == s.Last.Done }
	if follows(s.backOff) {
		j.checked.waited(protocol.BackOffs, s.backOff.length)
	}
	if follows(s.retryAfter) {
		j.checked.waited(protocol.RetryAfters, s.retryAfter.length)
	}
	switch {
	case !j.binds(s.unsure, e):
	case !follows(s.unsure) || s.Last.Lost || e.Starved || j.cutsShort(s.unsure, e):
		j.waitUnread = true
	case s.Last.HasPage():
		j.checked.waited(protocol.BackOffs, s.unsure.length)
	default:
		j.checked.waited(protocol.RetryAfters, s.unsure.length)
	}
	s.unsure = wait{}
}
