package ens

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

	"github.com/enstest/enstest/internal/soap"
)

const maxReplyBytes = 32 << 20

// Client is a [Service] that calls a remote endpoint. It neither waits nor retries: [Poller] does.
type Client struct {
	// Endpoint is a URL such as http://127.0.0.1:8080/ens.
	Endpoint string
	Token    string
	// HTTPClient defaults to one that follows no redirects.
	HTTPClient *http.Client
	// SOAP selects the SOAP binding in place of JSON. Namespace defaults to urn:enstest:ens:1.
	SOAP      bool
	Namespace string
}

var noRedirects = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// IsEventTypeSupported implements [Service].
func (c *Client) IsEventTypeSupported(ctx context.Context, eventType string) (bool, error) {
	return call(ctx, c, "IsEventTypeSupported", map[string]string{"EventType": eventType}, decodeSupported)
}

// GetSupportedEventTypes implements [Service].
func (c *Client) GetSupportedEventTypes(ctx context.Context, matchString string) ([]EventTypeDetail, error) {
	return call(ctx, c, "GetSupportedEventTypes", map[string]string{"MatchString": matchString}, decodeTypes)
}

// GetEvents implements [Service].
func (c *Client) GetEvents(ctx context.Context, request GetEventsRequest) (Page, error) {
	return call(ctx, c, "GetEvents", request, decodePage)
}

// GetMore implements [Service].
func (c *Client) GetMore(ctx context.Context, request GetMoreRequest) (Page, error) {
	return call(ctx, c, "GetMore", request, decodePage)
}

func call[T any](ctx context.Context, c *Client, operation string, parameters any, decode func([]byte) (T, error)) (T, error) {
	var none T
	request, err := c.newRequest(ctx, operation, parameters)
	if err != nil {
		return none, err
	}
	response, err := cmp.Or(c.HTTPClient, noRedirects).Do(request)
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
		return none, fmt.Errorf("%w: larger than %d MiB", ErrMalformed, maxReplyBytes>>20)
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
	var reply T
	if err == nil {
		reply, err = decode(body)
	}
	if err != nil {
		return none, fmt.Errorf("%w to %s: %w", ErrMalformed, operation, err)
	}
	return reply, nil
}

func (c *Client) newRequest(ctx context.Context, operation string, parameters any) (*http.Request, error) {
	body, err := json.Marshal(parameters)
	if err != nil {
		return nil, err
	}
	target, err := url.Parse(c.Endpoint)
	if err != nil || target.Host == "" {
		return nil, &Error{Code: InvalidParameter, Message: "the endpoint must be a URL such as http://127.0.0.1:8080/ens"}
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
