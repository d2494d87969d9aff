// Package steps judges an ENS client or endpoint from a Go test, and adds enstest's steps to your own godog suite.
package steps

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/cucumber/godog"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/clientsuite"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/remote"
)

// Client is a client under test. It may run until ctx ends or return when it likes, and is then started again.
// A kill cancels ctx and cuts off env's HTTPClient and Store.
type Client func(ctx context.Context, env Env) error

// Env tells a [Client] where to call (Endpoint, Token, HTTPClient), what to read (EventType, StartDate) and where to
// keep it (Store). PollInterval and Timeout are hints that keep runs short.
type Env = launcher.Env

// Options adjust a run. The zero value runs all built-in scenarios with a random seed.
type Options struct {
	// Features are feature files or folders to run instead. The path "builtin" stands for the built-in ones.
	Features []string
	// Tags is a Cucumber tag expression, such as "@expiry and not @assumed".
	Tags string
	// Seed determines events and faults. With 0, one is drawn, and a failure says how to repeat it.
	Seed uint64
	// AtLeastOnce allows repeats from where the client resumed after a kill or an expiry.
	AtLeastOnce bool
	// VirtualTime runs each scenario in a testing/synctest bubble, where waiting takes no time.
	// The client must then do no real I/O, and there can be no Endpoint.
	VirtualTime bool
	// Settle is how long the client may make no progress. By default it adapts.
	Settle time.Duration
	// Endpoint, if set, supplies the events in place of the mock. Scenarios then run one at a time.
	Endpoint ens.Service

	// Delivered and Reset are for a client with a store of its own. Delivered returns an EventId or a JSON object for
	// each stored event, and Reset empties the store before each scenario. Scenarios then run one at a time.
	Delivered func(ctx context.Context, env Env) ([]string, error)
	Reset     func(ctx context.Context, env Env) error
}

func (o Options) config(client Client) harness.Config {
	function := launcher.Function{Run: client, Reset: o.Reset, Delivered: o.Delivered}
	if o.VirtualTime {
		function.Latency = time.Millisecond
	}
	config := harness.Config{Client: function, AtLeastOnce: o.AtLeastOnce, Settle: o.Settle, VirtualTime: o.VirtualTime}
	if o.Endpoint != nil {
		config.Source = remote.New(context.Background(), o.Endpoint)
	}
	return config
}

func (o Options) seed() uint64 { return cmp.Or(o.Seed, 1+rand.Uint64N(1e12)) }

func (o Options) jobs(parallel int) int {
	if o.Delivered != nil || o.Reset != nil || o.Endpoint != nil {
		return 1
	}
	return parallel
}

// Register adds the steps that `enstest steps` lists for clients to a godog scenario. Call it from your
// ScenarioInitializer. Scenarios that use none of the steps are left alone. Features, Tags and VirtualTime do not apply.
func Register(sc *godog.ScenarioContext, client Client, options Options) {
	options.VirtualTime = false
	seed := options.seed()
	clientsuite.Vocabulary.Register(sc, func(name string) *clientsuite.World {
		return clientsuite.Begin(harness.New(options.config(client)), seed, name, 0)
	}, (*clientsuite.World).Tell)
}
