package mockserver

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/binding"
	"github.com/enstest/enstest/internal/report/timeline"
)

// Control steers one account of a mock, in this process or another. Each method is one call of the control API.
type Control struct {
	base    string
	token   string
	account Account
	binding *ens.Binding
	http    *http.Client
}

// Dial returns the control of a running mock's first account. The address may be any URL of the mock, such as its
// endpoint; a query of ?account=NAME picks another account. The token and the client are optional.
func Dial(address, controlToken string, client *http.Client) (*Control, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return nil, errors.New("the mock's address must be a URL such as http://127.0.0.1:8080")
	}
	return &Control{parsed.Scheme + "://" + parsed.Host, controlToken, Account{Name: parsed.Query().Get("account")}, nil, cmp.Or(client, http.DefaultClient)}, nil
}

// URL returns the endpoint, for a client to call.
func (c *Control) URL() string { return c.base + binding.Path }

// Token returns the account's token. It is empty for an open account, and for one picked with [Dial].
func (c *Control) Token() string { return c.account.Token }

// Client returns a client of the account.
func (c *Control) Client() *ens.Client {
	return &ens.Client{Endpoint: c.URL(), Token: c.Token(), HTTPClient: c.http, Binding: c.binding}
}

// NewAccount adds an account that shares nothing with the others, for a test that runs in parallel.
func (c *Control) NewAccount(ctx context.Context) (*Control, error) {
	added := *c
	return &added, c.call(ctx, "POST accounts", nil, &added.account)
}

// Remove deletes the account.
func (c *Control) Remove(ctx context.Context) error {
	return c.call(ctx, "DELETE accounts", nil, nil)
}

// Accounts returns the state of every account.
func (c *Control) Accounts(ctx context.Context) (states []AccountState, err error) {
	err = c.call(ctx, "GET accounts", nil, &states)
	return states, err
}

// Emit makes generated order events happen.
func (c *Control) Emit(ctx context.Context, batch Batch) error {
	return c.call(ctx, "POST emit", batch, nil)
}

// EmitEvents makes your own events happen. Each is marshalled to a JSON object, which gains an EventId, EventType and
// EventDate unless it has them.
func (c *Control) EmitEvents(ctx context.Context, events ...any) error {
	return c.call(ctx, "POST events", append([]any{}, events...), nil)
}

// Tune changes the settings that are set in change.
func (c *Control) Tune(ctx context.Context, change Tuning) error {
	return c.call(ctx, "POST tuning", change, nil)
}

// AddFault plans a fault.
func (c *Control) AddFault(ctx context.Context, f Fault) error {
	return c.call(ctx, "POST faults", f, nil)
}

// ClearFaults drops every fault.
func (c *Control) ClearFaults(ctx context.Context) error {
	return c.call(ctx, "DELETE faults", nil, nil)
}

// Expire ends the life of every cookie issued so far.
func (c *Control) Expire(ctx context.Context) error { return c.call(ctx, "POST expire", nil, nil) }

// Freeze stops the account's clock, or lets it run on.
func (c *Control) Freeze(ctx context.Context, frozen bool) error {
	return c.call(ctx, "POST clock", clockChange{Frozen: &frozen}, nil)
}

// Advance moves the account's clock forward.
func (c *Control) Advance(ctx context.Context, d time.Duration) error {
	return c.call(ctx, "POST clock", clockChange{Advance: d.String()}, nil)
}

// Reset returns the account to how it started.
func (c *Control) Reset(ctx context.Context) error { return c.call(ctx, "POST reset", nil, nil) }

// Entry is a call, or something done through control. Summary words it.
type Entry = timeline.Row

// History returns the account's latest 1000 entries.
func (c *Control) History(ctx context.Context) (entries []Entry, err error) {
	err = c.call(ctx, "GET history", nil, &entries)
	return entries, err
}

// Verdict judges the account's client by all its calls and by what it stored: an EventId, or a JSON object, for each
// event. Stop the client first.
func (c *Control) Verdict(ctx context.Context, stored []string) (verdict Verdict, err error) {
	err = c.call(ctx, "POST verdict", []byte(strings.Join(stored, "\n")), &verdict)
	return verdict, err
}

// call sends a body of bytes as it is, and any other as JSON.
func (c *Control) call(ctx context.Context, route string, body, reply any) (err error) {
	raw, isRaw := body.([]byte)
	if !isRaw && body != nil {
		if raw, err = json.Marshal(body); err != nil {
			return err
		}
	}
	method, name, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, c.base+"/control/"+name+"?account="+url.QueryEscape(c.account.Name), bytes.NewReader(raw))
	if err != nil {
		return err
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		refusal := struct{ Error string }{"this is not an enstest mock: it answered " + response.Status}
		_ = json.NewDecoder(response.Body).Decode(&refusal) // the default above covers a failure
		return fmt.Errorf("control: %s", refusal.Error)
	}
	if reply == nil {
		reply = new(any)
	}
	return json.NewDecoder(response.Body).Decode(reply)
}
