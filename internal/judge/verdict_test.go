package judge_test

import (
	"strings"
	"testing"
	"time"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

var claims = protocol.Stream{EventType: "claim"}

// on moves the last entry to another stream.
func (s *story) on(stream protocol.Stream) *story { s.last().Stream = stream; return s }

func (s *story) facts(facts protocol.Facts) *story { s.Facts = facts; return s }

func (s *story) killed(moment string) *story {
	s.add(protocol.Entry{Kind: protocol.Killed, Injected: moment})
	return s.add(protocol.Entry{Kind: protocol.Started})
}

func TestWhatWasNotTestedIsNoPass(t *testing.T) {
	twoKills := protocol.Terms{Kills: map[string]int{protocol.KillAtMoment: 2}}
	starved := protocol.Entry{Kind: protocol.GaveUp, Silence: time.Minute, Starved: true}
	backOffs := protocol.Terms{Aims: []protocol.Aim{protocol.BackOffs}}
	answeredLate := func(id protocol.Stream) *story {
		s := begin().open(0, 3, 0)
		for range 100 {
			s.open(3, 6, 0).on(id).slow().lost()
		}
		return s.giveUp(0).stored(1, 2, 3)
	}
	for name, c := range map[string]struct {
		*story
		status judge.Status
		reason string
	}{
		"all tested":               {whole(), judge.Passed, ""},
		"no call":                  {begin().stored(), judge.Inconclusive, "never called"},
		"only in the background":   {begin().restart(protocol.Exited, false).stored(), judge.Inconclusive, "in the foreground"},
		"a crash at the start":     {begin().restart(protocol.Exited, true).stored(), judge.Inconclusive, "--start-timeout"},
		"nothing due":              {begin().open(0, 0, 0).stored().due(0, 0), judge.Inconclusive, "due no event"},
		"a fault that missed":      {whole().facts(protocol.Facts{Unstruck: "hang"}), judge.Inconclusive, "never struck"},
		"a fault with no cookie":   {whole().facts(protocol.Facts{Cookieless: "expire"}), judge.Skipped, "sends no cookie"},
		"one kill of two":          {whole().promise(twoKills).killed(protocol.KillAtMoment), judge.Inconclusive, "only 1 of 2 kills"},
		"two kills of two":         {whole().promise(twoKills).killed(protocol.KillAtMoment).killed(protocol.KillAtMoment), judge.Passed, ""},
		"a kill that missed":       {whole().after(ms).add(protocol.Entry{Kind: protocol.Killed}).after(ms).more(6, 6).more(6, 6), judge.Inconclusive, "went on calling"},
		"a late call at each kill": {whole().lateCallAtAKill().lateCallAtAKill(), judge.Passed, ""},
		"no call after a wait":     {whole().promise(backOffs), judge.Skipped, "not tested"},
		"a call after a wait":      {begin().promise(backOffs).open(0, 3, time.Second).after(time.Second).more(3, 6), judge.Passed, ""},
		"our own tool failed":      {whole().stored(1).facts(protocol.Facts{Failure: "no port"}), judge.Inconclusive, "no port"},
		"the store cannot be read": {whole().stored().facts(protocol.Facts{StoreError: "locked"}), judge.Inconclusive, "locked"},
		"we were starved":          {begin().open(0, 3, 0).after(time.Minute).add(starved).stored(1, 2, 3), judge.Inconclusive, "ran too slowly"},
		"we kept answering late":   {answeredLate(protocol.Orders), judge.Inconclusive, "ran too slowly"},
		"if only another stream":   {answeredLate(claims), judge.Inconclusive, "ran too slowly"},
		"starved, but a repeat":    {whole().add(starved).stored(1, 1, 2, 3), judge.Failed, ""},
		"asked in mid-wait":        {begin().open(0, 3, time.Minute).stored(1, 2, 3).facts(protocol.Facts{AskedAt: time.Minute}), judge.Inconclusive, "time to drain"},
		"asked long after":         {begin().open(0, 3, time.Minute).stored(1, 2, 3).facts(protocol.Facts{AskedAt: time.Hour}), judge.Failed, ""},
	} {
		if v := judge.Replay(&c.History); v.Status != c.status || !strings.Contains(v.Reason, c.reason) {
			t.Errorf("%s: %s: %s %+v", name, v.Status, v.Reason, v.Findings)
		}
	}
}

func TestAWaitInALateReplyIsTestedOnlyIfItWasKept(t *testing.T) {
	const wait = time.Minute
	throttled := func() *story { return begin().open(0, 3, 0).fault(protocol.Throttled, wait) }
	for name, c := range map[string]struct {
		*story
		aim    protocol.Aim
		status judge.Status
	}{
		"a back-off kept":     {begin().open(0, 3, wait).slow().after(wait).more(3, 6), protocol.BackOffs, judge.Passed},
		"a page given up on":  {begin().open(0, 3, wait).slow().open(0, 6, 0), protocol.BackOffs, judge.Inconclusive},
		"a page never read":   {begin().open(0, 3, wait).lost().after(wait).open(0, 6, 0), protocol.BackOffs, judge.Inconclusive},
		"a RetryAfter kept":   {throttled().slow().after(wait).more(3, 6), protocol.RetryAfters, judge.Passed},
		"a call held up too":  {throttled().slow().after(wait).more(3, 6).queued(), protocol.RetryAfters, judge.Inconclusive},
		"one cut short":       {throttled().slow().after(wait/2).more(3, 6), protocol.RetryAfters, judge.Inconclusive},
		"the other sort kept": {throttled().slow().after(wait).more(3, 6), protocol.BackOffs, judge.Skipped},
		"an exit at the wait": {throttled().slow().restart(protocol.Exited, false).more(3, 6), protocol.RetryAfters, judge.Skipped},
	} {
		if v := judge.Replay(&c.promise(protocol.Terms{Aims: []protocol.Aim{c.aim}}).History); v.Status != c.status {
			t.Errorf("%s: %s: %s %+v", name, v.Status, v.Reason, v.Findings)
		}
	}
}

func (s *story) queued() *story { s.last().Starved = true; return s }

func (s *story) lateCallAtAKill() *story {
	return s.after(ms).add(protocol.Entry{Kind: protocol.Killed}).after(ms).more(6, 6).add(protocol.Entry{Kind: protocol.Started})
}

func TestStreamsAreJudgedApart(t *testing.T) {
	throttles, storm := whole(), whole()
	for range 3 {
		throttles.open(0, 0, 0).on(claims).fault(protocol.Throttled, time.Second).on(claims).after(ms).open(6, 6, 0).after(time.Second)
	}
	for range 8 {
		storm.with(1).after(ms).fault(protocol.InternalError, 0).on(protocol.Orders).fault(protocol.InternalError, 0).on(claims)
	}
	testkit.Equal(t, judge.Replay(&throttles.History).Findings, nil)
	testkit.Equal(t, judge.Replay(&storm.History).Findings, nil)

	crossed := whole().fault(protocol.InvalidPagingCookie, 0).on(protocol.Stream{Account: 2, EventType: "ssn"})
	testkit.Equal(t, judge.Replay(&crossed.History).Findings[0].Rule, judge.CrossedStream)
}

func TestOneEarlyCallConvictsOnlyIfTheReplyWasSurelyRead(t *testing.T) {
	for pause, want := range map[time.Duration]judge.Status{time.Second: judge.Passed, 5 * time.Second: judge.Failed, 6 * time.Second: judge.Passed} {
		testkit.Equal(t, judge.Replay(&begin().open(0, 3, 0).fault(protocol.Throttled, 6*time.Second).after(pause).more(3, 6).History).Status, want)
	}
}

func TestWaitsBindNobodyWhileTwoCopiesRun(t *testing.T) {
	started := protocol.Entry{Kind: protocol.Started}
	s := begin().add(started).add(started).open(0, 2, time.Second).after(ms).page(protocol.Entry{Operation: protocol.GetMore, Cookie: 3}, 2, 4, time.Second)
	s.after(ms).add(protocol.Entry{Kind: protocol.Killed}).after(ms).more(4, 6).more(6, 6)
	testkit.Equal(t, judge.Replay(&s.History).Status, judge.Passed)
	testkit.Equal(t, judge.Replay(&s.after(judge.PromptReply).open(6, 6, time.Second).more(6, 6).History).Status, judge.Failed)
}

func TestAWaitThatEitherCopyMayHaveAskedForBindsNeither(t *testing.T) {
	const wait = time.Minute
	started := protocol.Entry{Kind: protocol.Started}
	type step func(*story) *story
	page := func(s *story) *story { return s.open(0, 3, wait) }
	throttled := func(s *story) *story { return s.fault(protocol.Throttled, wait) }
	reopen, goOn := func(s *story) *story { return s.open(0, 6, 0) }, func(s *story) *story { return s.more(3, 6) }
	for name, c := range map[string]struct{ told, next step }{
		"GetEvents in a back-off": {page, reopen}, "GetMore in a back-off": {page, goOn}, "a call in a RetryAfter": {throttled, goOn},
	} {
		for _, end := range []protocol.Kind{protocol.Exited, protocol.Killed} {
			for began, want := range map[time.Duration]judge.Status{-ms: judge.Passed, 0: judge.Passed, 20 * ms: judge.Passed, judge.PromptReply: judge.Failed} {
				s := begin().add(started).open(0, 3, 0).add(started).after(time.Second).add(protocol.Entry{Kind: end})
				ended := s.now
				c.told(s.after(max(began, ms))).last().At = ended + began
				if got := judge.Replay(&c.next(s.after(wait / 2)).History).Status; got != want {
					t.Errorf("%s, asked for %v after a copy's %s: %s", name, began, end, got)
				}
			}
		}
	}
}

func TestAtLeastOnceLooksBackOnlySoFar(t *testing.T) {
	const minute = 60
	reopened := func(stored ...int) judge.Status {
		s := begin().open(0, 4, 0).open(0, 6, 0).promise(protocol.Terms{AtLeastOnce: true, LookBack: 15 * time.Minute}).stored(stored...)
		s.Ledger.Feeds[0].Events[0].Dates = []int64{minute, 2 * minute, 10 * minute, 17 * minute, 18 * minute, 19 * minute}
		return judge.Replay(&s.History).Status
	}
	testkit.Equal(t, reopened(1, 2, 3, 4, 2, 3, 4, 5, 6), judge.Passed)
	testkit.Equal(t, reopened(1, 2, 3, 4, 1, 2, 3, 4, 5, 6), judge.Failed)
}

func TestALookBackCountsFromTheLatestEventAndNotTheFurthest(t *testing.T) {
	s := begin().open(0, 6, 0).restart(protocol.Killed, false).open(0, 2, 0).open(1, 6, 0)
	s.promise(protocol.Terms{AtLeastOnce: true, LookBack: 15 * time.Minute}).stored(1, 2, 3, 4, 5, 6, 1, 2, 2, 3, 4, 5, 6).dated()
	testkit.Equal(t, judge.Replay(&s.History).Status, judge.Passed)
}

func TestAtLeastOnceAllowsPartOfABrokenReplyAgain(t *testing.T) {
	status := func(stored ...int) judge.Status {
		s := begin().open(0, 2, 0)
		cookie := s.cookie
		return judge.Replay(&s.more(2, 4).lost().with(cookie).more(2, 6).promise(protocol.Terms{AtLeastOnce: true}).stored(stored...).dated().History).Status
	}
	testkit.Equal(t, []judge.Status{status(1, 2, 3, 3, 4, 5, 6), status(1, 2, 2, 3, 4, 5, 6)}, []judge.Status{judge.Passed, judge.Failed})
}

func TestWhatTheJudgeForgetsOfStepsBackIsInTheClientsFavour(t *testing.T) {
	s := begin().open(0, 1, 0)
	for range 1100 {
		s.open(0, 1, 0)
	}
	s.more(1, 6).restart(protocol.Killed, false).open(0, 2, 0).open(1, 6, 0)
	s.promise(protocol.Terms{AtLeastOnce: true}).stored(1, 2, 3, 4, 5, 6, 1, 2, 2, 3, 4, 5, 6).dated()
	testkit.Equal(t, judge.Replay(&s.History).Status, judge.Passed)
}

// dated puts the events an hour apart.
func (s *story) dated() *story {
	const hour = 3600
	s.Ledger.Feeds[0].Events[0].Dates = []int64{hour, 2 * hour, 3 * hour, 4 * hour, 5 * hour, 6 * hour}
	return s
}

func TestCrashesThatAClientHasGotOverAreNoStall(t *testing.T) {
	crashed := func() *story {
		s := begin().open(0, 6, 0)
		for range 3 {
			s.fault(protocol.InternalError, 0).restart(protocol.Exited, true)
		}
		return s
	}
	testkit.Equal(t, judge.Replay(&crashed().giveUp(0).History).Status, judge.Failed)
	testkit.Equal(t, judge.Replay(&crashed().open(0, 6, 0).open(0, 6, 0).open(0, 6, 0).open(0, 6, 0).giveUp(0).History).Status, judge.Passed)
}

func TestTheRetriesOfAnHTTPStackAreNoStorm(t *testing.T) {
	for _, code := range []protocol.Code{"", protocol.ServiceUnavailable} {
		for _, pause := range []time.Duration{25 * ms, time.Second} {
			for callsToAPause, want := range map[int]judge.Status{1: judge.Passed, 2: judge.Passed, 4: judge.Passed, 5: judge.Failed, 99: judge.Failed} {
				s := begin().open(0, 3, 0)
				s.Terms.Aims = []protocol.Aim{protocol.Retries}
				for call := range 40 {
					if s.after(ms).fault(code, 0); code == "" {
						s.lost()
					}
					if call%callsToAPause == callsToAPause-1 {
						s.after(pause)
					}
				}
				if got := judge.Replay(&s.more(3, 6).History).Status; got != want {
					t.Errorf("%q, %d calls and then %v: %s", code, callsToAPause, pause, got)
				}
			}
		}
	}
}

func TestCallsThatAPauseBunchedUpBreakNoRule(t *testing.T) {
	for code, wait := range map[protocol.Code]time.Duration{protocol.Throttled: time.Second, protocol.InternalError: 0} {
		for queued, want := range map[bool]judge.Status{true: judge.Passed, false: judge.Failed} {
			s := begin().open(0, 3, 0)
			for range 12 {
				s.fault(code, wait).last().Starved = queued
			}
			testkit.Equal(t, judge.Replay(&s.after(time.Second).more(3, 6).History).Status, want)
		}
	}
}

func TestABusyMachinesHiccupsHideNoStorm(t *testing.T) {
	s := begin().open(0, 3, 0)
	for call := range 14 {
		if s.after(ms).fault("", 0).lost(); call == 4 || call == 7 {
			s.after(20 * ms)
		}
	}
	testkit.Equal(t, judge.Replay(&s.more(3, 6).History).Status, judge.Failed)
}

func TestAStormThatHiccupsBreakIntoUnevenBurstsIsNoPass(t *testing.T) {
	s := begin().open(0, 3, 0)
	s.Terms.Aims = []protocol.Aim{protocol.Retries}
	for _, burst := range []int{3, 2, 3, 3, 1, 3, 2, 2, 3} {
		s.faults(1, protocol.ServiceUnavailable, 20*ms).faults(burst, protocol.ServiceUnavailable, ms)
	}
	v := judge.Replay(&s.more(3, 6).History)
	testkit.Equal(t, v.Status, judge.Skipped)
	testkit.Contains(t, v.Reason, "pausing was not shown")
}

func TestRetriesOfCallsThatWeWereSlowToAnswerAreNoStorm(t *testing.T) {
	for _, timeout := range []time.Duration{100 * ms, time.Second} {
		s := begin().open(0, 3, 0)
		for range 12 { // the client gives up, pauses and calls again, all before we are done
			s.with(1).more(3, 6).lost().last().Done += 2 * timeout
			s.after(timeout + 25*ms)
		}
		testkit.Equal(t, judge.Replay(&s.after(2*timeout).with(1).more(3, 6).History).Findings, nil)
	}
}

func TestBurstsOnABrokenConnectionAreNoStormWhenOtherErrorsFollow(t *testing.T) {
	s := begin().open(0, 3, 0)
	for _, gap := range []time.Duration{ms, ms, ms, ms, time.Second, ms} {
		s.after(gap).fault("", 0).lost()
	}
	s.faults(1, protocol.ServiceUnavailable, ms).faults(3, protocol.ServiceUnavailable, time.Second)
	testkit.Equal(t, judge.Replay(&s.more(3, 6).History).Status, judge.Passed)
}

func TestGapsThatABusyMachineCanExplainAreNoPass(t *testing.T) {
	outage := func(toNextPage, shortest, last time.Duration) judge.Status {
		s := begin().open(0, 1, 0)
		s.Terms.Aims, s.last().More = []protocol.Aim{protocol.Retries}, true
		s.after(toNextPage).more(1, 3)
		for call := range 14 {
			s.after([]time.Duration{30 * ms, shortest, 40 * ms}[call%3]).fault(protocol.ServiceUnavailable, 0)
		}
		return judge.Replay(&s.after(last).more(3, 6).History).Status
	}
	testkit.Equal(t, outage(20*ms, 3*ms, 30*ms), judge.Skipped)
	for _, status := range []judge.Status{outage(20*ms, 25*ms, 30*ms), outage(ms, 3*ms, 30*ms), outage(20*ms, 3*ms, time.Second)} {
		testkit.Equal(t, status, judge.Passed)
	}
}
