package suite

import (
	"context"
	"reflect"
	"slices"

	"github.com/cucumber/godog"
	messages "github.com/cucumber/messages/go/v34"
)

// Register defines the steps for one godog scenario. begin runs at the first of them that it uses, and end gets the result.
//
// The verdict is always a step's own error. godog would merge an After hook's with that of a last step which skips or is
// pending, and keep the milder status. So once our steps are done, the verdict comes just before the user's next Then or
// last step.
func (v *Vocabulary[W]) Register(sc *godog.ScenarioContext, begin func(ctx context.Context, name string) W, end func(Result)) {
	var scenario *godog.Scenario
	var world W
	var done, ours int // steps
	var atLast bool
	conclude := func(err error) error {
		result, err := world.Conclude(err)
		result.LastStep, ours = done-1, -1
		end(result)
		return err
	}
	sc.Before(func(ctx context.Context, next *godog.Scenario) (context.Context, error) {
		scenario, done = next, 0
		ours = len(slices.DeleteFunc(slices.Clone(next.Steps), func(step *godog.Step) bool { return !v.defines(step.Text) }))
		return ctx, nil
	})
	sc.StepContext().Before(func(ctx context.Context, step *godog.Step) (context.Context, error) {
		rest := scenario.Steps[slices.Index(scenario.Steps, step)+1:]
		if atLast = len(rest) == 0; done == 0 || ours < 0 || v.defines(step.Text) || !atLast && !isThen(step) {
			return ctx, nil
		} else if done == ours {
			return ctx, conclude(nil)
		}
		stillToPlan := slices.ContainsFunc(rest, func(later *godog.Step) bool { return v.defines(later.Text) && !isThen(later) })
		if planner, ok := any(world).(Planner); ok && !stillToPlan { // the user's Then must have something to look at
			if err := planner.Play(); err != nil {
				return ctx, conclude(err)
			}
		}
		return ctx, nil
	})
	for i, pattern := range v.patterns() {
		sc.Step(pattern, handler(pattern.NumSubexp(), func(ctx context.Context, args ...string) error {
			if done++; done == 1 {
				world = begin(ctx, scenario.Name)
			}
			if err := v.Definitions[i].Do(world, args); err != nil || atLast {
				return conclude(err)
			}
			return nil
		}))
	}
}

func isThen(step *godog.Step) bool { return step.Type == messages.PickleStepType_OUTCOME }

// handler gives godog a function with a parameter for each group of the pattern.
func handler(groups int, do func(context.Context, ...string) error) any {
	parameters := append([]reflect.Type{reflect.TypeFor[context.Context]()}, slices.Repeat([]reflect.Type{reflect.TypeFor[string]()}, groups)...)
	signature := reflect.FuncOf(parameters, []reflect.Type{reflect.TypeFor[error]()}, false)
	return reflect.MakeFunc(signature, func(given []reflect.Value) []reflect.Value {
		var args []string
		for _, arg := range given[1:] {
			args = append(args, oneSpaced(arg.String()))
		}
		err := do(given[0].Interface().(context.Context), args...)
		return []reflect.Value{reflect.ValueOf(&err).Elem()}
	}).Interface()
}
