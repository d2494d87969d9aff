package binding

import (
	"encoding/json"
	"encoding/xml"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/enstest/enstest/internal/binding/soap"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

func envelope(body string) string {
	return `<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/"><s:Header/><s:Body>` + body + `</s:Body></s:Envelope>`
}

func read(t *testing.T, path, contentType, body string) (Request, error) {
	t.Helper()
	r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, path, strings.NewReader(body))
	r.Header.Set("Content-Type", contentType)
	request := FormatOf(nil, "").Read(r)
	return request, request.Err
}

func TestSOAPAsToolkitsWriteIt(t *testing.T) {
	match := func(text string) string {
		return envelope(`<n:GetSupportedEventTypes xmlns:n="urn:enstest:ens:1"><n:MatchString>` + text + `</n:MatchString></n:GetSupportedEventTypes>`)
	}
	utf16 := testkit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="utf-16"?>` + match("é&lt;")))
	for body, contentType := range map[string]string{
		match("é<![CDATA[<]]>"):   "text/xml",
		"\ufeff" + match("é&lt;"): "text/xml; charset=utf-8",
		match("\xe9&lt;"):         "text/xml; charset=ISO-8859-1",
		`<?xml version="1.0" encoding="ISO-8859-1"?>` + match("\xe9&lt;"): "text/xml",
		utf16: "text/xml",
	} {
		request, err := read(t, Path, contentType, body)
		testkit.Check(t, err)
		testkit.Equal(t, request.MatchString, "é<")
	}
	request, err := read(t, Path, "", envelope(`<GetEvents xmlns="urn:enstest:ens:1" xmlns:i="http://www.w3.org/2001/XMLSchema-instance">`+
		`<EventType>ssn</EventType><StartDate i:nil="true"/><QuantityLimit> 5 </QuantityLimit></GetEvents>`))
	testkit.Check(t, err)
	testkit.Equal(t, request.GetEventsRequest, protocol.GetEventsRequest{EventType: "ssn", QuantityLimit: new(5)})
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	for _, c := range []struct{ path, body, want string }{
		{"/ens/GetEvent", "{}", `did you mean "GetEvents"`},
		{"/ens/GetEvents", "{", "JSON object"},
		{"/ens/GetEvents", `{"EventsPerPage":"5"}`, "EventsPerPage must be a whole number"},
		{"/ens/GetEvents", `{"StartDate":"2027-01-01T00:00:00"}`, "StartDate must be an RFC 3339 date"},
		{"/ens/GetMore", `{"PagingCookie":{"Value":"x"}}`, "the Value of the last page's cookie"},
		{"/ens/GetMore", `{"x":"` + strings.Repeat("x", maxRequestBytes) + `"}`, "at most 64 KiB"},
		{"/ens/GetMore", `{"x":` + strings.Repeat("[", 9000) + strings.Repeat("]", 9000) + `}`, "nested at most 64"},
		{"/ens", `{"EventType":"ssn"}`, "JSON goes to /ens/{Operation}"},
		{"/ens", envelope(`<GetMore xmlns="urn:other"/>`), "namespace urn:enstest:ens:1"},
		{"/ens", `<!DOCTYPE x [<!ENTITY a "b">]>` + envelope("<x/>"), "DOCTYPE"},
		{"/ens", envelope(strings.Repeat("<a>", 100)), "nested more than 64"},
	} {
		_, err := read(t, c.path, "", c.body)
		testkit.Fails(t, err, string(protocol.InvalidParameter), c.want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(false, `{"EventType":"ssn","StartDate":"2027-01-01T00:00:00Z","QuantityLimit":1e30,"EventsPerPage":null}`)
	f.Add(true, envelope(`<GetEvents xmlns="urn:enstest:ens:1"><QuantityLimit>5</QuantityLimit><A><B/><B>x</B></A></GetEvents>`))
	f.Fuzz(func(t *testing.T, asSOAP bool, body string) {
		path := Path + "/GetEvents"
		if asSOAP {
			path = Path
		}
		if message, err := soap.Decode([]byte(body), ""); err == nil && !json.Valid(message.JSON) {
			t.Fatalf("translated to %s", message.JSON)
		}
		request, err := read(t, path, "", body)
		if err == nil {
			return
		}
		fault := protocol.FaultOf(err)
		testkit.Equal(t, fault.Code, protocol.InvalidParameter)
		if reply := request.Fault(fault); request.namespace != "" {
			testkit.Check(t, xml.Unmarshal(reply.body, new(struct{})))
		} else if !json.Valid(reply.body) {
			t.Errorf("answered %s", reply.body)
		}
	})
}
