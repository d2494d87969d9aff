package binding

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"maps"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/binding/soap"
	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

const (
	maxRequestBytes = 64 << 10
	maxRequestDepth = 64
	beyondAnyFeed   = 1 << 53 // QuantityLimit has no maximum (D5)
)

var operations = []string{protocol.GetMore, protocol.GetEvents, protocol.IsEventTypeSupported, protocol.GetSupportedEventTypes}

var requestBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// builtin is both the JSON and the SOAP binding.
type builtin struct{ namespace string }

func (builtin) Wire() protocol.Wire   { return protocol.Wire{} }
func (builtin) Shape() protocol.Shape { return nil }

// Token returns the credentials of A10.
func Token(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	_, password, _ := r.BasicAuth()
	return password
}

func (b builtin) Read(r *http.Request) Request {
	request := Request{Call: protocol.Call{Operation: protocol.NoOperation}, Token: Token(r), Foreign: true, Format: b}
	request.Err = b.read(r, &request)
	return request
}

func (b builtin) read(r *http.Request, request *Request) error {
	buffer := requestBuffers.Get().(*bytes.Buffer)
	defer requestBuffers.Put(buffer)
	body, err := ReadBody(r, buffer)
	name := strings.Trim(strings.TrimPrefix(r.URL.Path, Path), "/")
	switch request.fields = string(withoutBOM(body)); {
	case err != nil:
		return err
	case r.Method != http.MethodPost:
		return protocol.Invalid("the method must be POST, to %s/{Operation} for JSON or to %s for SOAP", Path, Path)
	case name == "" && gjson.Parse(request.fields).IsObject():
		return protocol.Invalid("JSON goes to %s/{Operation}, such as %s/GetEvents", Path, Path)
	case name == "":
		request.Operation, request.namespace = "a SOAP call", b.namespace
		message, err := soap.Decode(body, r.Header.Get("Content-Type"))
		switch request.soapFault = message.Fault; {
		case err != nil:
			return protocol.Invalid("%v", err)
		case message.Fault != "":
			return protocol.Invalid("a header must be understood, and the service understands none")
		}
		if name, request.fields = message.Name, string(message.JSON); message.Namespace != b.namespace {
			return protocol.Invalid("the operation's element must be in the namespace %s", b.namespace)
		}
	}
	known := slices.Index(operations, name)
	if known < 0 {
		return protocol.Invalid("%v", input.Unknown("operation", longWord.ReplaceAllString(name, "…"), operations))
	}
	request.Operation = operations[known]
	return request.parse(request.fields)
}

// A word this long in a path may be a token.
var longWord = regexp.MustCompile(`[\w-]{24,}`)

// Mentions reports whether the text is anywhere in the request.
func (r *Request) Mentions(sent *http.Request, text string) bool {
	return strings.Contains(fmt.Sprint(sent.URL, sent.Header, r.fields), text)
}

// Outline shows the request by its names alone, since a value may be a secret.
func (r *Request) Outline(sent *http.Request) string {
	var fields []string
	for name := range gjson.Parse(r.fields).Map() {
		fields = append(fields, name)
	}
	outline := sent.Method + " " + sent.URL.Path
	for i, names := range []iter.Seq[string]{maps.Keys(sent.URL.Query()), slices.Values(fields), maps.Keys(sent.Header)} {
		if sorted := slices.Sorted(names); len(sorted) > 0 {
			outline += [...]string{"; query ", "; body ", "; headers "}[i] + strings.Join(sorted, ", ")
		}
	}
	return words.Printable(words.Clip(longWord.ReplaceAllString(outline, "…"), 300))
}

func withoutBOM(body []byte) []byte { return bytes.TrimPrefix(body, []byte("\ufeff")) }

// ReadBody refuses a request that is too large.
func ReadBody(r *http.Request, buffer *bytes.Buffer) ([]byte, error) {
	buffer.Reset()
	if r.ContentLength <= maxRequestBytes {
		if _, err := buffer.ReadFrom(io.LimitReader(r.Body, maxRequestBytes+1)); err != nil {
			return nil, err
		}
	}
	if max(r.ContentLength, int64(buffer.Len())) > maxRequestBytes {
		return nil, protocol.Invalid("the request must be at most %d KiB", maxRequestBytes>>10)
	}
	return buffer.Bytes(), nil
}

func (r *Request) parse(body string) error {
	if strings.TrimSpace(body) == "" {
		return nil
	}
	object := gjson.Parse(body)
	if !object.IsObject() || !gjson.Valid(body) {
		return protocol.Invalid("the body must be a JSON object")
	}
	if len(body) > 2*maxRequestDepth && input.DeeperThan(object, maxRequestDepth) {
		return protocol.Invalid("the body must be nested at most %d deep", maxRequestDepth)
	}
	var err error
	r.Foreign = false
	for key, value := range object.ForEach {
		if value.Type != gjson.Null && err == nil {
			err = r.set(key.Str, value)
		}
	}
	return err
}

func (r *Request) set(name string, value gjson.Result) (err error) {
	switch name {
	case "EventType":
		r.EventType, err = asString(name, value)
	case "MatchString":
		r.MatchString, err = asString(name, value)
	case "PagingCookie":
		if r.PagingCookie, err = asString(name, value); err != nil {
			err = protocol.Invalid("PagingCookie must be a string: the Value of the last page's cookie")
		}
	case "QuantityLimit":
		r.QuantityLimit, err = asInteger(name, value)
	case "EventsPerPage":
		r.EventsPerPage, err = asInteger(name, value)
	case "StartDate":
		if r.StartDate, err = parseDate(strings.ToUpper(value.Str)); err != nil {
			return protocol.Invalid("StartDate must be an RFC 3339 date with an offset, such as 2027-01-31T09:30:00Z")
		}
	default:
		r.Foreign = true
	}
	return err
}

func asString(name string, value gjson.Result) (string, error) {
	if value.Type != gjson.String {
		return "", protocol.Invalid("%s must be a string", name)
	}
	return value.Str, nil
}

func asInteger(name string, value gjson.Result) (*int, error) {
	if value.Type != gjson.Number || value.Num != math.Trunc(value.Num) {
		return nil, protocol.Invalid("%s must be a whole number", name)
	}
	return clampCount(value.Num), nil
}

func clampCount(n float64) *int { return new(int(max(min(n, beyondAnyFeed), -1))) }

func parseDate(written string) (time.Time, error) {
	date, err := time.Parse(time.RFC3339, written)
	if err == nil && date.IsZero() { // some languages' least date, which must not read as absent
		date = date.Add(1)
	}
	return date, err
}
