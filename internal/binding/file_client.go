package binding

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/protocol"
)

func (f *File) newRequest(ctx context.Context, target *url.URL, token string, call protocol.Call) (*http.Request, error) {
	m := f.messages[call.Operation]
	if lacking := f.wire.Unsaid(call); lacking != "" {
		return nil, protocol.Invalid("%s%s", protocol.NotInFormat, lacking)
	}
	given := values{"EventType": call.EventType, "PagingCookie": call.PagingCookie, "MatchString": call.MatchString, "Token": token}
	if !call.StartDate.IsZero() {
		given["StartDate"] = call.StartDate.Format(time.RFC3339Nano)
	}
	for name, count := range map[string]*int{"QuantityLimit": call.QuantityLimit, "EventsPerPage": call.EventsPerPage} {
		if count != nil {
			given[name] = strconv.Itoa(*count)
		}
	}
	maps.DeleteFunc(given, func(_, value string) bool { return value == "" })
	query, path := target.Query(), strings.TrimSuffix(target.EscapedPath(), "/")
	maps.Copy(query, pairs(m.query.filled(given)))
	for _, segment := range m.path.filled(given).Array() {
		path += "/" + url.PathEscape(segment.String())
	}
	address := (&url.URL{Scheme: target.Scheme, User: target.User, Host: target.Host}).String() + path
	var body []byte
	if m.body != nil {
		body = m.encode(nil, []byte(m.body.filled(given).Raw))
	}
	request, err := http.NewRequestWithContext(ctx, m.method, address, bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("the endpoint and the binding's path make no URL")
	}
	if request.URL.RawQuery = query.Encode(); m.body != nil {
		request.Header["Content-Type"] = contentTypes[m.encoding]
	}
	if token != "" && !f.ownToken {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	maps.Copy(request.Header, m.fillHeaders(given))
	return request, nil
}

// decode leaves constants unchecked: they are for a client to find, and an endpoint may vary them.
func (f *File) decode(operation string, response *http.Response, body []byte) (reply protocol.Reply, err error) {
	m := f.replyTo(operation)
	found := m.match(response.Header, body)
	found.malformed = cmp.Or(found.unreadable, found.malformed)
	given := found.values
	switch operation {
	case protocol.IsEventTypeSupported:
		if reply.Supported = given["Supported"] == "true"; given["Supported"] == "" {
			found.malformed = "it does not say whether the type is supported"
		}
	case protocol.GetSupportedEventTypes:
		reply.Types = f.readTypes(gjson.Parse(given["EventTypeDetails"]))
	default:
		reply.Page, err = f.readPage(given)
	}
	if found.malformed != "" {
		err = errors.New(found.malformed)
	}
	if err == nil && response.StatusCode == m.status {
		return reply, nil
	} else if fault := f.readFault(operation, response, body); fault != nil {
		return protocol.Reply{}, fault
	} else if response.StatusCode != m.status {
		return protocol.Reply{}, decodeFault(nil, response)
	}
	return protocol.Reply{}, fmt.Errorf("%w to %s: %w", protocol.ErrMalformed, operation, err)
}

func (f *File) readTypes(list gjson.Result) (types []protocol.EventTypeDetail) {
	for _, item := range list.Array() {
		found := match{values: values{}}
		if found.add(f.eventType, item, ""); f.eventType == nil {
			_ = json.Unmarshal([]byte(item.Raw), &found.values) // what it cannot read stays empty
		}
		types = append(types, protocol.EventTypeDetail{
			EventType: found.values["EventType"], EventTypeName: found.values["EventTypeName"], EventTypeDescription: found.values["EventTypeDescription"],
		})
	}
	return types
}

// readPage takes what the format cannot say to be harmless: no wait, no expiry, and more pages until one is empty.
func (f *File) readPage(given values) (page protocol.Page, err error) {
	for _, name := range []string{"PagingCookie", "MorePagesAvailable", "TimeToLive"} {
		if f.wire.Has(name) && given[name] == "" {
			return page, fmt.Errorf("the page has no %s", f.wire.Names[name])
		}
	}
	for _, item := range gjson.Parse(given["Events"]).Array() {
		event, err := decodeEvent(item, f.Shape())
		if err != nil {
			return page, err
		}
		page.Events = append(page.Events, event)
	}
	page.MorePagesAvailable = given["MorePagesAvailable"] == "true" || !f.wire.Has("MorePagesAvailable") && len(page.Events) > 0
	page.PagingCookie = protocol.Cookie{Value: strings.Clone(given["PagingCookie"]), TimeToLive: given.wait("TimeToLive"), BackOffTime: given.wait("BackOffTime")}
	if !f.wire.Has("TimeToLive") {
		page.PagingCookie.TimeToLive = protocol.Forever
	}
	return page, nil
}

// readFault returns nil for a reply that is none of the format's faults. Of several with one shape, it takes the first
// that the operation can get, which is the one that is safest to act on.
func (f *File) readFault(operation string, response *http.Response, body []byte) error {
	found := f.messages["fault"].match(response.Header, body)
	stated := found.values["Code"]
	if gjson.Valid(stated) {
		stated = gjson.Parse(stated).String()
	}
	for _, code := range protocol.Codes {
		own := f.codes[code]
		if own.status != response.StatusCode || f.wire.Has("Code") && own.code.String() != stated || code.DeadCookie() && operation != protocol.GetMore {
			continue
		}
		if f.wire.Has("Code") || own.status != http.StatusOK {
			inHeader, _ := headerWait(response.Header)
			return &protocol.Error{Code: code, Message: found.values["Message"], RetryAfter: cmp.Or(found.values.wait("RetryAfter"), inHeader)}
		}
	}
	return nil
}
