package steps

import (
	"flag"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/probe"
	"github.com/enstest/enstest/internal/report"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/testkit"
	"github.com/enstest/enstest/mockserver"
)

var orders = flag.Int("orders", testkit.Pick(600, 150), "random orders of the endpoint's steps to try")

// onRightEndpoint must be called in virtual time.
func onRightEndpoint(t *testing.T, steps ...string) suite.Result {
	t.Helper()
	mock := mockserver.Start(t, mockserver.Config{
		InMemory: true, Backlog: 60, Seed: 1, Start: time.Now().Add(-time.Minute),
		Tuning: mockserver.Tuning{TTL: mockserver.Fixed(2 * time.Second), BackOff: mockserver.Fixed(200 * time.Millisecond)},
	})
	scenarios := testkit.Must(endpointSteps.Parse("f", []byte("Feature: f\nScenario: s\n* "+strings.Join(steps, "\n* "))))
	return new(Run).JudgeEndpoint(t.Context(), &probe.Endpoint{Service: mock.Client(), Emit: mock.Emit}, scenarios)[0]
}

// builtinSteps has the first use of each definition, but for the one that is true only after a call which is wrong.
func builtinSteps(t *testing.T) (steps []string) {
	t.Helper()
	scenarios, _, err := ChooseForEndpoint(nil, suite.Selection{})
	testkit.Check(t, err)
	used := map[int]bool{endpointSteps.Find("it is refused with InvalidParameter"): true}
	for _, scenario := range scenarios {
		for _, step := range scenario.Steps {
			if definition := endpointSteps.Find(step.Text); !used[definition] {
				used[definition], steps = true, append(steps, step.Text)
			}
		}
	}
	return steps
}

func TestNoOrderOfStepsAccusesARightEndpoint(t *testing.T) {
	all, random := builtinSteps(t), rand.New(rand.NewPCG(1, 2))
	synctest.Test(t, func(t *testing.T) {
		passed := 0
		for range *orders {
			steps := []string{"the latest 30 events", "the oldest events", "a read that has more pages"}
			random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
			for range 1 + random.IntN(5) {
				steps = append(steps, all[random.IntN(len(all))])
			}
			switch result := onRightEndpoint(t, steps...); {
			case result.Status == judge.Failed || result.Fatal:
				t.Errorf("%s\n%s", strings.Join(steps, " / "), report.Explain(result))
			case result.Status == judge.Passed:
				passed++
			}
		}
		if passed < *orders/5 {
			t.Errorf("only %d of %d passed, so little was tried", passed, *orders)
		}
	})
}

func TestStepsThatDoNotGoTogetherAreNoPassAndNoFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for steps, want := range map[string]string{
			"a read that has reached the end / the read has them before it says that it has ended":                           `must follow "more events happen"`,
			`the event types that match "zzz" are listed / each type in the list is supported and can be read`:               "nothing to try",
			"the latest 30 events / a read that has more pages / the same events come in the same order":                     "must follow one that reads the same",
			`GetEvents is sent QuantityLimit 3 / the list has "Sold, Ship Now"`:                                              "must follow one that lists",
			"the latest 8 events / they are read in pages of 2 / the oldest events / the same events come in the same order": "must follow one that reads the same",
		} {
			testkit.Contains(t, onRightEndpoint(t, strings.Split(steps, " / ")...).Reason, want)
		}
		for _, given := range []string{"the latest 30 events", "the oldest events"} {
			for _, then := range [][]string{
				{"they are read in pages of 7", "the same events come in the same order"},
				{"reads from before, at and after the first of them begin at the right event"},
				{"reads from before, at and after the last of them begin at the right event"},
			} {
				testkit.Equal(t, onRightEndpoint(t, append([]string{given}, then...)...).Status, judge.Passed)
			}
		}
	})
}
