package ens_test

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/binding/memhttp"
	"github.com/enstest/enstest/internal/testkit"
	"github.com/enstest/enstest/mockserver"
)

func events(ids ...string) (all []ens.Event) {
	for _, id := range ids {
		all = append(all, ens.Event{ID: id, JSON: []byte(`{"EventId":"` + id + `"}`)})
	}
	return all
}

func TestFileStoreKeepsEachEventOnceWhereverItIsKilled(t *testing.T) {
	const whole = `{"EventId":"a"}` + "\n" + `{"EventId":"b"}` + "\n" + `{"EventId":"c"}` + "\n"
	first := strings.Index(whole, "\n") + 1
	for written := first; written <= len(whole); written++ {
		dir := t.TempDir()
		path := filepath.Join(dir, "events.jsonl")
		reopen := func(wantCookie string) *ens.FileStore {
			store := &ens.FileStore{Dir: dir}
			testkit.Equal(t, testkit.Must(store.Load(t.Context())).Cookie, wantCookie)
			return store
		}
		testkit.Check(t, reopen("").Commit(t.Context(), events("a"), ens.Checkpoint{Cookie: "1"}))
		testkit.Check(t, os.WriteFile(path, []byte(whole[:written]), 0o600))
		// The events come again in smaller pages, with another crash between them.
		testkit.Check(t, reopen("1").Commit(t.Context(), events("b"), ens.Checkpoint{Cookie: "2"}))
		testkit.Check(t, reopen("2").Commit(t.Context(), events("c"), ens.Checkpoint{Cookie: "3"}))
		testkit.Equal(t, string(testkit.Must(os.ReadFile(path))), whole)
	}
}

// Never regenerate this folder: every later release must still open it.
func TestAFolderOfVersion1Opens(t *testing.T) {
	store := &ens.FileStore{Dir: t.TempDir()}
	testkit.Check(t, os.CopyFS(store.Dir, os.DirFS("testdata/version-1")))
	checkpoint := testkit.Must(store.Load(t.Context()))
	testkit.Equal(t, []int{len(checkpoint.Cookie), len(checkpoint.LastIDs), checkpoint.LastDate.Year()}, []int{80, 3, 2027})
	testkit.Check(t, store.Commit(t.Context(), events("a"), checkpoint))
	testkit.Equal(t, string(testkit.Must(os.ReadFile(filepath.Join(store.Dir, "events.jsonl")))),
		string(testkit.Must(os.ReadFile("testdata/version-1/events.jsonl")))+`{"EventId":"a"}`+"\n")
}

func TestASecondPollerOnAFolderWaitsForTheFirst(t *testing.T) {
	mock, dir := mockserver.Start(t, mockserver.Config{InMemory: true, Backlog: 300}), t.TempDir()
	var pollers sync.WaitGroup
	for _, life := range []time.Duration{200 * time.Millisecond, 400 * time.Millisecond} {
		pollers.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), life)
			defer cancel()
			poller := ens.Poller{Service: mock.Client(), Store: &ens.FileStore{Dir: dir}, StartDate: time.Unix(0, 0), EventsPerPage: 50}
			testkit.Fails(t, poller.Run(ctx), "deadline")
		})
	}
	pollers.Wait()
	lines := strings.Split(strings.TrimSpace(string(testkit.Must(os.ReadFile(filepath.Join(dir, "events.jsonl"))))), "\n")
	testkit.Equal(t, len(lines), len(slices.Compact(slices.Sorted(slices.Values(lines)))))
}

func TestFileStoreNoticesRemovedEvents(t *testing.T) {
	store := &ens.FileStore{Dir: t.TempDir()}
	testkit.Must(store.Load(t.Context()))
	testkit.Check(t, store.Commit(t.Context(), events("a"), ens.Checkpoint{}))
	testkit.Check(t, os.Remove(filepath.Join(store.Dir, "events.jsonl")))
	_, err := store.Load(t.Context())
	testkit.Fails(t, err, "events were removed")
}

func TestPollerStopsWhenRefusedForGood(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		mock := mockserver.Start(t, mockserver.Config{InMemory: true, Accounts: []mockserver.Account{{Name: "a", Token: "right"}}})
		client := mock.Client()
		client.Token = "wrong"
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		poller := ens.Poller{Service: client, Store: &ens.FileStore{Dir: t.TempDir()}, StartDate: time.Now()}
		testkit.Equal(t, ens.FaultOf(poller.Run(ctx)).Code, ens.AccessDenied)
	})
}

func answering(status int, body string) *ens.Client {
	return &ens.Client{Endpoint: "http://ens.example/ens?key=hidden", HTTPClient: &http.Client{Transport: memhttp.Transport{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			if status == http.StatusTooManyRequests {
				w.Header().Set("Retry-After", "3")
			}
			w.WriteHeader(status)
			_, _ = w.Write([]byte(body))
		}),
	}}}
}

const page = `{"Events":[{"EventId":"a","EventType":"ssn",
 "EventDate":"2027-01-01T01:00:00+01:00","Buyer":"hidden"}],"MorePagesAvailable":false,"PagingCookie":{"Value":"v","TimeToLive":9,"BackOffTime":1}}`

func TestClientReadsReplies(t *testing.T) {
	got := testkit.Must(answering(200, page).GetMore(t.Context(), ens.GetMoreRequest{}))
	testkit.Equal(t, got.PagingCookie, ens.Cookie{Value: "v", TimeToLive: 9 * time.Millisecond, BackOffTime: time.Millisecond})
	testkit.Equal(t, string(got.Events[0].JSON), strings.Replace(page[11:strings.Index(page, "]")], "\n ", "", 1))

	_, err := answering(429, "<html>slow down</html>").GetMore(t.Context(), ens.GetMoreRequest{})
	testkit.Equal(t, ens.FaultOf(err).RetryAfter, 3*time.Second)

	for _, spoil := range [][2]string{{`"Events"`, `"events"`}, {"false", `"false"`}, {`"v"`, "7"}, {`"a"`, `""`}, {"+01:00", ""}, {":1}}", ":1"}, {":9", `:"9"`}} {
		_, err := answering(200, strings.Replace(page, spoil[0], spoil[1], 1)).GetMore(t.Context(), ens.GetMoreRequest{})
		if !errors.Is(err, ens.ErrMalformed) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%q: %v", spoil, err)
		}
	}
}

func FuzzReply(f *testing.F) {
	f.Add(page)
	f.Fuzz(func(t *testing.T, body string) {
		got, err := answering(200, body).GetMore(t.Context(), ens.GetMoreRequest{})
		if err == nil && got.PagingCookie.Value == "" || err != nil && !errors.Is(err, ens.ErrMalformed) {
			t.Errorf("%+v, %v", got, err)
		}
	})
}

func TestAGatewaysRefusalIsNotRetriedForEver(t *testing.T) {
	for status, permanent := range map[int]bool{301: true, 401: true, 403: true, 404: true, 502: false} {
		gateway := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		_, err := (&ens.Client{Endpoint: gateway.URL}).GetMore(t.Context(), ens.GetMoreRequest{PagingCookie: "c"})
		gateway.Close()
		testkit.Fails(t, err, strconv.Itoa(status))
		testkit.Equal(t, ens.FaultOf(err).Code.Permanent(), permanent)
	}
}
