package protocol

import (
	"encoding/json"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/enstest/enstest/internal/testkit"
)

func TestRangesAgreeWithAPlainSet(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 200 {
		var ranges Ranges
		var plain [40]bool
		for range 6 {
			from := random.Int64N(32)
			added := Range{from, from + random.Int64N(8)}
			ranges.Add(added)
			for position := range int64(len(plain)) {
				plain[position] = plain[position] || added.Has(position)
				testkit.Equal(t, ranges.Has(position), plain[position])
			}
		}
		for i := 1; i < len(ranges); i++ {
			testkit.Equal(t, ranges[i-1].To < ranges[i].From, true)
		}
	}
}

func TestAnEntryShowsItsStreamAndNeverItsCookie(t *testing.T) {
	entry := Call{Operation: GetMore, PagingCookie: "secret"}.Entry()
	entry.Stream = Stream{Account: 2, EventType: "claim"}
	entry.SetPage(&Reply{From: 3, Page: Page{Events: make([]Event, 2), PagingCookie: Cookie{Value: "secret too", BackOffTime: time.Second}}})
	testkit.Equal(t, regexp.MustCompile(`cookie \w{5}`).ReplaceAllString(entry.String(), "C"), "[claim of account 2] GetMore C → events 4-5, end, C, back-off 1s")
	testkit.Equal(t, strings.Contains(string(testkit.Must(json.Marshal(entry))), "secret"), false)
}
