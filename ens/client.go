package ens

import (
	"context"
	"net/http"

	"github.com/enstest/enstest/internal/binding"
	"github.com/enstest/enstest/internal/protocol"
)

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
	// Binding, if set, is the wire format in place of either. An event's JSON is then as that format has it.
	Binding *Binding
}

// Binding is a wire format of your own.
type Binding = binding.File

// LoadBinding reads a binding file, as docs/bindings.md describes.
func LoadBinding(path string) (*Binding, error) { return binding.Load(path) }

// IsEventTypeSupported implements [Service].
func (c *Client) IsEventTypeSupported(ctx context.Context, eventType string) (bool, error) {
	reply, err := binding.Client(*c).Call(ctx, protocol.Call{Operation: protocol.IsEventTypeSupported, GetEventsRequest: GetEventsRequest{EventType: eventType}})
	return reply.Supported, err
}

// GetSupportedEventTypes implements [Service].
func (c *Client) GetSupportedEventTypes(ctx context.Context, matchString string) ([]EventTypeDetail, error) {
	reply, err := binding.Client(*c).Call(ctx, protocol.Call{Operation: protocol.GetSupportedEventTypes, MatchString: matchString})
	return reply.Types, err
}

// GetEvents implements [Service].
func (c *Client) GetEvents(ctx context.Context, request GetEventsRequest) (Page, error) {
	reply, err := binding.Client(*c).Call(ctx, protocol.Call{Operation: protocol.GetEvents, GetEventsRequest: request})
	return reply.Page, err
}

// GetMore implements [Service].
func (c *Client) GetMore(ctx context.Context, request GetMoreRequest) (Page, error) {
	call := protocol.Call{Operation: protocol.GetMore, PagingCookie: request.PagingCookie, GetEventsRequest: GetEventsRequest{EventsPerPage: request.EventsPerPage}}
	reply, err := binding.Client(*c).Call(ctx, call)
	return reply.Page, err
}
