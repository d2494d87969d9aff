package mockserver_test

import (
	"flag"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/testkit"
	"github.com/enstest/enstest/mockserver"
)

func init() { _ = flag.Set("rapid.seed", "1") } // the command line can still choose another

func TestAnyMixOfPagesReuseAndArrivalsYieldsTheFeedOnce(t *testing.T) {
	ctx := t.Context()
	rapid.Check(t, func(r *rapid.T) {
		mock := testkit.Must(mockserver.New(mockserver.Config{
			Seed: rapid.Uint64Min(1).Draw(r, "seed"), Backlog: rapid.Int64Range(0, 300).Draw(r, "backlog"),
			Tuning: mockserver.Tuning{
				MaxPageSize: mockserver.Between(0, rapid.IntRange(1, 200).Draw(r, "largest page")),
				Cookies:     rapid.SampledFrom([]string{"plain", "digits", "punctuation", "long"}).Draw(r, "cookies"),
				Rate:        new(rapid.SampledFrom([]float64{0, 0.3, 7}).Draw(r, "rate")),
			},
		}))
		defer mock.Close()
		testkit.Check(t, mock.Freeze(ctx, true))
		client, request := mock.Client(), fromTheStart(rapid.IntRange(1, 200).Draw(r, "size"))
		request.EventType = rapid.SampledFrom([]string{"ssn", "ssn", "payment"}).Draw(r, "type")
		pages := []ens.Page{testkit.Must(client.GetEvents(ctx, request))}
		next := func(size *int) ens.Page {
			page := testkit.Must(client.GetMore(ctx, ens.GetMoreRequest{PagingCookie: pages[len(pages)-1].PagingCookie.Value, EventsPerPage: size}))
			if size != nil && len(page.Events) > *size {
				r.Fatalf("%d events in a page of %d", len(page.Events), *size)
			}
			pages = append(pages, page)
			return page
		}
		r.Repeat(map[string]func(*rapid.T){
			"read":           func(r *rapid.T) { next(rapid.Ptr(rapid.IntRange(1, 200), true).Draw(r, "size")) },
			"reuse a cookie": func(r *rapid.T) { pages = pages[:rapid.IntRange(1, len(pages)).Draw(r, "page")] },
			"switch binding": func(*rapid.T) { client.SOAP = !client.SOAP },
			"let time pass": func(r *rapid.T) {
				testkit.Check(t, mock.Advance(ctx, time.Duration(rapid.IntRange(0, 5000).Draw(r, "ms"))*time.Millisecond))
			},
			"emit": func(r *rapid.T) {
				testkit.Check(t, mock.Emit(ctx, mockserver.Batch{Count: rapid.Int64Range(0, 9).Draw(r, "count")}))
			},
			"emit your own": func(*rapid.T) {
				testkit.Check(t, mock.EmitEvents(ctx, map[string]string{"EventType": request.EventType, "Note": "x"}))
			},
		})
		client.SOAP = false
		testkit.Check(t, mock.Tune(ctx, mockserver.Tuning{MaxPageSize: mockserver.Fixed(200)}))
		for next(new(200)).MorePagesAvailable {
			continue
		}
		var got []ens.Event
		for _, page := range pages {
			got = append(got, page.Events...)
		}
		request.EventsPerPage = new(200)
		want := drain(t, client, request)
		same := func(a, b ens.Event) bool { return a.ID == b.ID && a.Date.Equal(b.Date) }
		if !slices.EqualFunc(got, want, same) || len(slices.Compact(slices.Sorted(slices.Values(ids(got))))) != len(got) {
			r.Fatalf("read %v, but the feed is %v", ids(got), ids(want))
		}
		if !slices.IsSortedFunc(got, func(a, b ens.Event) int { return a.Date.Compare(b.Date) }) {
			r.Fatal("dates decrease")
		}
		if state := testkit.Must(mock.Accounts(ctx))[0]; request.EventType == "ssn" && state.Events != int64(len(got)) {
			r.Fatalf("read %d of %d events", len(got), state.Events)
		}
	})
}

func TestAReadStartsAtTheLaterOfDateAndLimit(t *testing.T) {
	client := mockserver.Start(t, mockserver.Config{InMemory: true, Seed: 1, Backlog: 90}).Client()
	all := drain(t, client, fromTheStart(200))
	rapid.Check(t, func(r *rapid.T) {
		request := fromTheStart(200)
		request.StartDate = all[0].Date.Add(time.Duration(rapid.IntRange(-2000, 25000).Draw(r, "ms")) * time.Millisecond)
		request.QuantityLimit = new(rapid.IntRange(0, 100).Draw(r, "limit"))
		want := slices.DeleteFunc(slices.Clone(all[max(90-*request.QuantityLimit, 0):]), func(e ens.Event) bool { return e.Date.Before(request.StartDate) })
		if got := drain(t, client, request); !slices.Equal(ids(got), ids(want)) {
			r.Fatalf("got %d events, want %d", len(got), len(want))
		}
	})
}
