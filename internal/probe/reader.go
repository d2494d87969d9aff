package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/enstest/enstest/internal/judge/ledger"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

// So many empty pages in a row, each promising more, show that an endpoint is going nowhere.
const maxEmptyPages = 25

var (
	longAgo     = time.Unix(0, 0)
	largestPage = new(protocol.MaxEventsPerPage)
)

// allowed cuts the page size of a well-behaved read to the largest that the format has.
func (s *Session) allowed(perPage *int) *int {
	if perPage == nil {
		return nil
	}
	return new(min(*perPage, s.wire.LargestPage()))
}

// stated returns a date as a StartDate can say it.
func (s *Session) stated(date time.Time) time.Time { return date.Truncate(s.wire.DateUnit) }

// A reader is one well-behaved read. It checks what must hold of every page.
type reader struct {
	session *Session
	request protocol.GetEventsRequest
	// perPage, if set, is sent with GetMore.
	perPage *int
	pages   []reply
	events  []protocol.Event
	seen    map[string]bool
	// empty counts the pages without events since MorePagesAvailable was first true.
	empty int
	// repeats, if set, is the reference whose events this read must have, from that offset on. tailOf is the one whose
	// last events it must have.
	repeats, tailOf *reader
	offset          int
	// owed is an event that happened after the read began, and that another read has had.
	owed *protocol.Event
}

func (s *Session) open(request protocol.GetEventsRequest) *reader {
	s.opened++
	request.StartDate, request.EventsPerPage = s.stated(request.StartDate), s.allowed(request.EventsPerPage)
	got := s.call(s.own, getEvents(request), 0)
	if got.fault != nil {
		refused("D4", protocol.GetEvents, got.fault)
	}
	return s.readOn(request, got)
}

func (s *Session) readOn(request protocol.GetEventsRequest, first reply) *reader {
	r := &reader{session: s, request: request, seen: map[string]bool{}}
	r.accept(first)
	return r
}

func (r *reader) last() reply { return r.pages[len(r.pages)-1] }

// next fetches a page as soon as the back-off has surely passed.
func (r *reader) next() { r.accept(r.follow(r.last(), len(r.events))) }

func (r *reader) follow(from reply, position int) reply {
	s, cookie := r.session, from.PagingCookie
	s.sleepUntil(from.free())
	got := s.call(s.own, getMore(cookie.Value, s.allowed(r.perPage)), position)
	age := got.received.Sub(from.sent)
	switch {
	case got.fault == nil:
		return got
	case got.fault.Code == protocol.BackOffNotElapsed:
		broke("D9", "a cookie with a BackOffTime of %s was refused after %s", words.Brief(cookie.BackOffTime), words.Brief(got.sent.Sub(from.received)))
	case !got.fault.Code.DeadCookie():
		refused("D7", protocol.GetMore, got.fault)
	case age >= cookie.TimeToLive-timerMargin:
		tryAgain("the cookie's TimeToLive ran out while the endpoint was slow or throttled")
	}
	end := &ending{unlucky: true, rule: "D10", what: fmt.Sprintf("a cookie with a TimeToLive of %s got %s within %s, on each of %d tries",
		words.Brief(cookie.TimeToLive), got.fault.Code, words.Brief(age), maxIncidents)}
	if from.MorePagesAvailable {
		end.page = len(r.pages)
	}
	panic(end)
}

func (r *reader) accept(page reply) {
	cookie, promised := page.PagingCookie, len(r.pages) > 0 && r.last().MorePagesAvailable
	r.pages = append(r.pages, page)
	if r.empty++; len(page.Events) > 0 || !page.MorePagesAvailable {
		r.empty = 0
	}
	wire, later := r.session.wire, r.perPage
	if !wire.Has("EventsPerPage in GetMore") {
		later = nil
	}
	switch bound := *cmp.Or(later, r.request.EventsPerPage, new(protocol.DefaultEventsPerPage)); {
	case r.empty > maxEmptyPages:
		broke("D7", "%d empty pages in a row each promised more: the cookies do not advance", r.empty)
	case r.session.relaying: // the client sees nothing of the rest
	case len(page.Events) > bound && wire.Has("EventsPerPage"):
		broke("D6", "a page has %d events where at most %d were asked for", len(page.Events), bound)
	case cookie.Value == "":
		broke("D8", "a page has no cookie")
	case len(cookie.Value) > 4096 || strings.ContainsFunc(cookie.Value, func(c rune) bool { return c < ' ' || c > '~' }):
		broke("A6", "a cookie is not printable ASCII of at most 4 KiB")
	case cookie.BackOffTime < 0 || cookie.BackOffTime >= cookie.TimeToLive:
		broke("A5", "a cookie has a BackOffTime of %v and a TimeToLive of %v", cookie.BackOffTime, cookie.TimeToLive)
	case promised && len(page.Events) == 0 && !page.MorePagesAvailable && wire.Has("MorePagesAvailable"):
		broke("A4", "MorePagesAvailable was true, but no event followed")
	}
	for _, event := range page.Events {
		r.check(event)
		r.seen[event.ID], r.events = true, append(r.events, event)
	}
}

func (r *reader) check(event protocol.Event) {
	switch date := event.Date.Format(time.RFC3339Nano); {
	case r.seen[event.ID]:
		broke("D7", "event %q came twice in one read", event.ID)
	case event.Date.Before(r.request.StartDate):
		broke("D5", "event %q is dated %s, before the StartDate", event.ID, date)
	case len(r.events) > 0 && event.Date.Before(r.events[len(r.events)-1].Date):
		broke("A1", "event %q is dated %s, before the one it follows", event.ID, date)
	case r.session.relaying:
	case !r.isOfItsType(event):
		broke("A1", "event %q is not of the type asked for", event.ID)
	case event.Date.Nanosecond() != 0 && r.session.wire.Has(protocol.WholeSeconds):
		broke("A1", "event %q is dated %s, with a fraction of a second", event.ID, date)
	}
}

// isOfItsType holds any type but orders only to the read's first event, since a wire format may leave the type out.
func (r *reader) isOfItsType(event protocol.Event) bool {
	if cmp.Or(r.request.EventType, protocol.OrderEvents) == protocol.OrderEvents {
		return event.Type == protocol.OrderEvents
	}
	return len(r.events) == 0 || event.Type == r.events[0].Type
}

// until reads on to the feed's end, or until there are enough events.
func (r *reader) until(enough int) *reader {
	for r.last().MorePagesAvailable && len(r.events) < enough {
		r.next()
	}
	return r
}

func (r *reader) drain() *reader {
	const tooMany = 3000
	if r.until(tooMany).last().MorePagesAvailable {
		skip("the feed's end cannot be reached: it grows too fast, or thousands of events share a date")
	}
	return r
}

func (r *reader) index(id string) int {
	return slices.IndexFunc(r.events, func(e protocol.Event) bool { return e.ID == id })
}

// sameEvents compares as far as both reads go.
func sameEvents(rule string, want, got []protocol.Event) {
	for i := range min(len(want), len(got)) {
		if want[i].ID != got[i].ID || !want[i].Date.Equal(got[i].Date) {
			broke(rule, "event %d of the read is %q, where another read has %q", i+1, got[i].ID, want[i].ID)
		}
		// The rest of a payload may change with time, or from call to call.
		if ledger.KeyOf(want[i], "OrderId") != ledger.KeyOf(got[i], "OrderId") {
			broke(rule, "event %q is not of the same order in two reads", got[i].ID)
		}
	}
}
