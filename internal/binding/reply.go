package binding

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/binding/soap"
	"github.com/enstest/enstest/internal/protocol"
)

// Response is an encoded answer to a Request. Send it once.
type Response struct {
	body   []byte
	status int
	soap   bool
	fault  protocol.Error
}

var replies = sync.Pool{New: func() any { return new(Response) }}

func (r *Request) newResponse() *Response {
	reply := replies.Get().(*Response)
	*reply = Response{body: reply.body[:0], status: http.StatusOK, soap: r.Namespace != ""}
	return reply
}

// Answer encodes a reply. With extra, every level of a page gains unknown fields.
func (r *Request) Answer(answer *protocol.Reply, extra bool) *Response {
	switch r.Operation {
	case protocol.IsEventTypeSupported:
		return r.value(map[string]any{"Supported": answer.Supported})
	case protocol.GetSupportedEventTypes:
		return r.value(map[string]any{"EventTypeDetails": answer.Types})
	}
	return r.page(answer.Page, extra)
}

func (r *Request) value(value any) *Response {
	object, _ := json.Marshal(value) // it is plain data
	reply := r.newResponse()
	if reply.soap {
		name := r.Operation + "Response"
		reply.body = soap.AppendClose(soap.AppendFields(soap.AppendOpen(reply.body, r.Namespace, name), object), name)
	} else {
		reply.body = append(append(reply.body, object...), '\n')
	}
	return reply
}

// Fault answers with a fault.
func (r *Request) Fault(fault protocol.Error) *Response {
	reply := r.newResponse()
	reply.status, reply.fault = fault.Code.HTTPStatus(), fault
	detail := gjson.AppendJSONString([]byte(`{"Code":"`+fault.Code+`","Message":`), fault.Message)
	if reply.status == http.StatusTooManyRequests {
		detail = strconv.AppendInt(append(detail, `,"RetryAfter":`...), roundUp(fault.RetryAfter, time.Millisecond), 10)
	}
	detail = append(detail, '}')
	if reply.soap {
		byClient := reply.status < http.StatusInternalServerError && fault.Code != protocol.Throttled
		reply.status, reply.body = faultStatus(fault.Code, true), soap.AppendFault(reply.body, r.Namespace, byClient, fault.Error(), detail)
	} else {
		reply.body = append(append(append(reply.body, `{"Error":`...), detail...), "}\n"...)
	}
	return reply
}

// faultStatus is 500 for every SOAP Fault but a challenge, which HTTP stacks answer only when it is a 401.
func faultStatus(code protocol.Code, overSOAP bool) int {
	if overSOAP && code != protocol.AccessDenied {
		return http.StatusInternalServerError
	}
	return code.HTTPStatus()
}

func roundUp(d, unit time.Duration) int64 { return int64((d + unit - 1) / unit) }

// unknownFields stand for what a later version of the service might add (A9).
const unknownFields = `,"FutureFlag":true,"FutureDetail":{"Codes":[7,11],"Note":"ignore me"}`

// page copies the events as they are.
func (r *Request) page(page protocol.Page, extra bool) *Response {
	reply := r.newResponse()
	body, name, unknown := reply.body, "", ""
	if extra {
		unknown = unknownFields
	}
	if reply.soap {
		name = r.Operation + "Response"
		body = soap.AppendOpen(body, r.Namespace, name)
	} else {
		body = append(body, `{"Events":[`...)
	}
	for i, event := range page.Events {
		if extra {
			event.JSON = withUnknownFields(event.JSON)
		}
		switch {
		case reply.soap:
			body = append(body, eventXML(event)...)
		case i > 0:
			body = append(append(body, ','), event.JSON...)
		default:
			body = append(body, event.JSON...)
		}
	}
	if reply.soap {
		reply.body = soap.AppendClose(soap.AppendFields(body, appendPageEnd([]byte("{"), page, unknown)), name)
	} else {
		reply.body = append(appendPageEnd(append(body, "],"...), page, unknown), '\n')
	}
	return reply
}

func appendPageEnd(body []byte, page protocol.Page, unknown string) []byte {
	body = strconv.AppendBool(append(body, `"MorePagesAvailable":`...), page.MorePagesAvailable)
	body = gjson.AppendJSONString(append(body, `,"PagingCookie":{"Value":`...), page.PagingCookie.Value)
	body = strconv.AppendInt(append(body, `,"TimeToLive":`...), page.PagingCookie.TimeToLive.Milliseconds(), 10)
	body = strconv.AppendInt(append(body, `,"BackOffTime":`...), page.PagingCookie.BackOffTime.Milliseconds(), 10)
	return append(append(append(append(body, unknown...), '}'), unknown...), '}')
}

func withUnknownFields(event []byte) []byte {
	open := event[:len(event)-1]
	if inPayload, ok := bytes.CutSuffix(open, []byte("}")); ok && !bytes.HasSuffix(bytes.TrimSpace(inPayload), []byte("{")) {
		open = slices.Concat(inPayload, []byte(unknownFields+"}"))
	}
	return slices.Concat(open, []byte(unknownFields+"}"))
}

// Shared header values spare an allocation on every reply.
var jsonType, soapType = []string{"application/json"}, []string{soap.ContentType}

// Send writes the reply. Write errors are dropped here: a client that has gone needs no answer.
func (r *Response) Send(w http.ResponseWriter) {
	defer replies.Put(r)
	const buffered = 2048 // net/http states the length of a body up to this size by itself, and more cheaply
	r.writeHeader(w, len(r.body) <= buffered)
	_, _ = w.Write(r.body)
}

// SendHalf writes half the reply, and leaves the caller to drop the connection.
func (r *Response) SendHalf(w http.ResponseWriter) {
	r.writeHeader(w, false)
	flush(w, r.body[:len(r.body)/2])
}

// SendInPieces pauses in mid-reply and inside the first few characters that take several bytes, as a network may.
func (r *Response) SendInPieces(w http.ResponseWriter) {
	const pieces, gap = 4, 4 * time.Millisecond
	r.writeHeader(w, false)
	rest := r.body
	for range pieces {
		cut := bytes.IndexFunc(rest, func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError }) + 1
		if cut == 0 {
			cut = len(rest) / 2
		}
		flush(w, rest[:cut])
		rest = rest[cut:]
		time.Sleep(gap)
	}
	flush(w, rest)
}

func flush(w http.ResponseWriter, piece []byte) {
	_, _ = w.Write(piece)
	_ = http.NewResponseController(w).Flush()
}

func (r *Response) writeHeader(w http.ResponseWriter, small bool) {
	header := w.Header()
	header["Content-Type"] = jsonType
	if r.soap {
		header["Content-Type"] = soapType
	}
	if !small {
		LimitWriting(w)
		header["Content-Length"] = []string{strconv.Itoa(len(r.body))}
	}
	switch r.fault.Code {
	case protocol.Throttled, protocol.BackOffNotElapsed:
		header.Set("Retry-After", strconv.FormatInt(roundUp(r.fault.RetryAfter, time.Second), 10))
	case protocol.AccessDenied:
		header["Www-Authenticate"] = []string{`Basic realm="ens"`, `Bearer realm="ens"`}
	}
	w.WriteHeader(r.status)
}
