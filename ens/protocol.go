// Package ens describes the Event Notification Web Service and holds a client for it:
// [Client] makes single calls, and [Poller] reads a feed into a [Store] exactly once.
//
// Comments cite rules (D1, A1, ...) from docs/protocol.md.
package ens

import "github.com/enstest/enstest/internal/protocol"

type (
	// Service is the four operations, as [Client] has them. A fault that the service answered is an [*Error].
	// Implement it to test an endpoint that has a wire format of its own.
	Service = protocol.Service
	// EventTypeDetail has an EventType, with its EventTypeName and EventTypeDescription.
	EventTypeDetail = protocol.EventTypeDetail
	// GetEventsRequest opens a read of an EventType. It needs StartDate, QuantityLimit or both, and may give EventsPerPage.
	// StartDate is a time.Time, and the other two are *int, which new(50) makes.
	GetEventsRequest = protocol.GetEventsRequest
	// GetMoreRequest continues a read from a PagingCookie, and may give EventsPerPage.
	GetMoreRequest = protocol.GetMoreRequest
	// Page has Events, MorePagesAvailable and the next PagingCookie.
	Page = protocol.Page
	// Cookie has a Value, which works from BackOffTime after its issue until TimeToLive after it.
	Cookie = protocol.Cookie
	// Event has an ID, a Type, a Date and its whole JSON on one line.
	Event = protocol.Event
	// Error is a fault that the service answered: a Code, a Message and perhaps a RetryAfter.
	Error = protocol.Error
	// Code names a fault. Its DeadCookie and Permanent methods say how to react.
	Code = protocol.Code
)

// The event type of orders, the bounds of D6, and the faults that a service can answer.
const (
	OrderEvents          = protocol.OrderEvents
	DefaultEventsPerPage = protocol.DefaultEventsPerPage
	MaxEventsPerPage     = protocol.MaxEventsPerPage

	InvalidParameter     = protocol.InvalidParameter
	UnsupportedEventType = protocol.UnsupportedEventType
	InvalidPagingCookie  = protocol.InvalidPagingCookie
	AccessDenied         = protocol.AccessDenied
	ExpiredPagingCookie  = protocol.ExpiredPagingCookie
	BackOffNotElapsed    = protocol.BackOffNotElapsed
	Throttled            = protocol.Throttled
	InternalError        = protocol.InternalError
	ServiceUnavailable   = protocol.ServiceUnavailable
)

// ErrMalformed marks a reply that arrived whole but does not follow the binding.
var ErrMalformed = protocol.ErrMalformed

// FaultOf returns the fault in err. It is the zero Error when there is none, as after a network failure.
func FaultOf(err error) Error { return protocol.FaultOf(err) }
