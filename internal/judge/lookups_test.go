package judge_test

import (
	"testing"
	"time"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

// lookUp adds one each second.
func (s *story) lookUp(times int, code protocol.Code) *story {
	for range times {
		s.after(time.Second).add(protocol.Entry{Kind: protocol.Called, Operation: "getOrder", Lookup: true, Code: code})
	}
	return s
}

func TestLookupsEarnTimeOnlyAsFarAsPagesExplainThem(t *testing.T) {
	page := func() *story { return begin().open(0, 2, 0) }
	for name, c := range map[string]struct {
		*story
		heard, free time.Duration // in seconds
	}{
		"one for each event":  {page().lookUp(2, ""), 2, 2},
		"without end":         {page().lookUp(50, ""), 6, 6},
		"that fail":           {page().lookUp(50, protocol.InternalError), 6, 0},
		"on the same page":    {page().lookUp(6, "").open(0, 2, 0).lookUp(2, ""), 8, 6},
		"on a page that grew": {page().lookUp(6, "").open(0, 3, 0).lookUp(5, ""), 11, 9},
		"another operation":   {page().after(time.Second).add(protocol.Entry{Kind: protocol.Called, Operation: protocol.IsEventTypeSupported}), 0, 0},
	} {
		t.Run(name, func(t *testing.T) {
			j := judge.New(c.Terms)
			for i := range c.Entries {
				j.Observe(&c.Entries[i])
			}
			progress := j.Progress(protocol.Orders)
			testkit.Equal(t, progress.Heard/time.Second, c.heard)
			testkit.Equal(t, progress.Free/time.Second, c.free)
		})
	}
}
