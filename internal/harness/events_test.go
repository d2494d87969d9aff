package harness

import (
	"slices"
	"testing"
	"time"

	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

func TestABacklogSpansDaysAndEndsAboutNow(t *testing.T) {
	began := time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
	for seed := range uint64(50) {
		o := offer{rules: account.New(feed.New(seed, time.Now), clock.New(), 1)}
		o.open(Plan{Seed: seed, Older: 1, Backlog: []protocol.Batch{{Count: 7 + int64(seed*seed)}}}, began.Add(-backlogSpan), began, 100)
		backlog := o.end
		o.arrive(protocol.Batch{Count: 1}, began.Add(time.Minute), false)
		events := o.rules.Feed.Read(feed.Orders, 0, o.end)
		age := func(i int64) time.Duration { return began.Sub(events[i].Date) }
		sorted := slices.IsSortedFunc(events, func(a, b protocol.Event) int { return a.Date.Compare(b.Date) })
		if !sorted || age(0) <= backlogSpan || age(1) > backlogSpan || age(1) < 48*time.Hour || age(backlog-1) > time.Minute || age(backlog) != -time.Minute {
			t.Errorf("seed %d: sorted %t, ages %v, %v, %v, %v", seed, sorted, age(0), age(1), age(backlog-1), age(backlog))
		}
	}
}

func TestAPaceIsReadAsItIsPrinted(t *testing.T) {
	pace := Pace{Pause: 25 * time.Millisecond, Lag: 30 * time.Second}
	testkit.Equal(t, testkit.Must(ParsePace(pace.String())), &pace)
	_, err := ParsePace("25ms")
	testkit.Fails(t, err, "such as pause=25ms")
}
