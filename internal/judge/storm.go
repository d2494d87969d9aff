package judge

import (
	"slices"
	"time"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

const (
	stormCalls = 10
	stormGap   = 10 * time.Millisecond
	// Failing calls may be up to this many times as far apart as the client's quickest pages by slowness alone.
	slownessSpread = 4
	// A gap this many times the least pause is a pause on any machine that is not starved.
	surePause = 50
	// An HTTP stack may send a call again so many times by itself, with no pause.
	ownRetries = 3
	// A busy machine does not break a storm into so many bursts of one length.
	sureBursts = 6
)

// storm follows a stream's failing calls in a row from one process.
type storm struct {
	failures int
	// throttles counts those at the end that were Throttled.
	throttles int
	gaps      [stormCalls - 1]time.Duration
	// doubtedUntil is the count of failures by which the last retry that had no pause is forgotten.
	doubtedUntil int
	// burst counts the retries since the last pause, and likeBursts the bursts in a row that were as long as lastBurst.
	burst, lastBurst, likeBursts int
	// outranStack means that a burst was longer than an HTTP stack makes by itself.
	outranStack bool
}

func (s *storm) noteRetry(paused bool) {
	if !paused {
		s.burst++
		s.outranStack = s.outranStack || s.burst > ownRetries
		return
	}
	s.likeBursts = streak(s.likeBursts, s.burst > 0 && s.burst == s.lastBurst)
	s.burst, s.lastBurst = 0, s.burst
}

func (j *Judge) checkStorm(e *protocol.Entry, s *stream) {
	storm := &s.storm
	if e.Process != s.Last.Process || e.At < j.aloneFrom || e.Starved {
		storm.failures, storm.throttles = 0, 0
	} else if storm.failures > 0 {
		count(&j.checked.Tested, protocol.Retries, 1)
	}
	gap, least := j.gapBetween(&s.Last, e), j.leastPause()
	storm.noteRetry(gap >= least)
	if storm.gaps[storm.failures%len(storm.gaps)] = gap; storm.failures == 0 {
		storm.doubtedUntil, storm.burst, storm.likeBursts, storm.outranStack = 0, 0, 0, false
	} else if gap >= surePause*least || storm.likeBursts >= sureBursts {
		storm.doubtedUntil, s.MayHaveNoPause = 0, false
	} else if gap < least && !s.Last.Lost {
		storm.doubtedUntil = storm.failures + 2*stormCalls
	}
	storm.throttles = streak(storm.throttles, e.Code == protocol.Throttled)
	if storm.failures = streak(storm.failures, !e.Succeeded()); storm.failures < stormCalls {
		return
	}
	oldest := storm.failures % len(storm.gaps)
	gaps := slices.Concat(storm.gaps[oldest:], storm.gaps[:oldest])
	if s.rate > 0 && storm.throttles >= stormCalls {
		j.checkRate(e, s.rate, gaps)
		return
	}
	median := median(gaps)
	s.MayHaveNoPause = storm.failures < storm.doubtedUntil && (s.MayHaveNoPause || median < least+slownessSpread*s.Quickest)
	if median < least && storm.outranStack {
		j.found(e, RetryStorm, "Pause after every error, and lengthen the pause while errors go on.",
			"%d calls in a row failed, with a median of %s between them", stormCalls, words.Brief(max(median, 0)))
	}
}

// gapBetween is how long the client may have paused. Where we were slow to answer, it may have given up at any moment.
func (j *Judge) gapBetween(last, next *protocol.Entry) time.Duration {
	if clientLeft := last.Lost && last.Injected == ""; clientLeft || j.slowReply(last) {
		return (next.At - last.At).Abs() // calls are entered as they end
	}
	return next.At - last.Done
}

// leastPause goes by real time, wherever real time can confirm a storm, since on a fast clock even no pause looks long.
func (j *Judge) leastPause() time.Duration {
	if slices.Contains(j.terms.About, protocol.LongWaits) {
		return stormGap
	}
	return j.terms.OnClock(stormGap)
}

// pausesUnclear reports whether a run of failures ended before it showed whether the client pauses.
func (j *Judge) pausesUnclear() bool {
	for _, s := range j.streams {
		if s.MayHaveNoPause {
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
