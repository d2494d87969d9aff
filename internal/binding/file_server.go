package binding

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/binding/soap"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

// ServeDocument implements [Format]. A file's format has none.
func (f *File) ServeDocument(http.ResponseWriter, *http.Request) bool { return false }

// A reading is a request taken for one operation.
type reading struct {
	match
	operation string
	fields    string
	// distance is 0 if the request is one of the operation.
	distance  int
	wrongPath bool
}

// Read implements [Format].
func (f *File) Read(r *http.Request) Request {
	request := Request{Call: protocol.Call{Operation: protocol.NoOperation}, Foreign: true, Format: f}
	buffer := requestBuffers.Get().(*bytes.Buffer)
	defer requestBuffers.Put(buffer)
	body, err := ReadBody(r, buffer)
	best := f.match(r, body)
	if best.operation == "" { // its token and its fields still tell who sent it
		best = f.readAddress(protocol.GetEvents, r)
		f.readContent(&best, r, body)
	}
	if request.Token, request.fields = best.values["Token"], best.fields; !f.ownToken {
		request.Token = Token(r)
	}
	switch given := best.values; {
	case err != nil:
		request.Err = err
	case best.distance > 0:
		request.Err = protocol.Invalid("no operation matches. The nearest is %s", f.nearest(r, body))
	case best.malformed != "":
		request.Operation, request.Err = best.operation, protocol.Invalid("%s", best.malformed)
	default:
		request.Foreign, request.Call = false, protocol.Call{Operation: best.operation, PagingCookie: given["PagingCookie"], MatchString: given["MatchString"]}
		request.GetEventsRequest = protocol.GetEventsRequest{
			EventType: given["EventType"], StartDate: given.date("StartDate"), QuantityLimit: given.count("QuantityLimit"), EventsPerPage: given.count("EventsPerPage"),
		}
		if !f.wire.Has("EventType") && best.operation == protocol.GetEvents {
			request.EventType = protocol.OrderEvents
		}
	}
	return request
}

// match returns the zero reading for a request that is of no operation.
func (f *File) match(r *http.Request, body []byte) reading {
	for _, operation := range f.operations {
		if found := f.readAddress(operation, r); found.distance == 0 {
			if f.readContent(&found, r, body); found.distance == 0 {
				return found
			}
		}
	}
	return reading{}
}

// nearest says how a request differs from the operations that it is most like.
func (f *File) nearest(r *http.Request, body []byte) string {
	byDistance := map[int][]string{}
	for _, operation := range slices.Backward(f.operations) {
		found := f.readAddress(operation, r)
		// A wrong address counts for more than any number of wrong fields.
		if found.distance *= 1000; found.wrongPath {
			found.distance += 1000 * levenshtein.ComputeDistance(words.Clip(strings.TrimPrefix(r.URL.Path, Path), 200), f.messages[operation].showPath())
			found.differences = slices.Insert(found.differences, 0, "the path must end with "+f.messages[operation].showPath())
		}
		f.readContent(&found, r, body)
		byDistance[found.distance] = append(byDistance[found.distance], fmt.Sprintf("%s (%s), where %s", operation, f.title(operation), strings.Join(found.differences, ", and ")))
	}
	return strings.Join(byDistance[slices.Min(slices.Collect(maps.Keys(byDistance)))], "; or ")
}

// readAddress lets a path have any start, since a client whose URL is fixed brings its own.
func (f *File) readAddress(operation string, r *http.Request) reading {
	m, found := f.messages[operation], reading{match: match{values: values{}}, operation: operation}
	segments := strings.FieldsFunc(r.URL.EscapedPath(), func(r rune) bool { return r == '/' })
	segments = segments[max(len(segments)-len(m.path.parts), 0):]
	for i, part := range m.path.parts {
		segment, _ := url.PathUnescape(append(segments[min(i, len(segments)):], "")[0]) // EscapedPath is valid
		if part.variable != "" {
			found.add(part, gjson.Result{Type: gjson.String, Str: segment}, "the path")
		} else if segment != part.constant.Str {
			found.wrongPath, found.distance = true, 1
		}
	}
	if r.Method != m.method {
		found.distance, found.differences = found.distance+1, []string{"the method must be " + m.method}
	}
	return found
}

func (f *File) readContent(found *reading, r *http.Request, body []byte) {
	m, before := f.messages[found.operation], len(found.differences)
	found.fields = found.addMessage(m, r.Header, body, f.namespace).Raw
	if len(m.query.parts) > 0 {
		found.addPairs(m.query, r.URL.Query(), "query")
	}
	needed, required := strings.CutPrefix(variables[found.operation][0], "!")
	if _, byCount := found.values["QuantityLimit"]; required && found.values[needed] == "" && !byCount && found.malformed == "" {
		found.differences = append(found.differences, fmt.Sprintf("%s ($%s) is missing", cmp.Or(find(needed, m.samples()...).name, "the path's end"), needed))
	}
	found.distance += len(found.differences) - before
}

// Answer implements [Format].
func (f *File) Answer(request *Request, reply *protocol.Reply, extra bool) *Response {
	m, cookie := f.replyTo(request.Operation), reply.PagingCookie
	given := values{
		"PagingCookie": cookie.Value, "TimeToLive": inUnits(cookie.TimeToLive, 0), "BackOffTime": inUnits(cookie.BackOffTime, 0),
		"MorePagesAvailable": strconv.FormatBool(reply.MorePagesAvailable), "Count": strconv.Itoa(len(reply.Events)), "Supported": strconv.FormatBool(reply.Supported),
	}
	if request.Operation == protocol.GetSupportedEventTypes {
		given["EventTypeDetails"] = f.writeTypes(reply.Types)
	}
	response := m.respond(m.status, given)
	if !m.isXML() {
		response.body, _ = m.body.fill(response.body, given, func(dst []byte) []byte { return AppendEvents(dst, reply.Events, extra) })
		if extra && m.body.object {
			response.body = WithUnknownFields(response.body)
		}
		return response
	}
	// The events' XML is kept, so it takes the place of a mark once the rest has been translated.
	mark := rand.Text()
	body, _ := m.body.fill(nil, given, func(dst []byte) []byte { return gjson.AppendJSONString(dst, mark) })
	before, after, hasEvents := bytes.Cut(m.encode(nil, body), []byte(mark))
	if response.body = append(response.body, before...); hasEvents {
		start := bytes.LastIndexByte(before, '<')
		response.body = appendEventsXML(response.body[:start], string(before[start+1:len(before)-1]), reply.Events, extra)
		response.body = append(response.body, after[bytes.IndexByte(after, '>')+1:]...)
	}
	return response
}

func (f *File) writeTypes(types []protocol.EventTypeDetail) string {
	items := make([]string, len(types))
	for i, t := range types {
		plain, _ := json.Marshal(t) // it is plain text
		given := values{"EventType": t.EventType, "EventTypeName": t.EventTypeName, "EventTypeDescription": t.EventTypeDescription}
		items[i] = cmp.Or(f.eventType.filled(given).Raw, string(plain))
	}
	return "[" + strings.Join(items, ",") + "]"
}

// Fault implements [Format].
func (f *File) Fault(_ *Request, fault protocol.Error) *Response {
	m, own := f.messages["fault"], f.codes[fault.Code]
	if !strings.HasPrefix(fault.Message, "no operation") { // which has both names
		fault.Message = f.wire.Rename(fault.Message)
	}
	given := values{"Code": own.code.Raw, "Message": fault.Message, "Status": strconv.Itoa(own.status)}
	if fault.Code.HTTPStatus() == http.StatusTooManyRequests {
		given["RetryAfter"] = inUnits(fault.RetryAfter, f.wire.RetryUnit)
	}
	response, body := m.respond(own.status, given), []byte(m.body.filled(given).Raw)
	if fault.Code == protocol.AccessDenied && !f.ownToken {
		response.fault = fault // for the challenge
	}
	if m.encoding == "soap" {
		response.body = soap.AppendFault(response.body, blame(fault.Code), fault.Message, body)
	} else if m.body != nil {
		response.body = m.encode(response.body, body)
	}
	return response
}

func (m *message) respond(status int, given values) *Response {
	response := newResponse(status, contentTypes[m.encoding])
	response.header = m.fillHeaders(given)
	return response
}
