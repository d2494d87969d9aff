package spapi

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/protocol"
)

// The defaults of S3, S6 and S8, and the bucket of getOrder, which is its own and no smaller.
const (
	tokenLife, accessLife   = 24 * time.Hour, time.Hour
	searchRate, searchBurst = 0.0056, 20
	orderRate, orderBurst   = 0.5, 30
)

// A seller is an account under SP-API's rules.
type seller struct {
	*orders
	rules *account.Account

	mu               sync.Mutex
	searches, single *rate.Limiter
	// Access tokens count from 1, and those up to expired are dead.
	issued, expired uint64
}

// A grant is the reply to the token exchange.
type grant struct {
	access access
	life   time.Duration
}

// Vary gives an account SP-API's rules.
func (Format) Vary(rules *account.Account, seed uint64) account.Variant {
	_, _ = rules.Tune(account.Tuning{ // these are valid
		TTL: account.InTurn(tokenLife), AccessTTL: account.InTurn(accessLife), CallRate: searchRate, Burst: searchBurst,
	}, time.Time{})
	return &seller{orders: newOrders(rules.Feed, seed), rules: rules}
}

func (s *seller) ExpireAccess() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expired = s.issued
}

func (s *seller) Answer(call *protocol.Call, trim account.Trim) (reply protocol.Reply, err error) {
	q, now := call.Own.(*query), s.rules.Clock.Now()
	if call.Operation == tokenExchange {
		return protocol.Reply{Own: s.grant(now)}, nil
	}
	allowed, err := s.admit(call.Operation, q.access, now)
	switch {
	case err != nil:
	case call.Operation == getOrder:
		reply.Own, err = s.order(q)
	case call.Until.After(now.Add(time.Second - 2*time.Minute)): // a client may round up
		err = protocol.Invalid("createdBefore or lastUpdatedBefore must be at least two minutes before now")
	default:
		reply, err = s.search(call, q, trim, now)
	}
	reply.Rate = allowed
	return reply, err
}

func (s *seller) grant(now time.Time) grant {
	_, life := s.rules.Tuning().AccessTTL.Bounds()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.issued++
	return grant{access{serial: s.issued, expires: now.Add(life)}, life}
}

// admit checks the access token, draws on the operation's bucket, and returns its rate.
func (s *seller) admit(operation string, token access, now time.Time) (float64, error) {
	tuning := s.rules.Tuning()
	s.mu.Lock()
	defer s.mu.Unlock()
	if token.serial == 0 { // an open mock takes any refresh token, but not none
		return 0, &protocol.Error{Code: protocol.AccessDenied}
	} else if token.serial <= s.expired || !s.rules.ForcedAccessExpiry && !now.Before(token.expires) {
		return 0, &protocol.Error{Code: protocol.ExpiredAccessToken, Message: "the access token has expired"}
	}
	bucket, limit, burst := &s.searches, rate.Limit(tuning.CallRate), tuning.Burst
	if operation == getOrder {
		bucket, limit, burst = &s.single, max(limit, orderRate), max(burst, orderBurst)
	}
	if *bucket == nil || (*bucket).Limit() != limit || (*bucket).Burst() != burst {
		*bucket = rate.NewLimiter(limit, burst)
	}
	if !(*bucket).AllowN(now, 1) {
		return 0, &protocol.Error{Code: protocol.Throttled, Message: "the quota of calls is spent"}
	}
	return float64(limit), nil
}

func (s *seller) order(q *query) ([]byte, error) {
	position, found := s.positionOf(q.orderID)
	if !found {
		return nil, &protocol.Error{Code: protocol.NotFound, Message: "no order has this orderId"}
	}
	_, latest := s.Versions(feed.Orders, position)
	return s.send(latest, q).JSON, nil
}

// search shows each order once, in its latest version: where that lies in the feed or, by creation, where its first does.
func (s *seller) search(call *protocol.Call, q *query, trim account.Trim, now time.Time) (protocol.Reply, error) {
	if s.rules.Obliging {
		s.chosen.CompareAndSwap(nil, &append(slices.Clip(q.marketplaces), amazonCom)[0])
	}
	// The window's end is taken first, so that nothing can arrive before it and miss the page (S12).
	end := cmp.Or(call.Until, s.windowEnd(now))
	reply, err := s.rules.AnswerPlainly(call, trim)
	reply.Own, reply.Events = end, make([]protocol.Event, len(reply.Events))
	for i := range reply.Events {
		position := reply.From + int64(i)
		first, latest := s.Versions(feed.Orders, position)
		if call.Manner == byCreation && position != first || call.Manner != byCreation && position != latest {
			continue
		}
		if order := s.send(latest, q); q.admits(order) {
			reply.Events[i] = order.Event
		} else {
			reply.Declined = append(reply.Declined, position)
		}
	}
	return reply, err
}

func (s *seller) windowEnd(now time.Time) time.Time {
	end := now.Add(-protocol.Lateness).Truncate(time.Second)
	if count, _ := s.feed.End(feed.Orders); count > 0 {
		return slices.MaxFunc([]time.Time{end, s.feed.Header(feed.Orders, count-1).Date}, time.Time.Compare)
	}
	return end
}

func (q *query) admits(order written) bool {
	among := func(wanted []string, value string) bool { return len(wanted) == 0 || slices.Contains(wanted, value) }
	return among(q.marketplaces, order.marketplace) && among(q.statuses, order.status) && among(q.fulfilledBy, order.fulfilledBy)
}
