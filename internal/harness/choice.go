package harness

import (
	"cmp"
	"slices"
	"time"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/tap"
)

// A snapshot is all that the supervisor's choice rests on. Times are on the scenario's clock.
type snapshot struct {
	limits
	// contract marks the scenario that must run to its end, to measure the pace.
	contract bool
	now      time.Duration
	client   clientState
	store    storeState
	streams  []streamState // those that are named or have been called for
	// busy means that a call is in flight or a killed process is not yet gone, so the next move is the harness's.
	busy bool
	// held means that a call was left unanswered to the limit, and brokeRule that any call has broken a rule.
	held, brokeRule bool
	// moreToTry means that kills are owed and worth another try, or that the store has yet to be timed on a lone event.
	moreToTry bool
	// brokenAt is when the store was broken, and overlapAt when a second copy was called for. Each is 0 when that is over.
	brokenAt, overlapAt time.Duration
	// starvedAt is when the harness itself was last too slow, which may have made the client's calls time out, and
	// starvedFor how long it has been in all.
	starvedAt, starvedFor time.Duration
}

type clientState struct {
	running bool
	// called is about the present process, and everCalled about all.
	called, everCalled bool
	// exited means that the last process ended by itself, and silentExits counts those in a row that made no call.
	exited             bool
	silentExits        int
	startedAt, endedAt time.Duration
	restartAt          time.Duration
	// bootTime is how long it took from the last process's end to the next call, and firstBoot how long to the first.
	bootTime, firstBoot time.Duration
}

type storeState struct {
	// readAt is when the last read began, and gainedAt when one last showed new events.
	readAt, nextRead, gainedAt time.Duration
	hung                       bool
}

type streamState struct {
	judge.Progress
	id   protocol.Stream
	owed tap.Owed
	end  int64
	// due, lacking and behind are as of the last read of the store. See [judge.Holding].
	due, lacking, behind bool
	callsSinceGain       int
}

type action string

const (
	wait       action = "wait"
	start      action = "start the client"
	readStore  action = "read the store"
	addEvents  action = "add events"
	mendStore  action = "mend the store"
	tendCopies action = "keep two copies running"
	endOverlap action = "kill the first copy"
	finish     action = "finish"
	giveUp     action = "give up"
	decide     action = "end early"
)

const (
	// A client is done after this many calls with nothing lacking.
	callsAfterDone = 2
	// A client is stuck only when it has had this many attempts, however long they take.
	attemptsToSettle = 6
	// Past these numbers of tries, waiting longer would only fill memory.
	floodWithFindings, flood = 5_000, 100_000
	// A client that exits this often before its first call will not start.
	exitsWithoutACall = 3
	// While the client gets nowhere, the store is read this many times in a settling time.
	readsToSettle = 8
)

// choose says what the supervisor does next.
func choose(s snapshot) action {
	var moved time.Duration
	drained, lacking, confirmed := true, false, true
	for _, stream := range s.streams {
		if stream.Unserved() || stream.Tries >= flood || s.brokeRule && stream.Tries >= floodWithFindings {
			return giveUp
		}
		moved, drained, lacking = max(moved, stream.Moved), drained && stream.drained(), lacking || stream.lacking
		confirmed = confirmed && (s.client.exited || !stream.due || s.confirmed(stream))
	}
	done := drained && !lacking && s.store.readAt >= moved
	deadline, overdue := s.deadline()
	switch {
	case s.held || s.store.hung || !s.client.everCalled && s.client.silentExits >= exitsWithoutACall:
		return giveUp
	case s.brokeRule && !s.contract:
		return decide
	case s.busy:
		return wait
	case s.brokenAt > 0 && (!s.client.running || s.now >= s.extended(s.brokenAt+s.settle)):
		return mendStore
	case s.brokenAt > 0:
		return wait
	case s.overlapAt > 0:
		return s.chooseInOverlap()
	case done && s.moreToTry:
		return addEvents
	case done && confirmed:
		return finish
	case overdue && s.store.readAt >= deadline:
		return giveUp
	case !s.client.running && s.now >= s.client.restartAt && (!drained || s.store.readAt >= moved):
		return start
	case overdue || drained && s.store.readAt < moved:
		return readStore
	case !done && s.client.everCalled && s.now >= s.store.nextRead && (drained || s.now >= moved+s.settle/readsToSettle):
		return readStore
	}
	return wait
}

// confirmed reports whether a stream that lacks nothing has shown that it stores nothing twice. A second call shows that
// the reply to the first has been dealt with. Where that reply was empty, a little time shows it too.
func (s snapshot) confirmed(stream streamState) bool {
	calls, last := min(stream.Tries, stream.callsSinceGain), &stream.Last
	return calls >= callsAfterDone || calls > 0 && last.Succeeded() && last.Count == 0 && s.now >= last.Done+s.handling
}

func (s snapshot) chooseInOverlap() action {
	switch {
	case !s.client.running && s.now >= s.client.restartAt:
		return start
	case s.client.running && s.now >= s.extended(s.overlapAt+s.overlapLength()):
		return endOverlap
	}
	return tendCopies
}

// overlapLength gives a second copy ample time to start and poll. One that waits for a lock makes no call to show that it has.
func (s snapshot) overlapLength() time.Duration { return s.overlap + 4*s.client.firstBoot }

// leastWait is how long every stream has still been told to wait.
func (s snapshot) leastWait() time.Duration {
	return slices.MinFunc(s.streams, func(a, b streamState) int { return cmp.Compare(a.WaitUntil, b.WaitUntil) }).WaitUntil - s.now
}

// drained means that every fault has struck, and that the client has read to the end since.
func (s streamState) drained() bool { return s.owed == (tap.Owed{}) && s.Furthest >= s.end }

func (s streamState) finished() bool { return s.drained() && !s.lacking }

// deadline is when the last stream that is not finished has had its time. If all are, it is the time to confirm that.
func (s snapshot) deadline() (deadline time.Duration, overdue bool) {
	allFinished := !slices.ContainsFunc(s.streams, func(stream streamState) bool { return !stream.finished() })
	for _, stream := range s.streams {
		if allFinished || !stream.finished() {
			at, _ := s.deadlineOf(stream)
			deadline = max(deadline, at)
		}
	}
	return deadline, s.now >= deadline
}

const never = time.Duration(1<<63 - 1)

// deadlineOf is when a stream has had its time, and whether that is for silence. Any stream's progress and waits count
// for all, since a client may well take them in turn.
func (s snapshot) deadlineOf(stream streamState) (deadline time.Duration, silent bool) {
	changed, heard, waits := s.store.gainedAt, time.Duration(0), time.Duration(0)
	for _, other := range s.streams {
		changed, heard, waits = max(changed, other.Free), max(heard, other.Heard), waits+other.Last.Wait
	}
	trying := never
	// A client with nothing lacking may need many calls to reach the one that a fault waits for.
	onItsWay := stream.owed.ByCalling && stream.Last.Succeeded() && !stream.lacking
	if stream.Attempts >= attemptsToSettle && !onItsWay {
		if trying = changed + s.settle; stream.behind {
			trying = changed + s.storeLag
		}
	}
	limit := s.patience
	if !stream.due || stream.finished() || stream.Last.Foreign != "" {
		limit = s.settle
	}
	// Jitter may double a wait, and a pause that doubles after each error grows as long as the outage.
	silence := max(changed, stream.Heard, stream.WaitUntil) + limit + waits + 2*stream.Failing + s.restartEvery + s.client.bootTime
	switch client := s.client; {
	case client.silentExits > 0: // runs that make no call are silence too
	case client.running && !client.called:
		silence = client.startedAt + s.start
	case !client.running && heard < silence: // it is the harness that keeps it from calling
		silence = never
	}
	return s.extended(min(trying, silence)), silence < trying
}

// extended moves a deadline on for as long as the harness itself is too slow, within a limit.
func (s snapshot) extended(deadline time.Duration) time.Duration {
	return deadline + min(max(s.recoveredAt()-deadline, 0), s.starving)
}

// recoveredAt is when the client has had a whole settling time since the harness was last too slow. To the client
// that was an outage, in which its pauses may have grown.
func (s snapshot) recoveredAt() time.Duration {
	if s.starvedAt == 0 {
		return 0
	}
	return s.starvedAt + s.settle + 2*s.starvedFor
}
