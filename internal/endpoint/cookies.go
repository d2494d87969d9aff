package endpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/remote"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/text"
)

var cookieSteps = []definition{
	does("a read that {has more pages|has reached the end|is idle}", nothing, (*World).openAt),
	does("it is followed to the end and polled once more", aRead, func(w *World, ctx context.Context, _ suite.Args) error {
		if err := w.read.until(ctx, shortRead); err != nil {
			return err
		}
		return w.read.next(ctx)
	}),
	checks("polling it {count} times brings a new cookie each time and no event twice", aRead, (*World).pollIdle),
	checks("polling keeps it alive beyond one TimeToLive", aRead, (*World).outliveTTL),
	checks("each of its cookies resumes at the same place when sent again", aRead, (*World).resendCookies),
	checks("its cookie is refused {at once|late in its BackOffTime}", aRead, (*World).sendEarly),
	checks("its cookie works once its BackOffTime has passed", aRead, func(w *World, ctx context.Context, _ suite.Args) error {
		return w.read.next(ctx)
	}),
	checks("its cookie works late in its TimeToLive", aRead, func(w *World, ctx context.Context, _ suite.Args) error {
		last := w.read.last()
		if err := w.sleepUntil(ctx, last.sent.Add(last.page.PagingCookie.TimeToLive*3/4)); err != nil {
			return err
		}
		return w.read.next(ctx)
	}),
	checks("each of its cookies is expired after its TimeToLive", aRead, (*World).sendLate),
	does("its cookie is sent {as junk|cut short|with one character changed|by another account}", aRead, (*World).sendSpoilt),
}

// shortRead is how many events a read that has more pages is opened on. Two make a page.
const shortRead = 6

func (w *World) openAt(ctx context.Context, args suite.Args) (err error) {
	state := strings.ToLower(args[0])
	if state == "has more pages" {
		return w.withEvents(ctx, shortRead, func() (enough bool, err error) {
			w.read, err = w.open(ctx, ens.GetEventsRequest{QuantityLimit: new(shortRead), EventsPerPage: new(2)})
			return err == nil && w.read.last().page.MorePagesAvailable, err
		})
	}
	if w.read, err = w.open(ctx, ens.GetEventsRequest{QuantityLimit: new(2), EventsPerPage: new(ens.MaxEventsPerPage)}); err != nil {
		return err
	}
	if err := w.read.drain(ctx); err != nil || state != "is idle" {
		return err
	}
	return w.read.next(ctx)
}

func (w *World) pollIdle(ctx context.Context, args suite.Args) error {
	// A cookie that holds its time in whole seconds can repeat within one.
	first := w.read.last()
	for poll := 0; poll < args.Int(0) || w.read.last().page.PagingCookie.Value == first.page.PagingCookie.Value; poll++ {
		if w.read.last().sent.Sub(first.received) > time.Second && w.read.last().page.PagingCookie.Value == first.page.PagingCookie.Value {
			return broke("D8", "polling an idle feed returns the cookie that was sent, not a new one")
		}
		if poll >= args.Int(0) {
			if err := w.sleepUntil(ctx, time.Now().Add(min(200*time.Millisecond, first.page.PagingCookie.TimeToLive/4))); err != nil {
				return err
			}
		}
		if err := w.read.next(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (w *World) outliveTTL(ctx context.Context, _ suite.Args) error {
	first := w.read.last()
	ttl := first.page.PagingCookie.TimeToLive
	if ttl > w.target.MaxWait {
		return w.sleepUntil(ctx, first.received.Add(ttl))
	}
	for w.read.last().sent.Before(first.received.Add(ttl + expiryMargin)) {
		last := w.read.last()
		if err := w.sleepUntil(ctx, last.sent.Add(last.page.PagingCookie.TimeToLive/3)); err != nil {
			return err
		}
		if err := w.read.next(ctx); err != nil {
			return err
		}
	}
	return nil
}

// resendCookies sends each cookie twice, and then goes back to the one before (D11).
func (w *World) resendCookies(ctx context.Context, _ suite.Args) error {
	type held struct {
		reply
		position int
	}
	var previous *held
	for w.read.last().page.MorePagesAvailable && len(w.read.events) < shortRead {
		current := &held{w.read.last(), len(w.read.events)}
		if err := w.read.next(ctx); err != nil {
			return err
		}
		for _, h := range []*held{current, previous} {
			if h == nil || time.Since(h.sent) > h.page.PagingCookie.TimeToLive/2 && h == previous {
				continue
			}
			again, err := w.read.follow(ctx, h.reply, h.position)
			if b, ok := errors.AsType[*breach](err); ok {
				b.rule, b.what = "D11", "on its second use, "+b.what
			}
			if err != nil {
				return err
			}
			want := w.read.events[h.position:]
			if len(want) > 0 && len(again.page.Events) == 0 && !again.page.MorePagesAvailable {
				return broke("D11", "a cookie that led to events led to none when sent again")
			}
			if err := sameEvents("D11", want, again.page.Events); err != nil {
				return err
			}
		}
		previous = current
	}
	return nil
}

// sendEarly counts an answer only if it came back before the back-off can have ended.
func (w *World) sendEarly(ctx context.Context, args suite.Args) error {
	last := w.read.last()
	cookie := last.page.PagingCookie
	if !strings.EqualFold(args[0], "at once") {
		if err := w.sleepUntil(ctx, last.sent.Add(cookie.BackOffTime*7/10)); err != nil {
			return err
		}
	}
	unproven := &retry{skip(fmt.Sprintf("a BackOffTime of %s is too short to prove that a call was early", text.Brief(cookie.BackOffTime)))}
	if cookie.BackOffTime <= timerMargin {
		return unproven
	}
	before := len(w.entries)
	got, err := w.getMore(ctx, w.target.Service, ens.GetMoreRequest{PagingCookie: cookie.Value}, len(w.read.events))
	if len(w.entries) > before+1 {
		unproven = &retry{skip("early calls kept getting Throttled or an error, never BackOffNotElapsed")}
	}
	age := got.received.Sub(last.sent)
	switch {
	case err != nil:
		return err
	case got.fault != nil && got.fault.Code == ens.BackOffNotElapsed && got.fault.RetryAfter <= 0:
		return broke("D9", "BackOffNotElapsed came with no RetryAfter above 0")
	case got.fault != nil && got.fault.Code == ens.BackOffNotElapsed:
		return nil
	case age >= cookie.BackOffTime-timerMargin:
		return unproven
	case got.fault != nil:
		return &breach{rule: "D9", what: "an early call got " + remote.Describe(got.fault) + ", not BackOffNotElapsed", incident: got.fault.Code.DeadCookie()}
	}
	return broke("D9", "a cookie with a BackOffTime of %s was accepted within %s", text.Brief(cookie.BackOffTime), text.Brief(age))
}

const expiryMargin = 50 * time.Millisecond

func (w *World) sendLate(ctx context.Context, _ suite.Args) error {
	// Each is tried as soon as it is due, since its first use must not have lengthened its life.
	due := func(r reply) time.Time { return r.received.Add(r.page.PagingCookie.TimeToLive) }
	for _, page := range slices.SortedFunc(slices.Values(w.read.pages), func(a, b reply) int { return due(a).Compare(due(b)) }) {
		if err := w.checkExpired(ctx, page); err != nil {
			return err
		}
	}
	return nil
}

func (w *World) checkExpired(ctx context.Context, last reply) error {
	cookie := last.page.PagingCookie
	if err := w.sleepUntil(ctx, last.received.Add(cookie.TimeToLive+expiryMargin)); err != nil {
		return err
	}
	got, err := w.getMore(ctx, w.target.Service, ens.GetMoreRequest{PagingCookie: cookie.Value}, len(w.read.events))
	switch {
	case err != nil:
		return err
	case got.fault == nil:
		return broke("D10", "a cookie with a TimeToLive of %s was accepted after %s", text.Brief(cookie.TimeToLive), text.Brief(got.sent.Sub(last.received)))
	case got.fault.Code != ens.ExpiredPagingCookie:
		return &breach{rule: "D10", what: "an expired cookie got " + remote.Describe(got.fault) + ", not ExpiredPagingCookie", incident: got.fault.Code.DeadCookie()}
	}
	return nil
}

func (w *World) sendSpoilt(ctx context.Context, args suite.Args) error {
	last, service := w.read.last(), w.target.Service
	cookie := last.page.PagingCookie.Value
	// Changing a short cookie, such as a counter, could make another genuine one.
	const short = 16
	switch how, middle := strings.ToLower(args[0]), len(cookie)/2; {
	case how == "as junk":
		cookie = "not-a-cookie"
	case how == "by another account" && w.target.Other == nil:
		return skip("it needs a second account; pass --other-token")
	case how == "by another account":
		service = w.target.Other
	case len(cookie) < short:
		cookie = cookie[:middle] + "~"
	case how == "cut short":
		cookie = cookie[:middle]
	default:
		cookie = cookie[:middle] + cmp.Or(strings.Trim("7", cookie[middle:middle+1]), "3") + cookie[middle+1:]
	}
	if err := w.sleepUntil(ctx, last.received.Add(last.page.PagingCookie.BackOffTime+timerMargin)); err != nil {
		return err
	}
	got, err := w.getMore(ctx, service, ens.GetMoreRequest{PagingCookie: cookie}, 0)
	if w.answer = &got; got.fault != nil && got.fault.Code == ens.AccessDenied && service == w.target.Other {
		return errors.New("the endpoint answered AccessDenied; check --other-token")
	}
	return err
}
