package harness

import (
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/tap"
)

// A killer ends the client at the worst moments that it can find.
type killer struct {
	// wanted is how many kills must land at each moment.
	wanted map[string]int
	plan   Plan
	clock  *clock.Clock

	mu       sync.Mutex
	random   *rand.Rand
	process  *launcher.Process
	kill     protocol.Entry // of the present process, if it was killed
	anyKills bool
	// dismissed, if set, is to be called when a process that was stopped politely has gone.
	dismissed func() bool
	// targets are the streams in whose pages sampled kills fall, in turn. The turn's own state is in aim.
	targets []protocol.Stream
	turn    int
	aim

	changesLeft, changesSeen int // a kill is armed while some are left
	timer                    *time.Timer
}

// newKiller samples each type of the first account. Those that are not named get their turn last, if they are read.
func newKiller(plan Plan, named []protocol.Stream, clock *clock.Clock) *killer {
	k := &killer{plan: plan, clock: clock, random: rand.New(rand.NewPCG(plan.Seed, 2)), turn: -1}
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
	if k.dismissed != nil {
		k.dismissed()
	}
	kill := k.kill
	k.process, k.kill, k.changesLeft, k.dismissed = nil, protocol.Entry{}, 0, nil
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

func (k *killer) current() *launcher.Process {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.process
}

func (k *killer) killNow(how string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.strike(protocol.KillAtMoment, how, new(0))
}

// dismiss stops the process politely, unless another has taken its place.
func (k *killer) dismiss(process *launcher.Process, moment, how string) {
	if process != nil && process == k.process && k.kill.Kind == "" {
		k.dismissed, k.anyKills = process.Dismiss(), true
		k.kill = protocol.Entry{Kind: protocol.Stopped, Injected: moment, Text: "client stopped politely " + how}
	}
}

// strike kills the process, and counts that against left, if it is a sampled kill.
func (k *killer) strike(moment, how string, left *int) {
	if k.process == nil || k.kill.Kind == protocol.Killed {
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
	return k.pages < pagesPerTry && (k.atChange == 0 || k.sawChange || k.pages < pagesWithNoChange)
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
	case effect.Stop == protocol.StopAwaitingReply:
		k.dismiss(k.process, effect.Stop, "while awaiting the reply")
	case effect.Stop == protocol.StopInBackOff:
		process := k.process
		time.AfterFunc(max(k.clock.Real(e.Wait/2), 1), func() { // never due at once: see [clock.Sleep]
			k.mu.Lock()
			defer k.mu.Unlock()
			k.dismiss(process, effect.Stop, "in its back-off")
		})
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
