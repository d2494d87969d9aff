package harness

import (
	"testing"
	"time"

	"github.com/enstest/enstest/internal/testkit"
)

func TestASlowClientGetsASmallerBacklog(t *testing.T) {
	for _, c := range []struct {
		perPage     time.Duration
		pageSize    int
		pages, tied int
	}{
		{0, 100, 1050, 2100}, {10 * time.Millisecond, 100, 1050, 2100}, {10 * time.Millisecond, 1, 1050, 500}, {time.Second, 100, 25, 200}, {time.Minute, 1, 25, 25},
	} {
		config := Config{PollInterval: DefaultPollInterval, Pace: &Pace{Page: c.perPage}}
		drain, tie := config.sizeOf(Plan{UnevenPages: 1050}), config.sizeOf(Plan{UpTo: 2100})
		testkit.Equal(t, []int{len(drain.pages), int(tie.events(c.pageSize))}, []int{c.pages, c.tied})
		testkit.Equal(t, []bool{drain.shrunk, tie.shrunk}, []bool{c.pages < 1050, c.tied < 2100})
	}
}
