// Package probe is the one polite reader of a real endpoint, which it knows only by its four operations. It checks the
// endpoint's rules, and supplies its events to a client's scenarios.
package probe

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/binding"
	"github.com/enstest/enstest/internal/protocol"
)

const (
	// DefaultMaxCalls is several times what the built-in client suite needs.
	DefaultMaxCalls = 2000
	// DefaultMaxWait keeps a run from going silent for as long as an endpoint pleases.
	DefaultMaxWait = 30 * time.Second
)

// Endpoint is a real endpoint. Its waits and its budget hold across all scenarios.
type Endpoint struct {
	Service protocol.Service
	// Other, if set, is another account of the same endpoint.
	Other protocol.Service
	// Closed says that the endpoint is known to have accounts, and so cannot be open to all.
	Closed bool
	// Emit, if set, makes events happen.
	Emit    func(context.Context, protocol.Batch) error
	MaxWait time.Duration
	// MaxCalls bounds the calls that supply events. They are seen through until Lifetime ends, even if their scenario
	// ends first, so that the wait in a reply is not lost.
	MaxCalls int64
	Lifetime context.Context //nolint:containedctx // as above
	Calls    atomic.Int64
	// Same, if set, is the same endpoint with other settings. It keeps the waits of both.
	Same *Endpoint

	mu        sync.Mutex
	notBefore time.Time

	supplying sync.Mutex
	window    *reader
}

// holdUntil keeps all calls back until the moment, and returns until when they are kept back.
func (e *Endpoint) holdUntil(moment time.Time) time.Time {
	e = cmp.Or(e.Same, e)
	e.mu.Lock()
	defer e.mu.Unlock()
	if moment.After(e.notBefore) {
		e.notBefore = moment
	}
	return e.notBefore
}

// callers are the ways to call an endpoint. All but own are set only for an [*ens.Client].
type callers struct {
	own, stranger, anonymous, basic protocol.Service
	wire                            protocol.Wire
}

func callersOf(service protocol.Service) callers {
	given, overHTTP := service.(*ens.Client)
	if !overHTTP {
		return callers{own: service}
	}
	client, web := *given, cmp.Or(given.HTTPClient, &http.Client{})
	client.HTTPClient = binding.NewHTTPClient(binding.Strict{Next: cmp.Or(web.Transport, http.DefaultTransport), SOAP: client.SOAP})
	if client.Binding != nil { // whose file says what agrees with what
		client.HTTPClient.Transport = web.Transport
	}
	client.HTTPClient.Jar, client.HTTPClient.Timeout = web.Jar, web.Timeout
	as := func(token string, user *url.Userinfo) protocol.Service {
		other := client
		if address, err := url.Parse(client.Endpoint); err == nil {
			address.User = user
			other.Token, other.Endpoint = token, address.String()
		}
		return &other
	}
	c := callers{own: &client, stranger: as(rand.Text(), nil), anonymous: as("", nil), basic: &client, wire: binding.FormatOf(client.Binding, "").Wire()}
	if client.Token != "" {
		c.basic = as("", url.UserPassword("enstest", client.Token))
	}
	return c
}
