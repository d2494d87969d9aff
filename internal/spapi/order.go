package spapi

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/enstest/enstest/fixtures"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/protocol"
)

const (
	amazonCom = "ATVPDKIKX0DER"
	// An order's first version is dated this long after its creation.
	timeToConfirm = time.Second
)

// A written order is one version, with the parts that were asked for.
type written struct {
	protocol.Event
	marketplace, status, fulfilledBy string
}

type writtenKey struct {
	orders   *orders
	position int64
	included uint32
}

// cache keeps recent orders from being encoded again, since each poll brings the boundary once more.
var cache, _ = lru.New[writtenKey, written](4096) // fails only for a size below 1

type object = map[string]any

func money(amount fixtures.Money) object { return object{"amount": amount, "currencyCode": "USD"} }

func breakdowns(goods, shipping, tax fixtures.Money) []object {
	return []object{{"type": "ITEM", "subtotal": money(goods)}, {"type": "SHIPPING", "subtotal": money(shipping)}, {"type": "TAX", "subtotal": money(tax)}}
}

// write returns the version at a position.
func (o *orders) write(position int64, included uint32) written {
	key := writtenKey{o, position, included}
	order, cached := cache.Get(key)
	if !cached {
		order = o.compose(position, func(part string) bool { return included&(1<<slices.Index(parts, part)) != 0 })
		cache.Add(key, order)
	}
	return order
}

// compose takes the buyer, the address and the first item from the event at the first version's position.
func (o *orders) compose(position int64, has func(part string) bool) written {
	first, _ := o.Versions(feed.Orders, position)
	var source, changed struct {
		EventDate time.Time
		Order     fixtures.Order
	}
	_ = json.Unmarshal(o.feed.Read(feed.Orders, first, first+1)[0].JSON, &source) // the feed wrote both
	_ = json.Unmarshal(o.feed.Read(feed.Orders, position, position+1)[0].JSON, &changed)
	order := written{Event: o.Header(feed.Orders, position), marketplace: o.marketplace(), status: "UNSHIPPED", fulfilledBy: parties[first%5/4]}
	if first%7%3 == 2 { // it was shipped before it first showed, in a cycle that no quantity shares
		order.status = "SHIPPED"
	} else if position != first {
		order.status = [...]string{"SHIPPED", "CANCELLED", "SHIPPED"}[first%3]
	}
	body := object{
		"orderId": o.id(first), "createdTime": source.EventDate.Add(-timeToConfirm), "lastUpdatedTime": changed.EventDate,
		"salesChannel": object{"channelName": "AMAZON", "marketplaceId": order.marketplace},
	}
	items := []fixtures.Order{source.Order}
	for n := range [...]int{0, 1, 0, 2, 1}[first%5] {
		// At these turns no sum equals one of its parts, which a store with few such items could be accused of mixing up.
		turn := [...]int{2, 4, 7, 8, 10, 11}[(int(first)+n)%6]
		items = append(items, source.Order.WithItem(feed.SeedFor(o.seed, fmt.Sprint(first, " ", n)), turn))
	}
	addItems(body, items, order.status == "SHIPPED", has)
	addPeople(body, source.Order, has)
	if has("FULFILLMENT") {
		body["fulfillment"] = object{"fulfillmentStatus": order.status, "fulfilledBy": order.fulfilledBy, "fulfillmentServiceLevel": "STANDARD"}
	}
	if has("PACKAGES") && order.status == "SHIPPED" && order.fulfilledBy == "MERCHANT" {
		body["packages"] = []object{{"packageReferenceId": "1", "carrier": "USPS", "trackingNumber": "9400" + source.Order.OrderItemID, "shipTime": changed.EventDate}}
	}
	order.JSON = encoded(body)(nil)
	return order
}

func addItems(body object, items []fixtures.Order, shipped bool, has func(string) bool) {
	var lines []object
	var goods, shipping, tax fixtures.Money
	for _, item := range items {
		price := fixtures.Money(item.Quantity) * item.UnitPrice
		goods, shipping, tax = goods+price, shipping+item.Shipping, tax+item.Tax
		line := object{
			"orderItemId": item.OrderItemID, "quantityOrdered": item.Quantity,
			"product": object{"asin": item.ASIN, "title": item.Title, "sellerSku": item.SKU, "price": object{"unitPrice": money(item.UnitPrice)}},
		}
		if has("PROCEEDS") {
			line["proceeds"] = object{"proceedsTotal": money(item.Total), "breakdowns": breakdowns(price, item.Shipping, item.Tax)}
		}
		if has("FULFILLMENT") && shipped {
			line["fulfillment"] = object{"quantityFulfilled": item.Quantity, "quantityUnfulfilled": 0}
		} else if has("FULFILLMENT") {
			line["fulfillment"] = object{"quantityFulfilled": 0, "quantityUnfulfilled": item.Quantity}
		}
		lines = append(lines, line)
	}
	if body["orderItems"] = lines; has("PROCEEDS") {
		body["proceeds"] = object{"grandTotal": money(goods + shipping + tax), "breakdowns": breakdowns(goods, shipping, tax)}
	}
}

func addPeople(body object, order fixtures.Order, has func(string) bool) {
	if buyer := order.Buyer; has("BUYER") && buyer.Name != "" {
		body["buyer"] = object{"buyerName": buyer.Name, "buyerEmail": buyer.Email}
	}
	if to := order.ShipTo; has("RECIPIENT") && to.Street != "" {
		body["recipient"] = object{"deliveryAddress": object{
			"name": cmp.Or(order.Buyer.Name, "The Resident"), "addressLine1": to.Street, "city": to.City, "stateOrRegion": to.State, "postalCode": to.PostalCode, "countryCode": to.Country,
		}}
	}
}
