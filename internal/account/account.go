// Package account is the protocol's rules for one account, over a feed. It knows nothing of HTTP.
package account

import (
	"math/rand/v2"
	"sync"
	"time"

	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/protocol"
)

// Account answers the four operations for one seller. Set the exported fields before the first call.
type Account struct {
	Feed  *feed.Feed
	Clock *clock.Clock
	// Name tells the account's cookies from those of others. Origin stands for all that its feed follows from, so that a
	// later run on the same feed can honour them (A6).
	Name, Origin string
	// Wire limits waits to those that the client can be told. Speak sets it.
	Wire protocol.Wire
	// Relay, if set, fetches a type's events before a position from a real endpoint before they are served.
	// BackOffTime is raised to the wait that it returns.
	Relay func(kind int, upTo int64) (time.Duration, error)
	// Share, if set, is the account's part of a call budget.
	Share *Share
	// Obliging fits the events to what the first call asks for, as a scenario should.
	Obliging bool
	// ForcedAccessExpiry lets an access token outlast the life that it states, until ExpireAccess ends it.
	ForcedAccessExpiry bool
	// VirtualTime leaves out the timer on MatchString, whose goroutine would outlive a synctest bubble.
	VirtualTime bool

	run     uint32 // random
	seed    uint64
	variant Variant

	mu      sync.Mutex
	tuning  *Tuning
	streams [len(feed.Types)]stream
}

type stream struct {
	random           *rand.Rand
	turn             int // pages since the tuning was set
	serial           uint64
	expired, refused uint64 // cookies below these serials are dead (A5)
	// dropped is how many events have left the history. It never shrinks, so dead cookies stay dead.
	dropped int64
}

// New returns an account with the default tuning. Values drawn from ranges follow from the seed.
func New(events *feed.Feed, clock *clock.Clock, seed uint64) *Account {
	a := &Account{Feed: events, Clock: clock, run: rand.Uint32(), seed: seed, tuning: new(Defaults())}
	for kind := range a.streams {
		a.streams[kind].random = rand.New(rand.NewPCG(seed, uint64(kind)))
	}
	return a
}

// Answer answers a call of any operation.
func (a *Account) Answer(call *protocol.Call, trim Trim) (protocol.Reply, error) {
	if a.variant != nil {
		return a.variant.Answer(call, trim)
	}
	return a.AnswerPlainly(call, trim)
}

// AnswerPlainly answers by the rules of ENS alone.
func (a *Account) AnswerPlainly(call *protocol.Call, trim Trim) (protocol.Reply, error) {
	switch call.Operation {
	case protocol.IsEventTypeSupported:
		return isEventTypeSupported(call.EventType)
	case protocol.GetSupportedEventTypes:
		return a.getSupportedEventTypes(call.MatchString)
	case protocol.GetEvents:
		return a.getEvents(call, trim)
	}
	return a.getMore(call, trim)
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
	a.tuning = &tuning
	for kind := range a.streams {
		a.streams[kind].turn = 0
	}
	return tuning, nil
}

// Tuning returns the tuning in force.
func (a *Account) Tuning() Tuning {
	a.mu.Lock()
	defer a.mu.Unlock()
	return *a.tuning
}

// Spelling returns that part of the tuning. The account may be nil.
func (a *Account) Spelling() string {
	if a == nil {
		return ""
	}
	return a.Tuning().Spelling
}

// Expire ends the life of every cookie issued so far for an event type.
func (a *Account) Expire(kind int) { a.change(kind, func(s *stream) { s.expired = s.serial + 1 }) }

// ExpireOlder is Expire for all but the newest cookie.
func (a *Account) ExpireOlder(kind int) {
	a.change(kind, func(s *stream) { s.expired = max(s.expired, s.serial) })
}

// Refuse declares every cookie issued so far for an event type invalid.
func (a *Account) Refuse(kind int) { a.change(kind, func(s *stream) { s.refused = s.serial + 1 }) }

func (a *Account) change(kind int, edit func(*stream)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	edit(&a.streams[kind])
}

// Bounds returns the positions of the oldest event kept and of the feed's end.
func (a *Account) Bounds(kind int) (oldest, end int64) {
	a.change(kind, func(s *stream) {
		end, _ = a.Feed.End(kind)
		if keep := *a.tuning.Keep; keep > 0 {
			s.dropped = max(s.dropped, end-keep)
		}
		oldest = s.dropped
	})
	return oldest, end
}
