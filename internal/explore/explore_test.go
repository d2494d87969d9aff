package explore

import (
	"context"
	"testing"

	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/testkit"
)

func TestASeedDrawsTheSameLegalPlans(t *testing.T) {
	for n := range uint64(300) {
		plan := Draw(1, n, configs[n%2])
		testkit.Equal(t, Feature(Draw(1, n, configs[n%2]), "", ""), Feature(plan, "", ""))
		testkit.Must(account.Apply(account.Defaults(), plan.Tuning))
	}
}

func TestShrinkingEndsAndLeavesThePlanAlone(t *testing.T) {
	for n := range uint64(30) {
		plan := Draw(2, n, configs[0])
		before, smallest := Feature(plan, "", ""), plan
		for candidates := smaller(plan); len(candidates) > 0; candidates = smaller(smallest) {
			smallest = candidates[len(candidates)-1]
		}
		testkit.Equal(t, Feature(plan, "", ""), before)
		testkit.Equal(t, len(smallest.Faults)+len(smallest.Backlog), 0)
	}
}

var configs = []harness.Config{{}, {Overlap: true, Bubble: func(func(context.Context)) {}}}
