package binding

import (
	"bytes"
	"fmt"
	"io"
	"net/http"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/protocol"
)

// Strict is a transport that holds faults to the status and header that the binding gives them. A [Client] is more forgiving.
type Strict struct {
	Next http.RoundTripper
	SOAP bool
}

// RoundTrip implements [http.RoundTripper].
func (s Strict) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.Next.RoundTrip(request)
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if err != nil {
		return nil, err
	}
	code := protocol.Code(gjson.GetBytes(body, "Error.Code").Str)
	switch status := response.StatusCode; {
	case s.SOAP && status == http.StatusUnauthorized && bytes.Contains(body, []byte(protocol.AccessDenied)):
	case s.SOAP && status != http.StatusInternalServerError && bytes.Contains(body, []byte("faultcode")):
		return nil, fmt.Errorf("%w: a SOAP Fault came with HTTP %d, not 500", protocol.ErrMalformed, status)
	case code == "" || code != protocol.InternalError && code.HTTPStatus() == http.StatusInternalServerError:
	case status != code.HTTPStatus():
		return nil, fmt.Errorf("%w: %s came with HTTP %d, not %d", protocol.ErrMalformed, code, status, code.HTTPStatus())
	case status == http.StatusTooManyRequests && (response.Header.Get("Retry-After") == "" || !gjson.GetBytes(body, "Error.RetryAfter").Exists()):
		return nil, fmt.Errorf("%w: %s must come with RetryAfter and a Retry-After header", protocol.ErrMalformed, code)
	}
	checked := *response
	checked.Body = io.NopCloser(bytes.NewReader(body))
	return &checked, nil
}
