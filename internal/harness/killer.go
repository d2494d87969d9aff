package harness

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/tap"
	"github.com/enstest/enstest/internal/words"
)

// A killer ends the client at the worst moments that it can find.
//
// The harm lies next to the instant at which the client saves its cookie: just after it if the events come later, just
// before it if they came first. Where the client resumes tells which side of that instant a kill fell on, so each
// sampled kill aims closer than the last.
type killer struct {
	// wanted is how many kills must land at each moment.
	wanted map[string]int
	plan   Plan

	mu       sync.Mutex
	random   *rand.Rand
	process  *launcher.Process
	kill     protocol.Entry // of the present process, if it was killed
	anyKills bool
	// targets are the streams in whose pages sampled kills fall, in turn. The turn's own state is in aim.
	targets []protocol.Stream
	turn    int
	aim

	changesLeft, changesSeen int // a kill is armed while some are left
	timer                    *time.Timer
}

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
	// Steps finer than this drown in the noise of timers.
	leastStep = 400 * time.Microsecond
)

// newKiller samples each type of the first account. Those that are not named get their turn last, if they are read.
func newKiller(plan Plan, named []protocol.Stream) *killer {
	k := &killer{plan: plan, random: rand.New(rand.NewPCG(plan.Seed, 2)), turn: -1}
	k.targets = slices.DeleteFunc(slices.Clone(named), func(id protocol.Stream) bool { return id.Account != named[0].Account })
	planned, _ := plan.faults(protocol.KillAtChange)
	k.wanted = map[string]int{protocol.KillAtChange: planned + len(k.targets)*plan.KillsAtChange, protocol.KillAtMoment: len(k.targets) * plan.KillsAtMoment}
	maps.DeleteFunc(k.wanted, func(_ string, kills int) bool { return kills == 0 })
	k.nextTurn()
	return k
}

func (k *killer) nextTurn() {
	k.turn, k.aim = k.turn+1, aim{atChange: k.plan.KillsAtChange, atMoment: k.plan.KillsAtMoment, change: 1}
}

func (k *killer) sampling(id protocol.Stream) bool {
	return k.turn < len(k.targets) && k.targets[k.turn] == id && k.atChange+k.atMoment > 0
}

// launch holds the lock while the client starts, since it may call before start returns.
func (k *killer) launch(start func() (*launcher.Process, error)) (process *launcher.Process, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.process, err = start()
	return k.process, err
}

// ended returns the entry of the kill, if the process that just went was killed.
func (k *killer) ended() protocol.Entry {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.finishedPage()
	kill := k.kill
	k.process, k.kill, k.changesLeft = nil, protocol.Entry{}, 0
	return kill
}

// state reports whether the present process has been killed and is not yet gone, whether any has been, and whether
// kills remain that more events could bring about.
func (k *killer) state() (dying, anyKills, worthRetrying bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	owed := k.turn < len(k.targets) && (k.atChange > 0 && k.sawChange || k.atChange == 0 && k.atMoment > 0)
	return k.kill.Kind != "", k.anyKills, owed && k.retries < maxRetries
}

// retry returns the stream that needs more events.
func (k *killer) retry() protocol.Stream {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.pages, k.retries = 0, k.retries+1
	return k.targets[min(k.turn, len(k.targets)-1)]
}

func (k *killer) disarm() {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.process = nil
}

// strike kills the process, and counts that against left, if it is a sampled kill.
func (k *killer) strike(moment, how string, left *int) {
	if k.process == nil || k.kill.Kind != "" {
		return
	}
	k.process.Kill()
	k.kill, k.anyKills = protocol.Entry{Kind: protocol.Killed, Injected: moment, Text: "client killed " + how}, true
	k.sentAt, k.pages, k.retries = time.Time{}, 0, 0
	if *left > 0 {
		if *left--; k.atChange+k.atMoment == 0 {
			k.nextTurn()
		}
	}
}

// beforeCall reports whether the stream needs events to be killed in.
func (k *killer) beforeCall(id protocol.Stream) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if id.Account == k.targets[0].Account && !slices.Contains(k.targets, id) {
		k.targets = append(k.targets, id)
	}
	if !k.sampling(id) {
		return false
	}
	k.finishedPage()
	return k.pages < pagesPerTry
}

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

func (k *killer) onEntry(e *protocol.Entry, effect tap.Effect) {
	k.mu.Lock()
	defer k.mu.Unlock()
	sampled := k.kill.Kind == "" && e.HasPage() && !e.Lost && k.sampling(e.Stream)
	if k.process != nil && k.process.Aim != nil && (sampled || effect.KillAwaitingReply || effect.KillAtChange > 0) {
		k.process.Aim()
	}
	switch {
	case effect.KillAwaitingReply:
		k.strike(protocol.KillAwaitingReply, "while awaiting the reply", new(0))
	case effect.KillAtChange > 0:
		k.changesLeft, k.changesSeen = effect.KillAtChange, 0
	case sampled:
		if k.pageEnd > 0 {
			k.adjust(e.From < k.pageEnd)
		}
		if k.pageEnd = 0; e.Count > 0 {
			k.arm(e.Page().To)
		}
	}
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
