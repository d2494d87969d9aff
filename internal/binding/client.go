package binding

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/enstest/enstest/internal/binding/soap"
	"github.com/enstest/enstest/internal/protocol"
)

const maxReplyBytes = 32 << 20

// Client is the caller's side of the bindings. Its fields are those of ens.Client.
type Client struct {
	Endpoint, Token string
	HTTPClient      *http.Client
	SOAP            bool
	Namespace       string
	Binding         *File
}

// NewHTTPClient returns a client that follows no redirect, which could carry a token somewhere else.
func NewHTTPClient(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// Call returns the reply or the fault.
func (c Client) Call(ctx context.Context, call protocol.Call) (protocol.Reply, error) {
	var none, reply protocol.Reply
	operation := call.Operation
	request, err := c.NewRequest(ctx, call)
	if err != nil {
		return none, err
	}
	response, err := cmp.Or(c.HTTPClient, NewHTTPClient(nil)).Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return none, fmt.Errorf("%s: %w", operation, withURL.Err) // the URL may hold a secret
	}
	defer response.Body.Close()

	var buffer bytes.Buffer
	buffer.Grow(int(min(max(response.ContentLength, 0), 1<<20)) + bytes.MinRead)
	if _, err := buffer.ReadFrom(io.LimitReader(response.Body, maxReplyBytes+1)); err != nil {
		return none, fmt.Errorf("%s: %w", operation, err)
	}
	body := buffer.Bytes()
	if len(body) > maxReplyBytes {
		return none, fmt.Errorf("%w: larger than %d MiB", protocol.ErrMalformed, maxReplyBytes>>20)
	}
	if c.Binding != nil {
		return c.Binding.decode(operation, response, body)
	}
	if c.SOAP {
		var message soap.Message
		message, err = soap.Decode(body, response.Header.Get("Content-Type"))
		body = message.JSON
		if err == nil && message.Name != "Fault" && message.Name != operation+"Response" {
			err = fmt.Errorf("the body does not hold %sResponse", operation)
		}
	}
	if response.StatusCode != http.StatusOK {
		return none, decodeFault(body, response)
	}
	if err == nil {
		reply, err = decodeReply(operation, body)
	}
	if err != nil {
		return none, fmt.Errorf("%w to %s: %w", protocol.ErrMalformed, operation, err)
	}
	return reply, nil
}

// NewRequest encodes a call.
func (c Client) NewRequest(ctx context.Context, call protocol.Call) (*http.Request, error) {
	target, err := url.Parse(c.Endpoint)
	if err != nil || target.Host == "" {
		return nil, protocol.Invalid("the endpoint must be a URL such as http://127.0.0.1:8080/ens")
	}
	if c.Binding != nil {
		return c.Binding.newRequest(ctx, target, c.Token, call)
	}
	operation := call.Operation
	body, err := json.Marshal(map[string]any{
		protocol.GetEvents: call.GetEventsRequest, protocol.GetMore: protocol.GetMoreRequest{PagingCookie: call.PagingCookie, EventsPerPage: call.EventsPerPage},
		protocol.IsEventTypeSupported: map[string]string{"EventType": call.EventType}, protocol.GetSupportedEventTypes: map[string]string{"MatchString": call.MatchString},
	}[operation])
	if err != nil {
		return nil, err
	}
	header := http.Header{"Content-Type": {"application/json"}}
	if c.SOAP {
		namespace := cmp.Or(c.Namespace, soap.DefaultNamespace)
		body = soap.AppendClose(soap.AppendFields(soap.AppendOpen(nil, namespace, operation), body), operation)
		header.Set("Content-Type", soap.ContentType)
		header.Set("SOAPAction", `"`+namespace+"#"+operation+`"`)
	} else {
		target = target.JoinPath(operation)
	}
	if c.Token != "" {
		header.Set("Authorization", "Bearer "+c.Token)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(body))
	if err == nil {
		request.Header = header
	}
	return request, err
}
