package judge_test

import (
	"testing"
	"time"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
)

func TestAFastClockConvictsOnlyWhereHasteIsNoExcuse(t *testing.T) {
	early := func(by time.Duration) *story {
		return begin().open(0, 3, 6*time.Second).after(6*time.Second-by).more(3, 6)
	}
	silent := func() *story { return begin().open(0, 3, 0).after(time.Minute).giveUp(time.Minute).stored(1, 2, 3) }
	fast, slower := protocol.Terms{Speed: 60}, protocol.Terms{Speed: 15, Rerun: true}
	long := protocol.Terms{Speed: 62, Rerun: true, About: []protocol.Subject{protocol.LongWaits}}
	longBackOff := long
	longBackOff.Aims = []protocol.Aim{protocol.BackOffs}
	for name, c := range map[string]struct {
		story   *story
		status  judge.Status
		rerunAt int
	}{
		"within the scaled grace":     {early(100 * ms).promise(fast), judge.Passed, 0},
		"early":                       {early(time.Second).promise(fast), judge.Inconclusive, 15},
		"early again":                 {early(time.Second).promise(slower), judge.Failed, 0},
		"early again, and still fast": {early(time.Second).promise(protocol.Terms{Speed: 250, Rerun: true}), judge.Inconclusive, 62},
		"a gap in the store":          {whole().stored(1, 3, 4, 5, 6).promise(fast), judge.Failed, 0},
		"a repeat":                    {whole().stored(1, 1, 2, 3, 4, 5, 6).promise(fast), judge.Failed, 0},
		"a store that may trail":      {whole().stored(1, 2, 3).promise(fast), judge.Inconclusive, 15},
		"a long wait never read":      {begin().open(0, 3, time.Hour).lost().open(0, 6, 0).promise(longBackOff), judge.Inconclusive, 15},
		"silent at any speed":         {silent().promise(slower), judge.Inconclusive, 1},
		"silent, with no real time":   {silent().promise(long), judge.Skipped, 0},
		"silent after many retries":   {begin().open(0, 3, 0).faults(5, protocol.InternalError, time.Minute).after(time.Hour).giveUp(time.Hour).stored(1, 2, 3).promise(long), judge.Failed, 0},
		"pauses that may be latency":  {begin().open(0, 3, 0).faults(12, protocol.InternalError, 100*ms).more(3, 6).promise(fast), judge.Inconclusive, 1},
		"the same in a long outage":   {begin().open(0, 3, 0).faults(12, protocol.InternalError, 100*ms).more(3, 6).promise(long), judge.Passed, 0},
	} {
		if v := judge.Replay(&c.story.History); v.Status != c.status || v.RerunAt != c.rerunAt {
			t.Errorf("%s: %s, rerun at %d: %+v", name, v.Status, v.RerunAt, v)
		}
	}
}
