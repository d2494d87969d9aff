package account

import (
	"math"
	"slices"
	"sync"
	"time"
)

// Budget divides a number of pages a second among accounts (D9). An account that asks for less than an equal part gets
// all it asks for, and the busiest divide the rest.
type Budget struct {
	perSecond float64

	mu     sync.Mutex
	since  time.Time
	active map[*Share]bool // charged since the last review
	level  float64         // the most pages a second for one account
}

// Share is one account's use of a Budget.
type Share struct {
	budget *Budget
	pages  float64 // since the last review
	slowed bool
	free   time.Time // when the pages so far are paid for
}

// reviewEvery is also the burst that an account may make without being slowed.
const reviewEvery = time.Second

// NewBudget returns a budget of so many pages a second.
func NewBudget(perSecond float64) *Budget {
	return &Budget{perSecond: perSecond, since: time.Now(), active: map[*Share]bool{}, level: perSecond}
}

// NewShare adds an account.
func (b *Budget) NewShare() *Share { return &Share{budget: b} }

// charge counts a page and returns how long the account should wait.
func (s *Share) charge() time.Duration {
	b := s.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	if elapsed := now.Sub(b.since); elapsed >= reviewEvery {
		b.review(elapsed)
		b.since = now
	}
	b.active[s] = true
	s.pages++
	if burst := now.Add(-reviewEvery); s.free.Before(burst) {
		s.free = burst
	}
	s.free = s.free.Add(time.Duration(float64(time.Second) / b.level))
	wait := max(s.free.Sub(now), 0)
	s.slowed = s.slowed || wait > 0
	return wait
}

// review sets the level at which the demands, each cut to it, add up to the budget.
func (b *Budget) review(elapsed time.Duration) {
	demands := make([]float64, 0, len(b.active))
	for share := range b.active {
		demand := share.pages / elapsed.Seconds()
		if share.slowed {
			demand = math.Inf(1)
		}
		demands = append(demands, demand)
		share.pages, share.slowed = 0, false
	}
	clear(b.active)
	slices.Sort(demands)
	left := b.perSecond
	b.level = left
	for i, demand := range demands {
		if b.level = left / float64(len(demands)-i); demand >= b.level {
			return
		}
		left -= demand
	}
}
