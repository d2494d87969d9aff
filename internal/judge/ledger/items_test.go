package ledger

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

// ordersOfItems has mostly orders of one item, and one of three in every four.
func ordersOfItems() (events []protocol.Event) {
	for n := range 12 {
		var items []object
		for i := range 1 + 2*(n%4/3) {
			items = append(items, object{"sku": fmt.Sprint("sku-", n, "-", i), "count": 1 + (n+i)%5})
		}
		charges := []object{{"amount": 100.25 + float64(n)}, {"amount": 200.5 + float64(n)}, {"amount": 300.75 + float64(n)}}
		id := fmt.Sprint("e", n)
		events = append(events, protocol.Event{ID: id, JSON: testkit.Must(json.Marshal(object{"EventId": id, "Order": object{"items": items, "charges": charges}}))})
	}
	return events
}

func TestAStoreOfOrdersWithSeveralItems(t *testing.T) {
	lines := func(edit func([]object) []object) func(gjson.Result) object {
		return func(order gjson.Result) object {
			var rows []object
			for _, item := range order.Get("items").Array() {
				rows = append(rows, object{"code": item.Get("sku").Str, "qty": item.Get("count").Int()})
			}
			return object{"lines": edit(rows)}
		}
	}
	for name, c := range map[string]struct {
		row     func(order gjson.Result) object
		changed int
	}{
		"all items":        {lines(slices.Clip), 0},
		"in reverse":       {lines(func(rows []object) []object { slices.Reverse(rows); return rows }), 0},
		"only the first":   {lines(func(rows []object) []object { return rows[:1] }), 3},
		"the last is lost": {lines(func(rows []object) []object { return rows[:min(len(rows), 2)] }), 3},
		"the first's count for all": {lines(func(rows []object) []object {
			for _, row := range rows {
				row["qty"] = rows[0]["qty"]
			}
			return rows
		}), 3},
		"after a line for shipping": {lines(func(rows []object) []object { return append([]object{{"code": "shipping", "qty": 1}}, rows...) }), 0},
		"their sum in a list": {func(order gjson.Result) object {
			var count int64
			for _, item := range order.Get("items").Array() {
				count += item.Get("count").Int()
			}
			return object{"totals": []object{{"n": count}}}
		}, 0},
		"in shipments": {func(order gjson.Result) object { return object{"shipments": []object{lines(slices.Clip)(order)}} }, 0},
		"summed and joined": {func(order gjson.Result) object {
			var skus []string
			var count int64
			for _, item := range order.Get("items").Array() {
				skus, count = append(skus, item.Get("sku").Str), count+item.Get("count").Int()
			}
			return object{"skus": strings.Join(skus, ","), "count": count}
		}, 0},
		"some of a fixed list": {func(order gjson.Result) object {
			return object{"fees": []any{order.Get("charges.0").Value(), order.Get("charges.2").Value()}}
		}, 0},
	} {
		ledger := readRows(ordersOfItems(), func(_, order gjson.Result, _ bool) object { return c.row(order) })
		if len(ledger.Changed) != c.changed || len(ledger.Compared) < 2 {
			t.Errorf("%s: compared %v, changed %+v", name, ledger.Compared, ledger.Changed)
		}
	}
}

func TestARowForEachItemIsNoRepeat(t *testing.T) {
	reader := readerOf(ordersOfItems()...)
	_, err := reader.Read([]byte(`{"EventId":"e11","sku":"sku-11-0"}` + "\n" + `{"EventId":"e11","sku":"sku-11-1"}` + "\n"))
	testkit.Fails(t, err, "a line for each item")
	repeat := testkit.Must(reader.Read([]byte(`{"EventId":"e11","sku":"sku-11-0","row":1}` + "\n" + `{"EventId":"e11","sku":"sku-11-0","row":2}` + "\n")))
	testkit.Equal(t, repeat.Stored, []string{"e11", "e11"})
}
