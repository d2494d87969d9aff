package binding

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
	"golang.org/x/net/http/httpguts"

	"github.com/enstest/enstest/fixtures"
	"github.com/enstest/enstest/internal/protocol"
)

// File is a wire format that a binding file shows by example.
type File struct {
	namespace string
	// messages has each operation's request by its name, and the replies page, next-page, supported, types and fault.
	messages map[string]*message
	// operations are in the order to try: the longest path first, and then GetMore, so that a cookie decides between two that look alike.
	operations []string
	// event is nil where events are written as they are.
	event, eventType *sample
	codes            map[protocol.Code]faultCode
	ownToken         bool
	maxPerPage       int
	wire             protocol.Wire
}

// A message is a sample of a request or a reply.
type message struct {
	encoding             string // of the body
	method               string
	status               int
	path                 *sample // a list of segments
	query, headers, body *sample
}

type faultCode struct {
	status int
	code   gjson.Result
	listed bool
}

var (
	encodings = []string{"json", "form", "xml", "soap"}
	inPage    = []string{"!Events", "!PagingCookie", "MorePagesAvailable", "TimeToLive", "BackOffTime", "Count"}
	// variables are those that each part can hold. It must hold those that begin with !.
	variables = map[string][]string{
		protocol.GetEvents:              {"!StartDate", "EventType", "QuantityLimit", "EventsPerPage", "Token"},
		protocol.GetMore:                {"!PagingCookie", "EventsPerPage", "Token"},
		protocol.IsEventTypeSupported:   {"!EventType", "Token"},
		protocol.GetSupportedEventTypes: {"MatchString", "Token"},
		"page":                          inPage,
		"next-page":                     inPage,
		"supported":                     {"!Supported"},
		"types":                         {"!EventTypeDetails"},
		"fault":                         {"Code", "Message", "RetryAfter", "Status"},
		"type":                          {"!EventType", "!EventTypeName", "EventTypeDescription"},
		"event":                         append([]string{"!EventId", "!EventDate", "EventType"}, fixtures.PayloadPaths()...),
	}
	replyOf = map[string]string{protocol.GetEvents: "page", protocol.GetMore: "page", protocol.IsEventTypeSupported: "supported", protocol.GetSupportedEventTypes: "types"}
)

func allowed(part string) (names []string) {
	for _, name := range variables[part] {
		names = append(names, strings.TrimPrefix(name, "!"))
	}
	return names
}

func (l *loader) file(root *yaml.Node) *File {
	top := l.keys(root, slices.Concat([]string{"version", "format", "namespace", "token", "codes", "max-page-size"}, slices.Sorted(maps.Keys(variables)))...)
	if version := l.word(top["version"], "1"); version != "1" {
		l.refuse(top["version"], fmt.Errorf("this enstest reads version 1 of the format, not %q", version))
	}
	f := &File{namespace: l.word(top["namespace"], ""), messages: map[string]*message{}, ownToken: top["token"] != nil}
	encoding := l.pick(top["format"], "format", l.word(top["format"], "json"), encodings...)
	for _, name := range []string{protocol.GetEvents, protocol.GetMore, protocol.IsEventTypeSupported, protocol.GetSupportedEventTypes, "page", "next-page", "supported", "types", "fault"} {
		if top[name] != nil {
			f.messages[name] = l.message(top[name], name, encoding, f.namespace)
			l.require(top[name], name, f.messages[name].samples()...)
		}
	}
	for _, operation := range operations {
		if request := f.messages[operation]; request == nil && replyOf[operation] == "page" {
			l.refuse(root, fmt.Errorf("the file needs %s", operation))
		} else if request != nil && top[replyOf[operation]] == nil {
			l.refuse(top[operation], fmt.Errorf("%s needs a reply, under the key %s", operation, replyOf[operation]))
		} else if request != nil {
			l.addToken(top["token"], request)
			f.operations = append(f.operations, operation)
			f.ownToken = f.ownToken || find("Token", request.samples()...) != nil
		}
	}
	slices.SortStableFunc(f.operations, func(a, b string) int { return len(f.messages[b].path.parts) - len(f.messages[a].path.parts) })
	for _, name := range allowed("page") {
		if next := f.messages["next-page"]; next != nil && (find(name, next.samples()...) == nil) != (find(name, f.messages["page"].samples()...) == nil) {
			l.refuse(top["next-page"], fmt.Errorf("$%s must be in both page and next-page, or in neither", name))
		}
	}
	if f.maxPerPage, _ = strconv.Atoi(l.word(top["max-page-size"], "200")); f.maxPerPage < 10 {
		l.refuse(top["max-page-size"], errors.New("max-page-size must be a whole number from 10 up"))
	}
	f.event, f.eventType = l.item(top["event"], "event"), l.item(top["type"], "type")
	if f.messages["fault"] == nil { // it states no wait, since the user's client would not know where to look for one
		var standard yaml.Node
		_ = yaml.Unmarshal([]byte("body: {Error: {Code: $Code, Message: $Message}}"), &standard)
		f.messages["fault"] = l.message(standard.Content[0], "fault", encoding, f.namespace)
	}
	f.codes = l.codes(top["codes"], f.messages["fault"].encoding == "soap")
	return f
}

func (l *loader) message(node *yaml.Node, name, encoding, namespace string) *message {
	known, isRequest := []string{"body", "headers", "format"}, replyOf[name] != ""
	if isRequest {
		known = append(known, "method", "path", "query")
	} else if encoding = strings.Replace(encoding, "form", "json", 1); name != "fault" { // a form is answered in JSON
		known = append(known, "status")
	}
	keys, names := l.keys(node, known...), allowed(name)
	m := &message{
		encoding: l.pick(keys["format"], "format", l.word(keys["format"], encoding), encodings...), status: l.status(keys["status"], http.StatusOK),
		query: l.flat(keys["query"], names), headers: l.flat(keys["headers"], names), body: l.sample(keys["body"], 0, names), path: &sample{list: true},
	}
	if m.method = http.MethodPost; m.body == nil {
		m.method = http.MethodGet
	}
	m.method = l.pick(keys["method"], "method", l.word(keys["method"], m.method), "GET", "POST", "PUT", "PATCH", "DELETE")
	for segment := range strings.FieldsFuncSeq(l.word(keys["path"], ""), func(r rune) bool { return r == '/' }) {
		if strings.ContainsAny(segment, "?#") || strings.HasSuffix(segment, ":") {
			l.refuse(keys["path"], errors.New("a path has no host and no query; put its parameters under query"))
		}
		m.path.parts = append(m.path.parts, l.sample(&yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: segment, Line: keys["path"].Line}, 0, names))
	}
	for _, header := range m.headers.parts {
		if header.name = http.CanonicalHeaderKey(header.name); !httpguts.ValidHeaderFieldName(header.name) {
			l.refuse(keys["headers"], fmt.Errorf("%q cannot be the name of a header", header.name))
		}
	}
	switch {
	case m.body == nil:
	case m.encoding == "form":
		m.body = l.flat(keys["body"], names)
	case m.isXML() && (len(m.body.parts) != 1 || !m.body.object || !m.body.parts[0].object):
		l.refuse(keys["body"], errors.New("an XML body has one root element, as in {ListEvents: {Since: $StartDate}}"))
	case m.isXML() && namespace != "":
		root := m.body.parts[0]
		root.parts = append(root.parts, &sample{name: "@xmlns", constant: gjson.ParseBytes(gjson.AppendJSONString(nil, namespace))})
	}
	return m
}

func (f *File) replyTo(operation string) *message {
	if next := f.messages["next-page"]; next != nil && operation == protocol.GetMore {
		return next
	}
	return f.messages[replyOf[operation]]
}

func (m *message) isXML() bool { return m.encoding == "xml" || m.encoding == "soap" }

func (m *message) samples() []*sample {
	if m == nil {
		return nil
	}
	return []*sample{m.body, m.query, m.headers, m.path}
}

// find returns the first place where a variable stands, or nil.
func find(variable string, samples ...*sample) (found *sample) {
	for _, s := range samples {
		s.walk("", func(_ string, value *sample) {
			if value.variable == variable {
				found = cmp.Or(found, value)
			}
		})
	}
	return found
}

func (l *loader) require(node *yaml.Node, part string, samples ...*sample) {
	for _, name := range variables[part] {
		if name, required := strings.CutPrefix(name, "!"); required && find(name, samples...) == nil {
			l.refuse(node, fmt.Errorf("%s needs $%s", part, name))
		}
	}
}

func (l *loader) item(node *yaml.Node, part string) *sample {
	s := l.sample(node, 0, allowed(part))
	if s != nil && !s.object {
		l.refuse(node, fmt.Errorf("%s must be an object, as in {id: $%s}", part, allowed(part)[0]))
	} else if s != nil {
		l.require(node, part, s)
	}
	return s
}

func (l *loader) addToken(node *yaml.Node, request *message) {
	keys := l.keys(node, "header", "query", "prefix")
	token := &sample{variable: "Token", before: l.word(keys["prefix"], ""), conversion: conversions[0]}
	switch header := http.CanonicalHeaderKey(l.word(keys["header"], "")); {
	case node == nil:
	case httpguts.ValidHeaderFieldName(header) && keys["query"] == nil:
		token.name, request.headers.parts = header, append(request.headers.parts, token)
	case header == "" && keys["query"] != nil:
		token.name, request.query.parts = l.word(keys["query"], ""), append(request.query.parts, token)
	default:
		l.refuse(node, errors.New("token names either a header or a query parameter, as in {header: X-Api-Key}"))
	}
}

func (l *loader) codes(node *yaml.Node, overSOAP bool) map[protocol.Code]faultCode {
	var names []string
	for _, code := range protocol.Codes {
		names = append(names, string(code))
	}
	listed, codes := l.keys(node, names...), map[protocol.Code]faultCode{}
	for _, code := range protocol.Codes {
		keys := l.keys(listed[string(code)], "status", "code")
		name := &sample{}
		l.scalar(name, cmp.Or(keys["code"], &yaml.Node{Tag: "!!str", Value: string(code)}), []string{"a constant"})
		codes[code] = faultCode{l.status(keys["status"], faultStatus(code, overSOAP)), name.constant, listed[string(code)] != nil}
	}
	return codes
}
