package steps

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"sync"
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
	subtests(t, scenarios, run.JudgeClient, run.repeat)
}

// TestEndpoint runs the endpoint suite on any implementation of the four operations, with a subtest for each scenario.
func TestEndpoint(t *testing.T, service ens.Service, options EndpointOptions) {
	t.Helper()
	scenarios, _, err := endpointSteps.Choose(options.Features, suite.Selection{Tags: options.Tags})
	if err != nil {
		t.Fatal("enstest: ", err)
	}
	subtests(t, scenarios, func(ctx context.Context, selected []suite.Scenario) []suite.Result {
		return new(Run).JudgeEndpoint(ctx, options.endpoint(service), selected)
	}, func() string { return "" })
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
		t.Fatalf("%s\n%s", explainInGo(result), found.Feature)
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

// subtests opens one for each scenario, to learn which of them -run selects, and then judges those together.
func subtests(t *testing.T, scenarios []suite.Scenario, judgeAll func(context.Context, []suite.Scenario) []suite.Result, repeat func() string) {
	t.Helper()
	var open sync.WaitGroup
	defer open.Wait()
	waiting := map[string]chan suite.Result{}
	scenarios = slices.DeleteFunc(scenarios, func(scenario suite.Scenario) bool {
		selected, result := make(chan bool, 2), make(chan suite.Result, 1)
		open.Go(func() {
			t.Run(scenario.Name, func(t *testing.T) {
				selected <- true
				tell(t, <-result)
			})
			selected <- false
		})
		waiting[scenario.Location()] = result
		return !<-selected
	})
	defer func() {
		for _, result := range waiting {
			close(result)
		}
	}()
	if len(scenarios) == 0 {
		return
	}
	results := judgeAll(t.Context(), scenarios)
	for _, result := range results {
		if result.Repeat = repeat(); slices.ContainsFunc(scenarios, func(s suite.Scenario) bool { return s.Location() == result.Location() }) {
			waiting[result.Location()] <- result
		} else { // the contract scenario, which has stopped the run
			t.Errorf("%s (%s)\n%s", result.Status, result.Location(), explainInGo(result))
		}
	}
	if suite.Count(results, judge.Skipped) == len(results) {
		t.Error("enstest: every scenario was skipped, so nothing was checked")
	}
	t.Log("\n" + report.Run{Results: results}.Checked())
}

func tell(t *testing.T, result suite.Result) {
	t.Helper()
	switch result.Status {
	case judge.Passed:
	case judge.Skipped:
		t.Skip(inGoTerms.Replace(result.Reason))
	default:
		t.Errorf("%s (%s)\n%s", result.Status, result.Location(), explainInGo(result))
	}
}
