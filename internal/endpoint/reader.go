package endpoint

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/remote"
	"github.com/enstest/enstest/internal/text"
)

// timerMargin allows for a server that rounds its times to milliseconds.
const timerMargin = 3 * time.Millisecond

var longAgo = time.Unix(0, 0)

// A reader is one well-behaved read. It checks what must hold of every page.
type reader struct {
	world   *World
	request ens.GetEventsRequest
	// perPage, if set, is sent with GetMore.
	perPage *int
	pages   []reply
	events  []ens.Event
	seen    map[string]bool
	// empty counts the pages without events since MorePagesAvailable was first true.
	empty int
}

func (w *World) open(ctx context.Context, request ens.GetEventsRequest) (*reader, error) {
	request.EventType = ens.OrderEvents
	w.opened++
	r := &reader{world: w, request: request, seen: map[string]bool{}}
	got, err := w.getEvents(ctx, w.target.Service, request)
	if err != nil {
		return nil, err
	}
	if got.fault != nil {
		return nil, refusal("D4", history.GetEvents, got.fault)
	}
	return r, r.accept(got)
}

func (r *reader) last() reply { return r.pages[len(r.pages)-1] }

// next fetches a page as soon as the back-off has surely passed.
func (r *reader) next(ctx context.Context) error {
	got, err := r.follow(ctx, r.last(), len(r.events))
	if err != nil {
		return err
	}
	return r.accept(got)
}

func (r *reader) follow(ctx context.Context, from reply, position int) (reply, error) {
	cookie := from.page.PagingCookie
	if err := r.world.sleepUntil(ctx, from.received.Add(cookie.BackOffTime+timerMargin)); err != nil {
		return reply{}, err
	}
	got, err := r.world.getMore(ctx, r.world.target.Service, ens.GetMoreRequest{PagingCookie: cookie.Value, EventsPerPage: r.perPage}, position)
	age := got.received.Sub(from.sent)
	switch {
	case err != nil || got.fault == nil:
		return got, err
	case got.fault.Code == ens.BackOffNotElapsed:
		return got, broke("D9", "a cookie with a BackOffTime of %s was refused after %s", text.Brief(cookie.BackOffTime), text.Brief(got.sent.Sub(from.received)))
	case !got.fault.Code.DeadCookie():
		return got, refusal("D7", history.GetMore, got.fault)
	case age >= cookie.TimeToLive-timerMargin:
		return got, &retry{skip("the cookie's TimeToLive ran out while the endpoint was slow or throttled")}
	}
	page := 0
	if from.page.MorePagesAvailable {
		page = len(r.pages)
	}
	return got, &breach{incident: true, page: page, rule: "D10", what: fmt.Sprintf("a cookie with a TimeToLive of %s got %s within %s, on each of %d tries",
		text.Brief(cookie.TimeToLive), got.fault.Code, text.Brief(age), maxIncidents)}
}

func (r *reader) accept(got reply) error {
	page, cookie := got.page, got.page.PagingCookie
	promised := len(r.pages) > 0 && r.last().page.MorePagesAvailable
	r.pages = append(r.pages, got)
	if r.empty++; len(page.Events) > 0 || !page.MorePagesAvailable {
		r.empty = 0
	}
	switch bound := *cmp.Or(r.perPage, r.request.EventsPerPage, new(ens.DefaultEventsPerPage)); {
	case len(page.Events) > bound:
		return broke("D6", "a page has %d events where at most %d were asked for", len(page.Events), bound)
	case cookie.Value == "":
		return broke("D8", "a page has no cookie")
	case len(cookie.Value) > 4096 || strings.ContainsFunc(cookie.Value, func(c rune) bool { return c < ' ' || c > '~' }):
		return broke("A6", "a cookie is not printable ASCII of at most 4 KiB")
	case cookie.BackOffTime < 0 || cookie.BackOffTime >= cookie.TimeToLive:
		return broke("A5", "a cookie has a BackOffTime of %v and a TimeToLive of %v", cookie.BackOffTime, cookie.TimeToLive)
	case promised && len(page.Events) == 0 && !page.MorePagesAvailable:
		return broke("A4", "MorePagesAvailable was true, but no event followed")
	case r.empty > remote.MaxEmptyPages:
		return broke("D7", "%d empty pages in a row each promised more: the cookies do not advance", r.empty)
	}
	for _, event := range page.Events {
		if err := r.check(event); err != nil {
			return err
		}
		r.seen[event.ID], r.events = true, append(r.events, event)
	}
	return nil
}

func (r *reader) check(event ens.Event) error {
	switch date := event.Date.Format(time.RFC3339Nano); {
	case r.seen[event.ID]:
		return broke("D7", "event %q came twice in one read", event.ID)
	case event.Date.Before(r.request.StartDate):
		return broke("D5", "event %q is dated %s, before the StartDate", event.ID, date)
	case event.Type != r.request.EventType:
		return broke("A1", "event %q is not of the type asked for", event.ID)
	case event.Date.Nanosecond() != 0:
		return broke("A1", "event %q is dated %s, with a fraction of a second", event.ID, date)
	case len(r.events) > 0 && event.Date.Before(r.events[len(r.events)-1].Date):
		return broke("A1", "event %q is dated %s, before the one it follows", event.ID, date)
	}
	return nil
}

// until reads on to the feed's end, or until there are enough events.
func (r *reader) until(ctx context.Context, enough int) error {
	for r.last().page.MorePagesAvailable && len(r.events) < enough {
		if err := r.next(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) drain(ctx context.Context) error {
	const tooMany = 3000
	if err := r.until(ctx, tooMany); err != nil || !r.last().page.MorePagesAvailable {
		return err
	}
	return skip("the feed's end cannot be reached: it grows too fast, or thousands of events share a date")
}

func (r *reader) index(id string) int {
	return slices.IndexFunc(r.events, func(e ens.Event) bool { return e.ID == id })
}

// sameEvents compares as far as both reads go.
func sameEvents(rule string, want, got []ens.Event) error {
	for i := range min(len(want), len(got)) {
		if want[i].ID != got[i].ID || !want[i].Date.Equal(got[i].Date) {
			return broke(rule, "event %d of the read is %q, where another read has %q", i+1, got[i].ID, want[i].ID)
		}
	}
	return nil
}

// historyMoved reports whether events that were read are gone, which can make a right endpoint look wrong (A6).
// Both ways of asking for the oldest event must agree, so that a bug in one cannot excuse itself.
func (w *World) historyMoved(ctx context.Context) bool {
	read := cmp.Or(w.reference, w.read)
	if read == nil || len(read.events) == 0 && read.request.StartDate.IsZero() {
		return false
	}
	start := read.request.StartDate
	if start.IsZero() {
		start = read.events[0].Date
	}
	w.waited = 0
	for _, request := range []ens.GetEventsRequest{{StartDate: longAgo}, {QuantityLimit: new(math.MaxInt32)}} {
		oldest, err := w.open(ctx, request)
		if err != nil || oldest.until(ctx, 1) != nil || len(oldest.events) == 0 {
			return false
		}
		// Within one second only ids tell the order.
		if first := oldest.events[0]; first.Date.Before(start) || first.Date.Equal(start) && read.index(first.ID) <= 0 && !oldest.passed(read) {
			return false
		}
	}
	return true
}

// passed reports whether this read has got beyond the date of the other's first event without meeting that event.
func (r *reader) passed(other *reader) bool {
	return len(other.events) > 0 && !r.seen[other.events[0].ID] && r.events[len(r.events)-1].Date.After(other.events[0].Date)
}
