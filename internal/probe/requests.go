package probe

import (
	"slices"
	"strings"

	"github.com/enstest/enstest/internal/protocol"
)

// SendGetEvents makes a call for a later step to look at. So do SendPageSize and ListTypes.
func (s *Session) SendGetEvents(request protocol.GetEventsRequest) {
	s.answer = new(s.call(s.own, getEvents(request), 0))
}

// SendFirstPageSize opens a read in pages of this size.
func (s *Session) SendFirstPageSize(perPage int) {
	s.needs("EventsPerPage")
	s.SendGetEvents(s.latest(0, s.beyond(perPage)))
}

// SendPageSize goes on with the read, in pages of this size.
func (s *Session) SendPageSize(perPage int) {
	s.needs("EventsPerPage in GetMore")
	last := s.theRead().last()
	s.sleepUntil(last.free())
	s.answer = new(s.call(s.own, getMore(last.PagingCookie.Value, new(s.beyond(perPage))), 0))
}

// beyond moves a size that is over D6's limit as far over the format's own.
func (s *Session) beyond(perPage int) int {
	if perPage > protocol.MaxEventsPerPage {
		return perPage - protocol.MaxEventsPerPage + s.wire.LargestPage()
	}
	return perPage
}

// ListTypes asks for the event types that match.
func (s *Session) ListTypes(pattern string) {
	s.answer = new(s.call(s.own, protocol.Call{Operation: protocol.GetSupportedEventTypes, MatchString: pattern}, 0))
	s.list = s.answer
}

// CheckRefused takes the code in any letter case.
func (s *Session) CheckRefused(code string) {
	rule := "D4"
	if strings.EqualFold(code, string(protocol.InvalidPagingCookie)) {
		rule = "A6"
	}
	switch fault := s.theAnswer().fault; {
	case fault == nil:
		broke(rule, "the call was accepted, not refused with %s", code)
	case fault.Code == protocol.AccessDenied:
		refused(rule, "call", fault)
	case !s.wire.Alike(fault.Code, protocol.Code(code)):
		wrongFault(rule, "the call", fault, protocol.Code(code))
	}
}

// CheckSupported asks about one event type.
func (s *Session) CheckSupported(eventType string, want bool) {
	call := protocol.Call{Operation: protocol.IsEventTypeSupported, GetEventsRequest: protocol.GetEventsRequest{EventType: eventType}}
	if got := s.call(s.own, call, 0); got.fault != nil {
		refused("D2", call.Operation, got.fault)
	} else if got.Supported != want {
		broke("D2", "Supported is %t for the type %q", got.Supported, eventType)
	}
}

func (s *Session) theList() *reply {
	if list := must(s.list, "one that lists the event types"); list.fault != nil {
		refused("D3", protocol.GetSupportedEventTypes, list.fault)
	}
	return s.list
}

// CheckListed looks for orders in the list of types.
func (s *Session) CheckListed(want bool) {
	listed := slices.ContainsFunc(s.theList().Types, func(t protocol.EventTypeDetail) bool {
		return t.EventType == protocol.OrderEvents && t.EventTypeName == "Sold, Ship Now"
	})
	switch {
	case want && !listed:
		broke("D3", `the list lacks the type ssn, named "Sold, Ship Now"`)
	case listed && !want:
		broke("D3", `the list has "Sold, Ship Now", which the pattern does not match`)
	}
}

// CheckEachListed holds the other operations to the list of types.
func (s *Session) CheckEachListed() {
	const most = 5 // keeps a long list from costing many calls
	for _, listed := range s.theList().Types[:min(len(s.list.Types), most)] {
		request := s.latest(2, 1)
		request.EventType, request.StartDate = listed.EventType, s.stated(request.StartDate)
		s.CheckSupported(listed.EventType, true)
		if got := s.call(s.own, getEvents(request), 0); got.fault == nil {
			s.readOn(request, got).next()
		} else if got.fault.Code == protocol.UnsupportedEventType {
			broke("D2", "the type %q is listed, but GetEvents refuses it", listed.EventType)
		}
	}
}

// admitted reports whether the caller can open a read.
func (s *Session) admitted(caller protocol.Service) bool {
	if caller == nil {
		skip("credentials are part of the HTTP bindings, which this endpoint does not use")
	}
	fault := s.call(caller, getEvents(s.latest(0, 1)), 0).fault
	if fault != nil && fault.Code != protocol.AccessDenied {
		broke("A10", "the call got %s, not AccessDenied or a page", describe(fault))
	}
	return fault == nil
}

// CheckStranger calls with no token and with a made-up one, to open a read and to go on with one.
func (s *Session) CheckStranger() {
	switch open := s.admitted(s.anonymous); {
	case open && s.Closed:
		broke("A10", "a call with no token was accepted, though the endpoint has accounts")
	case open:
		skip("the endpoint is open to all, so no token can be refused. If it has accounts, pass --other-token")
	case s.admitted(s.stranger):
		broke("A10", "a call with a made-up token was accepted")
	}
	page := s.open(s.latest(0, 1)).last()
	s.sleepUntil(page.free())
	for _, caller := range []protocol.Service{s.anonymous, s.stranger} {
		if s.call(caller, getMore(page.PagingCookie.Value, nil), 0).fault == nil {
			broke("A10", "GetMore was accepted with no valid token")
		}
	}
}

// CheckBasic first shows that the token is good. That is all for a format with its own place for it.
func (s *Session) CheckBasic() {
	if s.open(s.latest(0, 1)); s.wire.Has(protocol.BasicAuthentication) && !s.admitted(s.basic) {
		broke("A10", "the token was refused as the password of HTTP Basic")
	}
}
