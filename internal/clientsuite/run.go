package clientsuite

import (
	"context"
	"runtime"
	"slices"

	"github.com/enstest/enstest/features"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/suite"
)

// DefaultJobs exceeds the cores, since scenarios mostly wait.
func DefaultJobs() int { return min(4*runtime.GOMAXPROCS(0), 16) }

// Runner returns the runner of client scenarios.
func Runner(h *harness.Harness, seed uint64, jobs int) suite.Runner[*World] {
	return suite.Runner[*World]{Vocabulary: Vocabulary, Jobs: jobs, Begin: func(name string, worker int) *World {
		return Begin(h, seed, name, worker)
	}}
}

// Contract returns the small scenario that shows whether a client can be judged at all, and what its pace is.
func Contract() suite.Scenario {
	scenarios, _, err := suite.Load(features.Client, []string{suite.Builtin + "/contract.feature"})
	if err != nil {
		panic(err) // it is embedded
	}
	return scenarios[0]
}

// Run plays the contract scenario before the others. Unless it was selected, it is reported only if it stops the run.
func Run(ctx context.Context, runner suite.Runner[*World], scenarios []suite.Scenario) []suite.Result {
	contract := Contract()
	isContract := func(s suite.Scenario) bool { return s.Location() == contract.Location() }
	if i := slices.IndexFunc(scenarios, isContract); i >= 0 {
		return runner.Run(ctx, slices.Concat(scenarios[i:i+1], scenarios[:i], scenarios[i+1:]))
	}
	if result := runner.RunOne(ctx, contract, 0); result.Fatal {
		if runner.OnResult != nil {
			runner.OnResult(&result)
		}
		return []suite.Result{result}
	}
	return runner.Run(ctx, scenarios)
}
