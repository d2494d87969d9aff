package mockserver_test

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/testkit"
	"github.com/enstest/enstest/mockserver"
)

// The endpoint suite, run on the mock in fixtures/servers, covers the rules that any server must keep.
// These tests cover the exact edges, and what only the mock offers.

func TestACookieWorksFromBackOffUntilTTL(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := mockserver.Start(t, mockserver.Config{InMemory: true, Backlog: 9, Tuning: mockserver.Tuning{
			BackOff: mockserver.Fixed(time.Second), TTL: mockserver.Fixed(time.Minute),
		}}).Client()
		more := after(testkit.Must(client.GetEvents(t.Context(), fromTheStart(2))))
		time.Sleep(time.Second - time.Nanosecond)
		_, err := client.GetMore(t.Context(), more)
		testkit.Equal(t, ens.FaultOf(err).Code, ens.BackOffNotElapsed)
		testkit.Equal(t, ens.FaultOf(err).RetryAfter, time.Millisecond)
		for _, step := range []struct {
			sleep time.Duration
			want  ens.Code
		}{{time.Nanosecond, ""}, {59*time.Second - time.Nanosecond, ""}, {time.Nanosecond, ens.ExpiredPagingCookie}} {
			time.Sleep(step.sleep)
			testkit.Equal(t, code(client.GetMore(t.Context(), more)), step.want)
		}
	})
}

func TestAPositionThatLeftTheHistoryIsExpired(t *testing.T) {
	mock, ctx := mockserver.Start(t, mockserver.Config{InMemory: true, Backlog: 100, Tuning: mockserver.Tuning{Keep: new(int64(10))}}), t.Context()
	testkit.Equal(t, len(drain(t, mock.Client(), fromTheStart(200))), 10)
	more := after(testkit.Must(mock.Client().GetEvents(ctx, fromTheStart(2))))
	testkit.Check(t, mock.Emit(ctx, mockserver.Batch{Count: 2}))
	testkit.Equal(t, code(mock.Client().GetMore(ctx, more)), "")
	testkit.Check(t, mock.Emit(ctx, mockserver.Batch{Count: 1}))
	testkit.Equal(t, code(mock.Client().GetMore(ctx, more)), ens.ExpiredPagingCookie)
	testkit.Check(t, mock.Tune(ctx, mockserver.Tuning{Keep: new(int64(0))}))
	testkit.Equal(t, code(mock.Client().GetMore(ctx, more)), ens.ExpiredPagingCookie)
}

func TestAStartDateInTheFutureHoldsForLaterPages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := mockserver.Start(t, mockserver.Config{InMemory: true, Tuning: mockserver.Tuning{Rate: new(1.0)}}).Client()
		request := fromTheStart(200)
		request.StartDate = time.Now().Add(time.Minute)
		more := after(testkit.Must(client.GetEvents(t.Context(), request)))
		time.Sleep(2 * time.Minute)
		got := testkit.Must(client.GetMore(t.Context(), more)).Events
		testkit.Equal(t, ids(got), ids(drain(t, client, request)))
		if len(got) < 55 || len(got) > 65 || got[0].Date.Before(request.StartDate) {
			t.Errorf("%d events", len(got))
		}
	})
}

func TestAHugeBacklogIsReadAtBothEnds(t *testing.T) {
	client := mockserver.Start(t, mockserver.Config{InMemory: true, Backlog: 1_000_000_000}).Client()
	last := drain(t, client, ens.GetEventsRequest{EventType: "ssn", QuantityLimit: new(3)})
	first := testkit.Must(client.GetEvents(t.Context(), fromTheStart(3))).Events
	if age := time.Since(last[2].Date); len(first) != 3 || age < 0 || age > time.Minute || !first[2].Date.Before(last[0].Date) {
		t.Errorf("from %v to %v", first[0].Date, last[2].Date)
	}
}

func TestBothBindingsCarryTheSameEvents(t *testing.T) {
	mock := mockserver.Start(t, mockserver.Config{Backlog: 40, Namespace: `urn:a&"b`})
	testkit.Check(t, mock.Emit(t.Context(), mockserver.Batch{Count: 20, AwkwardText: true}))
	decoded := func(client *ens.Client, eventType string) (all []any) {
		request := fromTheStart(25)
		request.EventType = eventType
		for _, event := range drain(t, client, request) {
			all = append(all, nil)
			testkit.Check(t, json.Unmarshal(event.JSON, &all[len(all)-1]))
		}
		return all
	}
	for eventType, count := range map[string]int{"ssn": 60, "claim": 3, "payment": 19} {
		want := decoded(mock.Client(), eventType)
		testkit.Equal(t, len(want), count)
		testkit.Equal(t, decoded(&ens.Client{Endpoint: mock.URL(), SOAP: true, Namespace: `urn:a&"b`}, eventType), want)
	}
	_, _, wsdl := send(t, mock, "GET", "/ens?WSDL", "")
	testkit.Contains(t, wsdl, `location="http://localhost/ens"`, `targetNamespace="urn:a&amp;&#34;b"`)
}

func TestEverySpellingSaysTheSame(t *testing.T) {
	config := testkit.Must(mockserver.Profile("untidy"))
	config.InMemory, config.Backlog, config.Rate, config.Cookies = true, 24, nil, "punctuation"
	mock := mockserver.Start(t, config)
	testkit.Check(t, mock.Emit(t.Context(), mockserver.Batch{Count: 9, AwkwardText: true}))
	var first []any
	for _, spelling := range []string{"plain", "reordered", "spaced"} {
		testkit.Check(t, mock.Tune(t.Context(), mockserver.Tuning{Spelling: spelling}))
		for _, soap := range []bool{false, true} {
			client := mock.Client()
			client.SOAP = soap
			var got []any
			for _, event := range drain(t, client, fromTheStart(7)) {
				got = append(got, gjson.ParseBytes(event.JSON).Value())
			}
			if first == nil {
				first = got
			}
			testkit.Equal(t, got, first)
			testkit.Equal(t, code(client.GetMore(t.Context(), ens.GetMoreRequest{PagingCookie: "junk"})), ens.InvalidPagingCookie)
		}
		_, _, reply := send(t, mock, "POST", "/ens/GetEvents", `{"EventType":"ssn","QuantityLimit":1}`)
		testkit.Equal(t, strings.HasPrefix(reply, `{"Events":[{"EventId"`), spelling == "plain")
	}
}

func TestRepliesFollowTheOpenAPIDocument(t *testing.T) {
	mock := mockserver.Start(t, mockserver.Config{InMemory: true, Backlog: 60, Untidy: true, Tuning: mockserver.Tuning{BackOff: mockserver.Fixed(time.Minute), Spelling: "spaced"}})
	_, _, source := send(t, mock, "GET", "/ens/openapi.json", "")
	document := testkit.Must(openapi3.NewLoader().LoadFromData([]byte(source)))
	testkit.Check(t, document.Validate(t.Context()))
	// The document lets objects gain fields, but must name all that the mock sends.
	for _, schema := range document.Components.Schemas {
		schema.Value.AdditionalProperties.Has = new(false)
	}
	check := func(operation, body string, status int) {
		t.Helper()
		got, header, reply := send(t, mock, "POST", "/ens/"+operation, body)
		testkit.Equal(t, got, status)
		testkit.Equal(t, header.Get("Retry-After") != "", status == http.StatusTooManyRequests)
		responses := document.Paths.Value("/" + operation).Post.Responses
		var value any
		testkit.Check(t, json.Unmarshal([]byte(reply), &value))
		testkit.Check(t, cmp.Or(responses.Status(status), responses.Default()).Value.Content.Get(header.Get("Content-Type")).Schema.Value.VisitJSON(value))
	}
	for _, eventType := range []string{"ssn", "claim", "payment"} {
		check("GetEvents", `{"EventType":"`+eventType+`","QuantityLimit":99999999999999999999}`, 200)
	}
	more := string(testkit.Must(json.Marshal(after(testkit.Must(mock.Client().GetEvents(t.Context(), fromTheStart(1)))))))
	check("GetEvents", `{"EventType":"ssn","QuantityLimit":0}`, 200)
	check("IsEventTypeSupported", `{"EventType":"ssn"}`, 200)
	check("GetSupportedEventTypes", `{"MatchString":"nothing"}`, 200)
	check("GetSupportedEventTypes", ``, 200)
	check("GetEvents", `{"EventType":"x","QuantityLimit":0}`, 400)
	check("GetMore", more, 429)
	testkit.Check(t, mock.Expire(t.Context()))
	check("GetMore", more, 410)
	for _, fault := range []struct {
		kind   string
		status int
	}{{"internal-error", 500}, {"unavailable", 503}, {"invalid-cookie", 400}, {"throttled", 429}} {
		testkit.Check(t, mock.AddFault(t.Context(), mockserver.Fault{Kind: fault.kind}))
		check("GetMore", more, fault.status)
	}
}

func TestARunawayPatternIsRefused(t *testing.T) {
	client := mockserver.Start(t, mockserver.Config{}).Client()
	_, err := client.GetSupportedEventTypes(t.Context(), `(.)`+strings.Repeat(`(?:.?|\1?|.??)`, 40)+`\1{9}`)
	testkit.Fails(t, err, "InvalidParameter", "simplify the pattern")
}

func TestAccountsShareNothing(t *testing.T) {
	mock := mockserver.Start(t, mockserver.Config{InMemory: true, Backlog: 3, Accounts: []mockserver.Account{{Name: "a", Token: "ta"}, {Name: "b", Token: "tb"}}})
	as := func(token string) *ens.Client {
		client := mock.Client()
		client.Token = token
		return client
	}
	a, b := testkit.Must(as("ta").GetEvents(t.Context(), fromTheStart(1))), testkit.Must(as("tb").GetEvents(t.Context(), fromTheStart(1)))
	if a.Events[0].ID == b.Events[0].ID {
		t.Error("two accounts share an event")
	}
	for token, want := range map[string]ens.Code{"ta": "", "tb": ens.InvalidPagingCookie, "": ens.AccessDenied, "other": ens.AccessDenied} {
		testkit.Equal(t, code(as(token).GetMore(t.Context(), after(a))), want)
	}
}

func TestAQuietAccountKeepsItsPaceBesideAGreedyOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const budget, seconds, base = 20, 60, 10 * time.Millisecond
		mock := mockserver.Start(t, mockserver.Config{InMemory: true, CallBudget: budget, Tuning: mockserver.Tuning{BackOff: mockserver.Fixed(base)}})
		end := time.Now().Add(seconds * time.Second)
		poll := func(client *ens.Client, pace time.Duration) (calls int, longest time.Duration) {
			for page := testkit.Must(client.GetEvents(t.Context(), fromTheStart(1))); time.Now().Before(end); calls++ {
				longest = max(longest, page.PagingCookie.BackOffTime)
				time.Sleep(max(pace, page.PagingCookie.BackOffTime))
				page = testkit.Must(client.GetMore(t.Context(), after(page)))
			}
			return calls, longest
		}
		var greedyCalls atomic.Int64
		var greedy sync.WaitGroup
		for range 5 {
			greedy.Go(func() {
				calls, _ := poll(mock.Client(), 0)
				greedyCalls.Add(int64(calls))
			})
		}
		calls, longest := poll(testkit.Must(mock.NewAccount(t.Context())).Client(), 250*time.Millisecond)
		greedy.Wait()
		testkit.Equal(t, calls, 4*seconds)
		testkit.Equal(t, longest, base)
		if rest := int64(budget*seconds - calls); greedyCalls.Load() < rest*9/10 || greedyCalls.Load() > rest*11/10 {
			t.Errorf("the greedy account made %d calls, where %d were left of the budget", greedyCalls.Load(), rest)
		}
	})
}

func TestSettingsThatCannotWorkAreRefused(t *testing.T) {
	for want, config := range map[string]mockserver.Config{
		"back-off (1s-1h0m0s) must be below ttl": {Tuning: mockserver.Tuning{BackOff: mockserver.Between(time.Second, time.Hour)}},
		"max-page-size (201)":                    {Tuning: mockserver.Tuning{MaxPageSize: mockserver.Fixed(201)}},
		"page-size (0)":                          {Tuning: mockserver.Tuning{PageSize: mockserver.Fixed(0)}},
		"whole milliseconds":                     {Tuning: mockserver.Tuning{BackOff: mockserver.Fixed(time.Microsecond)}},
		"backlog must be":                        {Backlog: -1},
		`did you mean "throttled"`:               {Faults: []mockserver.Fault{{Kind: "throtled"}}},
		`unknown fault kind "kill"`:              {Faults: []mockserver.Fault{{Kind: "kill"}}},
		"name or token of b":                     {Accounts: []mockserver.Account{{Name: "a", Token: "t"}, {Name: "b", Token: "t"}}},
	} {
		_, err := mockserver.New(config)
		testkit.Fails(t, err, want)
	}
}

func TestImportingTheMockStaysLight(t *testing.T) {
	dependencies := string(testkit.Must(exec.CommandContext(t.Context(), "go", "list", "-deps", ".", "../ens").Output()))
	if strings.Contains(dependencies, "godog") || strings.Contains(dependencies, "testcontainers") || !strings.Contains(dependencies, "gofakeit") {
		t.Error(dependencies)
	}
}

func BenchmarkStartAndStop(b *testing.B) {
	for b.Loop() {
		mock := testkit.Must(mockserver.New(mockserver.Config{Backlog: 1000}))
		testkit.Check(b, mock.Listen("127.0.0.1:0", nil))
		mock.Close()
	}
}

func TestANewAccountInheritsNoLiveEvents(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mock := mockserver.Start(t, mockserver.Config{InMemory: true, Tuning: mockserver.Tuning{Rate: new(10.0)}})
		time.Sleep(time.Minute)
		testkit.Must(mock.NewAccount(t.Context()))
		states := testkit.Must(mock.Accounts(t.Context()))
		testkit.Equal(t, []bool{states[0].Events > 500, states[1].Events == 0}, []bool{true, true})
	})
}

func TestRequestsAsOtherToolkitsWriteThem(t *testing.T) {
	mock := mockserver.Start(t, mockserver.Config{InMemory: true, Backlog: 5})
	envelope := func(namespace, header, fields string) string {
		return `<e:Envelope xmlns:e="` + namespace + `"><e:Header>` + header + `</e:Header><e:Body><GetEvents xmlns="urn:enstest:ens:1"><EventType>ssn</EventType>` + fields + `</GetEvents></e:Body></e:Envelope>`
	}
	const soap11, last = "http://schemas.xmlsoap.org/soap/envelope/", "<QuantityLimit>1</QuantityLimit>"
	for _, c := range [][3]string{
		{"/GetEvents", "\ufeff" + `{"EventType":"ssn","QuantityLimit":1}`, `"Events":[{`},
		{"", envelope(soap11, "", "<StartDate>2000-01-01T00:00:00</StartDate><QuantityLimit>+2</QuantityLimit><EventsPerPage>02</EventsPerPage>"), "<Events>"},
		{"", envelope(soap11, `<Trace e:mustUnderstand="0"/>`, last), "<Events>"},
		{"", envelope(soap11, `<Security e:mustUnderstand="1"/>`, last), "soap:MustUnderstand"},
		{"", envelope("http://www.w3.org/2003/05/soap-envelope", "", last), "soap:VersionMismatch"},
	} {
		reply := httptest.NewRecorder()
		mock.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/ens"+c[0], strings.NewReader(c[1])))
		testkit.Contains(t, reply.Body.String(), c[2])
	}
}
