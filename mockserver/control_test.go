package mockserver_test

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/tap"
	"github.com/enstest/enstest/internal/testkit"
	"github.com/enstest/enstest/mockserver"
)

func TestEachFaultAsAClientSeesIt(t *testing.T) {
	seenAs := map[string]string{
		"down": "ServiceUnavailable", "expire-access": "4 events", // ENS has no access tokens
		"internal-error": "InternalError", "unavailable": "ServiceUnavailable", "outage": "ServiceUnavailable", "throttled": "Throttled",
		"bad-gateway": "HTTP 502", "hang": "deadline exceeded", "latency": "deadline exceeded", "reset": "GetMore: read", "lost-reply": "GetMore: EOF",
		"gateway-outage": "HTTP 502", "network-outage": "GetMore: read",
		"cut-body": "unexpected EOF", "stall-body": "deadline exceeded", "expire": "ExpiredPagingCookie", "invalid-cookie": "InvalidPagingCookie",
		"split-reply": "4 events", "expire-older": "4 events", "short-page": "2 events", "empty-page": "0 events", "unknown-fields": "FutureFlag",
	}
	for _, kind := range slices.DeleteFunc(slices.Clone(tap.Kinds), func(k tap.Kind) bool { return k.ScenarioOnly }) {
		t.Run(kind.Name, func(t *testing.T) {
			want := cmp.Or(seenAs[kind.Name], "a row in this test's table")
			fault, ctx := mockserver.Fault{Kind: kind.Name, Call: 2}, t.Context()
			if kind.Name == "latency" {
				fault.Wait = time.Hour
			}
			client := &ens.Client{Endpoint: mockserver.Start(t, mockserver.Config{Backlog: 20, Faults: []mockserver.Fault{fault}}).URL()}
			more := after(testkit.Must(client.GetEvents(ctx, fromTheStart(4))))
			if want == "deadline exceeded" {
				var cancel func()
				ctx, cancel = context.WithTimeout(ctx, 50*time.Millisecond)
				defer cancel()
			}
			page, err := client.GetMore(ctx, more)
			seen := fmt.Sprint(err)
			if err == nil {
				seen = fmt.Sprintf("%d events %s", len(page.Events), page.Events)
			}
			testkit.Contains(t, seen, want)
		})
	}
}

func TestASeedRepeatsRandomFaultsAndValues(t *testing.T) {
	run := func(seed uint64) (trace string) {
		config := testkit.Must(mockserver.Profile("hostile"))
		config.Seed, config.InMemory, config.Rate = seed, true, nil
		mock := mockserver.Start(t, config)
		testkit.Check(t, mock.Freeze(t.Context(), true))
		for range 100 {
			page, err := mock.Client().GetEvents(t.Context(), fromTheStart(200))
			trace += fmt.Sprintln(ids(page.Events), page.PagingCookie.BackOffTime, page.PagingCookie.TimeToLive, err)
			testkit.Check(t, mock.Advance(t.Context(), 2*time.Second))
		}
		return trace
	}
	testkit.Equal(t, run(1), run(1))
	if run(1) == run(2) {
		t.Error("two seeds gave the same run")
	}
}

func TestControlOfARemoteMock(t *testing.T) {
	ctx := t.Context()
	mock := mockserver.Start(t, mockserver.Config{Backlog: 2, ControlToken: "key"})
	testkit.Fails(t, testkit.Must(mockserver.Dial(mock.URL(), "wrong", nil)).Expire(ctx), "needs its token")
	control := testkit.Must(testkit.Must(mockserver.Dial(mock.URL(), "key", nil)).NewAccount(ctx))
	client := control.Client()
	first := drain(t, client, fromTheStart(9))

	testkit.Check(t, control.Freeze(ctx, true))
	testkit.Check(t, control.Tune(ctx, mockserver.Tuning{BackOff: mockserver.Fixed(time.Minute)}))
	testkit.Fails(t, control.Tune(ctx, mockserver.Tuning{TTL: mockserver.Fixed(time.Second)}), "must be below ttl")
	more := after(testkit.Must(client.GetEvents(ctx, fromTheStart(9))))
	testkit.Check(t, control.EmitEvents(ctx, map[string]any{"EventId": "mine", "Order": map[string]string{"OrderId": "1"}}))
	testkit.Equal(t, code(client.GetMore(ctx, more)), ens.BackOffNotElapsed)
	testkit.Check(t, control.Advance(ctx, time.Minute))
	testkit.Check(t, control.AddFault(ctx, mockserver.Fault{Kind: "outage"}))
	testkit.Equal(t, code(client.GetMore(ctx, more)), ens.ServiceUnavailable)
	testkit.Check(t, control.ClearFaults(ctx))
	testkit.Equal(t, ids(testkit.Must(client.GetMore(ctx, more)).Events), []string{"mine"})

	states := testkit.Must(control.Accounts(ctx))
	testkit.Equal(t, []int64{states[0].Events, states[0].Lag, states[1].Events, states[1].Lag, states[1].Violations}, []int64{2, 2, 3, 0, 1})
	testkit.Contains(t, testkit.Must(control.History(ctx))[3].Summary, "BackOffNotElapsed, retry after 1m0s")

	testkit.Check(t, control.Reset(ctx))
	testkit.Equal(t, code(client.GetMore(ctx, more)), ens.InvalidPagingCookie)
	testkit.Equal(t, ids(drain(t, client, fromTheStart(9))), ids(first))
	testkit.Check(t, control.Remove(ctx))
	testkit.Fails(t, control.Expire(ctx), "unknown account")
}

func TestVerdictsOutliveTheHistory(t *testing.T) {
	mock, ctx := mockserver.Start(t, mockserver.Config{InMemory: true, Backlog: 3000}), t.Context()
	verdict := func(stored []string) mockserver.Verdict { return testkit.Must(mock.Verdict(ctx, stored)) }
	testkit.Equal(t, verdict(nil), mockserver.Verdict{Inconclusive: true, Findings: []mockserver.Finding{}, Report: "no client has read this account's feed", Checked: []string{}})

	events := drain(t, mock.Client(), fromTheStart(1))
	stored := ids(events)
	history := testkit.Must(mock.History(ctx))
	testkit.Equal(t, []int{len(history), history[0].Seq, testkit.Must(mock.Accounts(ctx))[0].Calls}, []int{1000, 2001, 3000})
	testkit.Equal(t, verdict(stored).Conforms, true)
	testkit.Contains(t, verdict(stored[1:]).Report, "missed-event: the store lacks 1 of the 3000", stored[0])
	testkit.Contains(t, verdict(append(stored, stored[5], "junk-1")).Report, "duplicate-event", "unknown-event")
	objects := []string{`{"EventId":"` + stored[0] + `","Order":{"Total":0}}`, string(events[1].JSON), string(events[2].JSON)}
	testkit.Contains(t, verdict(append(objects, stored[3:]...)).Report, "corrupt-event", "Order.Total")

	testkit.Check(t, mock.AddFault(ctx, mockserver.Fault{Kind: "hang"}))
	testkit.Equal(t, verdict(stored).Report, `the fault "hang" never struck`)
	testkit.Check(t, mock.Emit(ctx, mockserver.Batch{Count: 1_000_000_000}))
	testkit.Equal(t, verdict(stored).Report, "the client has not had time to drain the feed")
	testkit.Check(t, mock.Advance(ctx, 3*time.Second))
	testkit.Contains(t, verdict(stored).Report, "lacks 1000000000 of")
}

func TestAWaitCountsWhetherSleptOrSkipped(t *testing.T) {
	mock, ctx := mockserver.Start(t, mockserver.Config{InMemory: true, Backlog: 1, Tuning: mockserver.Tuning{BackOff: mockserver.Fixed(20 * time.Millisecond)}}), t.Context()
	testkit.Check(t, mock.Freeze(ctx, true))
	page := testkit.Must(mock.Client().GetEvents(ctx, fromTheStart(1)))
	time.Sleep(20 * time.Millisecond)
	testkit.Equal(t, code(mock.Client().GetMore(ctx, after(page))), ens.BackOffNotElapsed)
	testkit.Check(t, mock.Advance(ctx, 20*time.Millisecond))
	next := testkit.Must(mock.Client().GetMore(ctx, after(page)))
	testkit.Check(t, mock.Advance(ctx, 20*time.Millisecond))
	testkit.Equal(t, code(mock.Client().GetMore(ctx, after(next))), "")
	testkit.Equal(t, testkit.Must(mock.Verdict(ctx, ids(page.Events))).Conforms, true)
}

func TestAVerdictNeedsEventsAndAllowsAReplayAtLeastOnce(t *testing.T) {
	mock, ctx := mockserver.Start(t, mockserver.Config{InMemory: true, Backlog: 2}), t.Context()
	drain(t, mock.Client(), ens.GetEventsRequest{EventType: "ssn", QuantityLimit: new(0)})
	testkit.Equal(t, testkit.Must(mock.Verdict(ctx, nil)).Inconclusive, true)

	testkit.Check(t, mock.Reset(ctx))
	twice := strings.Join(ids(append(drain(t, mock.Client(), fromTheStart(1)), drain(t, mock.Client(), fromTheStart(1))...)), "\n")
	for guarantee, want := range map[string]string{"at-least-once": `"conforms":true`, "exactly-once": "duplicate-event"} {
		_, _, reply := send(t, mock, "POST", "/control/verdict?guarantee="+guarantee, twice)
		testkit.Contains(t, reply, want)
	}
}

func TestControlIsClosedToOtherPagesAndHosts(t *testing.T) {
	open, locked := mockserver.Start(t, mockserver.Config{InMemory: true}), mockserver.Start(t, mockserver.Config{InMemory: true, ControlToken: "key"})
	const here, elsewhere = "127.0.0.1:1", "192.0.2.1:1"
	for name, c := range map[string]struct {
		mock                      *mockserver.Server
		from, host, header, value string
		want                      int
	}{
		"curl":               {open, here, "localhost:8080", "Accept", "*/*", 200},
		"IPv6":               {open, "[::1]:1", "[::1]:8080", "Accept", "*/*", 200},
		"the live page":      {open, here, "127.0.0.1:8080", "Origin", "http://127.0.0.1:8080", 200},
		"another site":       {open, here, "127.0.0.1:8080", "Origin", "https://other.example", 403},
		"another port":       {open, here, "127.0.0.1:8080", "Origin", "http://127.0.0.1:3000", 403},
		"a sandboxed page":   {open, here, "127.0.0.1:8080", "Origin", "null", 403},
		"an image tag":       {open, here, "127.0.0.1:8080", "Sec-Fetch-Site", "cross-site", 403},
		"a rebound name":     {open, here, "other.example:8080", "Origin", "http://other.example:8080", 403},
		"another host":       {open, elsewhere, "localhost:8080", "Accept", "*/*", 403},
		"with the token":     {locked, elsewhere, "mock:8080", "Authorization", "Bearer key", 200},
		"without the token":  {locked, here, "localhost:8080", "Accept", "*/*", 401},
		"with a wrong token": {locked, elsewhere, "mock:8080", "Authorization", "Bearer ke", 401},
	} {
		for method, path := range map[string]string{"POST": "/control/expire", "GET": "/control/history"} {
			request, recorder := httptest.NewRequestWithContext(t.Context(), method, "http://"+c.host+path, nil), httptest.NewRecorder()
			request.RemoteAddr = c.from
			request.Header.Set(c.header, c.value)
			if c.mock.ServeHTTP(recorder, request); recorder.Code != c.want {
				t.Errorf("%s, %s: status %d, want %d", name, method, recorder.Code, c.want)
			}
		}
	}
}

func TestControlExplainsBadInput(t *testing.T) {
	mock := mockserver.Start(t, mockserver.Config{InMemory: true})
	for _, c := range []struct{ name, body, want string }{
		{"tuning", `{"backoff":"1s"}`, `did you mean \"back-off\"`},
		{"tuning", `{"ttl":5}`, "not a duration"},
		{"faults", `{"kind":"hang","chance":20}`, "from 0 to 1"},
		{"emit", `{"count":"3"}`, "count cannot be this string"},
		{"emit", strings.Repeat(" ", 2<<20), "limit of 1 MiB"},
		{"clock", `{"advance":"-1h"}`, "not a duration"},
		{"accounts", `{"name":"<b>"}`, "letters, digits"},
		{"verdict?guarantee=atleastonse", "", `did you mean \"at-least-once\"`},
	} {
		status, _, reply := send(t, mock, http.MethodPost, "/control/"+c.name, c.body)
		testkit.Equal(t, status/100, 4)
		testkit.Contains(t, reply, c.want)
	}
}

func TestTheLogGivesReasonsAndNoSecrets(t *testing.T) {
	var log bytes.Buffer
	mock := testkit.Must(mockserver.New(mockserver.Config{
		Log: &log, Backlog: 5, Accounts: []mockserver.Account{{Name: "shop", Token: "secret"}}, Tuning: mockserver.Tuning{BackOff: mockserver.Fixed(time.Minute)},
	}))
	more := after(testkit.Must(mock.Client().GetEvents(t.Context(), fromTheStart(2))))
	testkit.Equal(t, code(mock.Client().GetMore(t.Context(), more)), ens.BackOffNotElapsed)
	send(t, mock, "POST", "/ens/GetMore", "{}", "Authorization", "Bearer secret-too")
	send(t, mock, "POST", "/ens/Get%0A%1B", "{}", "Authorization", "Bearer secret")
	mock.Close()
	testkit.Contains(t, log.String(), "shop GetEvents from 1970-01-01T00:00:00Z size 2 → events 1-2, more", "BackOffTime has not passed (breaks early-call)", "AccessDenied")
	if text := log.String(); strings.Count(text, "\n") != 4 || strings.Contains(text, "secret") || strings.Contains(text, more.PagingCookie) || strings.Contains(text, "\x1b") {
		t.Error(text)
	}
}
