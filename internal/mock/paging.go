package mock

import (
	"fmt"
	"slices"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/feed"
)

// Page is a reply, and where in which feed it starts.
type Page struct {
	ens.Page
	Kind int
	From int64
}

// Trim cuts a page short: it maps the number of events that would be sent to the number that are. Nil cuts nothing.
type Trim func(events int) int

func refuse(code ens.Code, format string, args ...any) error {
	return &ens.Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// GetEvents opens a read (D4, D5, A3).
func (a *Account) GetEvents(request ens.GetEventsRequest, trim Trim) (Page, error) {
	kind, supported := feed.TypeIndex(request.EventType)
	switch {
	case request.EventType == "":
		return Page{}, refuse(ens.InvalidParameter, "EventType is required, such as %q", ens.OrderEvents)
	case !supported:
		return Page{}, refuse(ens.UnsupportedEventType, "EventType must be ssn, claim or payment")
	case request.StartDate.IsZero() && request.QuantityLimit == nil:
		return Page{}, refuse(ens.InvalidParameter, "at least one of StartDate and QuantityLimit is required")
	case request.QuantityLimit != nil && *request.QuantityLimit < 0:
		return Page{}, refuse(ens.InvalidParameter, "QuantityLimit must be 0 or more")
	}
	if err := checkPerPage(request.EventsPerPage); err != nil {
		return Page{}, err
	}
	oldest, end := a.Bounds(kind)
	next := ticket{kind: uint8(kind), position: oldest}
	if request.QuantityLimit != nil {
		next.position = max(oldest, end-int64(*request.QuantityLimit))
	}
	if !request.StartDate.IsZero() {
		next.earliest = request.StartDate.Add(time.Second - 1).Unix() // EventDate has whole seconds
	}
	return a.page(next, request.EventsPerPage, end, trim)
}

// GetMore continues a read (D7, D9, D10, A5, A6).
func (a *Account) GetMore(request ens.GetMoreRequest, trim Trim) (Page, error) {
	if request.PagingCookie == "" {
		return Page{}, refuse(ens.InvalidParameter, "PagingCookie is required: the Value of the last page's cookie")
	}
	if err := checkPerPage(request.EventsPerPage); err != nil {
		return Page{}, err
	}
	held, genuine := a.sealer.open(request.PagingCookie)
	if !genuine {
		return Page{}, refuse(ens.InvalidPagingCookie, "the cookie was altered, or comes from another account or run")
	}
	a.mu.Lock()
	refused, expired := held.serial <= a.refused, held.serial <= a.expired
	oldest, end := a.bounds(int(held.kind))
	a.mu.Unlock()
	now := int64(a.Clock.elapsed())
	if held.earliest != 0 && held.position < oldest && a.Feed.Header(int(held.kind), oldest-1).Date.Unix() < held.earliest {
		held.position = oldest // all that fell out lay before the read's StartDate
	}
	switch {
	case refused:
		return Page{}, refuse(ens.InvalidPagingCookie, "the service has withdrawn the cookie; open a new read with GetEvents")
	case expired:
		return Page{}, refuse(ens.ExpiredPagingCookie, "the service expired the cookie early; open a new read with GetEvents")
	case now >= held.expires:
		return Page{}, refuse(ens.ExpiredPagingCookie, "the cookie's TimeToLive has passed; open a new read with GetEvents")
	case held.position < oldest:
		return Page{}, refuse(ens.ExpiredPagingCookie, "the cookie's position has left the history; open a new read with GetEvents")
	case now < held.usable:
		return Page{}, &ens.Error{Code: ens.BackOffNotElapsed, Message: "the cookie's BackOffTime has not passed", RetryAfter: time.Duration(held.usable - now)}
	}
	return a.page(held, request.EventsPerPage, end, trim)
}

func checkPerPage(perPage *int) error {
	if perPage != nil && (*perPage < 1 || *perPage > ens.MaxEventsPerPage) {
		return refuse(ens.InvalidParameter, "EventsPerPage must be from 1 to %d", ens.MaxEventsPerPage)
	}
	return nil
}

// page serves from the ticket's position and issues the next cookie (D8, A4, A8).
func (a *Account) page(t ticket, perPage *int, end int64, trim Trim) (Page, error) {
	if perPage != nil {
		t.perPage = uint8(*perPage)
	}
	page := Page{Kind: int(t.kind), From: t.position}
	if t.earliest != 0 {
		reached := a.Feed.Seek(page.Kind, time.Unix(t.earliest, 0), end)
		if page.From = max(page.From, reached); reached < end {
			t.earliest = 0
		}
	}
	count, backOff, ttl := a.draw(&t)
	if count = int(min(int64(count), end-page.From)); trim != nil {
		count = trim(count)
	}
	if a.Relay != nil && count > 0 {
		wait, err := a.Relay(page.From + int64(count))
		if err != nil {
			return Page{}, err
		}
		backOff = max(backOff, wait.Truncate(time.Millisecond))
		ttl = max(ttl, 2*backOff)
	}
	page.Events = a.Feed.Read(page.Kind, page.From, page.From+int64(count))
	if a.Share != nil {
		backOff = max(backOff, min(a.Share.charge(), ttl/2).Truncate(time.Millisecond))
	}
	now := a.Clock.elapsed()
	t.position, t.usable, t.expires = page.From+int64(len(page.Events)), int64(now+backOff), int64(now+ttl)
	page.MorePagesAvailable = t.position < end
	page.PagingCookie = ens.Cookie{Value: a.sealer.seal(t), TimeToLive: ttl, BackOffTime: backOff}
	return page, nil
}

// draw numbers the ticket and picks the values that vary from page to page.
func (a *Account) draw(t *ticket) (count int, backOff, ttl time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	tuning, turn := a.tuning, a.turn
	a.turn++
	a.serial++
	t.serial, t.spelling = a.serial, uint8(slices.Index(spellingNames[:], tuning.Cookies))
	if count = int(t.perPage); count == 0 {
		count = tuning.PageSize.draw(turn, 1, a.random)
	}
	return min(count, tuning.MaxPageSize.draw(turn, 1, a.random)),
		tuning.BackOff.draw(turn, time.Millisecond, a.random), tuning.TTL.draw(turn, time.Millisecond, a.random)
}
