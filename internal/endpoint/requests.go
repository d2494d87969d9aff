package endpoint

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/remote"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/wire"
)

var requestSteps = []definition{
	does("GetEvents is sent {EventsPerPage|QuantityLimit} {number}", nothing, (*World).sendNumber),
	does("GetMore is sent EventsPerPage {number}", aRead, func(w *World, ctx context.Context, args suite.Args) error {
		last := w.read.last()
		perPage, err := strconv.Atoi(args[0])
		if err = cmp.Or(err, w.sleepUntil(ctx, last.received.Add(last.page.PagingCookie.BackOffTime+timerMargin))); err != nil {
			return err
		}
		return w.keep(w.getMore(ctx, w.target.Service, ens.GetMoreRequest{PagingCookie: last.page.PagingCookie.Value, EventsPerPage: &perPage}, 0))
	}),
	does("GetEvents is sent neither StartDate nor QuantityLimit", nothing, func(w *World, ctx context.Context, _ suite.Args) error {
		return w.keep(w.getEvents(ctx, w.target.Service, ens.GetEventsRequest{EventType: ens.OrderEvents}))
	}),
	does(`GetEvents is sent the event type "{type}"`, nothing, func(w *World, ctx context.Context, args suite.Args) error {
		return w.keep(w.getEvents(ctx, w.target.Service, ens.GetEventsRequest{EventType: args[0], QuantityLimit: new(0)}))
	}),
	checks("it is refused with {InvalidParameter|UnsupportedEventType|InvalidPagingCookie}", nothing, (*World).checkRefused),

	checks(`the event type "{type}" {is|is not} supported`, nothing, func(w *World, ctx context.Context, args suite.Args) error {
		return w.checkSupported(ctx, args[0], strings.EqualFold(args[1], "is"))
	}),
	does("all event types are listed", nothing, func(w *World, ctx context.Context, _ suite.Args) error { return w.listTypes(ctx, "") }),
	does(`the event types that match "{pattern}" are listed`, nothing, func(w *World, ctx context.Context, args suite.Args) error {
		return w.listTypes(ctx, args[0])
	}),
	checks(`the list {has|lacks} "Sold, Ship Now"`, nothing, (*World).checkList),

	checks("an unknown token is refused, unless the endpoint is open to all", nothing, (*World).checkStranger),
	checks("the token works as the password of HTTP Basic", nothing, (*World).checkBasic),
}

func (w *World) keep(got reply, err error) error {
	w.answer = &got
	return err
}

func (w *World) sendNumber(ctx context.Context, args suite.Args) error {
	number, err := strconv.Atoi(args[1])
	if err != nil {
		return err
	}
	request := ens.GetEventsRequest{EventType: ens.OrderEvents, QuantityLimit: &number}
	if strings.EqualFold(args[0], "EventsPerPage") {
		request.QuantityLimit, request.EventsPerPage = new(1), &number
	}
	return w.keep(w.getEvents(ctx, w.target.Service, request))
}

var errNoCall = errors.New("this step must follow one that makes the call")

func (w *World) checkRefused(_ context.Context, args suite.Args) error {
	rule := "D4"
	if strings.EqualFold(args[0], string(ens.InvalidPagingCookie)) {
		rule = "A6"
	}
	switch {
	case w.answer == nil:
		return errNoCall
	case w.answer.fault == nil:
		return broke(rule, "the call was accepted, not refused with %s", args[0])
	case w.answer.fault.Code == ens.AccessDenied:
		return refusal(rule, "call", w.answer.fault)
	case !strings.EqualFold(string(w.answer.fault.Code), args[0]):
		return &breach{rule: rule, what: "the call got " + remote.Describe(w.answer.fault) + ", not " + args[0], incident: w.answer.fault.Code.DeadCookie()}
	}
	return nil
}

func (w *World) checkSupported(ctx context.Context, eventType string, want bool) error {
	var supported bool
	got, err := w.call(ctx, history.Entry{Operation: wire.IsEventTypeSupported}, func(ctx context.Context) (_ ens.Page, err error) {
		supported, err = w.target.Service.IsEventTypeSupported(ctx, eventType)
		return ens.Page{}, err
	})
	switch {
	case err != nil:
		return err
	case got.fault != nil:
		return refusal("D2", wire.IsEventTypeSupported, got.fault)
	case supported != want:
		return broke("D2", "Supported is %t for the type %q", supported, eventType)
	}
	return nil
}

func (w *World) listTypes(ctx context.Context, pattern string) error {
	return w.keep(w.call(ctx, history.Entry{Operation: wire.GetSupportedEventTypes}, func(ctx context.Context) (_ ens.Page, err error) {
		w.types, err = w.target.Service.GetSupportedEventTypes(ctx, pattern)
		return ens.Page{}, err
	}))
}

func (w *World) checkList(_ context.Context, args suite.Args) error {
	listed := slices.ContainsFunc(w.types, func(t ens.EventTypeDetail) bool {
		return t.EventType == ens.OrderEvents && t.EventTypeName == "Sold, Ship Now"
	})
	switch want := strings.EqualFold(args[0], "has"); {
	case w.answer == nil:
		return errNoCall
	case w.answer.fault != nil:
		return refusal("D3", wire.GetSupportedEventTypes, w.answer.fault)
	case want && !listed:
		return broke("D3", `the list lacks the type ssn, named "Sold, Ship Now"`)
	case listed && !want:
		return broke("D3", `the list has "Sold, Ship Now", which the pattern does not match`)
	}
	return nil
}

// admitted reports whether a read can be opened with the credentials.
func (w *World) admitted(ctx context.Context, as ens.Service) (bool, error) {
	if as == nil {
		return false, skip("credentials are part of the HTTP bindings, which this endpoint does not use")
	}
	got, err := w.getEvents(ctx, as, ens.GetEventsRequest{EventType: ens.OrderEvents, QuantityLimit: new(0)})
	if err == nil && got.fault != nil && got.fault.Code != ens.AccessDenied {
		err = broke("A10", "the call got %s, not AccessDenied or a page", remote.Describe(got.fault))
	}
	return got.fault == nil, err
}

func (w *World) checkStranger(ctx context.Context, _ suite.Args) error {
	open, err := w.admitted(ctx, w.target.anonymous)
	if err != nil {
		return err
	}
	if open && w.target.Closed {
		return broke("A10", "a call with no token was accepted, though the endpoint has accounts")
	}
	stranger, err := w.admitted(ctx, w.target.stranger)
	if err == nil && stranger && !open {
		return broke("A10", "a call with a made-up token was accepted")
	}
	return err
}

func (w *World) checkBasic(ctx context.Context, _ suite.Args) error {
	if _, err := w.open(ctx, ens.GetEventsRequest{QuantityLimit: new(0)}); err != nil {
		return err
	}
	admitted, err := w.admitted(ctx, w.target.basic)
	if err == nil && !admitted {
		return broke("A10", "the token was refused as the password of HTTP Basic")
	}
	return err
}
