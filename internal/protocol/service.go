// Package protocol is the vocabulary that all parts share: calls, replies, faults, streams, and the history that the tap
// records and the judge reads. Comments cite rules (D1, A1, ...) from docs/protocol.md.
package protocol

import (
	"context"
	"encoding/json"
	"time"
)

// OrderEvents is the event type of orders, "Sold, Ship Now".
const OrderEvents = "ssn"

// The bounds of D6.
const (
	DefaultEventsPerPage = 100
	MaxEventsPerPage     = 200
)

// Service is the four operations. A fault that the service answered is an [*Error].
type Service interface {
	IsEventTypeSupported(ctx context.Context, eventType string) (bool, error)
	GetSupportedEventTypes(ctx context.Context, matchString string) ([]EventTypeDetail, error)
	GetEvents(ctx context.Context, request GetEventsRequest) (Page, error)
	GetMore(ctx context.Context, request GetMoreRequest) (Page, error)
}

// EventTypeDetail describes one type of event.
type EventTypeDetail struct {
	EventType            string
	EventTypeName        string
	EventTypeDescription string
}

// GetEventsRequest opens a read. It needs StartDate, QuantityLimit or both (D4).
type GetEventsRequest struct {
	EventType     string
	StartDate     time.Time `json:",omitzero"`
	QuantityLimit *int      `json:",omitempty"`
	EventsPerPage *int      `json:",omitempty"`
}

// GetMoreRequest continues a read from the Value of a [Cookie].
type GetMoreRequest struct {
	PagingCookie  string
	EventsPerPage *int `json:",omitempty"`
}

// Page is the reply to GetEvents and GetMore.
type Page struct {
	Events             []Event
	MorePagesAvailable bool
	PagingCookie       Cookie
}

// Cookie leads to the next page. It works from BackOffTime after its issue until TimeToLive after it (A5).
type Cookie struct {
	Value       string
	TimeToLive  time.Duration
	BackOffTime time.Duration
}

// Event is one piece of account activity.
type Event struct {
	ID   string
	Type string
	Date time.Time
	// JSON is the whole event on one line, with its payload and any unknown fields. Do not modify it.
	JSON json.RawMessage
}
