package judge

import (
	"slices"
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

	stormCalls = 10
	stormGap   = 10 * time.Millisecond
)

// A wait binds the stream that was told it, in the process that was told it.
type wait struct {
	sent, length time.Duration
	process      int
}

func (j *Judge) binds(w wait, e *protocol.Entry) bool {
	return w.length > j.grace() && e.At >= w.sent && w.sent >= j.overlapEnd && (w.process == e.Process || j.terms.WaitsOutliveRestarts)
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
	// Only the call that follows a wait puts it to the test.
	if backOffBinds && s.backOff.sent == s.Last.Done {
		j.checked.waited(protocol.BackOffs, s.backOff.length)
	}
	if retryBinds && s.retryAfter.sent == s.Last.Done {
		j.checked.waited(protocol.RetryAfters, s.retryAfter.length)
	}
	next := wait{sent: e.Done, length: e.Wait, process: e.Process}
	switch {
	case e.Lost || j.slowReply(e):
	case e.HasPage():
		s.backOff = next
	case e.Code == protocol.Throttled:
		s.retryAfter = next
	}
}

// storm follows a stream's failing calls in a row from one process.
type storm struct {
	failures int
	// throttles counts those at the end that were Throttled, and answered those that got any ENS reply.
	throttles, answered int
	gaps                [stormCalls - 1]time.Duration
}

func (j *Judge) checkStorm(e *protocol.Entry, s *stream) {
	storm := &s.storm
	if e.Process != s.Last.Process || e.At < j.overlapEnd || e.Starved {
		storm.failures, storm.throttles = 0, 0
	} else if storm.failures > 0 {
		count(&j.checked.Tested, protocol.Retries, 1)
	}
	storm.gaps[storm.failures%len(storm.gaps)] = e.At - s.Last.Done
	storm.throttles, storm.answered = streak(storm.throttles, e.Code == protocol.Throttled), streak(storm.answered, !e.Lost)
	if storm.failures = streak(storm.failures, !e.Succeeded()); storm.failures < stormCalls {
		return
	}
	oldest := storm.failures % len(storm.gaps)
	gaps := slices.Concat(storm.gaps[oldest:], storm.gaps[:oldest])
	if s.rate > 0 && storm.throttles >= stormCalls {
		j.checkRate(e, s.rate, gaps)
		return
	}
	// On a fast clock even no pause looks long. So a storm is suspected by real time, wherever real time can confirm it.
	least := stormGap
	if !slices.Contains(j.terms.About, protocol.LongWaits) {
		least = j.terms.OnClock(stormGap)
	}
	if median := median(gaps); median < least && (storm.answered >= stormCalls || outrunsHTTPStack(gaps, least)) {
		j.found(e, RetryStorm, "Pause after every error, and lengthen the pause while errors go on.",
			"%d calls in a row failed, with a median of %s between them", stormCalls, words.Brief(max(median, 0)))
	}
}

// outrunsHTTPStack reports whether more calls came with no pause than an HTTP stack sends by itself when a connection breaks.
func outrunsHTTPStack(gaps []time.Duration, pause time.Duration) bool {
	const ownRetries = 3
	retries := 0
	for _, gap := range gaps {
		if retries = streak(retries, gap < pause); retries > ownRetries {
			return true
		}
	}
	return false
}

func median(gaps []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(gaps))[len(gaps)/2]
}

// checkRate is for a service that states a rate and no wait. Being throttled is then no mistake, unless the client goes on
// faster than the rate and its pauses do not grow.
func (j *Judge) checkRate(e *protocol.Entry, rate float64, gaps []time.Duration) {
	earlier, later := median(gaps[:len(gaps)/2]), median(gaps[len(gaps)/2+1:])
	if later.Seconds()*rate < 1 && later < earlier*4/3 {
		j.found(e, RetryStorm, "Slow down to the stated rate.", "%d calls in a row were throttled, %s apart, where the stated rate is %g a second",
			stormCalls, words.Brief(max(later, 0)), rate)
	}
}
