// Package spapi is the order feed of Amazon's Selling Partner API (Orders 2026-01-01), as a wire format with rules of its own
// over an account. A search is a read of the feed whose last page has no cookie, and some events are new versions of earlier
// ones. Comments cite rules (S1, ...) from docs/sp-api.md.
package spapi

import "github.com/enstest/enstest/internal/protocol"

// Hosts are those that public clients have fixed in their code.
var Hosts = []string{"sellingpartnerapi-na.amazon.com", "sellingpartnerapi-eu.amazon.com", "sellingpartnerapi-fe.amazon.com", "api.amazon.com"}

// The operations besides searchOrders, whose first page is GetEvents and whose others are GetMore.
const (
	getOrder      = "getOrder"
	tokenExchange = "the token exchange"
	byCreation    = "by creation"
)

const bookmarks = "Take the next lastUpdatedAfter from the newest lastUpdatedTime that is stored, from the last page's lastUpdatedBefore, " +
	"or from the clock at the read's start less two minutes or more."

var wire = protocol.Wire{
	Lacks: []string{
		"BackOffTime", "RetryAfter", "TimeToLive", "EventType", "QuantityLimit", protocol.LastCookie, protocol.CookieSpellings, protocol.OwnEvents,
		protocol.KeptPageSize,
	},
	Extras: []string{protocol.AccessTokens, protocol.CallRate, protocol.Versions}, MaxPerPage: 100, Late: true,
	Names: protocol.Names{
		protocol.GetEvents: "searchOrders", protocol.GetMore: "searchOrders", "StartDate": "lastUpdatedAfter", "EventsPerPage": "maxResultsPerPage",
		"EventId": "orderId", "EventDate": "lastUpdatedTime", "PagingCookie": "paginationToken", "TimeToLive": "lifetime", "MorePagesAvailable": "nextToken",
		"Buyer": "buyer", "ShipTo": "recipient", "cookie": "token", "cookies": "tokens", "event": "order", "events": "orders", protocol.OrderEvents: "orders",
		"InvalidParameter": "InvalidInput", "InvalidPagingCookie": "InvalidInput", "ExpiredPagingCookie": "InvalidInput", "Throttled": "QuotaExceeded",
		"AccessDenied": "Unauthorized", "ExpiredAccessToken": "Unauthorized", "InternalError": "InternalFailure",
	},
	Advice: protocol.Advice{
		"altered-cookie":                "Send nextToken back as paginationToken, URL-encoded: it has + / and = in it.",
		"invalid-request":               "The message above names what is allowed. Send an access token in x-amz-access-token, and repeat every other parameter beside paginationToken.",
		"retry-storm":                   "After QuotaExceeded or any other error, pause, and lengthen the pause while it goes on. x-amzn-RateLimit-Limit states the calls a second that are allowed.",
		"duplicate-event":               "lastUpdatedAfter is inclusive, so each poll brings the boundary again. Drop an order whose orderId and lastUpdatedTime are both stored already. When one has changed, replace its items too.",
		"duplicate-event/at-least-once": "Under at-least-once a poll may repeat orders only as far back as --look-back before the last one delivered. Narrow the overlap, or raise that flag.",
		"corrupt-event": "The client alters or loses part of what it stores. Send includedData with every page, and check text encodings, column lengths, " +
			"time zones, and money kept as a float. If it derives or redacts the field on purpose, leave that out of the lines that enstest reads.",
		"stalled/crashes": "The client fails at the same place on every start. Its last output and the last calls should show why. " +
			"If it exits at QuotaExceeded, it must save its bookmark page by page, or wait and go on instead.",
		"stalled/dead-cookie": "A paginationToken that gets InvalidInput never works again. Search anew from the bookmark.",
		"stalled/silence":     "The client hangs, or has stopped polling. It must search again after the last page, after QuotaExceeded and after any error.",

		"missed-event/never-fetched": "The client never got to these orders. Follow nextToken until there is none, even past short and empty pages. " +
			"After QuotaExceeded or an error, pause and send the same request again.",
		"missed-event/ended-early": "The client moved its bookmark after a read that ended early. Only a page with no nextToken ends a read: " +
			"an error, a 429 or an empty page does not.",
		"missed-event/passed-over":   "The client's bookmark is too new. A change becomes readable up to two minutes after its lastUpdatedTime, and many share one second. " + bookmarks,
		"missed-event/killed":        "The client was killed while handling this page, and its bookmark was saved before its orders. Save both in one transaction, or the orders first.",
		"missed-event/not-stored":    "The client fetched these orders and did not store them. Store all of every page, and drop a repeat only if orderId and lastUpdatedTime both match.",
		"missed-event/changed":       "The client keeps an order's first version. An order comes again under the same orderId with a later lastUpdatedTime, and that must be stored.",
		"missed-event/" + byCreation: "The client polls with createdAfter, which never shows that an older order has changed. Poll with lastUpdatedAfter.",
	},
}
