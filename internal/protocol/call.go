package protocol

import (
	"context"
	"strconv"
	"time"
)

// The operations. NoOperation stands for a request that is addressed to none of them.
const (
	GetEvents              = "GetEvents"
	GetMore                = "GetMore"
	IsEventTypeSupported   = "IsEventTypeSupported"
	GetSupportedEventTypes = "GetSupportedEventTypes"
	NoOperation            = "a request"
)

// Call is a request for any operation, in no wire format.
type Call struct {
	Operation string
	GetEventsRequest
	PagingCookie string
	MatchString  string
	// Until, if set, ends the read at that date.
	Until time.Time
	// Room, if set, is an empty slice that the reply's events may be put in.
	Room []Event
	// Lookup marks a call that fetches one event outside any read.
	Lookup bool
	// Manner names a way of reading that the judge's advice may turn on, and Own is for a service with rules of its own.
	Manner string
	Own    any
}

// Reply is the answer to a Call that was not refused. The operation decides which part is set.
type Reply struct {
	Page
	// From is the position of the page's first event, where that is known.
	From      int64
	Supported bool
	Types     []EventTypeDetail
	// An event with no JSON keeps its position and is not sent. Declined are those that the client's own filter left out.
	Declined []int64
	// Rate, if set, is how many calls a second the reply says are allowed.
	Rate float64
	Own  any
}

// Send makes the call on a service.
func (c Call) Send(ctx context.Context, service Service) (reply Reply, err error) {
	switch c.Operation {
	case IsEventTypeSupported:
		reply.Supported, err = service.IsEventTypeSupported(ctx, c.EventType)
	case GetSupportedEventTypes:
		reply.Types, err = service.GetSupportedEventTypes(ctx, c.MatchString)
	case GetEvents:
		reply.Page, err = service.GetEvents(ctx, c.GetEventsRequest)
	default:
		reply.Page, err = service.GetMore(ctx, GetMoreRequest{c.PagingCookie, c.EventsPerPage})
	}
	return reply, err
}

// The other ways to write a reply that its format allows.
const (
	Reordered = "reordered"
	Spaced    = "spaced"
)

// Spellings has those and the usual way.
var Spellings = []string{"plain", Reordered, Spaced}

// Stream is one account's events of one type (A1). Positions, waits, faults and what is due all belong to a stream.
type Stream struct {
	// Account counts from 1 where there are several, and is otherwise 0.
	Account   int    `json:"account,omitempty"`
	EventType string `json:"eventType,omitempty"`
}

// Orders is the stream of a client that has one account and reads nothing else.
var Orders = Stream{EventType: OrderEvents}

func (s Stream) String() string {
	if s.Account == 0 {
		return s.EventType
	}
	return s.EventType + " of account " + strconv.Itoa(s.Account)
}

// Batch is events to generate.
type Batch struct {
	Count int64 `json:"count"`
	// AwkwardText gives them titles that are hard to store unchanged.
	AwkwardText bool `json:"awkward-text"`
	// Untidy makes them do all that A13 allows.
	Untidy bool `json:"untidy,omitempty"`
	// MultiItem makes every order one of several items.
	MultiItem bool `json:"multi-item,omitempty"`
	// SameTimestamp gives them one date. Events that happen now share one anyway.
	SameTimestamp bool `json:"-"`
	// Offsets writes their dates with offsets other than Z.
	Offsets bool `json:"-"`
}

// Trait names what is special about the batch: "any" if nothing is.
func (b Batch) Trait() string {
	switch {
	case b.AwkwardText:
		return "awkward-text"
	case b.Untidy:
		return "untidy"
	case b.MultiItem:
		return "multi-item"
	case b.SameTimestamp:
		return "same-timestamp"
	}
	return "any"
}

// Plain reports whether any events will do for the batch.
func (b Batch) Plain() bool { return b == Batch{Count: b.Count} }

// Total is how many events the batches have.
func Total(batches []Batch) (count int64) {
	for _, batch := range batches {
		count += batch.Count
	}
	return count
}
