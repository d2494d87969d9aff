package binding

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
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
	distance int
}

// Read implements [Format].
func (f *File) Read(r *http.Request) Request {
	request := Request{Call: protocol.Call{Operation: protocol.NoOperation}, Foreign: true, Format: f}
	body, err := ReadBody(r, new(bytes.Buffer))
	var readings []reading
	for _, operation := range operations { // GetMore is first, so a cookie decides between two that look alike
		if f.messages[operation] != nil {
			readings = append(readings, f.readAs(operation, r, body))
		}
	}
	best := slices.MinFunc(readings, func(a, b reading) int {
		return cmp.Or(a.distance-b.distance, len(f.messages[b.operation].path.parts)-len(f.messages[a.operation].path.parts))
	})
	if request.Token, request.fields = best.values["Token"], best.fields; !f.ownToken {
		request.Token = Token(r)
	}
	switch given := best.values; {
	case err != nil:
		request.Err = err
	case best.distance > 0:
		request.Err = invalid("no operation matches. The nearest is %s", f.nearest(readings, best.distance))
	case best.malformed != "":
		request.Operation, request.Err = best.operation, invalid("%s", best.malformed)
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

// nearest words the readings at that distance.
func (f *File) nearest(readings []reading, distance int) string {
	var nearest []string
	for _, r := range slices.Backward(readings) {
		if r.distance == distance {
			nearest = append(nearest, fmt.Sprintf("%s (%s), where %s", r.operation, f.title(r.operation), strings.Join(r.differences, ", and ")))
		}
	}
	return strings.Join(nearest, "; or ")
}

// readAs lets a path have any start, since a client whose URL is fixed brings its own.
func (f *File) readAs(operation string, r *http.Request, body []byte) reading {
	m := f.messages[operation]
	found, decoded := m.match(r.Header, body, f.namespace)
	if len(m.query.parts) > 0 {
		found.add(m.query, object(r.URL.Query()), "query")
	}
	segments := strings.FieldsFunc(r.URL.EscapedPath(), func(r rune) bool { return r == '/' })
	segments = segments[max(len(segments)-len(m.path.parts), 0):]
	inPath := match{values: found.values}
	for i, part := range m.path.parts {
		segment, _ := url.PathUnescape(append(segments[min(i, len(segments)):], "")[0]) // EscapedPath is valid
		inPath.add(part, gjson.Result{Type: gjson.String, Str: segment}, "the path")
	}
	found.malformed = cmp.Or(found.malformed, inPath.malformed)
	needed := strings.TrimPrefix(variables[operation][0], "!")
	if _, byCount := found.values["QuantityLimit"]; needed != variables[operation][0] && found.values[needed] == "" && !byCount && found.malformed == "" {
		found.differences = append(found.differences, fmt.Sprintf("%s ($%s) is missing", cmp.Or(find(needed, m.samples()...).name, "the path's end"), needed))
	}
	// A wrong address counts for more than any number of wrong fields.
	const wrongAddress = 1000
	distance := len(found.differences)
	if r.Method != m.method {
		distance, found.differences = distance+wrongAddress, slices.Insert(found.differences, 0, "the method must be "+m.method)
	}
	if len(inPath.differences) > 0 {
		distance += wrongAddress * (1 + levenshtein.ComputeDistance(words.Clip(strings.TrimPrefix(r.URL.Path, Path), 200), m.showPath()))
		found.differences = slices.Insert(found.differences, 0, "the path must end with "+m.showPath())
	}
	return reading{found, operation, decoded.Raw, distance}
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
