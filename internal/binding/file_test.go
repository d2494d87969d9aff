package binding

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/binding/memhttp"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

const small = `token: {header: X-Key}
GetEvents: {method: GET, path: /v2/events, query: {since: $StartDate|unix, limit: $EventsPerPage, v: 2}}
GetMore: {path: /v2/next, body: {cursor: $PagingCookie}}
page: {body: {data: $Events, next: $PagingCookie, wait: $BackOffTime|whole-seconds}}
event: {id: $EventId, at: $EventDate}
`

func parse(content string) (*File, error) { return Parse("b.yaml", []byte(content)) }

func TestAMistakeGivesItsLineAndTheNearestName(t *testing.T) {
	for want, edit := range map[string][2]string{
		`b.yaml:2: unknown key "pth"; did you mean "path"?`:                    {"path: /v2/events", "pth: /v2/events"},
		`b.yaml:3: unknown value here "Cookie"; did you mean "PagingCookie"?`:  {"cursor: $PagingCookie", "cursor: $Cookie"},
		`b.yaml:2: unknown conversion of $StartDate "unx"; did you mean "unix`: {"|unix", "|unx"},
		`b.yaml:5: unknown value here "Order.Totl"; did you mean "Order.Total`: {"at: $EventDate", "at: $EventDate, sum: $Order.Totl"},
		`b.yaml:6: unknown key "Expired"; did you mean`:                        {"$EventDate}\n", "$EventDate}\ncodes: {Expired: {status: 400}}"},
		"b.yaml:4: page needs $Events":                                         {"data: $Events", "data: []"},
		"b.yaml:1: the file needs GetMore":                                     {"GetMore:", "#"},
		"b.yaml:1: token names either":                                         {"X-Key", "X Key"},
		"b.yaml:3: a path has no host and no query":                            {"/v2/next", `"/v2/next?a=1"`},
		"b.yaml:4: an XML body has one root":                                   {"page: {", "page: {format: xml, "},
		"b.yaml:3: text can hold one $Name":                                    {"cursor: $PagingCookie", "cursor: $PagingCookie $Token"},
		"b.yaml:2: a value can have one conversion":                            {"|unix", "|unix|text"},
		"b.yaml:6: $BackOffTime must be in both":                               {"$EventDate}\n", "$EventDate}\nnext-page: {body: {e: $Events, c: $PagingCookie}}"},
		"b.yaml:6: max-page-size must be":                                      {"$EventDate}\n", "$EventDate}\nmax-page-size: many"},
		"line 2 has a no-break space":                                          {"GetEvents: ", "GetEvents:\u00a0"},
		"nested 20 deep":                                                       {"v: 2}", "v: 2}, body: " + strings.Repeat("[", 30) + strings.Repeat("]", 30)},
		"5000 parts":                                                           {"v: 2}", "v: 2}, body: [&a [1,1,1,1,1,1,1,1,1], &b [*a,*a,*a,*a,*a,*a,*a,*a,*a], &c [*b,*b,*b,*b,*b,*b,*b,*b,*b], [*c,*c,*c,*c,*c,*c,*c,*c,*c]]"},
		"limit of 256 KiB":                                                     {"token", strings.Repeat("\n", maxFileBytes) + "token"},
	} {
		_, err := parse(strings.Replace(small, edit[0], edit[1], 1))
		testkit.Fails(t, err, want)
	}
	testkit.Must(parse(strings.NewReplacer("GetEvents", "getevents", "$EventId", "$eventID", "GET", "get", "\n", "\r\n").Replace(small)))
}

func TestARequestThatMatchesNothingIsToldWhatDiffered(t *testing.T) {
	file := testkit.Must(parse(small))
	for request, want := range map[string]string{
		"GET /ens/v2/evnts?since=1&v=2":   "nearest is GetEvents (GET /v2/events), where the path must end with /v2/events",
		"GET /ens/v2/next":                "the method must be POST",
		"GET /ens/v2/events?start=1&v=2":  "since ($StartDate) is missing",
		"GET /ens/v2/events?since=1&v=s3": "query.v must be 2",
		"GET /ens/v2/events?since=s3&v=2": "query.since must be Unix time",
		"POST /ens/v2/next":               "cursor ($PagingCookie) is missing",
	} {
		method, target, _ := strings.Cut(request, " ")
		err := file.Read(httptest.NewRequestWithContext(t.Context(), method, target, nil)).Err
		testkit.Fails(t, err, want)
		testkit.Equal(t, strings.Contains(fmt.Sprint(err), "s3"), false)
	}
}

func TestOperationsThatAreEquallyNearAreAllNamed(t *testing.T) {
	file := testkit.Must(parse(strings.Replace(small, "{path: /v2/next, body:", "{path: /v2/events, query:", 1)))
	testkit.Fails(t, file.Read(httptest.NewRequestWithContext(t.Context(), "GET", "/v2/events?from=1&v=2", nil)).Err, "since ($StartDate) is missing; or GetMore")
}

func TestAReplyWithAnotherRootIsToldSo(t *testing.T) {
	requests, _, _ := strings.Cut(small, "page:")
	file := testkit.Must(parse(requests + "page: {format: xml, body: {Page: {more: $MorePagesAvailable|y-n, data: $Events, next: $PagingCookie}}}"))
	_, err := file.decode(protocol.GetMore, &http.Response{StatusCode: http.StatusOK}, []byte("<Other/>"))
	testkit.Fails(t, err, "the root element must be Page")
	reply := testkit.Must(file.decode(protocol.GetMore, &http.Response{StatusCode: http.StatusOK}, []byte("<Page><more>Y</more><next>c</next></Page>")))
	testkit.Equal(t, reply.MorePagesAvailable, true)
}

func TestTheWaitEnforcedIsTheOneStated(t *testing.T) {
	wire := testkit.Must(parse(small)).Wire()
	testkit.Equal(t, []time.Duration{wire.Stated("BackOffTime", 1150*time.Millisecond), wire.Stated("RetryAfter", time.Second), wire.Stated("TimeToLive", time.Hour)},
		[]time.Duration{2 * time.Second, 0, protocol.Forever})
}

// roundTrip sends a cookie to a server of the format, which sends it back with an event.
func roundTrip(t *testing.T, file *File, cookie, title string) protocol.Reply {
	t.Helper()
	event := protocol.Event{ID: "007", Type: "ssn", Date: time.Unix(1e9, 0).UTC(), JSON: fmt.Appendf(nil, `{"Order":{"Title":%s}}`, gjson.AppendJSONString(nil, title))}
	event.JSON = file.Shape().Dress(event)
	server := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := file.Read(r)
		testkit.Check(t, request.Err)
		testkit.Equal(t, request.Token, "t&k=n")
		request.Answer(&protocol.Reply{Page: protocol.Page{Events: []protocol.Event{event}, PagingCookie: protocol.Cookie{Value: request.PagingCookie}}}, false).Send(w)
	})
	client := Client{Endpoint: "http://localhost/base", Token: "t&k=n", Binding: file, HTTPClient: NewHTTPClient(memhttp.Transport{Handler: server})}
	return testkit.Must(client.Call(t.Context(), protocol.Call{Operation: protocol.GetMore, PagingCookie: cookie}))
}

func TestValuesStayTextInEveryEncoding(t *testing.T) {
	const rest = "\ntoken: {query: key}\nGetEvents: {query: {from: $StartDate}}\nevent: {id: $EventId, at: $EventDate|sql, what: {title: $Order.Title}}"
	for _, content := range []string{
		"GetMore: {body: {c: [$PagingCookie]}}\npage: {headers: {Link: '</next?c=$PagingCookie|url>; rel=next'}, body: $Events}",
		"GetMore: {path: /next/$PagingCookie}\npage: {body: {e: $Events, c: $PagingCookie}}",
		"format: form\nGetMore: {body: {c: $PagingCookie}}\npage: {body: {e: $Events, c: $PagingCookie}}",
		"GetMore: {headers: {c: $PagingCookie}}\npage: {format: xml, body: {P: {'@c': $PagingCookie, E: $Events}}}",
		"GetMore: {query: {$$after: $PagingCookie}}\npage: {format: xml, body: {A: {E: $Events, C: $PagingCookie}}}\nnext-page: {format: xml, body: {B: {F: $Events, D: $PagingCookie}}}",
		"format: soap\nnamespace: urn:a&b\nGetMore: {body: {More: {C: $PagingCookie}}}\npage: {body: {P: {List: {E: $Events}, C: $PagingCookie}}}",
	} {
		for _, text := range []string{"00123456789012345678901234567890", "true", `+/=%2B&amp;<a b="c">'\n$Events ../?#;]]>`} {
			reply := roundTrip(t, testkit.Must(parse(content+rest)), text, text+"\r\né")
			testkit.Equal(t, []string{reply.PagingCookie.Value, reply.Events[0].ID, gjson.GetBytes(reply.Events[0].JSON, "what.title").Str}, []string{text, "007", text + "\r\né"})
			testkit.Equal(t, reply.Events[0].Date.Unix(), 1e9)
		}
	}
}

func FuzzFile(f *testing.F) {
	f.Add(small, "/v2/next", `{"cursor":"c"}`)
	f.Add("format: soap\nGetEvents: {body: {A: {'@s': $StartDate}}}\nGetMore: {body: {B: {C: [$PagingCookie]}}}\npage: {body: {P: {E: $Events, C: $PagingCookie}}}", "/", "<a/>")
	f.Fuzz(func(t *testing.T, content, path, body string) {
		file, err := parse(content)
		if err != nil {
			return
		}
		request := file.Read(&http.Request{Method: http.MethodPost, URL: &url.URL{Path: path}, Body: io.NopCloser(strings.NewReader(body))})
		if request.Err != nil {
			testkit.Equal(t, protocol.FaultOf(request.Err).Code, protocol.InvalidParameter)
		}
		request.Fault(protocol.Error{Code: protocol.Throttled, Message: body}).Respell(protocol.Spaced)
		request.Operation = protocol.GetMore
		page := request.Answer(&protocol.Reply{Page: protocol.Page{Events: []protocol.Event{{JSON: []byte(`{"a":1}`)}}}}, true)
		page.Respell(protocol.Reordered)
		_, _ = file.decode(protocol.GetMore, &http.Response{StatusCode: http.StatusOK}, []byte(body))
	})
}
