package spapi

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/judge/ledger"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

// rowsOf makes a child table of a list, with a column for each path. Amounts are in cents.
func rowsOf(list gjson.Result, paths map[string]string) (rows []object) {
	for _, member := range list.Array() {
		row := object{}
		for name, path := range paths {
			if row[name] = member.Get(path).Value(); name == "cents" {
				row[name] = math.Round(100 * member.Get(path).Float())
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func itemRows(order gjson.Result) []object {
	return rowsOf(order.Get("orderItems"), map[string]string{"sku": "product.sellerSku", "qty": "quantityOrdered", "cents": "product.price.unitPrice.amount"})
}

func chargeRows(order gjson.Result, path string) []object {
	return rowsOf(order.Get(path), map[string]string{"kind": "type", "cents": "subtotal.amount"})
}

func byCents(rows []object) []object {
	return slices.SortedFunc(slices.Values(rows), func(a, b object) int { return cmp.Compare(a["cents"].(float64), b["cents"].(float64)) })
}

func changedIn(orders []gjson.Result, keep func(gjson.Result) any) []protocol.Change {
	var events []protocol.Event
	var store []byte
	for _, order := range orders {
		events = append(events, protocol.Event{ID: order.Get("orderId").Str, JSON: []byte(order.Raw)})
		store = append(append(store, testkit.Must(json.Marshal(object{"id": order.Get("orderId").Str, "rows": keep(order)}))...), '\n')
	}
	held, all := feed.New(1, time.Now), protocol.Range{To: int64(len(events))}
	held.Hold(feed.Orders, events)
	return testkit.Must(ledger.Reader{Streams: []ledger.Stream{{Stream: protocol.Orders, Feed: held, Sent: protocol.Ranges{all}, Due: all}}}.Read(store)).Changed
}

// The orders' values go round in cycles, which must never make one field look like another in a team's own tables.
func TestRightTablesAreNotAccusedAtAnySize(t *testing.T) {
	const itemCharges, orderCharges = "orderItems.#.proceeds.breakdowns|@flatten", "proceeds.breakdowns"
	isFree := func(row object) bool { return row["cents"] == 0.0 }
	orders := open(t, 40).get(all + "&includedData=FULFILLMENT,PROCEEDS").Get("orders").Array()
	for name, keep := range map[string]func(gjson.Result) any{
		"items by price":              func(o gjson.Result) any { return byCents(itemRows(o)) },
		"items, then shipping":        func(o gjson.Result) any { return append(itemRows(o), chargeRows(o, orderCharges)[1]) },
		"the items' charges":          func(o gjson.Result) any { return chargeRows(o, itemCharges) },
		"the items' charges by size":  func(o gjson.Result) any { return byCents(chargeRows(o, itemCharges)) },
		"the items' charges but 0":    func(o gjson.Result) any { return slices.DeleteFunc(chargeRows(o, itemCharges), isFree) },
		"the order's charges by size": func(o gjson.Result) any { return byCents(chargeRows(o, orderCharges)) },
		"the order's charges but 0":   func(o gjson.Result) any { return slices.DeleteFunc(chargeRows(o, orderCharges), isFree) },
		"units and lines": func(o gjson.Result) any {
			units := 0.0
			for _, row := range itemRows(o) {
				units += row["qty"].(float64)
			}
			return object{"units": units, "lines": len(itemRows(o))}
		},
	} {
		for size := 1; size <= len(orders); size++ {
			if changed := changedIn(orders[:size], keep); len(changed) > 0 {
				t.Errorf("%s, %d orders: %+v", name, size, changed[0])
			}
		}
	}
	if changed := changedIn(orders[:10], func(o gjson.Result) any { return itemRows(o)[:1] }); len(changed) != 6 {
		t.Errorf("of 6 orders that lack items, %d were found", len(changed))
	}
}
