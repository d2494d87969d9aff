package ens

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// Errors here never quote a reply: it may hold a buyer's data.

func decodeSupported(body []byte) (bool, error) {
	var reply struct{ Supported *bool }
	if json.Unmarshal(body, &reply) != nil || reply.Supported == nil {
		return false, errors.New("the field Supported must be true or false")
	}
	return *reply.Supported, nil
}

func decodeTypes(body []byte) ([]EventTypeDetail, error) {
	var reply struct{ EventTypeDetails []EventTypeDetail }
	if json.Unmarshal(body, &reply) != nil || reply.EventTypeDetails == nil {
		return nil, errors.New("EventTypeDetails must be an array of objects")
	}
	return reply.EventTypeDetails, nil
}

func decodePage(body []byte) (Page, error) {
	if !json.Valid(body) {
		return Page{}, errors.New("the body is not JSON")
	}
	fields := gjson.ParseBytes(body).Map()
	events, more, cookie := fields["Events"], fields["MorePagesAvailable"], fields["PagingCookie"]
	value, ttl, backOff := cookie.Get("Value"), cookie.Get("TimeToLive"), cookie.Get("BackOffTime")
	switch {
	case !events.IsArray():
		return Page{}, errors.New("the field Events must be an array")
	case !more.IsBool():
		return Page{}, errors.New("MorePagesAvailable must be true or false")
	case value.Str == "":
		return Page{}, errors.New("the page has no PagingCookie with a string for Value")
	case ttl.Type != gjson.Number || backOff.Type != gjson.Number:
		return Page{}, errors.New("TimeToLive and BackOffTime must be numbers of milliseconds")
	}
	page := Page{
		MorePagesAvailable: more.Bool(),
		PagingCookie:       Cookie{Value: strings.Clone(value.Str), TimeToLive: milliseconds(ttl.Num), BackOffTime: milliseconds(backOff.Num)},
	}
	for _, item := range events.Array() {
		event, err := decodeEvent(item)
		if err != nil {
			return Page{}, err
		}
		page.Events = append(page.Events, event)
	}
	return page, nil
}

func decodeEvent(item gjson.Result) (Event, error) {
	// The clones keep a remembered id from pinning its whole page in memory.
	event := Event{ID: strings.Clone(item.Get("EventId").Str), Type: strings.Clone(item.Get("EventType").Str), JSON: []byte(item.Raw)}
	if event.ID == "" || event.Type == "" {
		return Event{}, errors.New("an event lacks a string for EventId or EventType")
	}
	var err error
	if event.Date, err = time.Parse(time.RFC3339, strings.ToUpper(item.Get("EventDate").Str)); err != nil {
		return Event{}, errors.New("an EventDate is not an RFC 3339 date")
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
			Code       Code
			Message    string
			RetryAfter float64
		}
	}
	if json.Unmarshal(body, &reply) == nil && reply.Error.Code != "" {
		return &Error{Code: reply.Error.Code, Message: reply.Error.Message, RetryAfter: milliseconds(reply.Error.RetryAfter)}
	}
	// A gateway in front of the service sheds load with the header alone.
	if seconds, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil {
		return &Error{Code: Throttled, Message: "HTTP " + strconv.Itoa(response.StatusCode), RetryAfter: milliseconds(1000 * float64(seconds))}
	}
	return fmt.Errorf("HTTP %d with no ENS fault in the body", response.StatusCode)
}

func milliseconds(n float64) time.Duration {
	const century = 100 * 365 * 24 * 3600 * 1000 // keeps sums of durations from overflowing
	return time.Duration(min(n, century) * float64(time.Millisecond))
}
