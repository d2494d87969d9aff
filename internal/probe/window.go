package probe

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/enstest/enstest/internal/judge/ledger"
	"github.com/enstest/enstest/internal/protocol"
)

const windowEvents = 1000

// Supply makes the endpoint a harness's source of events. It reads a window of recent events once, and gives each scenario a part of that.
func (e *Endpoint) Supply(ctx context.Context, layout []protocol.Batch) (events []protocol.Event, relay func(int64) (time.Duration, error), err error) {
	s := &Session{Endpoint: e, callers: callers{own: e.Service, wire: callersOf(e.Service).wire}, ctx: ctx, relaying: true}
	emitted, known := false, 0
	err = s.persist(func() {
		if e.window == nil {
			s.readWindow()
		}
		if events = fit(e.window.events, layout); events == nil && e.Emit != nil && !emitted {
			s.emitLayout(layout)
			emitted = true
		}
		for look := 0; events == nil && emitted && look < 4; look++ { // the events may take a moment to show
			s.sleep(time.Duration(look) * time.Second)
			s.readWindow()
			events = fit(e.window.events, layout)
		}
		known = len(e.window.events)
	})
	if err == nil && events == nil {
		err = e.lacking(layout, known)
	}
	return events, s.relay(events), err
}

func (s *Session) emitLayout(layout []protocol.Batch) {
	for _, batch := range layout {
		if batch.Count > 0 { // dates have whole seconds, and each batch needs a new one
			s.sleepUntil(time.Now().Truncate(time.Second).Add(1100 * time.Millisecond))
			s.emit(batch)
		}
	}
}

func (e *Endpoint) lacking(layout []protocol.Batch, known int) error {
	what, remedy := "", "--control or --emit-cmd can add them"
	if i := slices.IndexFunc(layout, func(b protocol.Batch) bool { return !b.Plain() }); i >= 0 {
		what = fmt.Sprintf(", %d of them %s", layout[i].Count, layout[i].Trait())
	}
	if e.Emit != nil {
		remedy = "emitting them did not help"
	}
	return protocol.Lacking(fmt.Sprintf("it needs %d events%s, which the endpoint's latest %d lack; %s", protocol.Total(layout), what, known, remedy))
}

// readWindow starts at a date rather than a count, so that a read by StartDate finds the same first event.
func (s *Session) readWindow() {
	window := s.open(s.latest(windowEvents, 1)).until(1)
	if len(window.events) > 0 {
		window = s.open(protocol.GetEventsRequest{StartDate: window.events[0].Date, EventsPerPage: largestPage})
		window.perPage = largestPage
	}
	s.window = window.until(2 * windowEvents)
}

// fit returns the latest part of the window that has the layout, or nil. The first two batches, which lie before and
// after the start date, each begin at a new date, and so does one with a trait.
func fit(window []protocol.Event, layout []protocol.Batch) []protocol.Event {
next:
	for start := len(window) - int(protocol.Total(layout)); start >= 0; start-- {
		at := start
		for i, batch := range layout {
			events := window[at : at+int(batch.Count)]
			newDate := at == 0 || window[at].Date.Unix() > window[at-1].Date.Unix()
			if !newDate && (i <= 1 || !batch.Plain()) || !has(events, batch) {
				continue next
			}
			at += len(events)
		}
		return window[start:at]
	}
	return nil
}

var markup, beyondASCII = regexp.MustCompile(`<|\\u003c`), regexp.MustCompile(`[^\x00-\x7f]|\\u[0-9a-fA-F]{4}`)

func has(events []protocol.Event, batch protocol.Batch) bool {
	some := func(text *regexp.Regexp) bool {
		return slices.ContainsFunc(events, func(e protocol.Event) bool { return text.Match(e.JSON) })
	}
	switch {
	case batch.SameTimestamp:
		return events[0].Date.Equal(events[len(events)-1].Date)
	case batch.AwkwardText: // without both kinds, the scenario would pass a client that it is there to catch
		return some(markup) && some(beyondASCII)
	case batch.MultiItem:
		orders := map[string]bool{}
		return slices.ContainsFunc(events, func(event protocol.Event) bool {
			order := ledger.KeyOf(event, "OrderId")
			repeated := orders[order]
			orders[order] = order != ""
			return repeated
		})
	}
	return true
}
