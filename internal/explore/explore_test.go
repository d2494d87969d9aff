package explore

import (
	"testing"

	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/testkit"
)

func TestASeedDrawsTheSameLegalPlans(t *testing.T) {
	for n := range uint64(300) {
		plan := Draw(1, n, n%2 == 0)
		testkit.Equal(t, Feature(Draw(1, n, n%2 == 0), "", ""), Feature(plan, "", ""))
		testkit.Must(account.Apply(account.Defaults(), plan.Tuning))
	}
}

func TestShrinkingEndsAndLeavesThePlanAlone(t *testing.T) {
	for n := range uint64(30) {
		plan := Draw(2, n, false)
		before, smallest := Feature(plan, "", ""), plan
		for candidates := smaller(plan); len(candidates) > 0; candidates = smaller(smallest) {
			smallest = candidates[len(candidates)-1]
		}
		testkit.Equal(t, Feature(plan, "", ""), before)
		testkit.Equal(t, len(smallest.Faults)+len(smallest.Backlog), 0)
	}
}
