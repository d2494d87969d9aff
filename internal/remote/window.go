package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/pause"
	"github.com/enstest/enstest/internal/stored"
)

// DefaultMaxCalls is several times what the built-in suite needs.
const DefaultMaxCalls = 2000

// DefaultMaxWait keeps a run from going silent for as long as an endpoint pleases.
const DefaultMaxWait = 30 * time.Second

const (
	windowEvents = 1000
	// MaxEmptyPages in a row, each promising more, show that an endpoint is going nowhere.
	MaxEmptyPages = 25
)

// Endpoint is a [harness.Source]. It reads a window of recent events once, and gives each scenario a part of that.
type Endpoint struct {
	Service  ens.Service
	MaxCalls int
	// MaxWait is the longest single wait that is sat out.
	MaxWait time.Duration
	// Emit, if set, is used when the window lacks what a scenario needs.
	Emit Emit

	lifetime  context.Context //nolint:containedctx // see call
	mu        sync.Mutex
	window    []ens.Event
	opened    bool
	calls     int
	notBefore time.Time
}

// New returns a source with the default limits, whose calls end with ctx.
func New(ctx context.Context, service ens.Service) *Endpoint {
	return &Endpoint{Service: service, MaxCalls: DefaultMaxCalls, MaxWait: DefaultMaxWait, lifetime: ctx}
}

// Calls is how many calls the endpoint has been sent.
func (e *Endpoint) Calls() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.calls
}

// Supply implements [harness.Source].
func (e *Endpoint) Supply(ctx context.Context, layout []harness.Batch, _ uint64) (*feed.Feed, harness.Relay, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.opened {
		if err := e.readWindow(ctx); err != nil {
			return nil, nil, err
		}
	}
	events := fit(e.window, layout)
	if events == nil && e.Emit != nil {
		for _, batch := range layout {
			// Dates have whole seconds, and each batch needs a new one.
			if err := errors.Join(pause.For(ctx, time.Until(time.Now().Truncate(time.Second).Add(1100*time.Millisecond))), e.Emit(ctx, batch)); err != nil {
				return nil, nil, err
			}
		}
		for try := range 4 { // the events may take a moment to show
			if err := errors.Join(pause.For(ctx, time.Duration(try)*time.Second), e.readWindow(ctx)); err != nil {
				return nil, nil, err
			}
			if events = fit(e.window, layout); events != nil {
				break
			}
		}
	}
	if events == nil {
		return nil, nil, e.lacking(layout)
	}
	r := &relay{endpoint: e, events: events}
	return feed.Of(events), func(upTo int64) (time.Duration, error) { return r.fetch(ctx, int(upTo)) }, nil
}

func (e *Endpoint) lacking(layout []harness.Batch) error {
	what := ""
	for _, batch := range layout {
		if batch.Trait != harness.Any && batch.Trait != harness.NewDate {
			what = fmt.Sprintf(", %d of them %s", batch.Count, batch.Trait)
		}
	}
	remedy := "--control or --emit-cmd can add them"
	if e.Emit != nil {
		remedy = "emitting them did not help"
	}
	return harness.Lacking(fmt.Sprintf("it needs %d events%s, which the endpoint's latest %d lack; %s", harness.Total(layout), what, len(e.window), remedy))
}

// readWindow starts at a date rather than a count, so that a read by StartDate finds the same first event.
func (e *Endpoint) readWindow(ctx context.Context) (err error) {
	for range 4 {
		var first []ens.Event
		e.window = nil
		first, err = e.read(ctx, ens.GetEventsRequest{QuantityLimit: new(windowEvents)}, 1)
		if err == nil && len(first) > 0 {
			e.window, err = e.read(ctx, ens.GetEventsRequest{StartDate: first[0].Date}, 2*windowEvents)
		}
		if !ens.FaultOf(err).Code.DeadCookie() {
			e.opened = err == nil
			return err
		}
	}
	return blame("keeps answering %s to its own cookies", Describe(err))
}

func (e *Endpoint) read(ctx context.Context, open ens.GetEventsRequest, enough int) ([]ens.Event, error) {
	var events []ens.Event
	var cookie string
	seen := map[string]bool{}
	for empty := 0; len(events) < enough; {
		page, err := e.page(ctx, open, cookie, enough-len(events))
		if err != nil {
			return nil, err
		}
		for _, event := range page.Events {
			if seen[event.ID] {
				return nil, blame("repeats events: %q came twice in one read", event.ID)
			}
			if len(events) > 0 && event.Date.Before(events[len(events)-1].Date) || event.Date.Before(open.StartDate) {
				return nil, blame("sends events out of order: %q is dated too early", event.ID)
			}
			seen[event.ID], events, empty = true, append(events, event), 0
		}
		if !page.MorePagesAvailable {
			break
		}
		if cookie, empty = page.PagingCookie.Value, empty+1; empty > MaxEmptyPages {
			return nil, blame("promises more pages but sends only empty ones")
		}
	}
	return events, nil
}

// page opens the read when there is no cookie.
func (e *Endpoint) page(ctx context.Context, open ens.GetEventsRequest, cookie string, wanted int) (ens.Page, error) {
	open.EventType, open.EventsPerPage = ens.OrderEvents, new(min(wanted, ens.MaxEventsPerPage))
	return e.call(ctx, func(ctx context.Context) (ens.Page, error) {
		if cookie == "" {
			return e.Service.GetEvents(ctx, open)
		}
		return e.Service.GetMore(ctx, ens.GetMoreRequest{PagingCookie: cookie, EventsPerPage: open.EventsPerPage})
	})
}

func blame(format string, args ...any) error {
	return fmt.Errorf("the endpoint "+format+". The client is not to blame; `enstest endpoint` checks the endpoint itself", args...)
}

// fit returns the latest part of the window that has the layout, or nil.
func fit(window []ens.Event, layout []harness.Batch) []ens.Event {
next:
	for start := len(window) - harness.Total(layout); start >= 0; start-- {
		at := start
		for i, batch := range layout {
			events := window[at : at+batch.Count]
			newDate := at == 0 || events[0].Date.After(window[at-1].Date)
			if !newDate && (i == 0 || batch.Trait != harness.Any) || !has(events, batch.Trait) {
				continue next
			}
			at += batch.Count
		}
		return window[start:at]
	}
	return nil
}

func has(events []ens.Event, trait harness.Trait) bool {
	switch trait {
	case harness.SameTimestamp:
		return events[0].Date.Equal(events[len(events)-1].Date)
	case harness.AwkwardText:
		// Without both kinds, the scenario would pass a client that it is there to catch.
		return slices.ContainsFunc(events, func(e ens.Event) bool {
			return bytes.Contains(e.JSON, []byte("<")) || bytes.Contains(e.JSON, []byte(`\u003c`))
		}) &&
			slices.ContainsFunc(events, func(e ens.Event) bool {
				return utf8.RuneCount(e.JSON) < len(e.JSON) || bytes.Contains(e.JSON, []byte(`\u`))
			})
	case harness.MultiItem:
		orders := map[string]bool{}
		for _, event := range events {
			order := stored.KeyOf(event, "OrderId")
			if orders[order] {
				return true
			}
			orders[order] = order != ""
		}
		return false
	}
	return true
}
