package spapi

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/protocol"
)

// orders shows a feed's order events as orders and changes to them. After the backlog, every third event is a change (S5).
// The changes go through the orders in turn, from the backlog's last few on, so either version is found from the other by
// arithmetic. An event that is no later than the order which it would change is a new order instead.
type orders struct {
	feed    *feed.Feed
	seed    uint64
	backlog atomic.Int64
	// chosen is the marketplace, once a client has had its say.
	chosen atomic.Pointer[string]

	mu sync.Mutex
	// asked has the parts that each version has been asked for with, since a store is held to those alone. Past its
	// limit, and for a version never sent, those of the last call stand in.
	asked     map[int64]uint32
	lastAsked uint32
}

const changeEvery, changedInBacklog = 3, 20

const maxRemembered = 200_000

func newOrders(events *feed.Feed, seed uint64) *orders {
	return &orders{feed: events, seed: seed, asked: map[int64]uint32{}, lastAsked: math.MaxUint32}
}

// send returns the version at a position, with the parts that the query names. A client that wanted others on its read's
// first page wants them for every order, and loses them by not asking again.
func (o *orders) send(position int64, q *query) written {
	o.mu.Lock()
	if o.lastAsked = q.included | q.first.Included; len(o.asked) < maxRemembered {
		o.asked[position] |= o.lastAsked
	}
	o.mu.Unlock()
	return o.write(position, q.included)
}

func (o *orders) partsAsked(position int64) uint32 {
	o.mu.Lock()
	defer o.mu.Unlock()
	if included, known := o.asked[position]; known {
		return included
	}
	return o.lastAsked
}

func (o *orders) marketplace() string { return *cmp.Or(o.chosen.Load(), new(amazonCom)) }

func (o *orders) EndBacklog(count int64) { o.backlog.Store(count) }

func (o *orders) Versions(_ int, position int64) (first, latest int64) {
	backlog := o.backlog.Load()
	firstChanged, since := max(backlog-changedInBacklog, 0), position-backlog
	first, latest = position, position
	switch {
	case position < firstChanged:
		return first, latest
	case since%changeEvery == changeEvery-1:
		if first = firstChanged + since/changeEvery; first > backlog {
			first += (first - backlog) / (changeEvery - 1)
		}
	default:
		latest = backlog + (position-max(since, 0)/changeEvery-firstChanged)*changeEvery + changeEvery - 1
	}
	if end, _ := o.feed.End(feed.Orders); latest >= end || !o.date(first).Before(o.date(latest)) {
		return position, position
	}
	return first, latest
}

func (o *orders) date(position int64) time.Time { return o.feed.Header(feed.Orders, position).Date }

func (o *orders) Header(kind int, position int64) protocol.Event {
	first, _ := o.Versions(kind, position)
	event := protocol.Event{ID: o.id(first), Type: protocol.OrderEvents, Date: o.date(position)}
	if position != first {
		event.ID += " as changed"
	}
	return event
}

func (o *orders) Read(_ int, from, to int64) (events []protocol.Event) {
	for position := from; position < to; position++ {
		events = append(events, o.write(position, o.partsAsked(position)).Event)
	}
	return events
}

// An orderId is its first version's position, scrambled by a multiplication that can be undone.
const idRange, scramble, unscramble = 100_000_000_000_000, 61_803_398_874_989, 11_140_700_215_909

func times(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	return bits.Rem64(high, low, idRange)
}

func (o *orders) id(position int64) string {
	n := times(uint64(position)+o.seed%idRange, scramble)
	return fmt.Sprintf("11%d-%07d-%07d", 1+n%4, n/1e7, n%1e7)
}

func (o *orders) positionOf(id string) (int64, bool) {
	n, _ := strconv.ParseUint(strings.ReplaceAll(id[min(len(id), 4):], "-", ""), 10, 64) // what is no id fails below
	position := int64((times(n, unscramble) + idRange - o.seed%idRange) % idRange)
	end, _ := o.feed.End(feed.Orders)
	return position, position < end && o.Header(feed.Orders, position).ID == id
}
