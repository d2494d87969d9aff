package steps_test

import (
	"context"
	"io"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/cucumber/godog"
	"go.uber.org/goleak"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/fixtures/clients"
	"github.com/enstest/enstest/internal/testkit"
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
		steps.TestClient(t, func(context.Context, steps.Env) error { panic("oops") }, steps.Options{})
		return
	case "explore":
		steps.Explore(t, fixture("throttled-recovery"), 5000, steps.Options{Seed: 1})
		return
	}
	for name, want := range map[string][]string{
		"suite":   {"--- FAIL: " + t.Name() + "/Expiry_among_events", "missed-event", `Options{Seed: 5, Pace: "pause=`},
		"panic":   {"never called", "panic: oops"},
		"explore": {"missed-event", "Scenario: A schedule that breaks", "the client is throttled"},
	} {
		command := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^"+t.Name()+"$")
		command.Env = append(os.Environ(), "FAILING="+name)
		output, err := command.CombinedOutput()
		testkit.Fails(t, err, "exit status 1")
		testkit.Contains(t, string(output), want...)
	}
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

func TestInAUsersSuiteNoBrokenRuleSlipsThrough(t *testing.T) {
	for _, c := range []struct {
		client, ending string
		status         int
	}{
		{"reference", "Then the client conforms", 0},
		{"ignores-back-off", "Then the client conforms", 1},
		{"ignores-back-off", "Then the client sends every cookie back unchanged", 1},
		{"ignores-back-off", "", 1},
		{"reference", "Then the client conforms\nAnd a backlog of 1 event", 1},
	} {
		feature := "Feature: f\nScenario: s\nGiven a backlog of 2 events\nAnd pages of 1 event\nAnd a back-off of 1s then 5ms\n" + c.ending
		status := godog.TestSuite{
			Options:             &godog.Options{Format: "progress", Output: io.Discard, Strict: true, FeatureContents: []godog.Feature{{Name: "f", Contents: []byte(feature)}}},
			ScenarioInitializer: func(sc *godog.ScenarioContext) { steps.Register(sc, fixture(c.client), steps.Options{}) },
		}.Run()
		if status != c.status {
			t.Errorf("%s, %q: status %d", c.client, c.ending, status)
		}
	}
}
