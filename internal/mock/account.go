// Package mock is the protocol's rules for one account, over a feed. It knows nothing of HTTP.
package mock

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/enstest/enstest/internal/feed"
)

// Account answers the four operations for one seller. Set the exported fields before the first call.
type Account struct {
	Feed  *feed.Feed
	Clock *Clock
	// Relay, if set, fetches the events before a position from a real endpoint before they are served.
	// BackOffTime is raised to the wait that it returns.
	Relay func(upTo int64) (time.Duration, error)
	// Share, if set, is the account's part of a call budget.
	Share *Share
	// VirtualTime leaves out the timer on MatchString, whose goroutine would outlive a synctest bubble.
	VirtualTime bool

	sealer sealer

	mu      sync.Mutex
	tuning  *Tuning
	random  *rand.Rand
	turn    int // pages since the tuning was set
	serial  uint64
	expired uint64 // cookies up to these serials are dead (A5)
	refused uint64
	// dropped is how many events of each type have left the history. It never shrinks, so dead cookies stay dead.
	dropped [len(feed.Types)]int64
}

// NewAccount returns an account with the default tuning. Values drawn from ranges follow from the seed.
func NewAccount(events *feed.Feed, clock *Clock, seed uint64) *Account {
	return &Account{Feed: events, Clock: clock, sealer: newSealer(), tuning: new(Defaults()), random: rand.New(rand.NewPCG(seed, 0))}
}

// Tune makes a change and returns the whole tuning. A new rate counts from since, which defaults to now.
func (a *Account) Tune(change Tuning, since time.Time) (Tuning, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	tuning, err := Apply(*a.tuning, change)
	if err != nil {
		return Tuning{}, err
	}
	if *tuning.Rate != *a.tuning.Rate {
		a.Feed.SetRate(*tuning.Rate, since)
	}
	a.tuning, a.turn = &tuning, 0
	return tuning, nil
}

// Tuning returns the tuning in force.
func (a *Account) Tuning() Tuning {
	a.mu.Lock()
	defer a.mu.Unlock()
	return *a.tuning
}

// Expire ends the life of every cookie issued so far, except for the newest few.
func (a *Account) Expire(spare uint64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.expired = max(a.expired, a.serial-min(spare, a.serial))
}

// Refuse declares every cookie issued so far invalid.
func (a *Account) Refuse() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.refused = a.serial
}

// Bounds returns the positions of the oldest event kept and of the feed's end.
func (a *Account) Bounds(kind int) (oldest, end int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.bounds(kind)
}

func (a *Account) bounds(kind int) (oldest, end int64) {
	end, _ = a.Feed.End(kind)
	if keep := *a.tuning.Keep; keep > 0 {
		a.dropped[kind] = max(a.dropped[kind], end-keep)
	}
	return a.dropped[kind], end
}
