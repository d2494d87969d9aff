package mockserver_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/testkit"
	"github.com/enstest/enstest/mockserver"
)

func TestACookieOutlivesTheMockThatIssuedIt(t *testing.T) {
	ctx, config := t.Context(), mockserver.Config{InMemory: true, Backlog: 6, Seed: 1, Start: time.Now().Add(-time.Hour)}
	first := mockserver.Start(t, config)
	page := testkit.Must(first.Client().GetEvents(ctx, fromTheStart(3)))
	testkit.Check(t, first.Reset(ctx))
	for _, same := range []*mockserver.Server{first, mockserver.Start(t, config)} {
		rest := testkit.Must(same.Client().GetMore(ctx, after(page)))
		testkit.Equal(t, testkit.Must(same.Verdict(ctx, ids(append(page.Events, rest.Events...)))).Conforms, true)
	}

	config.Seed = 2
	other := mockserver.Start(t, config)
	testkit.Equal(t, code(other.Client().GetMore(ctx, after(page))), ens.InvalidPagingCookie)
	testkit.Equal(t, testkit.Must(other.Verdict(ctx, ids(append(page.Events, drain(t, other.Client(), fromTheStart(3))...)))).Conforms, true)
	page.PagingCookie.Value += "x"
	testkit.Equal(t, code(other.Client().GetMore(ctx, after(page))), ens.InvalidPagingCookie)
	testkit.Contains(t, testkit.Must(other.Verdict(ctx, nil)).Report, "altered-cookie")
}

func TestAVerdictDuringAThrottleIsInconclusive(t *testing.T) {
	mock, ctx := mockserver.Start(t, mockserver.Config{InMemory: true, Backlog: 6, Faults: []mockserver.Fault{{Kind: "throttled", Call: 2, Wait: time.Hour}}}), t.Context()
	page := testkit.Must(mock.Client().GetEvents(ctx, fromTheStart(3)))
	testkit.Equal(t, code(mock.Client().GetMore(ctx, after(page))), ens.Throttled)
	verdictAfter := func(d time.Duration, stored []ens.Event) mockserver.Verdict {
		testkit.Check(t, mock.Advance(ctx, d))
		return testkit.Must(mock.Verdict(ctx, ids(stored)))
	}
	testkit.Equal(t, verdictAfter(time.Minute, page.Events).Inconclusive, true)
	testkit.Contains(t, verdictAfter(0, page.Events[1:]).Report, "lacks 1 of")
	testkit.Contains(t, verdictAfter(time.Hour, page.Events).Report, "lacks 3 of")
}

func TestAVerdictCoversEachTypeThatTheStoreShows(t *testing.T) {
	mock, ctx := mockserver.Start(t, mockserver.Config{InMemory: true, Backlog: 60}), t.Context()
	orders := ids(drain(t, mock.Client(), fromTheStart(100)))
	claims := ids(drain(t, mock.Client(), ens.GetEventsRequest{EventType: "claim", StartDate: longAgo}))
	checked := func(stored []string) string {
		verdict := testkit.Must(mock.Verdict(ctx, stored))
		return fmt.Sprint(verdict.Conforms, verdict.Checked, verdict.Report)
	}
	for query, want := range map[string]string{"type=ssn&type=payment": `"inconclusive":true`, "guarantees=at-least-once": "unknown query key"} {
		_, _, reply := send(t, mock, "POST", "/control/verdict?"+query, strings.Join(orders, "\n"))
		testkit.Contains(t, reply, want)
	}
	testkit.Contains(t, checked(orders), "true [Streams: ssn; calls only of claim")
	testkit.Contains(t, checked(slices.Concat(orders, claims)), "true [Streams: claim, ssn (63 events")
	testkit.Contains(t, checked(slices.Concat(orders, claims[1:])), "lacks 1 of the 3 events due (claim)")
}

func TestASOAPCallIsChallengedAsHTTPStacksExpect(t *testing.T) {
	mock := mockserver.Start(t, mockserver.Config{InMemory: true, Accounts: []mockserver.Account{{Name: "a", Token: "secret"}}})
	status, header, reply := send(t, mock, "POST", "/ens", `<Envelope xmlns="http://schemas.xmlsoap.org/soap/envelope/"><Body><GetEvents xmlns="urn:enstest:ens:1"/></Body></Envelope>`)
	testkit.Contains(t, fmt.Sprint(status, header["Www-Authenticate"], reply), "401 [Basic", "<Code>AccessDenied</Code>")
}
