package binding

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/binding/soap"
	"github.com/enstest/enstest/internal/protocol"
)

func (r *Request) newResponse() *Response {
	if r.namespace != "" {
		return newResponse(http.StatusOK, soapType)
	}
	return newResponse(http.StatusOK, jsonType)
}

// Answer implements [Format].
func (builtin) Answer(r *Request, answer *protocol.Reply, extra bool) *Response {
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
	if r.namespace != "" {
		name := r.Operation + "Response"
		reply.body = soap.AppendClose(soap.AppendFields(soap.AppendOpen(reply.body, r.namespace, name), object), name)
	} else {
		reply.body = append(append(reply.body, object...), '\n')
	}
	return reply
}

// Fault implements [Format].
func (builtin) Fault(r *Request, fault protocol.Error) *Response {
	reply := r.newResponse()
	reply.status, reply.fault = fault.Code.HTTPStatus(), fault
	detail := gjson.AppendJSONString([]byte(`{"Code":"`+fault.Code+`","Message":`), fault.Message)
	if reply.status == http.StatusTooManyRequests {
		detail = strconv.AppendInt(append(detail, `,"RetryAfter":`...), roundUp(fault.RetryAfter, time.Millisecond), 10)
	}
	detail = append(detail, '}')
	if r.namespace != "" {
		inNamespace := fmt.Appendf(nil, `{"Error":{"@xmlns":%s,%s}`, gjson.AppendJSONString(nil, r.namespace), detail[1:])
		reply.status, reply.body = faultStatus(fault.Code, true), soap.AppendFault(reply.body, cmp.Or(r.soapFault, blame(fault.Code)), fault.Error(), inNamespace)
	} else {
		reply.body = append(append(append(reply.body, `{"Error":`...), detail...), "}\n"...)
	}
	return reply
}

func blame(code protocol.Code) string {
	if code.HTTPStatus() < http.StatusInternalServerError && code != protocol.Throttled {
		return "Client"
	}
	return "Server"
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
	unknown := ""
	if extra {
		unknown = unknownFields
	}
	if r.namespace == "" {
		body := append(AppendEvents(append(reply.body, `{"Events":`...), page.Events, extra), ',')
		reply.body = append(appendPageEnd(body, page, unknown), '\n')
		return reply
	}
	name := r.Operation + "Response"
	body := appendEventsXML(soap.AppendOpen(reply.body, r.namespace, name), "Events", page.Events, extra)
	reply.body = soap.AppendClose(soap.AppendFields(body, appendPageEnd([]byte("{"), page, unknown)), name)
	return reply
}

// AppendEvents writes a JSON array of those that have any JSON.
func AppendEvents(dst []byte, events []protocol.Event, extra bool) []byte {
	dst = append(dst, '[')
	start := len(dst)
	for _, event := range events {
		if len(event.JSON) == 0 {
			continue
		} else if len(dst) > start {
			dst = append(dst, ',')
		}
		if extra {
			event.JSON = WithUnknownFields(event.JSON)
		}
		dst = append(dst, event.JSON...)
	}
	return append(dst, ']')
}

func appendEventsXML(dst []byte, name string, events []protocol.Event, extra bool) []byte {
	for _, event := range events {
		if extra {
			event.JSON = WithUnknownFields(event.JSON)
		}
		dst = append(dst, eventXML(name, event)...)
	}
	return dst
}

func appendPageEnd(body []byte, page protocol.Page, unknown string) []byte {
	body = strconv.AppendBool(append(body, `"MorePagesAvailable":`...), page.MorePagesAvailable)
	body = gjson.AppendJSONString(append(body, `,"PagingCookie":{"Value":`...), page.PagingCookie.Value)
	body = strconv.AppendInt(append(body, `,"TimeToLive":`...), page.PagingCookie.TimeToLive.Milliseconds(), 10)
	body = strconv.AppendInt(append(body, `,"BackOffTime":`...), page.PagingCookie.BackOffTime.Milliseconds(), 10)
	return append(append(append(append(body, unknown...), '}'), unknown...), '}')
}

// WithUnknownFields adds some to a JSON object, and to an object at its end.
func WithUnknownFields(event []byte) []byte {
	open := event[:len(event)-1]
	if inPayload, ok := bytes.CutSuffix(open, []byte("}")); ok && !bytes.HasSuffix(bytes.TrimSpace(inPayload), []byte("{")) {
		open = slices.Concat(inPayload, []byte(unknownFields+"}"))
	}
	return slices.Concat(open, []byte(unknownFields+"}"))
}
