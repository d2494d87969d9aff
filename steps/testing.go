package steps

import (
	"context"
	"fmt"
	"io/fs"
	"runtime"
	"testing"
	"testing/synctest"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/features"
	"github.com/enstest/enstest/internal/clientsuite"
	"github.com/enstest/enstest/internal/endpoint"
	"github.com/enstest/enstest/internal/explore"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/report"
	"github.com/enstest/enstest/internal/suite"
)

// TestClient runs the client suite, with a subtest for each scenario.
func TestClient(t *testing.T, client Client, options Options) {
	t.Helper()
	scenarios := choose(t, features.Client, options.Features, options.Tags, clientsuite.Vocabulary.Check)
	seed := options.seed()
	runner := clientsuite.Runner(harness.New(options.config(client)), seed, options.jobs(clientsuite.DefaultJobs()))
	if options.VirtualTime {
		runner.Isolate = inBubble(t, options)
	}
	tell(t, clientsuite.Run(t.Context(), runner, scenarios), fmt.Sprintf("Options{Seed: %d}", seed))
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

// TestEndpoint runs the endpoint suite on any implementation of the four operations, with a subtest for each scenario.
func TestEndpoint(t *testing.T, service ens.Service, options EndpointOptions) {
	t.Helper()
	scenarios := choose(t, features.Endpoint, options.Features, options.Tags, endpoint.Vocabulary.Check)
	target := &endpoint.Target{Service: service, Other: options.Other, MaxWait: options.MaxWait}
	if options.Emit != nil {
		target.Emit = func(ctx context.Context, batch harness.Batch) error { return options.Emit(ctx, batch.Count) }
	}
	tell(t, target.Runner(endpoint.DefaultJobs).Run(t.Context(), scenarios), "")
}

// Explore runs so many random schedules of arrivals, faults and kills in virtual time, with waits of minutes and cookies
// that live for hours. The client must do no real I/O. A failure is shrunk and shown as a scenario, which
// [TestClient] can run with VirtualTime.
func Explore(t *testing.T, client Client, schedules int, options Options) {
	t.Helper()
	if schedules < 1 {
		t.Fatal("enstest: Explore needs at least one schedule")
	}
	options.VirtualTime = true
	search := explore.Search{
		Harness: harness.New(explore.Realistic(options.config(client))), Seed: options.seed(), Schedules: schedules,
		Jobs: options.jobs(runtime.GOMAXPROCS(0)), Isolate: inBubble(t, options),
	}
	outcome := search.Run(t.Context(), "explore.feature")
	if outcome.Result.Status != suite.Passed {
		outcome.Result.Repeat = fmt.Sprintf("Options{Seed: %d}", search.Seed)
		t.Fatalf("%s\n%s", report.Explain(outcome.Result), outcome.Feature)
	}
	t.Logf("%d schedules passed, from seed %d", outcome.Judged, search.Seed)
}

func inBubble(t *testing.T, options Options) suite.Isolation {
	t.Helper()
	if options.Endpoint != nil {
		t.Fatal("enstest: an Endpoint's waits are real, so it cannot be used in virtual time")
	}
	return func(run func(context.Context)) {
		synctest.Test(t, func(t *testing.T) { run(t.Context()) })
	}
}

func choose(t *testing.T, builtin fs.FS, paths []string, tags string, checkSteps func([]suite.Scenario) error) []suite.Scenario {
	t.Helper()
	scenarios, _, err := suite.Load(builtin, paths)
	if err == nil {
		scenarios, err = suite.Selection{Tags: tags}.Apply(scenarios)
	}
	if err == nil {
		err = checkSteps(scenarios)
	}
	if err != nil {
		t.Fatal("enstest: ", err)
	}
	return scenarios
}

func tell(t *testing.T, results []suite.Result, repeat string) {
	t.Helper()
	for _, result := range results {
		result.Repeat = repeat
		t.Run(result.Name, func(t *testing.T) {
			switch result.Status {
			case suite.Passed:
			case suite.Skipped:
				t.Skip(result.Reason)
			default:
				t.Errorf("%s (%s)\n%s", result.Status, result.Location(), report.Explain(result))
			}
		})
	}
	if suite.Count(results, suite.Skipped) == len(results) {
		t.Error("enstest: every scenario was skipped, so nothing was checked")
	}
}
