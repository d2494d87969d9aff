package main

import (
	"bytes"
	"fmt"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/report"
	"github.com/enstest/enstest/internal/suite"
)

// readAll pages from the feed's start without decoding events, and returns how many pages there were.
func readAll(mock server, enough func() bool) (pages int) {
	var buffer bytes.Buffer
	page := post(mock.url+"/GetEvents", `{"EventType":"ssn","StartDate":"1990-01-01T00:00:00Z"}`, &buffer)
	for pages = 1; ; pages++ {
		end := gjson.Parse("{" + string(page[bytes.LastIndex(page, []byte(`"MorePagesAvailable"`)):]))
		if !end.Get("MorePagesAvailable").Bool() || enough() {
			return pages
		}
		page = post(mock.url+"/GetMore", `{"PagingCookie":`+end.Get("PagingCookie.Value").Raw+`}`, &buffer)
	}
}

func drain() {
	mock := serve("--backlog", "1000000")
	defer mock.stop()
	began := time.Now()
	pages := readAll(mock, func() bool { return false })
	fmt.Printf("one reader, 1,000,000 new events in %d pages: %v\n", pages, time.Since(began).Round(time.Millisecond))
}

func start() {
	for _, backlog := range []string{"10", "100000000"} {
		var times []time.Duration
		for range 11 {
			began := time.Now()
			mock := serve("--backlog", backlog)
			readAll(mock, func() bool { return true })
			times = append(times, time.Since(began))
			mock.stop()
		}
		fmt.Printf("start to first page, backlog %s: %v\n", backlog, median(times).Round(100*time.Microsecond))
	}
}

// crowd has polite clients read at once. The ten of an account must each get the same events, once.
func crowd() {
	const accounts, readers, backlog = 500, 10, 200
	args := []string{"--backlog", fmt.Sprint(backlog), "--back-off", "200ms-1s"}
	for i := range accounts {
		args = append(args, "--accounts", fmt.Sprintf("a%d=t%[1]d", i))
	}
	mock := serve(args...)
	defer mock.stop()
	web := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: accounts * readers}}
	var rejected, wrong atomic.Int64
	var feeds sync.Map
	var running sync.WaitGroup
	began := time.Now()
	for i := range accounts * readers {
		running.Go(func() {
			client, ids, seen := &ens.Client{Endpoint: mock.url, Token: fmt.Sprint("t", i%accounts), HTTPClient: web}, "", map[string]bool{}
			page, err := client.GetEvents(background, ens.GetEventsRequest{EventType: "ssn", QuantityLimit: new(backlog), EventsPerPage: new(11 + i%37)})
			for ; err == nil; page, err = client.GetMore(background, ens.GetMoreRequest{PagingCookie: page.PagingCookie.Value}) {
				for _, event := range page.Events {
					ids, seen[event.ID] = ids+event.ID, true
				}
				if !page.MorePagesAvailable {
					break
				}
				time.Sleep(page.PagingCookie.BackOffTime)
			}
			if err != nil {
				log.Print(err)
				rejected.Add(1)
			} else if first, _ := feeds.LoadOrStore(client.Token, ids); first != ids || len(seen) != backlog {
				wrong.Add(1)
			}
		})
	}
	running.Wait()
	fmt.Printf("%d clients on %d accounts: %d rejected, %d with events missed or repeated, %v\n",
		accounts*readers, accounts, rejected.Load(), wrong.Load(), time.Since(began).Round(time.Millisecond))
}

// judgeFile times `enstest judge`, reading the file included.
func judgeFile() {
	for _, events := range []int{1_000_000, 10_000_000} {
		path := filepath.Join(*work, "history.jsonl")
		file := must(report.Files(nil, path))[0]
		check(file.Write(report.Run{Results: []suite.Result{{History: longHistory(events)}}}))
		fmt.Printf("enstest judge, %d events: %v\n", events, timed(*enstest, "judge", path))
		check(os.Remove(path))
	}
}

func longHistory(events int) protocol.History {
	ids := make([]string, events)
	for i := range ids {
		ids[i] = fmt.Sprintf("E%024X", uint64(i)*0x9e3779b97f4a7c15)
	}
	feed := protocol.Listing{Stream: protocol.Orders, Due: protocol.Range{To: int64(events)}, Events: []protocol.Stretch{{IDs: ids}}}
	past := protocol.History{Ledger: protocol.Ledger{Feeds: []protocol.Listing{feed}, Stored: ids}}
	for page := range events / 100 {
		at := time.Duration(page) * time.Second
		past.Entries = append(past.Entries, protocol.Entry{
			Seq: page + 1, Kind: protocol.Called, At: at, Done: at, Operation: protocol.GetMore, Stream: protocol.Orders,
			Cookie: uint64(page), Issued: uint64(page + 1), From: int64(page * 100), Count: 100, More: true, Wait: time.Second,
		})
	}
	past.Entries[0].Operation = protocol.GetEvents
	return past
}
