// Package steps defines the steps of both suites. It judges an ENS client or endpoint from a Go test, and adds the steps
// to your own godog suite.
package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"sync"
	"time"

	"github.com/cucumber/godog"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/probe"
	"github.com/enstest/enstest/internal/protocol"
)

// Client is a client under test. It may run until ctx ends or return when it likes, and is then started again.
// A kill cancels ctx and cuts off env's HTTPClient and Store.
type Client func(ctx context.Context, env Env) error

// Env tells a [Client] where to call (Endpoint, Token, HTTPClient), what to read (EventType, StartDate) and where to
// keep it (Store). PollInterval and Timeout are hints that keep runs short. Worker numbers the scenarios that run at once,
// from 0. For several streams there are EventTypes, Tokens and StoreFor(token, eventType).
type Env = launcher.Env

// Options adjust a run. The zero value runs all built-in scenarios with a random seed.
type Options struct {
	// Features are feature files or folders to run instead. The path "builtin" stands for the built-in ones.
	Features []string
	// Tags is a Cucumber tag expression, such as "@expiry and not @assumed".
	Tags string
	// Seed determines events and faults. With 0, one is drawn, and a failure says how to repeat it.
	Seed uint64
	// EventTypes and AccountCount name the streams that the client reads: by default, the orders of one account.
	EventTypes   []string
	AccountCount int
	// AtLeastOnce allows repeats after a kill, and as far as LookBack (by default 15 minutes) when a read is reopened.
	AtLeastOnce bool
	LookBack    time.Duration
	// Binding, if set, is the wire format. Events, if any, are samples of your own to take the place of generated ones.
	Binding *ens.Binding
	Events  []ens.Event
	// SPAPI makes the mock Amazon's Selling Partner API for orders. Env.Token is then the refresh token.
	SPAPI bool
	// Overlap says that two copies of the client can run at once. Env.Store is an [ens.Locker] for them.
	Overlap bool
	// Pace is what a run printed of the client's pace, to repeat a failure with. By default it is measured.
	Pace string
	// VirtualTime runs each scenario in a testing/synctest bubble, where waiting takes no time.
	// The client must then do no real I/O, and there can be no Endpoint.
	VirtualTime bool
	// Settle is how long the client may make no progress. By default it adapts.
	Settle time.Duration
	// Endpoint, if set, supplies the events in place of the mock. Scenarios then run one at a time.
	Endpoint ens.Service

	// Delivered and Reset are for a client with a store of its own. Delivered returns an EventId or a JSON object for
	// each stored event, and Reset empties the store just before the client first starts in a scenario.
	Delivered func(ctx context.Context, env Env) ([]string, error)
	Reset     func(ctx context.Context, env Env) error
	// StorePerWorker says that there is such a store for each Env.Worker. Otherwise scenarios run one at a time.
	StorePerWorker bool
	// BreakStore makes such a store refuse writes, and MendStore undoes that. Set both or neither.
	BreakStore, MendStore func(ctx context.Context, env Env) error
}

// run is in virtual time if it gets a bubble.
func (o Options) run(client Client, bubble func(func(context.Context))) (*Run, error) {
	function := launcher.Function{Run: client, Reset: o.Reset, Delivered: o.Delivered, Break: o.BreakStore, Mend: o.MendStore}
	if (o.BreakStore == nil) != (o.MendStore == nil) {
		return nil, errors.New("set both BreakStore and MendStore, or neither")
	}
	if bubble != nil {
		function.Latency = time.Millisecond
	}
	pace, mistyped := harness.ParsePace(o.Pace)
	run := &Run{Seed: cmp.Or(o.Seed, 1+rand.Uint64N(1e12)), Client: harness.Config{
		Client: function, EventTypes: o.EventTypes, Accounts: o.AccountCount, Settle: o.Settle, Pace: pace, Bubble: bubble,
		SPAPI: o.SPAPI, Binding: o.Binding, Samples: o.Events, Overlap: o.Overlap, AtLeastOnce: o.AtLeastOnce, LookBack: cmp.Or(o.LookBack, protocol.DefaultLookBack),
	}}
	if o.Endpoint != nil {
		run.Client.Source = &probe.Endpoint{Service: o.Endpoint}
	}
	if (o.Delivered != nil || o.Reset != nil) && !o.StorePerWorker || o.Endpoint != nil {
		run.Jobs = 1
	}
	var err error
	run.Client, err = run.Client.Complete()
	return run, cmp.Or(mistyped, err)
}

// godog calls an initializer anew for each scenario, so what scenarios must share is kept here.
var registered struct {
	workers   harness.Workers
	turn      sync.Mutex
	endpoints sync.Map
}

// Register adds the steps that `enstest steps` lists for clients to a godog scenario. Call it from your
// ScenarioInitializer. Scenarios that use none of the steps are left alone. Features, Tags and VirtualTime do not apply.
// It panics if the options are wrong.
func Register(sc *godog.ScenarioContext, client Client, options Options) {
	run, err := options.run(client, nil)
	if err != nil {
		panic(fmt.Errorf("enstest: %w", err))
	}
	if run.Client.Workers = &registered.workers; run.Jobs == 1 {
		run.Client.Turn = &registered.turn
	}
	if options.Endpoint != nil {
		run.Client.Source = shared(options.Endpoint)
	}
	register(sc, clientSteps, run.begin)
}

// shared returns the one endpoint of a service, which remembers its waits and budget.
func shared(service ens.Service) *probe.Endpoint {
	var identity any = service
	if client, ok := identity.(*ens.Client); ok { // an initializer may make a new one each time
		identity = *client
	} else if !reflect.ValueOf(identity).Comparable() {
		identity = fmt.Sprintf("%#v", identity)
	}
	first, _ := registered.endpoints.LoadOrStore(identity, &probe.Endpoint{Service: service})
	return first.(*probe.Endpoint)
}

// EndpointOptions adjust a run of the endpoint suite. Features and Tags are as in [Options].
type EndpointOptions struct {
	Features []string
	Tags     string
	// Other is a second account of the same endpoint, to try a foreign cookie with.
	Other ens.Service
	// Emit makes order events happen.
	Emit func(ctx context.Context, count int) error
	// MaxWait skips a scenario that would wait longer. It defaults to 30 s.
	MaxWait time.Duration
}

func (o EndpointOptions) endpoint(service ens.Service) *probe.Endpoint {
	endpoint := &probe.Endpoint{Service: service, Other: o.Other, MaxWait: o.MaxWait}
	if o.Emit != nil {
		endpoint.Emit = func(ctx context.Context, batch protocol.Batch) error { return o.Emit(ctx, int(batch.Count)) }
	}
	return endpoint
}

// RegisterEndpoint is [Register] for the steps that judge an endpoint.
func RegisterEndpoint(sc *godog.ScenarioContext, service ens.Service, options EndpointOptions) {
	endpoint := options.endpoint(service)
	endpoint.Same = shared(service)
	register(sc, endpointSteps, beginOn(endpoint))
}
