package ens

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/enstest/enstest/internal/clock"
)

// Store keeps a [Poller]'s events and its place in the feed.
type Store interface {
	// Load returns the last checkpoint committed, or the zero Checkpoint.
	Load(ctx context.Context) (Checkpoint, error)
	// Commit saves the events, which may be none, and the checkpoint in one transaction (D11).
	Commit(ctx context.Context, events []Event, checkpoint Checkpoint) error
}

// Locker is a [Store] that only one poller may use at a time.
type Locker interface {
	// Lock waits until the store is free or ctx ends. The lock must not outlive its process.
	Lock(ctx context.Context) (unlock func(), err error)
}

// Checkpoint is all that a [Poller] needs to carry on after a restart. It can be saved as JSON.
type Checkpoint struct {
	// Cookie is empty when the read must be opened with GetEvents.
	Cookie string
	// NotBefore is when the service's last wait ends.
	NotBefore time.Time
	// LastDate is the date of the last stored event, and LastIDs are the stored events of that date:
	// reopening the read at LastDate sends them again (A7).
	LastDate time.Time
	LastIDs  []string
}

// Poller copies a feed into a Store, each event once. It honours every wait, retries passing errors and recovers from
// a dead cookie.
type Poller struct {
	Service Service
	Store   Store
	// EventType defaults to [OrderEvents].
	EventType string
	// StartDate is where the first read starts.
	StartDate time.Time
	// EventsPerPage defaults to the service's choice.
	EventsPerPage int
	// PollInterval is the pause when idle, and the first after an error; later ones double. It defaults to 5 s.
	PollInterval time.Duration
	// Timeout bounds each call. It defaults to 30 s.
	Timeout time.Duration
	// OnError, if set, hears of each error that the poller recovers from.
	OnError func(error)
}

const maxDoublings = 6

// Run polls until ctx ends, the store fails, or the service refuses the request for good. If the store is a
// [Locker], it first waits for any other poller to end.
func (p *Poller) Run(ctx context.Context) error {
	if locker, ok := p.Store.(Locker); ok {
		unlock, err := locker.Lock(ctx)
		if err != nil {
			return fmt.Errorf("lock: %w", err)
		}
		defer unlock()
	}
	checkpoint, err := p.Store.Load(ctx)
	if err != nil {
		return fmt.Errorf("load checkpoint: %w", err)
	}
	interval := cmp.Or(p.PollInterval, 5*time.Second)
	var rest time.Duration
	for failures := 0; ; {
		if err := clock.Sleep(ctx, max(rest, time.Until(checkpoint.NotBefore))); err != nil {
			return err
		}
		page, err := p.fetch(ctx, checkpoint)
		fault := FaultOf(err)
		var fresh []Event
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case fault.Code.Permanent():
			return err
		case err != nil:
			if p.OnError != nil {
				p.OnError(err)
			}
			rest = interval << min(failures, maxDoublings)
			failures++
			if fault.Code.DeadCookie() {
				checkpoint.Cookie = ""
			} else if fault.RetryAfter == 0 {
				continue
			}
			checkpoint.NotBefore = time.Now().Add(fault.RetryAfter)
		default:
			failures, rest = 0, 0
			if !page.MorePagesAvailable {
				rest = min(interval, page.PagingCookie.TimeToLive/2)
			}
			fresh = checkpoint.advance(page)
		}
		if err := p.Store.Commit(ctx, fresh, checkpoint); err != nil {
			return fmt.Errorf("commit: %w", err)
		}
	}
}

func (p *Poller) fetch(ctx context.Context, checkpoint Checkpoint) (Page, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(p.Timeout, 30*time.Second))
	defer cancel()
	var perPage *int
	if p.EventsPerPage != 0 {
		perPage = &p.EventsPerPage
	}
	if checkpoint.Cookie != "" {
		return p.Service.GetMore(ctx, GetMoreRequest{PagingCookie: checkpoint.Cookie, EventsPerPage: perPage})
	}
	start := checkpoint.LastDate
	if start.IsZero() {
		start = p.StartDate
	}
	return p.Service.GetEvents(ctx, GetEventsRequest{EventType: cmp.Or(p.EventType, OrderEvents), StartDate: start, EventsPerPage: perPage})
}

// advance moves the checkpoint past the page and returns the events that are not stored yet.
func (c *Checkpoint) advance(page Page) []Event {
	c.Cookie = page.PagingCookie.Value
	c.NotBefore = time.Now().Add(page.PagingCookie.BackOffTime)
	stored := make(map[string]bool, len(c.LastIDs))
	for _, id := range c.LastIDs {
		stored[id] = true
	}
	c.LastIDs = slices.Clip(c.LastIDs) // a store may still hold the old slice
	fresh := make([]Event, 0, len(page.Events))
	for _, event := range page.Events {
		if stored[event.ID] {
			continue
		}
		if event.Date.After(c.LastDate) {
			c.LastDate, c.LastIDs = event.Date, nil
		}
		c.LastIDs = append(c.LastIDs, event.ID)
		fresh = append(fresh, event)
	}
	return fresh
}
