package ledger

import (
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

type countedFeed struct {
	feed.Events
	reads atomic.Int64
}

func (f *countedFeed) Read(kind int, from, to int64) []protocol.Event {
	f.reads.Add(to - from)
	return f.Events.Read(kind, from, to)
}

func TestDefaultsForAbsentFieldsDoNotMultiplyTheReads(t *testing.T) {
	events := generate(1, protocol.Batch{Count: 2000, Untidy: true})
	reads := func(absent string) int64 {
		var store []byte
		for _, event := range events {
			value := func(name string) string {
				field := gjson.GetBytes(event.JSON, "Order.ShipTo."+name)
				return either(field.Exists(), field.Str, absent)
			}
			store = fmt.Appendf(store, "{\"id\":%q,\"zip\":%q,\"town\":%q}\n", event.ID, value("PostalCode"), value("City"))
		}
		reader := readerOf(events...)
		counted := &countedFeed{Events: reader.Streams[0].Feed}
		reader.Streams[0].Feed = counted
		ledger := testkit.Must(reader.Read(store))
		testkit.Equal(t, []int{len(ledger.Compared), len(ledger.Changed)}, []int{3, 0})
		return counted.reads.Load()
	}
	if with, without := reads("(not given)"), reads(""); with <= without || with > 2*without {
		t.Errorf("%d events were read with defaults, and %d without", with, without)
	}
}

func TestNeighboursAreTheirOwnStreamsInAnyOrderOfRows(t *testing.T) {
	events := [][]protocol.Event{orders(1, 80), orders(2, 80)}
	streams := []Stream{readerOf(events[0]...).Streams[0], readerOf(events[1]...).Streams[0]}
	random := rand.New(rand.NewPCG(1, 1))
	var around neighbourhood
	for range 200 {
		stream, position := random.IntN(2), random.IntN(80)
		var want []string
		for _, event := range events[stream][position+1 : min(position+1+maxNeighbours, 80)] {
			want = append(want, event.ID)
		}
		around.place = place{stream: &streams[stream], position: int64(position)}
		testkit.Equal(t, around.valuesBeside(EventID, 1), want)
	}
}
