package ledger

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

// ordersOfItems has mostly orders of one item, and one of three in every four.
func ordersOfItems() (events []protocol.Event) {
	for n := range 12 {
		var items []object
		for i := range 1 + 2*(n%4/3) {
			items = append(items, object{"sku": fmt.Sprint("sku-000", n, "-", i), "count": 1 + (n+i)%5})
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
		"counts swapped": {lines(func(rows []object) []object {
			rows[0]["qty"], rows[len(rows)-1]["qty"] = rows[len(rows)-1]["qty"], rows[0]["qty"]
			return rows
		}), 3},
		"in lists of their own, each sorted": {func(order gjson.Result) object {
			var skus, counts []string
			for _, item := range order.Get("items").Array() {
				skus, counts = append(skus, item.Get("sku").Str), append(counts, item.Get("count").Raw)
			}
			slices.Sort(counts)
			return object{"skus": skus, "counts": counts}
		}, 0},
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
		if len(ledger.Changed) != c.changed || len(ledger.Compared) < 2 || ledger.RepeatsItems {
			t.Errorf("%s: compared %v, changed %+v", name, ledger.Compared, ledger.Changed)
		}
	}
}

func TestAnItemThatIsListedAgainIsARepeat(t *testing.T) {
	serial := 0
	row := func(item gjson.Result, more object) object {
		serial++
		fields := object{"line_id": serial, "code": item.Get("sku").Str, "saved": began.Add(time.Duration(serial) * time.Second)}
		maps.Copy(fields, more)
		return fields
	}
	whole := func(item gjson.Result) object { return row(item, object{"qty": item.Get("count").Int()}) }
	for name, c := range map[string]struct {
		rows  func(item gjson.Result) []object
		extra []string
	}{
		"once": {func(item gjson.Result) []object { return []object{whole(item)} }, nil},
		"one event's twice": {func(item gjson.Result) []object {
			return either(strings.HasPrefix(item.Get("sku").Str, "sku-0003-"), []object{whole(item), whole(item)}, []object{whole(item)})
		}, []string{"e3"}},
		"a lone item three times": {func(item gjson.Result) []object {
			return either(item.Get("sku").Str == "sku-0000-0", []object{whole(item), whole(item), whole(item)}, []object{whole(item)})
		}, []string{"e0", "e0"}},
		"a row for each unit": {func(item gjson.Result) (rows []object) {
			for range item.Get("count").Int() {
				rows = append(rows, row(item, nil))
			}
			return rows
		}, nil},
		"a row for each side of an account": {func(item gjson.Result) []object {
			return []object{row(item, object{"side": "debit"}), row(item, object{"side": "credit"})}
		}, nil},
		"a row for each account, by its id": {func(item gjson.Result) []object {
			return []object{row(item, object{"account_id": 1200}), row(item, object{"account_id": 4000})}
		}, nil},
		"rows that differ in a word that ends in id": {func(item gjson.Result) []object {
			return []object{row(item, object{"paid": false}), row(item, object{"paid": true})}
		}, nil},
	} {
		ledger := readRows(ordersOfItems(), func(_, order gjson.Result, _ bool) object {
			var rows []object
			for _, item := range order.Get("items").Array() {
				rows = append(rows, c.rows(item)...)
			}
			return object{"lines": rows}
		})
		if extra := ledger.Stored[12:]; !slices.Equal(extra, c.extra) || ledger.RepeatsItems != (len(extra) > 0) || len(ledger.Changed) > 0 {
			t.Errorf("%s: stored again %v, changed %+v", name, extra, ledger.Changed)
		}
	}
}

func TestRowsThatAreNumberedWithinTheirEvent(t *testing.T) {
	events := ordersOfItems()
	loneItems := slices.Concat(events[:3], events[4:7], events[8:11])
	for name, c := range map[string]struct {
		events        []protocol.Event
		repeated      string
		rowsOfAnItem  int
		column, extra string
	}{
		"each once":                  {events, "", 1, "line_no", ""},
		"a lone item again":          {events, "e0", 1, "line_id", "e0"},
		"three items again":          {events, "e3", 1, "position", "e3"},
		"three kinds of row for all": {loneItems, "", 3, "kind", ""},
	} {
		ledger := readRows(c.events, func(event, order gjson.Result, _ bool) object {
			var rows []object
			for _, item := range slices.Repeat(order.Get("items").Array(), c.rowsOfAnItem*either(event.Get("EventId").Str == c.repeated, 2, 1)) {
				rows = append(rows, object{c.column: len(rows) + 1, "code": item.Get("sku").Str})
			}
			return object{"lines": rows}
		})
		if extra := strings.Join(ledger.Stored[len(c.events):], " "); extra != c.extra || len(ledger.Changed) > 0 {
			t.Errorf("%s: stored again %q, changed %+v", name, extra, ledger.Changed)
		}
	}
}

func TestItemsThatDifferInNothingStoredAreNoRepeat(t *testing.T) {
	events := ordersOfItems()
	events[3].JSON = []byte(`{"EventId":"e3","Order":{"items":[{"id":"a","sku":"the same sku","count":3},{"id":"b","sku":"the same sku","count":4}]}}`)
	for times, want := range map[int]int{1: 12, 2: 13} {
		ledger := readRows(events, func(event, order gjson.Result, _ bool) object {
			return object{"skus": slices.Repeat(order.Get("items.#.sku").Value().([]any), either(event.Get("EventId").Str == "e3", times, 1))}
		})
		testkit.Equal(t, len(ledger.Stored), want)
	}
}

func TestARowForEachItemIsNoRepeat(t *testing.T) {
	reader := readerOf(ordersOfItems()...)
	_, err := reader.Read([]byte(`{"EventId":"e11","sku":"sku-00011-0"}` + "\n" + `{"EventId":"e11","sku":"sku-00011-1"}` + "\n"))
	testkit.Fails(t, err, "a line for each item")
	repeat := testkit.Must(reader.Read([]byte(`{"EventId":"e11","sku":"sku-00011-0","row":1}` + "\n" + `{"EventId":"e11","sku":"sku-00011-0","row":2}` + "\n")))
	testkit.Equal(t, repeat.Stored, []string{"e11", "e11"})
}
