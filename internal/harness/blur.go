package harness

import (
	"slices"
	"time"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
)

const (
	// So many waits are enough to tell how much a client's delays vary.
	waitsToCompare = 10
	// Delays that vary by this part of a wait can hide jitter that shortens it.
	mostBlur = 0.05
	// Waits are then tried at so many times the length, unless they take a second already.
	lengthening = 4
)

// playUntilClear gives a second look at longer waits to a client that may have passed only because it was held up.
func playUntilClear(plan Plan, play func(Plan) Outcome) Outcome {
	outcome := play(plan)
	if !blurred(&outcome.History, plan.Aim) || judge.Replay(&outcome.History).Status != judge.Passed {
		return outcome
	}
	plan.lengthened = true
	outcome = play(plan)
	outcome.History.Terms.Rerun = true
	return outcome
}

// blurred reports whether the client's calls came so unevenly after their waits that a wait cut short might not show.
func blurred(h *protocol.History, aim protocol.Aim) bool {
	waits, delays := waitsInMidRead(h)
	if len(waits[aim]) < waitsToCompare {
		return false
	}
	_, wait, _ := quartiles(waits[aim])
	low, _, high := quartiles(delays[aim])
	blur := time.Duration(mostBlur * float64(wait))
	if afterPages := delays[protocol.BackOffs]; len(afterPages) >= waitsToCompare {
		if _, _, heldUp := quartiles(afterPages); heldUp <= blur { // it is prompt, so what varies is its own choice
			return false
		}
	}
	tooShortToSee := wait < h.Terms.OnClock(time.Second)
	pausesUnasked := low >= lengthening*wait // for so long that it would hide the longer waits too
	return high-low > blur && tooShortToSee && !pausesUnasked
}

// waitsInMidRead has the back-offs and the RetryAfters that a call followed, and how much later than they allowed it came.
func waitsInMidRead(h *protocol.History) (waits, delays map[protocol.Aim][]time.Duration) {
	waits, delays = map[protocol.Aim][]time.Duration{}, map[protocol.Aim][]time.Duration{}
	previous := map[protocol.Stream]*protocol.Entry{}
	for i := range h.Entries {
		call := &h.Entries[i]
		if !call.Paging() {
			continue
		}
		told := previous[call.Stream]
		if previous[call.Stream] = call; told == nil || told.Process != call.Process || told.Wait == 0 {
			continue
		}
		kind := protocol.BackOffs
		if told.Code == protocol.Throttled {
			kind = protocol.RetryAfters
		} else if !told.More {
			continue
		}
		waits[kind], delays[kind] = append(waits[kind], told.Wait), append(delays[kind], call.At-told.Done-told.Wait)
	}
	return waits, delays
}

func quartiles(times []time.Duration) (low, middle, high time.Duration) {
	sorted := slices.Sorted(slices.Values(times))
	return sorted[len(sorted)/4], sorted[len(sorted)/2], sorted[len(sorted)*3/4]
}
