package harness

import (
	"testing"
	"time"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
)

const second = time.Second

// caughtUp is a running client that has stored all that it was due, at 10 s, and has called twice since.
func caughtUp() snapshot {
	progress := judge.Progress{Calls: 5, Opened: true, Furthest: 6, Moved: 9 * second, Free: 9 * second, Tries: 2}
	progress.Last, progress.Heard = protocol.Entry{Kind: protocol.Called, Done: 10 * second}, 10*second
	return snapshot{
		limits: limits{settle: 3 * second, patience: time.Minute, storeLag: 30 * second, handling: second, start: time.Minute, starving: time.Minute}, now: 10 * second,
		client:  clientState{running: true, called: true, everCalled: true},
		store:   storeState{readAt: 10 * second, nextRead: never, gainedAt: 9 * second},
		streams: []streamState{{Progress: progress, end: 6, due: true, callsSinceGain: 2}},
	}
}

func answeredTooLate(calls int) judge.Progress {
	j := judge.New(protocol.Terms{})
	for i := range calls {
		at := time.Duration(i) * second
		j.Observe(&protocol.Entry{Kind: protocol.Called, Operation: protocol.GetEvents, Stream: protocol.Orders, At: at, Done: at + second, Lost: true})
	}
	return j.Progress(protocol.Orders)
}

// at moves the present, just after a read of the store.
func (s *snapshot) at(now time.Duration) { s.now, s.store.readAt = now, now }

func TestTheSupervisorsChoice(t *testing.T) {
	type edit = func(s *snapshot, stream *streamState)
	for name, c := range map[string]struct {
		want action
		edit edit
	}{
		"done":                    {finish, func(*snapshot, *streamState) {}},
		"done but not confirmed":  {wait, func(_ *snapshot, t *streamState) { t.callsSinceGain = 1 }},
		"confirmed by time":       {finish, func(s *snapshot, t *streamState) { t.callsSinceGain = 1; s.at(11 * second) }},
		"but not of a repeat":     {wait, func(s *snapshot, t *streamState) { t.callsSinceGain, t.Last.Count = 1, 2; s.at(11 * second) }},
		"a broken rule":           {decide, func(s *snapshot, t *streamState) { s.brokeRule, t.end = true, 9 }},
		"one in the contract":     {wait, func(s *snapshot, t *streamState) { s.brokeRule, s.contract, t.end = true, true, 9 }},
		"done and exited":         {finish, func(s *snapshot, t *streamState) { t.Tries, s.client.running, s.client.exited = 0, false, true }},
		"done with kills owed":    {addEvents, func(s *snapshot, _ *streamState) { s.moreToTry = true }},
		"a call in flight":        {wait, func(s *snapshot, _ *streamState) { s.busy = true }},
		"a stale read":            {readStore, func(s *snapshot, _ *streamState) { s.store.readAt = 8 * second }},
		"a fault to come":         {wait, func(_ *snapshot, t *streamState) { t.owed.Fault = "hang" }},
		"another stream behind":   {wait, func(s *snapshot, t *streamState) { s.streams = append(s.streams, *t); s.streams[1].end = 9 }},
		"not yet started":         {start, func(s *snapshot, t *streamState) { s.client, t.Furthest = clientState{}, -1 }},
		"exited during a wait":    {wait, func(s *snapshot, t *streamState) { s.client.running, s.client.restartAt, t.end = false, time.Minute, 9 }},
		"will not start":          {giveUp, func(s *snapshot, _ *streamState) { s.client = clientState{silentExits: exitsWithoutACall} }},
		"outwaited a hang":        {giveUp, func(s *snapshot, _ *streamState) { s.held = true }},
		"a store command hung":    {giveUp, func(s *snapshot, _ *streamState) { s.store.hung = true }},
		"a flood of calls":        {giveUp, func(_ *snapshot, t *streamState) { t.Tries = flood }},
		"never answered in time":  {giveUp, func(s *snapshot, t *streamState) { s.busy, t.Progress = true, answeredTooLate(100) }},
		"often, but not so often": {wait, func(s *snapshot, t *streamState) { s.busy, t.Progress = true, answeredTooLate(99) }},

		"a broken store":            {wait, func(s *snapshot, _ *streamState) { s.brokenAt = 8 * second }},
		"broken long enough":        {mendStore, func(s *snapshot, _ *streamState) { s.brokenAt = 7 * second }},
		"broken while we were slow": {wait, func(s *snapshot, _ *streamState) { s.brokenAt, s.starvedAt = 7*second, 9*second }},
		"broken, and exited":        {mendStore, func(s *snapshot, _ *streamState) { s.brokenAt, s.client.running = 9*second, false }},
		"a slow second copy":        {tendCopies, func(s *snapshot, _ *streamState) { s.overlapAt, s.client.firstBoot = second, 3*second }},
		"two copies, long enough":   {endOverlap, func(s *snapshot, _ *streamState) { s.overlapAt, s.client.firstBoot = second, 2*second }},

		"trying, within its time": {wait, func(s *snapshot, t *streamState) { t.lacking, t.Attempts = true, 6; s.at(11 * second) }},
		"trying, past its time":   {giveUp, func(s *snapshot, t *streamState) { t.lacking, t.Attempts = true, 6; s.at(12 * second) }},
		"in a long second read":   {wait, func(s *snapshot, t *streamState) { t.lacking, t.Tries, t.Attempts = true, 50, 1; s.at(30 * second) }},
		"trying, and we were slow": {wait, func(s *snapshot, t *streamState) {
			t.lacking, t.Attempts, s.starvedAt = true, 6, 20*second
			s.at(22 * second)
		}},
		"but not since": {giveUp, func(s *snapshot, t *streamState) {
			t.lacking, t.Attempts, s.starvedAt = true, 6, 20*second
			s.at(23 * second)
		}},
		"unless that lasted long": {wait, func(s *snapshot, t *streamState) {
			t.lacking, t.Attempts, s.starvedAt, s.starvedFor = true, 6, 20*second, 10*second
			s.at(42 * second)
		}},
		"and not for ever": {giveUp, func(s *snapshot, t *streamState) {
			t.lacking, t.Attempts, s.starvedAt = true, 6, 72*second
			s.at(72 * second)
		}},
		"slow, with a settling time that was given": {wait, func(s *snapshot, t *streamState) {
			t.lacking, t.Attempts, s.starvedAt, s.patience = true, 6, 20*second, s.settle
			s.at(22 * second)
		}},
		"silent, and we were paused too": {wait, func(s *snapshot, t *streamState) {
			t.lacking, s.starvedAt = true, 80*second
			s.at(80 * second)
		}},
		"past it, store unread":   {readStore, func(s *snapshot, t *streamState) { t.lacking, t.Attempts, s.now = true, 6, 12*second }},
		"a store that trails":     {wait, func(s *snapshot, t *streamState) { t.lacking, t.behind, t.Attempts = true, true, 6; s.at(30 * second) }},
		"silent, within patience": {wait, func(s *snapshot, t *streamState) { t.lacking = true; s.at(69 * second) }},
		"silent, past patience":   {giveUp, func(s *snapshot, t *streamState) { t.lacking = true; s.at(70 * second) }},
		"silent, with jitter": {wait, func(s *snapshot, t *streamState) {
			t.lacking, t.Last.Wait, t.WaitUntil = true, time.Hour, time.Hour
			s.at(2 * time.Hour)
		}},
		"silent, after an outage": {wait, func(s *snapshot, t *streamState) { t.lacking, t.Failing = true, time.Hour; s.at(2 * time.Hour) }},
		"silent, told to wait":    {wait, func(s *snapshot, t *streamState) { t.lacking, t.WaitUntil = true, time.Hour; s.at(time.Hour) }},
	} {
		s := caughtUp()
		c.edit(&s, &s.streams[0])
		if got := choose(s); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}
