package binding

import (
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// A kind is what sort of value a $Name stands for.
type kind int

const (
	text kind = iota
	date
	count
	wait
	flag
	whole // JSON, taken as it is
)

var kinds = map[string]kind{
	"EventType": text, "PagingCookie": text, "MatchString": text, "Token": text, "Message": text, "EventId": text,
	"EventTypeName": text, "EventTypeDescription": text, "StartDate": date, "EventDate": date,
	"QuantityLimit": count, "EventsPerPage": count, "Status": count, "Count": count,
	"TimeToLive": wait, "BackOffTime": wait, "RetryAfter": wait, "MorePagesAvailable": flag, "Supported": flag,
}

func kindOf(variable string) kind {
	if known, ok := kinds[variable]; ok {
		return known
	}
	return whole
}

// A conversion is a way to write a kind of value. Its plain form is text: RFC 3339, milliseconds, true or false.
type conversion struct {
	name string
	kind kind
	// expected describes what read takes, and bare means that JSON has it without quotes.
	expected string
	bare     bool
	// unit is the step of a date, or of a wait if that is more than a millisecond.
	unit  time.Duration
	write func(plain string) string
	read  func(written string) (plain string, ok bool)
}

// conversions has the default of each kind under no name.
var conversions = []conversion{
	{kind: text, expected: "text", write: same, read: accept},
	{name: "url", kind: text, expected: "URL-encoded text", write: url.QueryEscape, read: func(s string) (string, bool) {
		plain, err := url.QueryUnescape(s)
		return plain, err == nil
	}},
	layout("", time.RFC3339Nano, 0), layout("sql", time.DateTime, time.Second), layout("http", http.TimeFormat, time.Second),
	epoch("unix", 1000), epoch("unix-ms", 1),
	{kind: count, expected: "a whole number", bare: true, write: same, read: wholeNumber},
	{name: "text", kind: count, expected: "a whole number", write: same, read: wholeNumber},
	{kind: wait, expected: "a number of milliseconds", bare: true, write: same, read: scaled(1)},
	{name: "seconds", kind: wait, expected: "a number of seconds", bare: true, write: seconds, read: scaled(1000)},
	{name: "whole-seconds", kind: wait, expected: "a number of seconds", bare: true, unit: time.Second, write: seconds, read: scaled(1000)},
	{name: "iso", kind: wait, expected: "a duration such as PT1.5S", write: func(plain string) string { return "PT" + seconds(plain) + "S" }, read: func(s string) (string, bool) {
		d, err := time.ParseDuration(strings.ToLower(strings.TrimPrefix(s, "PT")))
		return strconv.FormatInt(d.Milliseconds(), 10), err == nil
	}},
	truth("", "true", "false"), truth("not", "false", "true"), truth("digit", "1", "0"), truth("y-n", "Y", "N"), truth("yes-no", "yes", "no"),
	{kind: whole, bare: true, write: same, read: accept},
	{name: "number", kind: whole, bare: true, write: amount(1), read: accept},
	{name: "cents", kind: whole, bare: true, write: amount(100), read: accept},
}

func same(s string) string           { return s }
func accept(s string) (string, bool) { return s, true }

func number(s string) (float64, bool) {
	n, err := strconv.ParseFloat(strings.TrimSpace(s), 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}

func spell(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

func wholeNumber(s string) (string, bool) {
	n, ok := number(s)
	return spell(n), ok && n == math.Trunc(n)
}

func scaled(milliseconds float64) func(string) (string, bool) {
	return func(s string) (string, bool) {
		n, ok := number(s)
		return spell(math.Round(n*milliseconds*1000) / 1000), ok
	}
}

func seconds(plain string) string {
	n, _ := number(plain)
	return spell(n / 1000)
}

// amount writes money as a number, and leaves any other value alone.
func amount(units float64) func(string) string {
	return func(raw string) string {
		if n, ok := number(gjson.Parse(raw).String()); ok {
			return spell(math.Round(n*100) * units / 100)
		}
		return raw
	}
}

func layout(name, layout string, unit time.Duration) conversion {
	return conversion{name: name, kind: date, unit: unit, expected: "a date such as " + time.Date(2027, 1, 31, 9, 30, 0, 0, time.UTC).Format(layout),
		write: func(plain string) string {
			moment, _ := time.Parse(time.RFC3339, plain)
			if name != "" { // the others have no offset
				moment = moment.UTC()
			}
			return moment.Format(layout)
		},
		read: func(s string) (string, bool) {
			moment, err := time.Parse(layout, strings.ToUpper(strings.TrimSpace(s)))
			return moment.Format(time.RFC3339Nano), err == nil
		}}
}

func epoch(name string, milliseconds int64) conversion {
	const lastDate = 253402300799e3 // in the year 9999
	return conversion{name: name, kind: date, unit: time.Duration(milliseconds) * time.Millisecond, expected: "Unix time (" + name + ")", bare: true,
		write: func(plain string) string {
			moment, _ := time.Parse(time.RFC3339, plain)
			return strconv.FormatInt(moment.UnixMilli()/milliseconds, 10)
		},
		read: func(s string) (string, bool) {
			n, ok := number(s)
			n *= float64(milliseconds)
			return time.UnixMilli(int64(n)).UTC().Format(time.RFC3339Nano), ok && n >= 0 && n <= lastDate
		}}
}

func truth(name, yes, no string) conversion {
	return conversion{name: name, kind: flag, expected: yes + " or " + no, bare: gjson.Valid(yes),
		write: func(plain string) string { return map[string]string{"true": yes, "false": no}[plain] },
		read: func(s string) (string, bool) {
			s = strings.TrimSpace(s)
			if strings.EqualFold(s, yes) || strings.EqualFold(s, no) {
				return strconv.FormatBool(strings.EqualFold(s, yes)), true
			}
			value, err := strconv.ParseBool(s)
			return strconv.FormatBool(value != (name == "not")), err == nil
		}}
}
