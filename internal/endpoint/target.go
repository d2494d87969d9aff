// Package endpoint gives meaning to the steps that judge a server. It knows the server only by its four operations.
package endpoint

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/remote"
	"github.com/enstest/enstest/internal/suite"
)

// Defaults that the manual states.
const (
	DefaultMaxWait = remote.DefaultMaxWait
	DefaultJobs    = 4
)

// Target is the endpoint under test.
type Target struct {
	Service ens.Service
	// Other, if set, is another account of the same endpoint.
	Other ens.Service
	// Closed says that the endpoint is known to have accounts, and so cannot be open to all.
	Closed bool
	// Emit, if set, makes events happen.
	Emit    remote.Emit
	MaxWait time.Duration

	// These are set when Service is an [*ens.Client].
	stranger, anonymous, basic ens.Service

	mu             sync.Mutex
	throttledUntil time.Time
}

// Runner returns the runner of endpoint scenarios.
func (t *Target) Runner(jobs int) suite.Runner[*World] {
	t.MaxWait = cmp.Or(t.MaxWait, DefaultMaxWait)
	if given, overHTTP := t.Service.(*ens.Client); overHTTP {
		client, checked := *given, *cmp.Or(given.HTTPClient, &http.Client{})
		checked.Transport = statusCheck{cmp.Or(checked.Transport, http.DefaultTransport), client.SOAP}
		checked.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		client.HTTPClient = &checked
		as := func(token string, user *url.Userinfo) ens.Service {
			other := client
			other.Token = token
			if address, err := url.Parse(client.Endpoint); err == nil {
				address.User = user
				other.Endpoint = address.String()
			}
			return &other
		}
		t.Service, t.stranger, t.anonymous, t.basic = &client, as(rand.Text(), nil), as("", nil), &client
		if client.Token != "" {
			t.basic = as("", url.UserPassword("enstest", client.Token))
		}
	}
	return suite.Runner[*World]{Vocabulary: Vocabulary, Jobs: cmp.Or(jobs, DefaultJobs), Begin: func(string, int) *World {
		return &World{target: t, began: time.Now()}
	}}
}

// statusCheck holds faults to the status and header that the binding gives them. An [ens.Client] is more forgiving.
type statusCheck struct {
	next http.RoundTripper
	soap bool
}

func (s statusCheck) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := s.next.RoundTrip(request)
	if err != nil || response.StatusCode == http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	if err != nil {
		return nil, err
	}
	code := ens.Code(gjson.GetBytes(body, "Error.Code").Str)
	switch status := response.StatusCode; {
	case s.soap && status != http.StatusInternalServerError && bytes.Contains(body, []byte("faultcode")):
		return nil, fmt.Errorf("%w: a SOAP Fault came with HTTP %d, not 500", ens.ErrMalformed, status)
	case code == "" || code != ens.InternalError && code.HTTPStatus() == http.StatusInternalServerError:
	case status != code.HTTPStatus():
		return nil, fmt.Errorf("%w: %s came with HTTP %d, not %d", ens.ErrMalformed, code, status, code.HTTPStatus())
	case status == http.StatusTooManyRequests && (response.Header.Get("Retry-After") == "" || !gjson.GetBytes(body, "Error.RetryAfter").Exists()):
		return nil, fmt.Errorf("%w: %s must come with RetryAfter and a Retry-After header", ens.ErrMalformed, code)
	}
	checked := *response
	checked.Body = io.NopCloser(bytes.NewReader(body))
	return &checked, nil
}
