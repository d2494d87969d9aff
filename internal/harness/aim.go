package harness

import (
	"time"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

// An aim is where the next sampled kill should fall.
//
// The harm lies next to the instant at which the client saves its cookie: just after it if the events come later, just
// before it if they came first. Where the client resumes tells which side of that instant a kill fell on, so each
// sampled kill aims closer than the last.
type aim struct {
	atChange, atMoment int // sampled kills left
	// pages and retries have been used since the last kill.
	pages, retries int
	sawChange      bool
	// pageEnd is that of the page in which the last sampled kill was meant to fall, until its outcome is known.
	pageEnd int64
	sentAt  time.Time

	change                int // which change after a reply to kill at
	handling, delay, step time.Duration
	measured, wasEarly    bool
}

const (
	// While kills remain, the feed is kept this far ahead of the client, so that there is always a page to be killed in.
	eventsPerKill = 6
	// That goes on for so many pages with no kill, and is tried so many times more once the store has caught up.
	pagesPerTry, maxRetries = 12, 3
	// A client whose state has not changed in this many pages gets no more until it does.
	pagesWithNoChange = 2
	// Steps finer than this drown in the noise of timers.
	leastStep = 400 * time.Microsecond
)

// finishedPage learns from a page that the client got through alive.
func (k *killer) finishedPage() {
	if k.timer != nil {
		k.timer.Stop()
		k.timer = nil
	}
	if k.kill.Kind != "" || k.pageEnd == 0 {
		return
	}
	if k.sentAt.IsZero() {
		return // pageEnd awaits the next process's first page
	}
	switch {
	case k.atChange > 0: // arm learns from the changes seen, which may come late
	case k.measured:
		k.adjust(false)
	default:
		k.measured, k.handling = true, time.Since(k.sentAt)
		k.delay, k.step = k.fraction(k.handling, 0.3, 0.7), k.handling/4
	}
	k.pageEnd, k.sentAt = 0, time.Time{}
}

func (k *killer) fraction(d time.Duration, low, high float64) time.Duration {
	return time.Duration(float64(d) * (low + (high-low)*k.random.Float64()))
}

// adjust moves the aim after a kill that fell before, or after, the saving of the cookie.
func (k *killer) adjust(early bool) {
	if k.atChange > 0 {
		if early {
			k.change++
		} else {
			k.change = max(k.change-1, 1)
		}
		return
	}
	if early == k.wasEarly {
		k.step = min(k.step*3/2, k.handling/2)
	} else {
		k.step /= 2
	}
	k.step, k.wasEarly = max(k.step, leastStep), early
	if early {
		k.delay += k.step
	} else {
		k.step = max(min(k.step, k.delay/2), leastStep)
		k.delay = max(k.delay-k.step, 0)
	}
}

func (k *killer) arm(pageEnd int64) {
	k.pageEnd, k.sentAt = pageEnd, time.Now()
	k.pages++
	switch {
	case k.atChange > 0:
		if k.changesSeen > 0 && k.changesLeft > 0 { // the last page made fewer changes than were waited for
			k.change = min(k.change, k.changesSeen)
		}
		k.changesLeft, k.changesSeen = k.change, 0
	case k.measured:
		sentAt := k.sentAt
		strike := func() {
			if k.sentAt.Equal(sentAt) {
				k.strike(protocol.KillAtMoment, words.Brief(time.Since(sentAt))+" after the reply", &k.atMoment)
			}
		}
		delay := k.delay + k.fraction(k.step, -0.25, 0.25)
		if delay <= 0 { // a timer could lose the race with a client this quick
			strike()
			return
		}
		k.timer = time.AfterFunc(delay, func() {
			k.mu.Lock()
			defer k.mu.Unlock()
			strike()
		})
	}
}

// changed hears of a change to the client's state.
func (k *killer) changed() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.changesLeft == 0 {
		return
	}
	k.changesSeen, k.sawChange = k.changesSeen+1, true
	if k.changesLeft--; k.changesLeft == 0 {
		k.strike(protocol.KillAtChange, "after "+words.Count(k.changesSeen, "change")+" to its state", &k.atChange)
	}
}
