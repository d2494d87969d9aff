package feed

import (
	"slices"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/fixtures"
)

// Type is a type of event. Each has its own order in a feed (A1).
type Type struct {
	ens.EventTypeDetail
	// One order event in this many yields an event of the type, so claims and payments refer to real orders.
	every       int64
	payloadName string
	payload     func(item fixtures.Order, seed uint64) any
}

// Orders is the index of order events in [Types].
const Orders = 0

// Types are the types on offer (D1, A9). Elsewhere a type is its index here.
var Types = [...]Type{
	{
		detail(ens.OrderEvents, "Sold, Ship Now", "An item was sold and is ready to ship."), 1, "Order",
		func(item fixtures.Order, _ uint64) any { return &item },
	},
	{
		detail("claim", "Claim Filed", "A buyer filed a claim against an item."), 20, "Claim",
		func(item fixtures.Order, seed uint64) any { return item.Claim(seed) },
	},
	{
		detail("payment", "Payment Received", "The payment for an item was credited."), 3, "Payment",
		func(item fixtures.Order, seed uint64) any { return item.Payment(seed) },
	},
}

func detail(eventType, name, description string) ens.EventTypeDetail {
	return ens.EventTypeDetail{EventType: eventType, EventTypeName: name, EventTypeDescription: description}
}

// TypeIndex finds an event type in [Types].
func TypeIndex(eventType string) (int, bool) {
	index := slices.IndexFunc(Types[:], func(t Type) bool { return t.EventType == eventType })
	return index, index >= 0
}
