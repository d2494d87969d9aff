package binding

import (
	"bufio"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

func TestStatementsOfOneFactMustAgree(t *testing.T) {
	const (
		page      = `{"Events":[],"MorePagesAvailable":false,"PagingCookie":{"Value":"c","TimeToLive":9,"BackOffTime":1}}`
		throttled = `{"Error":{"Code":"Throttled","RetryAfter":1500}}`
		asJSON    = "Content-Type: application/json\n"
		sent      = "Date: Mon, 04 Jan 2027 10:00:00 GMT\n"
	)
	for _, c := range []struct{ head, body, want string }{
		{"200 OK\n" + asJSON, page, "<nil>"},
		{"200 OK\nContent-Type: text/html\n", page, `Content-Type is "text/html"`},
		{"200 OK\nContent-Type: application/json; charset=latin1\n", page, "not UTF-8"},
		{"200 OK\n" + asJSON, strings.Replace(page, ":1}", ":0.5}", 1), "whole milliseconds"},
		{"200 OK\n" + asJSON, throttled, "Throttled came with HTTP 200"},
		{"429 Slow\nRetry-After: 2\n" + asJSON, throttled, "Throttled:  1.5s"},
		{"429 Slow\nRetry-After: Mon, 04 Jan 2027 10:00:01 GMT\n" + sent + asJSON, throttled, "Throttled:  1.5s"},
		{"429 Slow\nRetry-After: 1\n" + asJSON, throttled, "but a Retry-After header of 1s"},
		{"429 Slow\nRetry-After: 1500\n" + asJSON, throttled, "but a Retry-After header of 25m"},
		{"429 Slow\n" + asJSON, throttled, "must come with"},
		{"429 Slow\nRetry-After: 3\n", `{"error":{"code":"TooManyRequests"}}`, "Throttled: HTTP 429 3s"},
		{"503 Down\nRetry-After: Mon, 04 Jan 2027 10:00:07 GMT\n" + sent + asJSON, `{"Error":{"Code":"ServiceUnavailable"}}`, "ServiceUnavailable:  7s"},
		{"502 Bad\n", "<html>", "no ENS fault"},
	} {
		client := Client{Endpoint: "http://localhost", HTTPClient: NewHTTPClient(Strict{Next: canned("HTTP/1.1 " + c.head + "\n" + c.body)})}
		_, err := client.Call(t.Context(), protocol.Call{Operation: protocol.GetMore})
		testkit.Contains(t, fmt.Sprint(err, " ", protocol.FaultOf(err).RetryAfter), c.want)
	}
}

type canned string

func (c canned) RoundTrip(request *http.Request) (*http.Response, error) {
	return http.ReadResponse(bufio.NewReader(strings.NewReader(string(c))), request)
}
