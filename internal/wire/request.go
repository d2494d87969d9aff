// Package wire is the server's side of the JSON and SOAP bindings. It checks types and leaves every rule to its caller.
package wire

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/soap"
	"github.com/enstest/enstest/internal/text"
)

// Path is where the endpoint lives on a server.
const Path = "/ens"

const (
	maxRequestBytes = 64 << 10
	maxRequestDepth = 64
)

// The operations that do not page.
const (
	IsEventTypeSupported   = "IsEventTypeSupported"
	GetSupportedEventTypes = "GetSupportedEventTypes"
)

var operations = []string{history.GetMore, history.GetEvents, IsEventTypeSupported, GetSupportedEventTypes}

var requestBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Request is a call of any operation.
type Request struct {
	// Operation is "a call" when the request names none.
	Operation string
	// Namespace is set for SOAP.
	Namespace string
	ens.GetEventsRequest
	PagingCookie string
	MatchString  string
}

// Token returns the credentials of A10.
func Token(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	_, password, _ := r.BasicAuth()
	return password
}

func invalid(format string, args ...any) error {
	return &ens.Error{Code: ens.InvalidParameter, Message: fmt.Sprintf(format, args...)}
}

// Read decodes a call. An error that is no [*ens.Error] means that the request did not arrive whole.
func Read(r *http.Request, namespace string) (Request, error) {
	request := Request{Operation: "a call"}
	name := strings.Trim(strings.TrimPrefix(r.URL.Path, Path), "/")
	if name == "" {
		request.Namespace = namespace
	}
	buffer := requestBuffers.Get().(*bytes.Buffer)
	defer requestBuffers.Put(buffer)
	body, err := readBody(r, buffer)
	if err != nil {
		return request, err
	}
	if r.Method != http.MethodPost {
		request.Namespace = ""
		return request, invalid("the method must be POST, to %s/{Operation} for JSON or to %s for SOAP", Path, Path)
	}
	if request.Namespace != "" {
		if gjson.ParseBytes(body).IsObject() {
			request.Namespace = ""
			return request, invalid("JSON goes to %s/{Operation}, such as %s/GetEvents", Path, Path)
		}
		message, err := soap.Decode(body, r.Header.Get("Content-Type"))
		if err != nil {
			return request, invalid("%v", err)
		}
		if message.Namespace != namespace {
			return request, invalid("the operation's element must be in the namespace %s", namespace)
		}
		name, body = message.Name, message.JSON
	}
	known := slices.Index(operations, name)
	if known < 0 {
		return request, invalid("%v", text.Unknown("operation", name, operations))
	}
	request.Operation = operations[known]
	return request, request.parse(string(body))
}

func readBody(r *http.Request, buffer *bytes.Buffer) ([]byte, error) {
	buffer.Reset()
	if r.ContentLength <= maxRequestBytes {
		if _, err := buffer.ReadFrom(io.LimitReader(r.Body, maxRequestBytes+1)); err != nil {
			return nil, err
		}
	}
	if max(r.ContentLength, int64(buffer.Len())) > maxRequestBytes {
		return nil, invalid("the request must be at most %d KiB", maxRequestBytes>>10)
	}
	return buffer.Bytes(), nil
}

func (r *Request) parse(body string) error {
	if strings.TrimSpace(body) == "" {
		return nil
	}
	object := gjson.Parse(body)
	if !object.IsObject() || !gjson.Valid(body) {
		return invalid("the body must be a JSON object")
	}
	if len(body) > 2*maxRequestDepth && text.DeeperThan(object, maxRequestDepth) {
		return invalid("the body must be nested at most %d deep", maxRequestDepth)
	}
	var err error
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
			err = invalid("PagingCookie must be a string: the Value of the last page's cookie")
		}
	case "QuantityLimit":
		r.QuantityLimit, err = asInteger(name, value)
	case "EventsPerPage":
		r.EventsPerPage, err = asInteger(name, value)
	case "StartDate":
		if r.StartDate, err = time.Parse(time.RFC3339, strings.ToUpper(value.Str)); err != nil {
			return invalid("StartDate must be an RFC 3339 date with an offset, such as 2027-01-31T09:30:00Z")
		}
		if r.StartDate.IsZero() { // some languages' least date, which must not read as absent
			r.StartDate = r.StartDate.Add(1)
		}
	}
	return err
}

func asString(name string, value gjson.Result) (string, error) {
	if value.Type != gjson.String {
		return "", invalid("%s must be a string", name)
	}
	return value.Str, nil
}

func asInteger(name string, value gjson.Result) (*int, error) {
	if value.Type != gjson.Number || value.Num != math.Trunc(value.Num) {
		return nil, invalid("%s must be a whole number", name)
	}
	const beyondAnyFeed = 1 << 53 // QuantityLimit has no maximum (D5)
	return new(int(max(min(value.Num, beyondAnyFeed), -1))), nil
}
