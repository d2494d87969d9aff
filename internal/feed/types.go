package feed

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/enstest/enstest/fixtures"
	"github.com/enstest/enstest/internal/protocol"
)

// Type is a type of event. Each has its own order in a feed (A1).
type Type struct {
	protocol.EventTypeDetail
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
		detail(protocol.OrderEvents, "Sold, Ship Now", "An item was sold and is ready to ship."), 1, "Order",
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

func detail(eventType, name, description string) protocol.EventTypeDetail {
	return protocol.EventTypeDetail{EventType: eventType, EventTypeName: name, EventTypeDescription: description}
}

// TypeIndex finds an event type in [Types].
func TypeIndex(eventType string) (int, bool) {
	index := slices.IndexFunc(Types[:], func(t Type) bool { return t.EventType == eventType })
	return index, index >= 0
}

// ParseType is TypeIndex for what a person typed. No name means orders.
func ParseType(name string) (int, error) {
	kind, known := TypeIndex(cmp.Or(strings.ToLower(strings.TrimSpace(name)), protocol.OrderEvents))
	if !known {
		return 0, fmt.Errorf("the EventType %q is not ssn, claim or payment", name)
	}
	return kind, nil
}

// TypeNames lists the EventType of each of [Types].
func TypeNames() (names []string) {
	for _, t := range Types {
		names = append(names, t.EventType)
	}
	return names
}
