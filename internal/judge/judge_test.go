package judge_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

const ms = time.Millisecond

// A story builds a history of a feed of six events, e1 to e6. By default the client stored them all.
type story struct {
	protocol.History
	now     time.Duration
	process int
	cookie  uint64
}

func (s *story) add(e protocol.Entry) *story {
	e.Seq, e.At, e.Process = len(s.Entries)+1, s.now, s.process
	s.now += e.Done
	e.Done = s.now
	s.Entries = append(s.Entries, e)
	return s
}

func (s *story) last() *protocol.Entry { return &s.Entries[len(s.Entries)-1] }

func (s *story) after(d time.Duration) *story { s.now += d; return s }

func (s *story) page(e protocol.Entry, from, to int64, backOff time.Duration) *story {
	s.cookie = uint64(len(s.Entries) + 1)
	e.Kind, e.EventType, e.From, e.Count, e.More, e.Issued, e.Wait = protocol.Called, protocol.OrderEvents, from, int(to-from), to < 6, s.cookie, backOff
	return s.add(e)
}

func (s *story) open(from, to int64, backOff time.Duration) *story {
	return s.page(protocol.Entry{Operation: protocol.GetEvents}, from, to, backOff)
}

func (s *story) more(from, to int64) *story {
	return s.page(protocol.Entry{Operation: protocol.GetMore, Cookie: s.cookie}, from, to, 0)
}

func (s *story) fault(code protocol.Code, retryAfter time.Duration) *story {
	return s.add(protocol.Entry{Kind: protocol.Called, Operation: protocol.GetMore, Cookie: s.cookie, Code: code, Wait: retryAfter})
}

func (s *story) faults(n int, code protocol.Code, gap time.Duration) *story {
	for range n {
		s.after(gap).fault(code, 0)
	}
	return s
}

func (s *story) with(cookie uint64) *story { s.cookie = cookie; return s }
func (s *story) lost() *story              { s.last().Lost = true; return s }
func (s *story) slow() *story              { s.now += time.Second; s.last().Done = s.now; return s }

func (s *story) restart(how protocol.Kind, failed bool) *story {
	s.add(protocol.Entry{Kind: how, Failed: failed})
	s.process++
	return s.add(protocol.Entry{Kind: protocol.Started})
}

func (s *story) giveUp(silence time.Duration) *story {
	return s.add(protocol.Entry{Kind: protocol.GaveUp, Silence: silence})
}

func (s *story) stored(numbers ...int) *story {
	s.Ledger.Stored = nil
	for _, n := range numbers {
		s.Ledger.Stored = append(s.Ledger.Stored, "e"+strconv.Itoa(n))
	}
	return s
}

func (s *story) promise(p protocol.Terms) *story { p.Streams = s.Terms.Streams; s.Terms = p; return s }
func (s *story) due(from, to int64) *story {
	s.Ledger.Feeds[0].Due = protocol.Range{From: from, To: to}
	return s
}

func begin() *story {
	s := (&story{process: 1}).stored(1, 2, 3, 4, 5, 6)
	s.Terms.Streams = []protocol.Stream{protocol.Orders}
	s.Ledger.Feeds = []protocol.Listing{{Stream: protocol.Orders, Due: protocol.Range{To: 6}, Events: []protocol.Stretch{{IDs: s.Ledger.Stored}}}}
	return s
}

func whole() *story { return begin().open(0, 3, 0).more(3, 6) }

func TestPairsOfHistories(t *testing.T) {
	atLeastOnce, acrossRestarts := protocol.Terms{AtLeastOnce: true}, protocol.Terms{WaitsOutliveRestarts: true}
	throttledTwice := func(pause time.Duration, mark func(*story) *story) *story {
		s := begin().open(0, 3, 0)
		for range 2 {
			mark(s.fault(protocol.Throttled, 5*time.Second)).after(pause)
		}
		return s.more(3, 6)
	}
	prompt := func(s *story) *story { return s }
	killed := func() *story {
		return begin().open(0, 2, 0).more(2, 4).restart(protocol.Killed, false).with(1).more(2, 6)
	}
	crashes := func(n int) *story {
		s := begin().open(0, 3, 0)
		for range n {
			s.restart(protocol.Exited, true)
		}
		return s
	}
	changed := whole()
	changed.Ledger.Changed = []protocol.Change{{ID: "e2", Fields: []string{"Order.Total"}}}

	for _, pair := range []struct {
		name, rule string
		good, bad  *story
	}{
		{"an event not stored", judge.MissedEvent, whole(), whole().stored(1, 2, 4, 5, 6)},
		{"events never fetched", judge.MissedEvent, begin().open(0, 3, 0).stored(1, 2, 3).due(0, 3), begin().open(0, 3, 0).stored(1, 2, 3)},
		{"events that left the history", judge.MissedEvent, begin().open(2, 6, 0).stored(3, 4, 5, 6).due(2, 6), begin().open(2, 6, 0).stored(3, 4, 5, 6)},
		{"a repeat that is dropped or kept", judge.DuplicateEvent, killed(), killed().stored(1, 2, 3, 4, 3, 4, 5, 6)},
		{
			"at least once, a repeat of what came before a kill or only after it", judge.DuplicateEvent,
			killed().promise(atLeastOnce).stored(1, 2, 3, 4, 2, 3, 4, 5, 6), killed().promise(atLeastOnce).stored(1, 2, 3, 4, 5, 5, 6),
		},
		{
			"at least once, two repeats for one kill", judge.DuplicateEvent,
			killed().promise(atLeastOnce).stored(1, 2, 3, 3, 4, 5, 6), killed().promise(atLeastOnce).stored(1, 2, 3, 3, 3, 4, 5, 6),
		},
		{
			"at least once, a repeat after expiry or after an error", judge.DuplicateEvent,
			begin().open(0, 3, 0).fault(protocol.ExpiredPagingCookie, 0).open(2, 6, 0).promise(atLeastOnce).stored(1, 2, 3, 3, 4, 5, 6),
			begin().open(0, 3, 0).fault(protocol.InternalError, 0).open(2, 6, 0).promise(atLeastOnce).stored(1, 2, 3, 3, 4, 5, 6),
		},
		{"an id that is in no feed", judge.UnknownEvent, whole(), whole().stored(1, 2, 3, 4, 5, 6, 7)},
		{"an event of the feed that was not sent", judge.UnknownEvent, begin().open(0, 6, 0).lost().due(0, 3), begin().open(0, 3, 0).due(0, 3)},
		{"a changed field", judge.CorruptEvent, whole(), changed},
		{"the grace for timers", judge.EarlyCall, begin().open(0, 3, 100*ms).after(98*ms).more(3, 6), begin().open(0, 3, 100*ms).after(97*ms).more(3, 6)},
		{
			"an earlier cookie after a lost reply", judge.EarlyCall,
			begin().open(0, 3, 0).page(protocol.Entry{Operation: protocol.GetMore, Cookie: 1}, 3, 6, time.Second).lost().with(1).more(3, 6),
			begin().open(0, 3, 0).page(protocol.Entry{Operation: protocol.GetMore, Cookie: 1}, 3, 6, time.Second).more(6, 6),
		},
		{"RetryAfter", judge.EarlyCall, throttledTwice(5*time.Second, prompt), throttledTwice(4*time.Second, prompt)},
		{"RetryAfter in a lost reply", judge.EarlyCall, throttledTwice(0, (*story).lost), throttledTwice(0, prompt)},
		{"RetryAfter in a late reply", judge.EarlyCall, throttledTwice(0, (*story).slow), throttledTwice(0, prompt)},
		{
			"GetEvents in a back-off, once or twice", judge.EarlyCall,
			begin().open(0, 3, time.Second).open(0, 6, time.Second), begin().open(0, 3, time.Second).open(0, 6, time.Second).open(0, 6, 0),
		},
		{
			"RetryAfter across a restart", judge.EarlyCall,
			throttledTwice(0, func(s *story) *story { return s.restart(protocol.Exited, true) }),
			throttledTwice(0, func(s *story) *story { return s.restart(protocol.Exited, true) }).promise(acrossRestarts),
		},
		{"the gap between failing calls", judge.RetryStorm, whole().faults(10, protocol.InternalError, 10*ms), whole().faults(10, protocol.InternalError, 9*ms)},
		{"the number of failing calls", judge.RetryStorm, whole().faults(9, protocol.InternalError, 0), whole().faults(10, protocol.InternalError, 0)},
		{
			"failing calls from two processes", judge.RetryStorm,
			whole().faults(5, protocol.InternalError, 0).restart(protocol.Exited, true).faults(5, protocol.InternalError, 0), whole().faults(10, protocol.InternalError, 0),
		},
		{"a cookie never issued", judge.AlteredCookie, whole().fault(protocol.InvalidPagingCookie, 0), whole().with(99).fault(protocol.InvalidPagingCookie, 0)},
		{"a forbidden parameter", judge.InvalidRequest, whole().fault(protocol.InternalError, 0), whole().fault(protocol.InvalidParameter, 0)},
		{"credentials only when challenged", judge.InvalidRequest, whole().faults(4, protocol.AccessDenied, 0).restart(protocol.Killed, false).faults(1, protocol.AccessDenied, 0).more(6, 6),
			whole().faults(5, protocol.AccessDenied, 0)},
		{
			"a dead cookie", judge.Stalled,
			whole().faults(3, protocol.ExpiredPagingCookie, time.Second).open(5, 6, 0), whole().faults(3, protocol.ExpiredPagingCookie, time.Second).giveUp(0),
		},
		{"a crash loop", judge.Stalled, crashes(3).more(3, 6), crashes(3).giveUp(0).stored(1, 2, 3).due(0, 3)},
		{"silence", judge.Stalled, whole().after(time.Minute).more(6, 6), begin().open(0, 3, 0).stored(1, 2, 3).giveUp(time.Minute)},
		{
			"a call that is never answered", judge.Stalled,
			whole().add(protocol.Entry{Kind: protocol.Called, Operation: protocol.GetEvents, Lost: true, Done: time.Second}),
			whole().stored(1).add(protocol.Entry{Kind: protocol.Called, Operation: protocol.GetEvents, Lost: true, Held: true, Done: time.Minute}),
		},
	} {
		t.Run(pair.rule+"/"+pair.name, func(t *testing.T) {
			testkit.Equal(t, judge.Replay(&pair.good.History).Findings, nil)
			found := judge.Replay(&pair.bad.History).Findings
			// A client that stalls also misses what came after.
			if len(found) == 0 || len(found) > 1 && pair.name != "silence" || found[0].Rule != pair.rule || found[0].What == "" || found[0].Cause == "" {
				t.Errorf("want %s alone, got %+v", pair.rule, found)
			}
		})
	}
}

func TestEventsAreTracedToTheirPages(t *testing.T) {
	found := judge.Replay(&begin().open(0, 3, 0).open(2, 5, 0).stored(1, 3, 3, 4, 5).History).Findings
	testkit.Equal(t, found[0].Events, []judge.Trace{{ID: "e2", Number: 2, Pages: []int{1}}, {ID: "e6", Number: 6, Unsent: true}})
	testkit.Equal(t, found[1].Events, []judge.Trace{{ID: "e3", Number: 3, Pages: []int{1, 2}}})
}

func TestAForgottenCookieIsJudgedByTheAnswer(t *testing.T) {
	long := func() *story {
		s := whole()
		for range 5000 {
			s.more(6, 6)
		}
		return s.with(1)
	}
	testkit.Equal(t, judge.Replay(&long().more(3, 6).History).Findings, nil)
	testkit.Equal(t, judge.Replay(&long().fault(protocol.InvalidPagingCookie, 0).History).Findings[0].Rule, judge.AlteredCookie)
	testkit.Equal(t, judge.Replay(&long().fault(protocol.BackOffNotElapsed, time.Second).History).Findings[0].Rule, judge.EarlyCall)
}

func BenchmarkJudge(b *testing.B) {
	for _, events := range []int64{100_000, 1_000_000} {
		s := begin().open(0, 0, 0).due(0, events)
		ids := make([]string, events)
		for i := range events {
			if ids[i] = fmt.Sprintf("E%024d", i); i%100 == 0 {
				s.more(i, i+100)
			}
		}
		s.Ledger.Feeds[0].Events, s.Ledger.Stored = []protocol.Stretch{{IDs: ids}}, slices.Clone(ids)
		b.Run(fmt.Sprint(events), func(b *testing.B) {
			for b.Loop() {
				if found := judge.Replay(&s.History).Findings; len(found) > 0 {
					b.Fatal(found)
				}
			}
		})
	}
}
