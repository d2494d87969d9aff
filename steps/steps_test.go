package steps_test

import (
	"context"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cucumber/godog"
	"go.uber.org/goleak"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/fixtures/clients"
	"github.com/enstest/enstest/internal/testkit"
	"github.com/enstest/enstest/mockserver"
	"github.com/enstest/enstest/steps"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func fixture(name string) steps.Client { return testkit.Must(clients.Named(name)).Run }

func TestTheExamplesPassInTheirOwnModule(t *testing.T) {
	command := exec.CommandContext(t.Context(), "go", "test", "-count=1", ".")
	command.Dir = "../fixtures/examples/gotest"
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
}

// A failing test can be watched only from another process.
func TestAFaultyClientFailsTheTest(t *testing.T) {
	switch os.Getenv("FAILING") {
	case "suite":
		steps.TestClient(t, fixture("skips-ties"), steps.Options{Tags: "@smoke", Seed: 5, VirtualTime: true})
		return
	case "panic":
		steps.TestClient(t, func(context.Context, steps.Env) error { panic("oops: no ENS_TOKEN") }, steps.Options{})
		return
	case "explore":
		steps.Explore(t, fixture("throttled-recovery"), 5000, steps.Options{Seed: 1})
		return
	}
	for name, want := range map[string][]string{
		"suite":   {"--- FAIL: " + t.Name() + "/Expiry_among_events", "missed-event", `Options{Seed: 5, Pace: "pause=`},
		"panic":   {"never called", "env.HTTPClient", "panic: oops: no ENS_TOKEN", "the client panicked", "steps_test.go"},
		"explore": {"missed-event", "Scenario: A schedule that breaks", "the client is throttled"},
	} {
		command := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^"+t.Name()+"$")
		command.Env = append(os.Environ(), "FAILING="+name)
		output, err := command.CombinedOutput()
		testkit.Fails(t, err, "exit status 1")
		testkit.Contains(t, string(output), want...)
	}
}

func TestRunSelectsScenariosByTheirSubtests(t *testing.T) {
	if os.Getenv("SELECTING") != "" {
		steps.TestClient(t, fixture("reference"), steps.Options{VirtualTime: true})
		return
	}
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", "^"+t.Name()+"$/^An_outage$")
	command.Env = append(os.Environ(), "SELECTING=1")
	testkit.Contains(t, string(testkit.Must(command.Output())), "--- PASS: "+t.Name()+"/An_outage", "Faults struck: 6 outage\n")
}

type ownStore struct {
	mu         sync.Mutex
	ids        []string
	checkpoint ens.Checkpoint
}

func (s *ownStore) Load(context.Context) (ens.Checkpoint, error) { return s.checkpoint, nil }

func (s *ownStore) Commit(_ context.Context, events []ens.Event, checkpoint ens.Checkpoint) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, event := range events {
		s.ids = append(s.ids, event.ID)
	}
	s.checkpoint = checkpoint
	return nil
}

func TestAClientWithItsOwnStore(t *testing.T) {
	store := &ownStore{}
	steps.TestClient(t, func(ctx context.Context, env steps.Env) error {
		env.StoreFor = func(string, string) ens.Store { return store }
		return fixture("reference")(ctx, env)
	}, steps.Options{
		VirtualTime: true,
		Reset:       func(context.Context, steps.Env) error { store = &ownStore{}; return nil },
		Delivered: func(context.Context, steps.Env) ([]string, error) {
			store.mu.Lock()
			defer store.mu.Unlock()
			return store.ids, nil
		},
	})
}

func runGodog(feature string, options godog.Options, initialize func(*godog.ScenarioContext)) (status int) {
	options.Format, options.Output = "progress", io.Discard
	options.FeatureContents = []godog.Feature{{Name: "f", Contents: []byte("Feature: f\n" + feature)}}
	return godog.TestSuite{Options: &options, ScenarioInitializer: initialize}.Run()
}

func TestInAUsersSuiteNoBrokenRuleSlipsThrough(t *testing.T) {
	const opening = "Scenario: s\nGiven a backlog of 2 events\nAnd pages of 1 event\nAnd a back-off of 100ms then 5ms\n"
	status := func(client, ending string) int {
		return runGodog(opening+ending, godog.Options{}, func(sc *godog.ScenarioContext) {
			steps.Register(sc, fixture(client), steps.Options{})
			sc.Step(`^mine passes$`, func() error { return nil })
			sc.Step(`^mine skips$`, func() error { return godog.ErrSkip })
			sc.Step(`^mine is pending$`, func() error { return godog.ErrPending })
		})
	}
	for _, ending := range []string{
		"", "Then the client conforms", "Then the client sends every cookie back unchanged\nAnd mine skips",
		"Then mine passes", "Then mine skips", "Then mine is pending", "Then mine is undefined", "Then mine skips\nAnd mine passes",
		"Then mine skips\nAnd the client conforms",
	} {
		if right, faulty := status("reference", ending), status("ignores-back-off", ending); right != 0 || faulty != 1 {
			t.Errorf("%q: status %d for a right client, and %d for a faulty one", ending, right, faulty)
		}
	}
	testkit.Equal(t, status("reference", "Then the client conforms\nAnd a backlog of 1 event"), 1)
}

func TestAUsersThenSeesWhatTheClientDid(t *testing.T) {
	for _, ending := range []string{"Then it ran\nAnd it ran", "Then it ran\nAnd the client conforms", "When it has not run\nThen it ran"} {
		testkit.Equal(t, runGodog("Scenario: s\nGiven a backlog of 2 events\n"+ending, godog.Options{Strict: true}, func(sc *godog.ScenarioContext) {
			var ran atomic.Bool
			steps.Register(sc, func(ctx context.Context, env steps.Env) error {
				ran.Store(true)
				return fixture("reference")(ctx, env)
			}, steps.Options{})
			sc.Step(`^it (ran|has not run)$`, func(how string) { testkit.Equal(t, ran.Load(), how == "ran") })
		}), 0)
	}
}

func TestASkipUnderGodogSaysWhyInTermsOfGo(t *testing.T) {
	var logged []string
	runGodog("Scenario: s\nGiven the client reads several streams\nThen the client conforms", godog.Options{TestingT: t}, func(sc *godog.ScenarioContext) {
		steps.Register(sc, fixture("reference"), steps.Options{})
		sc.After(func(ctx context.Context, _ *godog.Scenario, _ error) (context.Context, error) {
			logged = godog.LoggedMessages(ctx)
			return ctx, nil
		})
	})
	testkit.Contains(t, strings.Join(logged, ""), "checked nothing", "Options.EventTypes")
}

func TestAnEndpointsWaitOutlastsTheScenarioThatWasToldIt(t *testing.T) {
	mock := mockserver.Start(t, mockserver.Config{Backlog: 10, Faults: []mockserver.Fault{{Kind: "throttled", Wait: time.Hour}}})
	const reads = "Scenario: s\nGiven a read that has reached the end\nThen its cookie works once its BackOffTime has passed\n"
	runGodog(strings.Repeat(reads, 3), godog.Options{}, func(sc *godog.ScenarioContext) { steps.RegisterEndpoint(sc, mock.Client(), steps.EndpointOptions{}) })
	testkit.Equal(t, testkit.Must(mock.Accounts(t.Context()))[0].Calls, 1)
}

const small = "Scenario: s\nGiven a backlog of 2 events\nThen the client conforms\n"

func TestScenariosThatGodogRunsAtOnceGetWorkersOfTheirOwn(t *testing.T) {
	var started sync.WaitGroup
	started.Add(3)
	var seen [3]atomic.Int32
	testkit.Equal(t, runGodog(strings.Repeat(small, 3), godog.Options{Concurrency: 3}, func(sc *godog.ScenarioContext) {
		steps.Register(sc, func(ctx context.Context, env steps.Env) error {
			seen[env.Worker].Add(1)
			started.Done()
			started.Wait()
			return fixture("reference")(ctx, env)
		}, steps.Options{StorePerWorker: true, Reset: func(context.Context, steps.Env) error { return nil }})
	}), 0)
	testkit.Equal(t, []int32{seen[0].Load(), seen[1].Load(), seen[2].Load()}, []int32{1, 1, 1})
}

func TestRegisteredScenariosAreOnePoliteReaderOfAnEndpoint(t *testing.T) {
	mock := mockserver.Start(t, mockserver.Config{Backlog: 50, Tuning: mockserver.Tuning{BackOff: mockserver.Fixed(150 * time.Millisecond)}})
	testkit.Equal(t, runGodog(strings.Repeat(small, 4), godog.Options{Concurrency: 4}, func(sc *godog.ScenarioContext) {
		steps.Register(sc, fixture("reference"), steps.Options{Endpoint: mock.Client()})
	}), 0)
	state := testkit.Must(mock.Accounts(t.Context()))[0]
	testkit.Equal(t, []int{int(state.Violations), state.Calls}, []int{0, 2 + 4}) // the window is read once
}
