package spapi

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

// A shop is one account with a frozen clock, and a client of it.
type shop struct {
	*testing.T
	rules  *account.Account
	access string
}

func open(t *testing.T, backlog int64) *shop {
	t.Helper()
	now := clock.New()
	now.Freeze(true)
	events := feed.New(1, func() time.Time { return now.Now().Add(-protocol.Lateness) })
	events.Generate(protocol.Batch{Count: backlog}, now.Now().Add(-time.Hour), time.Second)
	s := &shop{T: t, rules: account.New(events, now, 1)}
	s.rules.Speak(Format{})
	s.rules.EndBacklog(backlog)
	s.signIn()
	return s
}

func (s *shop) signIn() {
	_, grant := s.send(http.MethodPost, tokenPath, `{"grant_type":"refresh_token","refresh_token":"r","client_id":"i","client_secret":"s"}`)
	s.access = grant.Get("access_token").Str
}

func (s *shop) send(method, target, body string) (*httptest.ResponseRecorder, gjson.Result) {
	r, w := httptest.NewRequestWithContext(s.Context(), method, target, strings.NewReader(body)), httptest.NewRecorder()
	r.Header.Set("X-Amz-Access-Token", s.access)
	request := Format{}.Read(r)
	reply, err := protocol.Reply{}, request.Err
	if err == nil {
		reply, err = s.rules.Answer(&request.Call, nil)
	}
	if err != nil {
		request.Fault(protocol.FaultOf(err)).Send(w)
	} else {
		request.Answer(&reply, false).Send(w)
	}
	return w, gjson.Parse(w.Body.String())
}

func (s *shop) get(target string) gjson.Result {
	_, body := s.send(http.MethodGet, ordersPath+target, "")
	return body
}

func (s *shop) refusal(target string) string {
	w, body := s.send(http.MethodGet, ordersPath+target, "")
	return fmt.Sprint(w.Code, " ", body.Get("errors.0.code"), ": ", body.Get("errors.0.message"))
}

const all = "?lastUpdatedAfter=2000-01-01"

func TestAnOrderShowsOnceInItsLatestVersion(t *testing.T) {
	s := open(t, 6)
	before := s.get(all + "&includedData=FULFILLMENT").Get("orders.0")
	s.rules.Feed.Generate(protocol.Batch{Count: 3}, time.Time{}, 0)
	byUpdate, byCreation := s.get(all+"&includedData=FULFILLMENT"), s.get("?createdAfter=2000-01-01&includedData=FULFILLMENT")
	after := byUpdate.Get("orders.7")
	testkit.Equal(t, []int64{byUpdate.Get("orders.#").Int(), byCreation.Get("orders.#").Int()}, []int64{8, 8})
	testkit.Equal(t, after.Get("[orderId,createdTime,fulfillment.fulfillmentStatus]").Raw, before.Get(`[orderId,createdTime,!"SHIPPED"]`).Raw)
	testkit.Equal(t, after.Get("lastUpdatedTime").Str, byUpdate.Get("lastUpdatedBefore").Str)
	testkit.Equal(t, byCreation.Get("orders.0").Raw, after.Raw)
	testkit.Equal(t, s.get("/"+after.Get("orderId").Str+"?includedData=FULFILLMENT").Get("order").Raw, after.Raw)
	testkit.Equal(t, s.get(all+"&fulfillmentStatuses=SHIPPED").Get("orders.#").Int(), 3)
	testkit.Equal(t, s.get(all+"&marketplaceIds=OTHER").Get("orders").Raw, "[]")
}

func TestEitherVersionLeadsToTheOther(t *testing.T) {
	for _, backlog := range []int64{0, 1, 7, 50} {
		s := open(t, backlog)
		for range 100 {
			s.rules.Clock.Advance(time.Second)
			s.rules.Feed.Generate(protocol.Batch{Count: 1}, time.Time{}, 0)
		}
		changes := 0
		for position := range backlog + 100 {
			first, latest := s.rules.Events().Versions(feed.Orders, position)
			again, same := s.rules.Events().Versions(feed.Orders, first+latest-position)
			if again != first || same != latest || position != first && position != latest {
				t.Errorf("backlog %d: %d has the versions %d and %d, but the other has %d and %d", backlog, position, first, latest, again, same)
			}
			if position != first {
				changes++
			}
		}
		testkit.Equal(t, changes, 33)
	}
}

func TestMoneyAddsUp(t *testing.T) {
	cents := func(amounts gjson.Result) (sum int) {
		for _, amount := range amounts.Array() {
			sum += testkit.Must(strconv.Atoi(strings.Replace(amount.Str, ".", "", 1)))
		}
		return sum
	}
	orders := open(t, 100).get(all + "&includedData=PROCEEDS").Get("orders").Array()
	testkit.Equal(t, len(orders), 100)
	for _, order := range orders {
		total := cents(order.Get("proceeds.grandTotal.amount"))
		testkit.Equal(t, []int{cents(order.Get("proceeds.breakdowns.#.subtotal.amount")), cents(order.Get("orderItems.#.proceeds.proceedsTotal.amount"))}, []int{total, total})
		testkit.Equal(t, order.Get("buyer").Exists(), false)
	}
}

func TestWhatIsRefused(t *testing.T) {
	s := open(t, 5)
	token := s.get(all + "&maxResultsPerPage=2").Get("pagination.nextToken").Str
	next := "&paginationToken=" + url.QueryEscape(token)
	for target, want := range map[string]string{
		"": "400 InvalidInput: give exactly one", all + "&createdAfter=2000-01-01": "exactly one", all + "&createdBefore=2001-01-01": "only its own Before",
		"?createdAfter=soon": "ISO 8601", all + "&lastUpdatedBefore=1999-01-01": "cannot be before", all + "&maxResultsPerPage=101": "from 1 to 100",
		all + "&lastUpdatedBefore=" + time.Now().UTC().Format(time.RFC3339): "two minutes", all + "&includedData=ALL": "BUYER RECIPIENT",
		all + "&paginationToken=" + token: "400 InvalidInput: the token was altered", all + "&fulfilledBy=AMAZON" + next: "as it was on the first page",
		"/111-0000000-0000000": "404 NotFound", "-v0": "404 NotFound: the mock has only",
	} {
		testkit.Contains(t, s.refusal(target), want)
	}
	testkit.Equal(t, s.get(all+"&includedData=BUYER"+next).Get("[orders.#,pagination]").Raw, "[3]")
	s.rules.Clock.Advance(tokenLife)
	testkit.Contains(t, s.refusal(all), "403 Unauthorized")
	s.signIn()
	testkit.Contains(t, s.refusal(all+next), "400 InvalidInput")
	s.access = "forged"
	testkit.Contains(t, s.refusal(all), "403 Unauthorized: send an access token")
}

func TestTheBucket(t *testing.T) {
	s := open(t, 1)
	for range searchBurst {
		w, _ := s.send(http.MethodGet, ordersPath+all, "")
		testkit.Equal(t, w.Header().Get("X-Amzn-Ratelimit-Limit"), "0.0056")
	}
	s.rules.Clock.Advance(178 * time.Second)
	testkit.Contains(t, s.refusal(all), "429 QuotaExceeded")
	s.rules.Clock.Advance(time.Second)
	testkit.Equal(t, s.get(all).Get("orders.#").Int(), 1)
}

func FuzzRequest(f *testing.F) {
	f.Add(all[1:]+"&paginationToken=%2B%2F%2B%2FAAAAAAAA", "", "grant_type=refresh_token")
	f.Add("includedData=BUYER,TAX", "/111-1234567-1234567", `{"a":1}`)
	f.Fuzz(func(t *testing.T, query, id, body string) {
		s := open(t, 3)
		target := &url.URL{Path: ordersPath + id, RawQuery: url.PathEscape(query)}
		for method, target := range map[string]string{http.MethodGet: target.String(), http.MethodPost: tokenPath} {
			if w, reply := s.send(method, target, body); w.Code >= http.StatusInternalServerError || !gjson.Valid(reply.Raw) {
				t.Errorf("%d: %s", w.Code, reply.Raw)
			}
		}
	})
}
