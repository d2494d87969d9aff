package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

const (
	callTimeout = 30 * time.Second
	maxTries    = 12
	// timerMargin allows for a server that rounds its times to milliseconds.
	timerMargin = 3 * time.Millisecond
)

// A reply is how one call ended. The service made it at some time between sent and received.
type reply struct {
	protocol.Reply
	fault          *protocol.Error
	sent, received time.Time
}

// free is when the page's back-off has surely passed.
func (r reply) free() time.Time { return r.received.Add(r.PagingCookie.BackOffTime + timerMargin) }

func getEvents(request protocol.GetEventsRequest) protocol.Call {
	request.EventType = cmp.Or(request.EventType, protocol.OrderEvents)
	return protocol.Call{Operation: protocol.GetEvents, GetEventsRequest: request}
}

func getMore(cookie string, perPage *int) protocol.Call {
	return protocol.Call{Operation: protocol.GetMore, PagingCookie: cookie, GetEventsRequest: protocol.GetEventsRequest{EventsPerPage: perPage}}
}

// call waits out Throttled and retries passing errors. A fault that stays is in the reply. The history numbers the page's
// events from position.
func (s *Session) call(as protocol.Service, call protocol.Call, position int) reply {
	if lacking := s.wire.Unsaid(call); lacking != "" {
		s.needs(lacking)
	}
	var unanswered time.Duration
	for tries := 1; ; tries++ {
		r, err := s.send(as, call, position)
		unanswered += r.received.Sub(r.sent)
		fault, rest := protocol.FaultOf(err), 25*time.Millisecond<<min(tries, 5)
		passing := fault.Code == protocol.InternalError || fault.Code == protocol.ServiceUnavailable ||
			s.relaying && !fault.Code.Permanent() && !fault.Code.DeadCookie()
		switch {
		case errors.Is(err, protocol.ErrMalformed):
			broke("binding", "%v", err)
		case fault.Code == protocol.WrongAddress:
			abort("the endpoint gives no ENS reply: " + fault.Message)
		case err == nil && s.relaying: // a client's reads are one read to the endpoint (A11)
			s.holdUntil(r.free())
			return r
		case fault.Code == protocol.Throttled:
			tries--
			s.holdUntil(r.received.Add(max(fault.RetryAfter, rest) + timerMargin))
		case err == nil || fault.Code != "" && (tries == maxTries || !passing):
			return r
		case tries == maxTries || unanswered >= 2*callTimeout:
			abort("the endpoint gives no ENS reply: " + err.Error())
		case fault.RetryAfter > 0:
			s.holdUntil(r.received.Add(max(fault.RetryAfter, rest) + timerMargin))
		default:
			s.sleepUntil(r.received.Add(rest))
		}
	}
}

// send makes and records one call.
func (s *Session) send(as protocol.Service, call protocol.Call, position int) (r reply, err error) {
	lifetime := s.ctx
	if budget := cmp.Or(s.MaxCalls, DefaultMaxCalls); s.relaying && s.Calls.Load() >= budget {
		abort(fmt.Sprintf("the budget of %d calls to the endpoint is spent; raise --max-calls", budget))
	} else if s.relaying {
		lifetime = cmp.Or(s.Lifetime, context.Background())
	}
	s.sleepUntil(s.holdUntil(time.Time{}))
	ctx, cancel := context.WithTimeout(lifetime, callTimeout)
	defer cancel()
	s.Calls.Add(1)
	r.sent = time.Now()
	r.Reply, err = call.Send(ctx, as)
	r.received, r.From = time.Now(), int64(position)
	r.fault, _ = errors.AsType[*protocol.Error](err)

	entry := call.Entry()
	entry.Seq, entry.At, entry.Done, entry.Lost = len(s.entries)+1, r.sent.Sub(s.began), r.received.Sub(s.began), err != nil && r.fault == nil
	if r.fault != nil {
		entry.Code, entry.Wait = protocol.Code(describe(r.fault)), r.fault.RetryAfter
	} else if err == nil {
		entry.SetPage(&r.Reply)
	}
	s.entries = append(s.entries, entry)
	return r, err
}

// sleepUntil holds a check to MaxWait in all, and the relay to MaxWait at a time.
func (s *Session) sleepUntil(moment time.Time) {
	wait, limit := max(time.Until(moment), 0), cmp.Or(s.MaxWait, DefaultMaxWait)
	if s.waited += wait; s.relaying && wait > limit+timerMargin {
		abort(fmt.Sprintf("the endpoint asks for a wait of %s; try later, or raise --max-wait", words.Brief(wait)))
	} else if !s.relaying && s.waited > limit {
		skip("it would wait at least %s, and --max-wait is %s", words.Brief(s.waited), limit)
	}
	if err := clock.Sleep(s.ctx, wait); err != nil {
		abort(err.Error())
	}
}

func (s *Session) sleep(d time.Duration) { s.sleepUntil(time.Now().Add(d)) }

func (s *Session) emit(batch protocol.Batch) {
	if err := s.Emit(s.ctx, batch); err != nil {
		giveUp(err.Error())
	}
}
