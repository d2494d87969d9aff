package ledger

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestColumnsThatAreSwappedInEveryEvent(t *testing.T) {
	for want, fields := range map[string]map[string]string{
		"Order.ShipTo.City, Order.ShipTo.State":          {"city": "ShipTo.State", "state": "ShipTo.City"},
		"Order.ASIN as item_asin, Order.SKU as item_sku": {"item_sku": "ASIN", "item_asin": "SKU"},
		"Order.Tax, Order.Total":                         {"tax": "Total", "total": "Tax", "sku": "SKU"},
		"":                                               {"name": "Title", "buyer": "Buyer.Name", "sku": "ASIN", "seller_code": "SKU"},
	} {
		ledger := read(1, 20, func(_, order gjson.Result, _ bool) object {
			row := object{}
			for name, path := range fields {
				row[name] = order.Get(path).Str
			}
			return row
		})
		got := ""
		if len(ledger.Changed) > 0 {
			got = strings.Join(ledger.Changed[0].Fields, ", ")
		}
		if got != want || len(ledger.Compared) != len(fields)+1 { // and the EventId
			t.Errorf("%v: compared %v, changed %q", fields, ledger.Compared, got)
		}
	}
}
