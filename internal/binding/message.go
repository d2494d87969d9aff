package binding

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/binding/soap"
	"github.com/enstest/enstest/internal/words"
)

var contentTypes = map[string][]string{"json": jsonType, "form": {"application/x-www-form-urlencoded"}, "xml": {"application/xml; charset=utf-8"}, "soap": soapType}

// encode turns a body, given as JSON, into the message's own encoding.
func (m *message) encode(dst, body []byte) []byte {
	switch m.encoding {
	case "form":
		return append(dst, pairs(gjson.ParseBytes(body)).Encode()...)
	case "xml":
		return soap.AppendFields(append(dst, soap.Declaration...), body)
	case "soap":
		return soap.AppendEnvelope(dst, body)
	}
	return append(dst, body...)
}

// decode turns a body into JSON. An XML one must be in the namespace, if there is one.
func (m *message) decode(body []byte, contentType, namespace string) (gjson.Result, error) {
	if !m.isXML() { // which has its own use for one
		body = withoutBOM(body)
	}
	switch {
	case m.body == nil || len(bytes.TrimSpace(body)) == 0:
		return gjson.Result{}, nil
	case m.encoding == "form":
		form, err := url.ParseQuery(string(bytes.TrimSpace(body)))
		if err != nil || gjson.ValidBytes(body) {
			return gjson.Result{}, errors.New("the body must be a URL-encoded form")
		}
		return object(form), nil
	case m.isXML():
		document, err := soap.DecodeAny(body, contentType, m.encoding == "soap")
		if document.Name == "Fault" && m.encoding == "soap" {
			return gjson.ParseBytes(document.JSON), err
		} else if err == nil && namespace != "" && document.Namespace != namespace {
			err = fmt.Errorf("the root element must be in the namespace %s", namespace)
		}
		return gjson.ParseBytes(fmt.Appendf(nil, "{%s:%s}", gjson.AppendJSONString(nil, document.Name), document.JSON)), err
	case !json.Valid(body):
		return gjson.Result{}, errors.New("the body must be JSON")
	}
	return gjson.ParseBytes(body), nil
}

// pairs and object go between a flat object and a query, a form or headers.
func pairs(object gjson.Result) url.Values {
	all := url.Values{}
	for name, value := range object.ForEach {
		all.Set(name.Str, value.String())
	}
	return all
}

func object(pairs url.Values) gjson.Result {
	written := []byte{'{'}
	for name, given := range pairs {
		written = append(gjson.AppendJSONString(append(gjson.AppendJSONString(written, name), ':'), given[0]), ',')
	}
	return gjson.ParseBytes(append(bytes.TrimSuffix(written, []byte(",")), '}'))
}

// fillHeaders keeps each value on its own line.
func (m *message) fillHeaders(given values) http.Header {
	if len(m.headers.parts) == 0 {
		return nil
	}
	headers := http.Header(pairs(m.headers.filled(given)))
	for _, value := range headers {
		value[0] = words.Printable(value[0])
	}
	return headers
}

// match reads a reply.
func (m *message) match(headers http.Header, body []byte) match {
	found := match{values: values{}}
	found.addMessage(m, headers, body, "")
	return found
}

// addMessage reads the headers and the body, which it returns as JSON.
func (m *match) addMessage(sample *message, headers http.Header, body []byte, namespace string) gjson.Result {
	m.addPairs(sample.headers, headers, "headers")
	decoded, err := sample.decode(body, headers.Get("Content-Type"), namespace)
	if err == nil && sample.isXML() && sample.body != nil && !decoded.Get(gjson.Escape(sample.body.parts[0].name)).Exists() {
		err = errors.New("the root element must be " + sample.body.parts[0].name)
	}
	if err != nil {
		m.unreadable, m.differences = err.Error(), append(m.differences, err.Error())
	} else {
		m.add(sample.body, decoded, "body")
	}
	return decoded
}

// addPairs reads a query or headers.
func (m *match) addPairs(flat *sample, pairs map[string][]string, where string) {
	for _, part := range flat.parts {
		var found gjson.Result
		if given := pairs[part.name]; len(given) > 0 {
			if found = (gjson.Result{Type: gjson.String, Str: given[0]}); part.conversion.kind == whole {
				found.Raw = string(gjson.AppendJSONString(nil, found.Str))
			}
		}
		m.add(part, found, where+"."+part.name)
	}
}

func (v values) date(name string) time.Time {
	date, _ := parseDate(v[name]) // one that is absent is zero
	return date
}

func (v values) count(name string) *int {
	n, given := number(v[name])
	if !given {
		return nil
	}
	return clampCount(n)
}

func (v values) wait(name string) time.Duration {
	n, _ := number(v[name])
	return milliseconds(n)
}

// inUnits rounds a wait up to what the format can state.
func inUnits(d, unit time.Duration) string {
	unit = max(unit, time.Millisecond)
	return strconv.FormatInt(roundUp(d, unit)*unit.Milliseconds(), 10)
}
