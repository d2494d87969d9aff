package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/enstest/enstest/internal/explore"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/probe"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/words"
)

// Run is how the enstest command runs the suites. It takes internal types, and is not a stable API.
type Run struct {
	// Client must be complete. The run sets its Pace, unless that is given.
	Client harness.Config
	Seed   uint64
	Jobs   int
	// OnResult, if set, hears of each result in turn, and may amend it.
	OnResult func(*suite.Result)
	// Say, if set, gets what there is to tell after the contract scenario.
	Say func(line string)
	// FailFast ends the run at its first failure.
	FailFast bool
}

// Chooser loads and selects scenarios. It too is for the command.
type Chooser func(paths []string, selection suite.Selection) (chosen, all []suite.Scenario, err error)

// The choosers of the two suites.
var (
	ChooseForClient   Chooser = clientSteps.Choose
	ChooseForEndpoint Chooser = endpointSteps.Choose
)

const builtinSPAPI = suite.Builtin + "/sp-api"

// ChooseForSPAPI is the chooser for a client of SP-API. Its built-in scenarios are those of ENS that mean something there, and its own.
func ChooseForSPAPI(paths []string, selection suite.Selection) (chosen, all []suite.Scenario, err error) {
	if len(paths) == 0 {
		paths = []string{suite.Builtin}
	}
	if slices.Contains(paths, suite.Builtin) {
		paths = append([]string{builtinSPAPI}, paths...)
	}
	selection.Without = "@ens-only"
	return clientSteps.Choose(paths, selection)
}

const contractName = "The client reads from its start date and keeps polling"

// clientJobs exceeds the cores, since scenarios mostly wait.
func clientJobs() int { return min(4*runtime.GOMAXPROCS(0), 16) }

func (r *Run) tell(result *suite.Result) {
	if r.OnResult != nil {
		r.OnResult(result)
	}
}

// begin seeds a scenario from the run's seed and its name, so that it does not matter what else is selected.
func (r *Run) begin(ctx context.Context, name string) *clientWorld {
	return &clientWorld{ctx: ctx, config: r.Client, play: r.Client.Run, plan: harness.Plan{Seed: feed.SeedFor(r.Seed, name), Contract: name == contractName}}
}

func (r *Run) say(line string) {
	if r.Say != nil {
		r.Say(line)
	}
}

// sayIfSlow breaks a long silence. Nothing is said once ended has returned.
func (r *Run) sayIfSlow(line string) (ended func()) {
	said := make(chan struct{})
	timer := time.AfterFunc(8*time.Second, func() {
		defer close(said)
		r.say(line)
	})
	return func() {
		if !timer.Stop() {
			<-said
		}
	}
}

// contract plays the small scenario that shows whether a client can be judged at all, and at what speed. It freezes the
// pace that it shows.
func (r *Run) contract(ctx context.Context) suite.Result {
	if r.Client.TimeScale > 1 && !r.Client.FollowsClock(ctx, r.Seed) {
		r.keepRealTime()
	}
	scenarios, _, _ := clientSteps.Choose([]string{suite.Builtin + "/contract.feature"}, suite.Selection{}) // it is embedded
	world := r.begin(ctx, contractName)
	runner := suite.Runner[*clientWorld]{Vocabulary: clientSteps, Begin: func(context.Context, string) *clientWorld { return world }, OnResult: func(*suite.Result) {}}
	ended := r.sayIfSlow("The first scenario is still running. A client may take a minute to call, and as long again for its events to show " +
		"in $ENS_STATE_DIR/events.jsonl or where a --delivered flag says.")
	result := runner.Run(ctx, scenarios)[0]
	ended()
	pace := cmp.Or(world.outcome, &harness.Outcome{}).Pace
	if r.Client.TimeScale > 1 && result.Status == judge.Passed && result.History.Terms.Speed == 0 { // it passed in real time alone
		pace.Page /= time.Duration(r.Client.TimeScale)
		r.keepRealTime()
	}
	r.Client.Pace = cmp.Or(r.Client.Pace, &pace)
	return result
}

func (r *Run) keepRealTime() {
	r.Client.TimeScale = 1
	r.say("The client's clock does not scale, so it is judged in real time. libfaketime cannot speed up a program in Go, " +
		"or the waits of Python's threading module. For a client that pauses for ten minutes or more, raise --settle.")
}

// JudgeClient plays the contract scenario first. Unless that was selected, it is reported only if it stops the run.
func (r *Run) JudgeClient(ctx context.Context, scenarios []suite.Scenario) (results []suite.Result) {
	contract := r.contract(ctx)
	others := slices.DeleteFunc(slices.Clone(scenarios), func(s suite.Scenario) bool { return s.Location() == contract.Location() })
	runner := suite.Runner[*clientWorld]{Vocabulary: clientSteps, Begin: r.begin, Jobs: cmp.Or(r.Jobs, clientJobs()), OnResult: r.tell, FailFast: r.FailFast}
	if contract.Fatal || len(others) < len(scenarios) {
		r.tell(&contract)
		results, runner.Stopped = append(results, contract), runner.Stops(contract)
	}
	if r.Say != nil && !runner.Stopped && len(others) > 0 {
		r.say(fmt.Sprintf("Expect about %v for %s, %d at a time.", r.estimate(ctx, others, contract, runner.Jobs), words.Count(len(others), "more scenario"), runner.Jobs))
	}
	return append(results, runner.Run(ctx, others)...)
}

// estimate is for a client that passes.
func (r *Run) estimate(ctx context.Context, scenarios []suite.Scenario, contract suite.Result, jobs int) time.Duration {
	var boot, sum, longest time.Duration
	if i := slices.IndexFunc(contract.History.Entries, func(e protocol.Entry) bool { return e.Kind == protocol.Called }); i >= 0 {
		boot = contract.History.Entries[i].At / contract.History.Terms.OnClock(1)
	}
	// Starts keep a core busy, so they slow each other down.
	boot *= time.Duration(max(min(jobs, len(scenarios))/runtime.GOMAXPROCS(0)/2, 1))
	r.rehearse(ctx, scenarios, func(plan harness.Plan) error {
		length := r.Client.Estimate(plan, boot)
		sum, longest = sum+length, max(longest, length)
		return nil
	})
	expected := max(sum/time.Duration(jobs), longest, time.Second)
	if expected > time.Minute {
		return expected.Round(10 * time.Second)
	}
	return expected.Round(time.Second)
}

// Explore completes the search and runs it. The feature of a failure is taken to be saved at path.
func (r *Run) Explore(ctx context.Context, search *explore.Search, path string) (result suite.Result, found explore.Outcome) {
	began, contract := time.Now(), r.contract(ctx)
	if contract.Fatal {
		return contract, found
	}
	search.Config, search.Seed, search.Jobs = r.Client, r.Seed, cmp.Or(r.Jobs, clientJobs())
	found = search.Run(ctx)
	result = suite.Result{Verdict: found.Verdict, History: found.History, Output: found.Output, Duration: time.Since(began)}
	result.Scenario = suite.Scenario{Name: fmt.Sprintf("%d random schedules", found.Judged), Feature: "Exploring", Path: path, Line: 1}
	if scenarios, _ := clientSteps.Parse(path, []byte(found.Feature)); len(scenarios) > 0 { // the steps are our own
		result.Scenario, result.LastStep = scenarios[0], len(scenarios[0].Steps)-1
	} else if contract.Status == judge.Failed {
		result = contract
	}
	return result, found
}

// Rehearse returns what the client scenarios come to when no client is started: a skip for each that does not fit.
func (r *Run) Rehearse(ctx context.Context, scenarios []suite.Scenario) []suite.Result {
	return r.rehearse(ctx, scenarios, func(plan harness.Plan) error {
		_, err := r.Client.Fit(plan)
		return err
	})
}

// rehearse shows each plan in turn to look, whose error becomes the reason for its skip.
func (r *Run) rehearse(ctx context.Context, scenarios []suite.Scenario, look func(harness.Plan) error) []suite.Result {
	begin := func(ctx context.Context, name string) *clientWorld {
		world := r.begin(ctx, name)
		world.play = func(_ context.Context, plan harness.Plan) harness.Outcome {
			return harness.Outcome{History: protocol.History{Facts: protocol.Facts{Lacking: cmp.Or(look(plan), errors.New("it fits")).Error()}}}
		}
		return world
	}
	return suite.Runner[*clientWorld]{Vocabulary: clientSteps, Begin: begin, OnResult: func(*suite.Result) {}}.Run(ctx, scenarios)
}

// EndpointJobs is how many scenarios call an endpoint at once by default.
const EndpointJobs = 4

// JudgeEndpoint runs the endpoint suite.
func (r *Run) JudgeEndpoint(ctx context.Context, endpoint *probe.Endpoint, scenarios []suite.Scenario) []suite.Result {
	return suite.Runner[*endpointWorld]{Vocabulary: endpointSteps, Begin: beginOn(endpoint), Jobs: cmp.Or(r.Jobs, EndpointJobs), OnResult: r.tell, FailFast: r.FailFast}.Run(ctx, scenarios)
}

// List writes the steps of both suites.
func List(out io.Writer) {
	fmt.Fprintf(out, "Steps for enstest client\n\nA {moment} is %s.\n\n", moments)
	for _, step := range clientSteps.Definitions {
		fmt.Fprintln(out, strings.TrimRight("  "+step.Phrase+"\n      "+step.Help, "\n "))
	}
	fmt.Fprint(out, "\nSteps for enstest endpoint\n\n")
	for _, step := range endpointSteps.Definitions {
		fmt.Fprintln(out, " ", step.Phrase)
	}
}
