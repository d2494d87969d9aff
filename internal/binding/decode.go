package binding

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/protocol"
)

// Errors here never quote a reply: it may hold a buyer's data.

func decodeReply(operation string, body []byte) (reply protocol.Reply, err error) {
	var catalogue struct {
		Supported        *bool
		EventTypeDetails []protocol.EventTypeDetail
	}
	switch operation {
	case protocol.IsEventTypeSupported:
		if json.Unmarshal(body, &catalogue) != nil || catalogue.Supported == nil {
			return reply, errors.New("the field Supported must be true or false")
		}
		reply.Supported = *catalogue.Supported
	case protocol.GetSupportedEventTypes:
		if json.Unmarshal(body, &catalogue) != nil || catalogue.EventTypeDetails == nil {
			return reply, errors.New("EventTypeDetails must be an array of objects")
		}
		reply.Types = catalogue.EventTypeDetails
	default:
		reply.Page, err = decodePage(body)
	}
	return reply, err
}

func decodePage(body []byte) (protocol.Page, error) {
	if !json.Valid(body) {
		return protocol.Page{}, errors.New("the body is not JSON")
	}
	fields := gjson.ParseBytes(body).Map()
	events, more, cookie := fields["Events"], fields["MorePagesAvailable"], fields["PagingCookie"]
	value, ttl, backOff := cookie.Get("Value"), cookie.Get("TimeToLive"), cookie.Get("BackOffTime")
	switch {
	case !events.IsArray():
		return protocol.Page{}, errors.New("the field Events must be an array")
	case !more.IsBool():
		return protocol.Page{}, errors.New("MorePagesAvailable must be true or false")
	case value.Str == "":
		return protocol.Page{}, errors.New("the page has no PagingCookie with a string for Value")
	case ttl.Type != gjson.Number || backOff.Type != gjson.Number:
		return protocol.Page{}, errors.New("TimeToLive and BackOffTime must be numbers of milliseconds")
	}
	page := protocol.Page{
		MorePagesAvailable: more.Bool(),
		PagingCookie:       protocol.Cookie{Value: strings.Clone(value.Str), TimeToLive: milliseconds(ttl.Num), BackOffTime: milliseconds(backOff.Num)},
	}
	for _, item := range events.Array() {
		event, err := decodeEvent(item, nil)
		if err != nil {
			return protocol.Page{}, err
		}
		page.Events = append(page.Events, event)
	}
	return page, nil
}

func decodeEvent(item gjson.Result, shape protocol.Shape) (event protocol.Event, err error) {
	if shape != nil {
		event, err = shape.Identify([]byte(item.Raw))
		event.Type = cmp.Or(event.Type, protocol.OrderEvents)
	} else { // the clones keep a remembered id from pinning its whole page in memory
		event = protocol.Event{ID: strings.Clone(item.Get("EventId").Str), Type: strings.Clone(item.Get("EventType").Str), JSON: []byte(item.Raw)}
		if event.Date, err = time.Parse(time.RFC3339, strings.ToUpper(item.Get("EventDate").Str)); err != nil {
			err = errors.New("an EventDate is not an RFC 3339 date")
		}
	}
	if event.ID == "" || event.Type == "" || err == nil && event.Date.IsZero() {
		return event, errors.New("an event lacks its EventId, EventType or EventDate")
	} else if err != nil {
		return event, err
	}
	if strings.ContainsAny(item.Raw, "\r\n") {
		var line bytes.Buffer
		err = json.Compact(&line, event.JSON)
		event.JSON = line.Bytes()
	}
	return event, err
}

func decodeFault(body []byte, response *http.Response) error {
	var reply struct {
		Error struct {
			Code       protocol.Code
			Message    string
			RetryAfter float64
		}
	}
	_ = json.Unmarshal(body, &reply) // a gateway's body can be anything
	fault := protocol.Error{Code: reply.Error.Code, Message: reply.Error.Message, RetryAfter: milliseconds(reply.Error.RetryAfter)}
	wait, given := headerWait(response.Header)
	fault.RetryAfter = cmp.Or(fault.RetryAfter, wait)
	switch {
	case fault.Code.Known():
	case given || response.StatusCode == http.StatusTooManyRequests: // a gateway in front of the service sheds load in its own words
		fault.Code, fault.Message = protocol.Throttled, "HTTP "+strconv.Itoa(response.StatusCode)
	case response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden:
		fault.Code, fault.Message = protocol.AccessDenied, "HTTP "+strconv.Itoa(response.StatusCode)
	case response.StatusCode/100 == 3 || response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusMethodNotAllowed:
		fault.Code, fault.Message = protocol.WrongAddress, fmt.Sprintf("HTTP %d with no ENS fault in the body; check the URL", response.StatusCode)
	case fault.Code == "":
		return fmt.Errorf("HTTP %d with no ENS fault in the body", response.StatusCode)
	}
	return &fault
}

// headerWait reads Retry-After, which is seconds or a date. A date is set against the reply's own, since clocks differ.
func headerWait(header http.Header) (wait time.Duration, given bool) {
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 64); err == nil {
		return milliseconds(1000 * float64(seconds)), true
	}
	until, err := http.ParseTime(header.Get("Retry-After"))
	sent, _ := http.ParseTime(header.Get("Date")) // without one, our own clock must do
	return max(until.Sub(cmp.Or(sent, time.Now())), 0), err == nil
}

func milliseconds(n float64) time.Duration {
	const century = 100 * 365 * 24 * 3600 * 1000 // keeps sums of durations from overflowing
	return time.Duration(min(n, century) * float64(time.Millisecond))
}
