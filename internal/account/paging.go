package account

import (
	"slices"
	"time"

	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/protocol"
)

// Trim cuts a page short: it maps the number of events that would be sent to the number that are. Nil cuts nothing.
type Trim func(events int) int

func refuse(code protocol.Code, message string) error {
	return &protocol.Error{Code: code, Message: message}
}

// getEvents opens a read (D4, D5, A3).
func (a *Account) getEvents(request *protocol.Call, trim Trim) (none protocol.Reply, err error) {
	kind, supported := feed.TypeIndex(request.EventType)
	switch {
	case request.EventType == "":
		return none, protocol.Invalid("EventType is required, such as %q", protocol.OrderEvents)
	case !supported:
		return none, refuse(protocol.UnsupportedEventType, "EventType must be ssn, claim or payment")
	case request.StartDate.IsZero() && request.QuantityLimit == nil:
		return none, protocol.Invalid("at least one of StartDate and QuantityLimit is required")
	case request.QuantityLimit != nil && *request.QuantityLimit < 0:
		return none, protocol.Invalid("QuantityLimit must be 0 or more")
	}
	if err := a.checkPerPage(request.EventsPerPage); err != nil {
		return none, err
	}
	oldest, end := a.Bounds(kind)
	next := ticket{kind: uint8(kind), position: oldest}
	if request.QuantityLimit != nil {
		next.position = max(oldest, end-int64(*request.QuantityLimit))
	}
	if reached := a.Feed.Seek(kind, request.StartDate, end); reached < end {
		next.position = max(next.position, reached)
	} else if !request.StartDate.IsZero() {
		next.earliest = request.StartDate.Add(time.Second - 1).Unix() // what is yet to be generated has whole seconds
	}
	return a.page(next, request, end, trim)
}

// getMore continues a read (D7, D9, D10, A5, A6).
func (a *Account) getMore(request *protocol.Call, trim Trim) (none protocol.Reply, err error) {
	if request.PagingCookie == "" {
		return none, protocol.Invalid("PagingCookie is required: the Value of the last page's cookie")
	}
	if err := a.checkPerPage(request.EventsPerPage); err != nil {
		return none, err
	}
	held, genuine := open(request.PagingCookie)
	oldest, end := a.Bounds(int(held.kind))
	if !genuine || held.run != a.run && !a.honours(held, end) {
		return none, refuse(protocol.InvalidPagingCookie, "the cookie was altered, or comes from another account or feed")
	}
	if held.run != a.run {
		held.serial = 0 // it is older than all of this run
	}
	var refused, expired bool
	a.change(int(held.kind), func(s *stream) { refused, expired = held.serial < s.refused, held.serial < s.expired })
	now := a.Clock.Now().UnixNano()
	if held.earliest != 0 && held.position < oldest && a.Feed.Header(int(held.kind), oldest-1).Date.Unix() < held.earliest {
		held.position = oldest // all that fell out lay before the read's StartDate
	}
	switch {
	case refused:
		return none, refuse(protocol.InvalidPagingCookie, "the service has withdrawn the cookie; open a new read with GetEvents")
	case expired:
		return none, refuse(protocol.ExpiredPagingCookie, "the service expired the cookie early; open a new read with GetEvents")
	case now >= held.expires:
		return none, refuse(protocol.ExpiredPagingCookie, "the cookie's TimeToLive has passed; open a new read with GetEvents")
	case held.position < oldest:
		return none, refuse(protocol.ExpiredPagingCookie, "the cookie's position has left the history; open a new read with GetEvents")
	case now < held.usable:
		return none, &protocol.Error{Code: protocol.BackOffNotElapsed, Message: "the cookie's BackOffTime has not passed", RetryAfter: time.Duration(held.usable - now)}
	}
	return a.page(held, request, end, trim)
}

func (a *Account) checkPerPage(perPage *int) error {
	if perPage != nil && (*perPage < 1 || *perPage > a.Wire.LargestPage()) {
		return protocol.Invalid("EventsPerPage must be from 1 to %d", a.Wire.LargestPage())
	}
	return nil
}

// page serves from the ticket's position and issues the next cookie (D8, A4, A8).
func (a *Account) page(t ticket, request *protocol.Call, end int64, trim Trim) (none protocol.Reply, err error) {
	if !request.Until.IsZero() {
		end = max(a.Feed.Seek(int(t.kind), request.Until.Add(1), end), t.position)
	}
	if perPage := request.EventsPerPage; perPage != nil {
		t.perPage = uint8(min(*perPage, protocol.MaxEventsPerPage))
	} else if !a.Wire.Has(protocol.KeptPageSize) {
		t.perPage = 0
	}
	kind, page := int(t.kind), protocol.Reply{From: t.position}
	if t.earliest != 0 {
		reached := a.Feed.Seek(kind, time.Unix(t.earliest, 0), end)
		if page.From = max(page.From, reached); reached < end {
			t.earliest = 0
		}
	}
	count, backOff, ttl := a.draw(&t)
	if count = int(min(int64(count), end-page.From)); trim != nil {
		count = trim(count)
	}
	if a.Relay != nil && count > 0 {
		wait, err := a.Relay(kind, page.From+int64(count))
		if err != nil {
			return none, err
		}
		backOff = max(backOff, wait.Truncate(time.Millisecond))
		ttl = max(ttl, 2*backOff)
	}
	page.Events = a.Feed.ReadInto(request.Room, kind, page.From, page.From+int64(count))
	if a.Share != nil {
		backOff = max(backOff, min(a.Share.charge(), ttl/2).Truncate(time.Millisecond))
	}
	if stated := a.Wire.Stated("BackOffTime", backOff); stated > backOff { // the cookie stays usable for as long
		ttl += stated - backOff
	}
	backOff, ttl = a.Wire.Stated("BackOffTime", backOff), a.Wire.Stated("TimeToLive", ttl)
	now := a.Clock.Now()
	t.position, t.usable, t.expires = page.From+int64(len(page.Events)), now.Add(backOff).UnixNano(), now.Add(ttl).UnixNano()
	t.run, t.owner, t.place = a.run, checksum(a.Name), a.place(kind, t.position)
	page.MorePagesAvailable = t.position < end
	page.PagingCookie = protocol.Cookie{Value: t.seal(), TimeToLive: ttl, BackOffTime: backOff}
	return page, nil
}

// draw numbers the ticket and picks the values that vary from page to page.
func (a *Account) draw(t *ticket) (count int, backOff, ttl time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	tuning, s := a.tuning, &a.streams[t.kind]
	turn := s.turn
	s.turn++
	s.serial++
	t.serial, t.spelling = s.serial, uint8(slices.Index(spellingNames[:], tuning.Cookies))
	if count = int(t.perPage); count == 0 {
		count = tuning.PageSize.draw(turn, 1, s.random)
	}
	return min(count, tuning.MaxPageSize.draw(turn, 1, s.random), a.Wire.LargestPage()),
		tuning.BackOff.draw(turn, time.Millisecond, s.random), tuning.TTL.draw(turn, time.Millisecond, s.random)
}
