package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/report"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/mockserver"
)

func timedCall(call func() error) time.Duration {
	began := time.Now()
	check(call())
	return time.Since(began).Round(100 * time.Microsecond)
}

// interfaces times the other ways in, each on a small input and a large one.
func interfaces() {
	for _, backlog := range []string{"2000", "100000000"} {
		mock := serve("--backlog", backlog, "--back-off", "20ms")
		fmt.Printf("client suite through the proxy, backlog %s: %v\n", backlog, timed(*enstest, "client", "--endpoint", mock.url, "--", *enstest, "fixture", "reference"))
		mock.stop()
	}
	mock := serve("--ttl", "2s", "--back-off", "200ms")
	fmt.Printf("endpoint suite: %v\n", timed(*enstest, "endpoint", "--control", mock.url, mock.url))
	mock.stop()
	for _, events := range []int{100, 50_000} {
		control(events)
		ownEvents(events)
		path := filepath.Join(*work, "history.jsonl")
		check(must(report.Files(nil, path))[0].Write(report.Run{Results: []suite.Result{{History: longHistory(100 * events / 5)}}}))
		fmt.Printf("HTML report of %d calls, from a record: %v\n", events/5, timed(*enstest, "judge", "--report", "html:"+filepath.Join(*work, "page.html"), path))
	}
}

func control(events int) {
	mock := serve("--backlog", fmt.Sprint(events))
	defer mock.stop()
	remote := must(mockserver.Dial(mock.url, "", nil))
	var ids, objects []string
	page := must(remote.Client().GetEvents(background, ens.GetEventsRequest{EventType: ens.OrderEvents, QuantityLimit: &events}))
	for ; len(page.Events) > 0; page = must(remote.Client().GetMore(background, ens.GetMoreRequest{PagingCookie: page.PagingCookie.Value})) {
		for _, event := range page.Events {
			ids, objects = append(ids, event.ID), append(objects, strings.Replace(string(event.JSON), ":", ": ", 1)) // so that fields are compared
		}
	}
	verdict := func(stored []string) time.Duration {
		return timedCall(func() error { _, err := remote.Verdict(background, stored); return err })
	}
	fmt.Printf("control, %d events: verdict on ids %v, on objects %v, emit %v\n", events, verdict(ids), verdict(objects),
		timedCall(func() error { return remote.Emit(background, mockserver.Batch{Count: int64(events)}) }))
}

func ownEvents(events int) {
	path := filepath.Join(*work, "events.jsonl")
	check(os.WriteFile(path, bytes.Repeat([]byte(`{"EventDate":"2026-01-01","Order":{"OrderId":"1","Title":"`+strings.Repeat("x", 400)+"\"}}\n"), events), 0o600))
	fmt.Printf("start with %d of your own events: %v\n", events, timedCall(func() error { serve("--events", path).stop(); return nil }))
}

// containers needs Docker, and the image that scripts/bench builds for it.
func containers() {
	for _, tags := range []string{"@smoke", ""} {
		fmt.Printf("client suite in containers, tags %q: %v\n", tags, timed(*enstest, "client", "--tags", tags, "--image", "enstest", "--", "fixture", "reference"))
	}
}
