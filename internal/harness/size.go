package harness

import "math/rand/v2"

const (
	largestUnevenPage = 8
	// A large scenario gets as many calls as the client can make in this many poll intervals, 15 s, and never fewer than the least.
	largeScenario = 600
	leastCalls    = 25
)

// A size is the large part of a backlog, cut to what a client can read in good time.
type size struct {
	pages []int
	// calls is how many the client can make, and wanted how many events the plan asks for.
	calls, wanted int64
	shrunk        bool
}

func (c Config) sizeOf(plan Plan) size {
	s := size{calls: max(int64(largeScenario*c.PollInterval/max(c.pace().Page, 1)), leastCalls), wanted: plan.UpTo}
	random := rand.New(rand.NewPCG(plan.Seed, 4))
	for range min(plan.UnevenPages, s.calls) {
		s.pages = append(s.pages, 1+random.IntN(largestUnevenPage))
	}
	s.shrunk = int64(len(s.pages)) < plan.UnevenPages
	return s
}

// events is how many there are for a client that asks for pages of this size.
func (s *size) events(pageSize int) int64 {
	// The events are read several times over. And the pace was measured on small pages, so large ones may cost more.
	const reads, mostPerCall = 3, 8
	events := min(s.wanted, max(min(s.calls*int64(pageSize)/reads, s.calls*mostPerCall), leastCalls))
	s.shrunk = s.shrunk || events < s.wanted
	for _, page := range s.pages {
		events += int64(min(page, pageSize))
	}
	return events
}
