package mockserver_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/testkit"
	"github.com/enstest/enstest/mockserver"
)

func TestMain(m *testing.M) {
	// regexp2's timer stops by itself a second after the last match.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/dlclark/regexp2/v2.runClock"))
}

var longAgo = time.Unix(0, 0)

func fromTheStart(perPage int) ens.GetEventsRequest {
	return ens.GetEventsRequest{EventType: ens.OrderEvents, StartDate: longAgo, EventsPerPage: &perPage}
}

func after(page ens.Page) ens.GetMoreRequest {
	return ens.GetMoreRequest{PagingCookie: page.PagingCookie.Value}
}

func ids(events []ens.Event) (all []string) {
	for _, event := range events {
		all = append(all, event.ID)
	}
	return all
}

// drain reads a mock that has no back-off.
func drain(tb testing.TB, client ens.Service, request ens.GetEventsRequest) (events []ens.Event) {
	tb.Helper()
	page, err := client.GetEvents(tb.Context(), request)
	for ; ; page, err = client.GetMore(tb.Context(), after(page)) {
		testkit.Check(tb, err)
		if events = append(events, page.Events...); !page.MorePagesAvailable {
			return events
		}
	}
}

func code(_ ens.Page, err error) ens.Code { return ens.FaultOf(err).Code }

// send makes a request in memory. Headers are names and values in turn.
func send(t *testing.T, mock *mockserver.Server, method, path, body string, headers ...string) (status int, header http.Header, reply string) {
	t.Helper()
	request := testkit.Must(http.NewRequestWithContext(t.Context(), method, "http://localhost"+path, strings.NewReader(body)))
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := mock.HTTPClient().Do(request)
	testkit.Check(t, err)
	defer response.Body.Close()
	return response.StatusCode, response.Header, string(testkit.Must(io.ReadAll(response.Body)))
}
