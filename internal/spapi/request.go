package spapi

import (
	"bytes"
	"cmp"
	"fmt"
	"hash/crc32"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/binding"
	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/protocol"
)

const ordersPath, tokenPath = "/orders/2026-01-01/orders", "/auth/o2/token" //nolint:gosec // it is a path

var (
	parts    = []string{"BUYER", "RECIPIENT", "PROCEEDS", "EXPENSE", "PROMOTION", "CANCELLATION", "FULFILLMENT", "PACKAGES", "TAX", "PAYMENT", "FULFILLMENT_ORDERS"}
	statuses = []string{"PENDING_AVAILABILITY", "PENDING", "UNSHIPPED", "PARTIALLY_SHIPPED", "SHIPPED", "CANCELLED", "UNFULFILLABLE"}
	parties  = []string{"MERCHANT", "AMAZON"}
)

// A query is the part of a call that ENS has no word for.
type query struct {
	access  access
	orderID string
	// included has a bit for each of the parts.
	included                            uint32
	marketplaces, statuses, fulfilledBy []string
	first                               firstPage
}

// Format implements [binding.Format].
type Format struct{}

// Wire implements [binding.Format].
func (Format) Wire() protocol.Wire { return wire }

// Shape implements [binding.Format]. A seller writes its orders itself.
func (Format) Shape() protocol.Shape { return nil }

// ServeDocument implements [binding.Format]. Amazon publishes the model.
func (Format) ServeDocument(http.ResponseWriter, *http.Request) bool { return false }

// Read implements [binding.Format]. It goes by how a path ends, so one address stands for both hosts.
func (f Format) Read(r *http.Request) binding.Request {
	q := &query{access: openAccess(r.Header.Get("X-Amz-Access-Token"))}
	request := binding.Request{Call: protocol.Call{Operation: protocol.NoOperation, Own: q}, Token: q.access.refreshToken, Format: f}
	_, id, ofOrders := strings.Cut(strings.TrimSuffix(r.URL.Path, "/"), ordersPath)
	switch {
	case r.Method == http.MethodPost && strings.HasSuffix(strings.ToLower(r.URL.Path), tokenPath):
		request.Operation = tokenExchange
		request.Token, request.Err = readExchange(r)
	case r.Method != http.MethodGet || !ofOrders || id != "" && id[0] != '/':
		request.Foreign, request.Err = true, protocol.Invalid("the mock has only GET %s, GET %[1]s/{orderId} and POST %s", ordersPath, tokenPath)
	case id != "":
		request.Operation, request.Lookup, q.orderID = getOrder, true, id[1:]
		request.Err = q.readIncluded(r.URL.Query())
	default:
		request.Err = q.readSearch(r.URL.Query(), &request.Call)
	}
	return request
}

// readExchange returns the refresh token. It takes JSON as well as a form, since public clients send either (S8).
func readExchange(r *http.Request) (string, error) {
	body, err := binding.ReadBody(r, new(bytes.Buffer))
	if err != nil {
		return "", err
	}
	form, _ := url.ParseQuery(string(body)) // what it cannot read is missing
	if object := gjson.ParseBytes(body); object.IsObject() {
		for name, value := range object.ForEach {
			form.Set(name.Str, value.String())
		}
	}
	if id, secret, given := r.BasicAuth(); given {
		form.Set("client_id", id)
		form.Set("client_secret", secret)
	}
	if form.Get("grant_type") != "refresh_token" || form.Get("refresh_token") == "" || form.Get("client_id") == "" || form.Get("client_secret") == "" {
		err = protocol.Invalid("it takes grant_type=refresh_token, refresh_token, client_id and client_secret. The mock takes any client")
	}
	return form.Get("refresh_token"), err
}

// list takes values that are separated by commas, or given one by one.
func list(values url.Values, name string, allowed []string) ([]string, error) {
	items := strings.FieldsFunc(strings.Join(values[name], ","), func(r rune) bool { return r == ',' })
	if len(items) > 50 || allowed != nil && slices.ContainsFunc(items, func(item string) bool { return !slices.Contains(allowed, item) }) {
		return nil, protocol.Invalid("%s must be at most 50 of %s, separated by commas", name, cmp.Or(strings.Join(allowed, " "), "the marketplaces' ids"))
	}
	slices.Sort(items)
	return items, nil
}

func (q *query) readIncluded(values url.Values) error {
	names, err := list(values, "includedData", parts)
	for _, name := range names {
		q.included |= 1 << slices.Index(parts, name)
	}
	return err
}

func (q *query) readSearch(values url.Values, call *protocol.Call) error {
	var errs [6]error
	call.Operation, call.EventType = protocol.GetEvents, protocol.OrderEvents
	q.marketplaces, errs[0] = list(values, "marketplaceIds", nil)
	q.statuses, errs[1] = list(values, "fulfillmentStatuses", statuses)
	q.fulfilledBy, errs[2] = list(values, "fulfilledBy", parties)
	errs[3], errs[4] = q.readIncluded(values), readWindow(values, call)
	if values.Has("maxResultsPerPage") {
		size, _ := strconv.Atoi(values.Get("maxResultsPerPage")) // the account refuses 0
		call.EventsPerPage = &size
	}
	q.first.Included = q.included
	q.first.Fixed = crc32.ChecksumIEEE(fmt.Append(nil, call.StartDate.UnixNano(), call.Until.UnixNano(), call.Manner, q.marketplaces, q.statuses, q.fulfilledBy))
	if token := values.Get("paginationToken"); token != "" {
		cookie, first, genuine := openPaging(token)
		call.Operation, call.PagingCookie, q.first.Included = protocol.GetMore, cookie, first.Included
		if genuine && first.Fixed != q.first.Fixed {
			errs[5] = protocol.Invalid("beside paginationToken, every parameter but maxResultsPerPage and includedData must be as it was on the first page")
		}
	}
	return cmp.Or(errs[:]...)
}

// readWindow answers S1. A search by creation is one by the date of each order's first version.
func readWindow(values url.Values, call *protocol.Call) (err error) {
	by, other, shift := "lastUpdated", "created", time.Duration(0)
	if values.Get("createdAfter") != "" {
		by, other, shift, call.Manner = other, by, timeToConfirm, byCreation
	}
	if values.Get(by+"After") == "" || values.Get(other+"After")+values.Get(other+"Before") != "" {
		return protocol.Invalid("give exactly one of createdAfter and lastUpdatedAfter, and only its own Before, also beside paginationToken")
	}
	for name, date := range map[string]*time.Time{by + "After": &call.StartDate, by + "Before": &call.Until} {
		if values.Get(name) == "" {
			continue
		} else if *date, err = input.Date(values.Get(name)); err != nil {
			return protocol.Invalid("%s must be an ISO 8601 date such as 2027-01-31T09:30:00Z, URL-encoded", name)
		}
		*date = date.Add(shift)
	}
	if !call.Until.IsZero() && call.Until.Before(call.StartDate) {
		return protocol.Invalid("%sBefore cannot be before %[1]sAfter", by)
	}
	return nil
}
