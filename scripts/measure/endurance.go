package main

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/mockserver"
)

// memory watches a mock under full load. Meanwhile one reader takes events that were never read before, and others have
// their reads judged.
func memory() {
	mock := serve("--backlog", "1000000000")
	defer mock.stop()
	url, script, _ := getMore(mock, 100, false)
	began := time.Now()
	over := func() bool { return time.Since(began) > *soak }
	var readers sync.WaitGroup
	readers.Go(func() { readAll(mock, over) })
	var reads, wrong int
	readers.Go(func() {
		for control := must(mockserver.Dial(mock.url, "", nil)); !over(); reads++ {
			if !judgedRead(control, 1+reads*37%ens.MaxEventsPerPage) {
				wrong++
			}
		}
	})
	var resident []int
	for range 5 {
		wrk(url, script, *soak/5)
		resident = append(resident, mebibytes(mock, "VmRSS"))
	}
	readers.Wait()
	fmt.Printf("resident MiB at each fifth of %v under load: %v, peak %d\n", *soak, resident, mebibytes(mock, "VmHWM"))
	fmt.Printf("reads of %d events meanwhile: %d, of which %d missed or repeated any\n", eventsPerRead, reads, wrong)
}

func mebibytes(mock server, field string) int {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", mock.process.Process.Pid)))
	return must(strconv.Atoi(string(regexp.MustCompile(field + `:\s+(\d+)`).FindSubmatch(status)[1]))) >> 10
}

const eventsPerRead = 2000

// judgedRead pages through an account of its own, and reports whether each event came exactly once.
func judgedRead(control *mockserver.Control, pageSize int) bool {
	account := must(control.NewAccount(background))
	defer func() { check(account.Remove(background)) }()
	var ids []string
	client := account.Client()
	page := must(client.GetEvents(background, ens.GetEventsRequest{EventType: ens.OrderEvents, QuantityLimit: new(eventsPerRead), EventsPerPage: &pageSize}))
	for ; len(page.Events) > 0; page = must(client.GetMore(background, ens.GetMoreRequest{PagingCookie: page.PagingCookie.Value})) {
		for _, event := range page.Events {
			ids = append(ids, event.ID)
		}
	}
	return len(ids) == eventsPerRead && must(account.Verdict(background, ids)).Conforms
}
