package steps

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"testing"
	"testing/synctest"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/explore"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/report"
	"github.com/enstest/enstest/internal/suite"
)

// TestClient runs the client suite, with a subtest for each scenario.
func TestClient(t *testing.T, client Client, options Options) {
	t.Helper()
	choose := ChooseForClient
	if options.SPAPI {
		choose = ChooseForSPAPI
	}
	scenarios, _, err := choose(options.Features, suite.Selection{Tags: options.Tags})
	run := start(t, client, options, err)
	results := run.JudgeClient(t.Context(), scenarios)
	tell(t, results, run.repeat())
}

// TestEndpoint runs the endpoint suite on any implementation of the four operations, with a subtest for each scenario.
func TestEndpoint(t *testing.T, service ens.Service, options EndpointOptions) {
	t.Helper()
	scenarios, _, err := endpointSteps.Choose(options.Features, suite.Selection{Tags: options.Tags})
	if err != nil {
		t.Fatal("enstest: ", err)
	}
	tell(t, new(Run).JudgeEndpoint(t.Context(), options.endpoint(service), scenarios), "")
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
	run := start(t, client, options, nil)
	run.Client, run.Jobs = explore.Realistic(run.Client), cmp.Or(run.Jobs, runtime.GOMAXPROCS(0))
	result, found := run.Explore(t.Context(), &explore.Search{Schedules: schedules, Progress: func(string) {}}, "explore.feature")
	if result.Repeat = run.repeat(); result.Status != judge.Passed {
		t.Fatalf("%s\n%s", report.Explain(result), found.Feature)
	}
	t.Logf("%d schedules passed, from seed %d\n%s", found.Judged, run.Seed, report.Run{Results: []suite.Result{result}}.Checked())
}

func start(t *testing.T, client Client, options Options, earlier error) *Run {
	t.Helper()
	var bubble func(func(context.Context))
	if options.VirtualTime && options.Endpoint != nil {
		t.Fatal("enstest: an Endpoint's waits are real, so it cannot be used in virtual time")
	} else if options.VirtualTime {
		bubble = func(run func(context.Context)) { synctest.Test(t, func(t *testing.T) { run(t.Context()) }) }
	}
	run, err := options.run(client, bubble)
	if err = cmp.Or(earlier, err); err != nil {
		t.Fatal("enstest: ", err)
	}
	return run
}

func (r *Run) repeat() string {
	return fmt.Sprintf("Options{Seed: %d, Pace: %q}", r.Seed, r.Client.Pace)
}

func tell(t *testing.T, results []suite.Result, repeat string) {
	t.Helper()
	for _, result := range results {
		result.Repeat = repeat
		t.Run(result.Name, func(t *testing.T) {
			switch result.Status {
			case judge.Passed:
			case judge.Skipped:
				t.Skip(result.Reason)
			default:
				t.Errorf("%s (%s)\n%s", result.Status, result.Location(), report.Explain(result))
			}
		})
	}
	if suite.Count(results, judge.Skipped) == len(results) {
		t.Error("enstest: every scenario was skipped, so nothing was checked")
	}
	t.Log("\n" + report.Run{Results: results}.Checked())
}
