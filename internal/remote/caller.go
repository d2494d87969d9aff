// Package remote supplies scenarios with a real endpoint's events, as one well-behaved reader of it.
package remote

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/pause"
	"github.com/enstest/enstest/internal/text"
)

const (
	callTimeout = 30 * time.Second
	maxFailures = 8
)

// call makes one paging call within the budget. It honours every wait and sits out passing errors.
func (e *Endpoint) call(ctx context.Context, operation func(context.Context) (ens.Page, error)) (ens.Page, error) {
	for failures := 0; ; {
		if e.calls >= e.MaxCalls {
			return ens.Page{}, fmt.Errorf("the budget of %d calls to the endpoint is spent; raise --max-calls", e.MaxCalls)
		}
		if wait := time.Until(e.notBefore); wait > e.MaxWait {
			return ens.Page{}, fmt.Errorf("the endpoint asks for a wait of %s; try later, or raise --max-wait", text.Brief(wait))
		}
		if err := pause.For(ctx, time.Until(e.notBefore)); err != nil {
			return ens.Page{}, err
		}
		e.calls++
		// A call is seen through even if its scenario ends, so that the wait in its reply is not lost.
		bounded, cancel := context.WithTimeout(e.lifetime, callTimeout)
		page, err := operation(bounded)
		cancel()
		fault := ens.FaultOf(err)
		if fault.Code != ens.Throttled {
			failures++
		}
		switch {
		case err == nil:
			e.notBefore = time.Now().Add(page.PagingCookie.BackOffTime)
			return page, nil
		case fault.Code.DeadCookie():
			return page, err
		case fault.Code == ens.AccessDenied:
			return page, errors.New("the endpoint answered AccessDenied; check --token")
		case fault.Code.Permanent() || errors.Is(err, ens.ErrMalformed) || failures == maxFailures:
			return page, fmt.Errorf("the endpoint failed, and the client is not to blame: %s", Describe(err))
		}
		e.notBefore = time.Now().Add(max(fault.RetryAfter, 25*time.Millisecond<<failures))
	}
}

// Describe words an error without the endpoint's own message, which may quote a token or a buyer.
func Describe(err error) string {
	if code := ens.FaultOf(err).Code; code != "" {
		return text.Printable(text.Clip(string(code), 40))
	}
	return err.Error()
}
