package features_test

import (
	"context"
	"flag"
	"testing"
	"time"

	"github.com/cucumber/godog"

	"github.com/enstest/enstest/fixtures/clients"
	"github.com/enstest/enstest/internal/testkit"
	"github.com/enstest/enstest/mockserver"
	"github.com/enstest/enstest/steps"
)

// These are ordinary godog runs: `go test -v ./features` shows godog's own output, and takes its flags, as in
// -godog.tags=@expiry.

var options = godog.Options{Format: "pretty", Strict: true}

func init() { godog.BindFlags("godog.", flag.CommandLine, &options) }

func run(t *testing.T, folder string, initialize func(*godog.ScenarioContext)) {
	t.Helper()
	own := options
	own.Paths, own.TestingT = []string{folder}, t
	if !testing.Verbose() { // scenarios that run at once jumble the output
		own.Format, own.Concurrency = "progress", 8
	}
	if status := (godog.TestSuite{Options: &own, ScenarioInitializer: initialize}).Run(); status != 0 {
		t.Fatal("godog's exit status is ", status)
	}
}

func TestTheReferenceClient(t *testing.T) {
	reference := testkit.Must(clients.Named("reference"))
	run(t, "client", func(sc *godog.ScenarioContext) {
		steps.Register(sc, reference.Run, steps.Options{EventTypes: []string{"ssn", "claim"}})
	})
}

func TestTheMock(t *testing.T) {
	mock := mockserver.Start(t, mockserver.Config{
		Backlog: 1000, Accounts: []mockserver.Account{{Name: "seller", Token: "secret"}},
		Tuning: mockserver.Tuning{TTL: mockserver.Fixed(time.Second), BackOff: mockserver.Fixed(60 * time.Millisecond)},
	})
	other := testkit.Must(mock.NewAccount(t.Context()))
	run(t, "endpoint", func(sc *godog.ScenarioContext) {
		steps.RegisterEndpoint(sc, mock.Client(), steps.EndpointOptions{Other: other.Client(), Emit: func(ctx context.Context, count int) error {
			return mock.Emit(ctx, mockserver.Batch{Count: int64(count)})
		}})
	})
}
