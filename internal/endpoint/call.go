package endpoint

import (
	"context"
	"errors"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/remote"
)

const (
	callTimeout = 30 * time.Second
	maxTries    = 10
)

// A reply is how one call ended. The service made it at some time between sent and received.
type reply struct {
	page           ens.Page
	fault          *ens.Error
	sent, received time.Time
}

// call records a call, waits out Throttled and retries passing errors. A fault that stays is in the reply.
func (w *World) call(ctx context.Context, entry history.Entry, operation func(context.Context) (ens.Page, error)) (reply, error) {
	var unanswered time.Duration
	for tries := 1; ; tries++ {
		w.target.mu.Lock()
		throttledUntil := w.target.throttledUntil
		w.target.mu.Unlock()
		if err := w.sleepUntil(ctx, throttledUntil); err != nil {
			return reply{}, err
		}
		bounded, cancel := context.WithTimeout(ctx, callTimeout)
		r := reply{sent: time.Now()}
		page, err := operation(bounded)
		r.page, r.received = page, time.Now()
		cancel()
		r.fault, _ = errors.AsType[*ens.Error](err)
		w.record(entry, r, err)
		unanswered += r.received.Sub(r.sent)

		rest := min(25*time.Millisecond<<min(tries, 5), 400*time.Millisecond)
		switch code := ens.FaultOf(err).Code; {
		case errors.Is(err, ens.ErrMalformed):
			return r, broke("binding", "%v", err)
		case code == ens.Throttled:
			tries--
			w.target.mu.Lock()
			if until := r.received.Add(max(r.fault.RetryAfter, rest) + timerMargin); until.After(w.target.throttledUntil) {
				w.target.throttledUntil = until
			}
			w.target.mu.Unlock()
			continue
		case err == nil, code != "" && (tries == maxTries || code != ens.InternalError && code != ens.ServiceUnavailable):
			return r, nil
		case tries == maxTries || unanswered >= 2*callTimeout:
			return r, unreachable("the endpoint gives no ENS reply: " + remote.Describe(err))
		}
		if err := w.sleepUntil(ctx, r.received.Add(rest)); err != nil {
			return r, err
		}
	}
}

func (w *World) record(entry history.Entry, r reply, err error) {
	entry.Seq, entry.Kind, entry.At, entry.Done = len(w.entries)+1, history.Call, r.sent.Sub(w.began), r.received.Sub(w.began)
	switch {
	case r.fault != nil:
		entry.Code, entry.Wait = ens.Code(remote.Describe(r.fault)), r.fault.RetryAfter
	case err != nil:
		entry.Lost = true
	case entry.Paging():
		entry.Count, entry.More = len(r.page.Events), r.page.MorePagesAvailable
		entry.Issued, entry.Wait = history.Fingerprint(r.page.PagingCookie.Value), r.page.PagingCookie.BackOffTime
	}
	w.entries = append(w.entries, entry)
}

func (w *World) getEvents(ctx context.Context, service ens.Service, request ens.GetEventsRequest) (reply, error) {
	entry := history.Entry{Operation: history.GetEvents, StartDate: request.StartDate, Limit: request.QuantityLimit, PerPage: request.EventsPerPage}
	return w.call(ctx, entry, func(ctx context.Context) (ens.Page, error) { return service.GetEvents(ctx, request) })
}

// getMore numbers the page's events from position.
func (w *World) getMore(ctx context.Context, service ens.Service, request ens.GetMoreRequest, position int) (reply, error) {
	entry := history.Entry{Operation: history.GetMore, Cookie: history.Fingerprint(request.PagingCookie), From: int64(position), PerPage: request.EventsPerPage}
	return w.call(ctx, entry, func(ctx context.Context) (ens.Page, error) { return service.GetMore(ctx, request) })
}

// refusal is the error for a fault in answer to a call that should have worked.
func refusal(rule, operation string, fault *ens.Error) error {
	switch fault.Code {
	case ens.AccessDenied:
		return unreachable("the endpoint answered AccessDenied; check --token")
	case ens.InternalError, ens.ServiceUnavailable:
		return errors.New("the endpoint keeps answering " + string(fault.Code))
	}
	return broke(rule, "a valid %s was refused with %s", operation, remote.Describe(fault))
}
