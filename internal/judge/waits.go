package judge

import (
	"slices"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/text"
)

const (
	timerGrace = history.TimerGrace
	// A client may have given up on a reply that took longer than this.
	promptReply = 250 * time.Millisecond
	// One breach of A11 can be a reply that the client never read, which the wire does not show.
	dodgesToConvict = 2

	stormCalls = 10
	stormGap   = 10 * time.Millisecond
)

// A wait binds the process that was sent it.
type wait struct {
	sent, length time.Duration
	process      int
}

func (j *Judge) binds(w wait, e *history.Entry) bool {
	return w.length > timerGrace && e.At >= w.sent && (w.process == e.Process || j.Promise.WaitsOutliveRestarts)
}

func (w wait) brokenBy(e *history.Entry) bool { return e.At-w.sent < w.length-timerGrace }

// checkWaits judges A11: RetryAfter, and GetEvents used to get around a BackOffTime.
func (j *Judge) checkWaits(e *history.Entry, read *Read) {
	backOffBinds, retryBinds := j.binds(read.backOff, e), j.binds(read.retryAfter, e)
	if backOffBinds {
		j.Tested.BackOffs++
	}
	if retryBinds {
		j.Tested.RetryAfters++
	}
	switch {
	case retryBinds && read.retryAfter.brokenBy(e):
		j.dodged(e, read.retryAfter, "a reply whose RetryAfter",
			"After Throttled, wait RetryAfter milliseconds before any call, then send the same request again.")
	case backOffBinds && e.Operation == history.GetEvents && read.backOff.brokenBy(e):
		j.dodged(e, read.backOff, "a page whose BackOffTime",
			"Continue with GetMore and the cookie. BackOffTime binds the whole read, so GetEvents must wait for it too.")
	}
	next := wait{sent: e.Done, length: e.Wait, process: e.Process}
	switch {
	case e.Lost || e.Done-e.At > promptReply:
	case e.HasPage():
		read.backOff = next
	case e.Code == ens.Throttled:
		read.retryAfter = next
	}
}

func (j *Judge) dodged(e *history.Entry, w wait, source, cause string) {
	if j.dodges++; j.dodges >= dodgesToConvict {
		j.found(e, EarlyCall, cause, "%s came %s after %s was %s, and not for the first time",
			e.Operation, text.Brief(e.At-w.sent), source, text.Brief(w.length))
	}
}

// storm follows the failing calls in a row from one process.
type storm struct {
	failures int
	lastDone time.Duration
	gaps     [stormCalls - 1]time.Duration
}

func (j *Judge) checkStorm(e *history.Entry) {
	s := &j.storm
	if e.Succeeded() {
		s.failures = 0
		return
	}
	s.gaps[s.failures%len(s.gaps)] = e.At - s.lastDone
	s.failures++
	s.lastDone = e.Done
	if s.failures < stormCalls {
		return
	}
	gaps := s.gaps
	slices.Sort(gaps[:])
	if median := gaps[len(gaps)/2]; median < stormGap {
		j.found(e, RetryStorm, "Pause after every error, and lengthen the pause while errors go on.",
			"%d calls in a row failed, with a median of %s between them", stormCalls, text.Brief(max(median, 0)))
	}
}
