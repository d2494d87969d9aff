package binding

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/binding/soap"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

// Strict is a transport that holds a reply's status and headers against its body. A [Client] is more forgiving.
type Strict struct {
	Next http.RoundTripper
	SOAP bool
}

// RoundTrip implements [http.RoundTripper].
func (s Strict) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.Next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes+1))
	if err != nil {
		return nil, err
	}
	if wrong := s.disagreement(response, body); wrong != "" {
		return nil, fmt.Errorf("%w: %s", protocol.ErrMalformed, wrong)
	}
	checked := *response
	checked.Body = io.NopCloser(bytes.NewReader(body))
	return &checked, nil
}

func (s Strict) disagreement(response *http.Response, body []byte) string {
	status, contentType, wanted := response.StatusCode, response.Header.Get("Content-Type"), "application/json"
	isFault := status != http.StatusOK
	if s.SOAP {
		message, _ := soap.Decode(body, contentType) // the client meets any error again
		body, isFault, wanted = message.JSON, message.Name == "Fault", "text/xml"
	}
	fault := gjson.GetBytes(body, "Error")
	code := protocol.Code(words.Printable(words.Clip(fault.Get("Code").Str, 40)))
	stated, parameters, _ := mime.ParseMediaType(contentType)
	switch {
	case s.SOAP && isFault && status != http.StatusInternalServerError && status != faultStatus(code, true):
		return fmt.Sprintf("a SOAP Fault came with HTTP %d, not 500", status)
	case !s.SOAP && code.Known() && status != code.HTTPStatus():
		return fmt.Sprintf("%s came with HTTP %d, not %d", code, status, code.HTTPStatus())
	case status != http.StatusOK && !code.Known(): // a gateway's
		return ""
	case stated != wanted && !strings.HasSuffix(stated, "+"+path.Base(wanted)) && (!s.SOAP || stated != "application/xml"):
		return fmt.Sprintf("the Content-Type is %q, not %s", words.Clip(stated, 40), wanted)
	case !s.SOAP && !slices.Contains([]string{"", "utf-8", "utf8"}, strings.ToLower(parameters["charset"])) || !s.SOAP && !utf8.Valid(body):
		return "the JSON is not UTF-8, or its Content-Type says that it is not"
	case code.HTTPStatus() == http.StatusTooManyRequests:
		return s.checkWait(code, fault.Get("RetryAfter"), response.Header)
	}
	for _, length := range gjson.GetManyBytes(body, "PagingCookie.TimeToLive", "PagingCookie.BackOffTime") {
		if length.Num != math.Trunc(length.Num) {
			return "TimeToLive and BackOffTime must be whole milliseconds"
		}
	}
	return ""
}

// checkWait lets the header be up to two seconds longer, for rounding. The SOAP binding needs none.
func (s Strict) checkWait(code protocol.Code, retryAfter gjson.Result, header http.Header) string {
	inHeader, given := headerWait(header)
	switch inBody := milliseconds(retryAfter.Num); {
	case retryAfter.Type != gjson.Number || !given && !s.SOAP:
		return fmt.Sprintf("%s must come with RetryAfter and a Retry-After header", code)
	case given && (inHeader < inBody-dateSlack(header) || inHeader >= inBody+2*time.Second):
		return fmt.Sprintf("%s has a RetryAfter of %v, but a Retry-After header of %v", code, inBody, inHeader)
	}
	return ""
}

// dateSlack is for a header that is a date, since that and the reply's own Date are both cut to seconds.
func dateSlack(header http.Header) time.Duration {
	if strings.Contains(header.Get("Retry-After"), ":") {
		return time.Second
	}
	return 0
}
