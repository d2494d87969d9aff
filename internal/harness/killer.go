package harness

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/enstest/enstest/internal/fault"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/text"
)

// A killer ends the client at the worst moments that it can find.
//
// The harm lies next to the instant at which the client saves its cookie: just after it if the events come later, just
// before it if they came first. Where the client resumes tells which side of that instant a kill fell on, so each
// sampled kill aims closer than the last.
type killer struct {
	mu      sync.Mutex
	random  *rand.Rand
	process *launcher.Process
	killed  string // how the present process was killed

	landedAtChange, landedAtMoment bool

	atChange, atMoment int // sampled kills left
	// aimedAt is the end of the page in which the last sampled kill was meant to fall, until its outcome is known.
	aimedAt int64
	sentAt  time.Time

	changeTarget int // which change after a reply to kill at
	changesLeft  int // armed when above 0
	changesSeen  int

	timer                 *time.Timer
	handling, delay, step time.Duration
	measured, wasEarly    bool
}

// Steps finer than this drown in the noise of timers.
const leastStep = 400 * time.Microsecond

func newKiller(plan Plan) *killer {
	return &killer{random: rand.New(rand.NewPCG(plan.Seed, 2)), atChange: plan.KillsAtChange, atMoment: plan.KillsAtMoment, changeTarget: 1}
}

// launch holds the lock while the client starts, since it may call before start returns.
func (k *killer) launch(start func() (*launcher.Process, error)) (process *launcher.Process, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.process, err = start()
	return k.process, err
}

// ended returns how the process that just went was killed, if it was.
func (k *killer) ended() string {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.finishedPage()
	how := k.killed
	k.process, k.killed, k.changesLeft = nil, "", 0
	return how
}

// struck reports whether the present process has been killed, and is not yet gone.
func (k *killer) struck() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.killed != ""
}

func (k *killer) disarm() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.process = nil
}

// landed reports whether each way of aiming has killed the client at all.
func (k *killer) landed() (atChange, atMoment bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.landedAtChange, k.landedAtMoment
}

func (k *killer) kill(how string) bool {
	if k.process == nil || k.killed != "" {
		return false
	}
	k.process.Kill()
	k.killed = how
	return true
}

// beforeCall reports whether sampled kills remain.
func (k *killer) beforeCall() bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.finishedPage()
	return k.atChange+k.atMoment > 0
}

// finishedPage learns from a page that the client got through alive.
func (k *killer) finishedPage() {
	if k.timer != nil {
		k.timer.Stop()
		k.timer = nil
	}
	if k.killed != "" || k.aimedAt == 0 {
		return
	}
	if k.sentAt.IsZero() {
		return // aimedAt awaits the next process's first page
	}
	switch {
	case k.atChange > 0:
		k.changeTarget = max(min(k.changeTarget, k.changesSeen), 1)
	case k.measured:
		k.adjust(false)
	default:
		k.measured, k.handling = true, time.Since(k.sentAt)
		k.delay, k.step = k.fraction(k.handling, 0.3, 0.7), k.handling/4
	}
	k.aimedAt, k.sentAt = 0, time.Time{}
}

func (k *killer) fraction(d time.Duration, low, high float64) time.Duration {
	return time.Duration(float64(d) * (low + (high-low)*k.random.Float64()))
}

func (k *killer) onEntry(e *history.Entry, effect fault.Effect) {
	k.mu.Lock()
	defer k.mu.Unlock()
	switch {
	case effect.KillInFlight:
		k.kill("while awaiting the reply")
	case effect.KillAtChange > 0:
		k.changesLeft, k.changesSeen = effect.KillAtChange, 0
	case k.killed == "" && e.HasPage() && !e.Lost && k.atChange+k.atMoment > 0:
		if k.aimedAt > 0 {
			k.adjust(e.From < k.aimedAt)
		}
		if k.aimedAt = 0; e.Count > 0 {
			k.aim(e.Page().To)
		}
	}
}

// adjust moves the aim after a kill that fell before, or after, the saving of the cookie.
func (k *killer) adjust(early bool) {
	if k.atChange > 0 {
		if early {
			k.changeTarget++
		} else {
			k.changeTarget = max(k.changeTarget-1, 1)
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

func (k *killer) aim(pageEnd int64) {
	k.aimedAt, k.sentAt = pageEnd, time.Now()
	switch {
	case k.atChange > 0:
		k.changesLeft, k.changesSeen = k.changeTarget, 0
	case k.measured:
		sentAt := k.sentAt
		strike := func() {
			if k.sentAt.Equal(sentAt) && k.kill(text.Brief(time.Since(sentAt))+" after the reply") {
				k.atMoment--
				k.sentAt, k.landedAtMoment = time.Time{}, true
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
	k.changesSeen++
	if k.changesLeft--; k.changesLeft == 0 && k.kill("after "+text.Count(k.changesSeen, "change")+" to its state") {
		k.atChange = max(k.atChange-1, 0)
		k.sentAt, k.landedAtChange = time.Time{}, true
	}
}
