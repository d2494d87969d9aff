package suite

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/cucumber/godog"

	"github.com/enstest/enstest/internal/text"
)

// World is the state of one scenario.
type World interface {
	// Conclude gives the verdict on a scenario whose steps ended with err.
	Conclude(ctx context.Context, err error) Verdict
}

// Definition is a step. In its Phrase, {count} and {duration} stand for a value, {anything else} for any text, and
// {a|b} for one of those words. Letter case and a plural's s do not matter.
type Definition[W World] struct {
	Phrase string
	Help   string
	Do     func(ctx context.Context, world W, args Args) error
}

// Args are the parts of a step that stood for placeholders.
type Args []string

// Int returns a {count}.
func (a Args) Int(i int) int {
	n, _ := strconv.Atoi(a[i]) // the pattern admits only a few digits
	return n
}

// Vocabulary is the steps of one suite.
type Vocabulary[W World] struct {
	Definitions []Definition[W]
	patterns    func() []*regexp.Regexp
}

// NewVocabulary compiles the phrases on first use.
func NewVocabulary[W World](definitions []Definition[W]) *Vocabulary[W] {
	return &Vocabulary[W]{definitions, sync.OnceValue(func() []*regexp.Regexp {
		patterns := make([]*regexp.Regexp, len(definitions))
		for i, definition := range definitions {
			patterns[i] = compile(definition.Phrase)
		}
		return patterns
	})}
}

func compile(phrase string) *regexp.Regexp {
	pattern := regexp.MustCompile(`\{[^}]*\}|[^{]+`).ReplaceAllStringFunc(phrase, func(part string) string {
		switch {
		case part == "{count}":
			return `(\d{1,9})`
		case part == "{duration}":
			return `([\d.]+ ?[a-zµ][a-z\d.]*)`
		case part == "{moment}":
			return `((?:at|on|once) .+)`
		case strings.Contains(part, "|"):
			return "(" + part[1:len(part)-1] + ")"
		case part[0] == '{':
			return `(.+)`
		}
		return regexp.MustCompile(`\b(event|page|call|time|change|arrive|back-off|share)s?\b`).
			ReplaceAllString(strings.ReplaceAll(regexp.QuoteMeta(part), "'", "['’]"), `${1}s?`)
	})
	return regexp.MustCompile(`(?i)^` + pattern + `\.?$`)
}

func (v *Vocabulary[W]) find(step string) (*Definition[W], Args, error) {
	for i, pattern := range v.patterns() {
		if match := pattern.FindStringSubmatch(step); match != nil {
			return &v.Definitions[i], match[1:], nil
		}
	}
	phrases := make([]string, len(v.Definitions))
	for i, definition := range v.Definitions {
		phrases[i] = definition.Phrase
	}
	return nil, nil, fmt.Errorf("%w `enstest steps` lists them all", text.Unknown("step", step, phrases))
}

// Do performs one step without godog.
func (v *Vocabulary[W]) Do(ctx context.Context, world W, step string) error {
	definition, args, err := v.find(step)
	if err != nil {
		return err
	}
	return definition.Do(ctx, world, args)
}

// Check returns an error for each step that is not defined.
func (v *Vocabulary[W]) Check(scenarios []Scenario) error {
	var errs []error
	seen := map[string]bool{}
	for _, scenario := range scenarios {
		for _, step := range scenario.Steps {
			if !seen[step.Text] {
				if _, _, err := v.find(step.Text); err != nil {
					errs = append(errs, fmt.Errorf("%s:%d: %w", scenario.Path, step.Line, err))
				}
			}
			seen[step.Text] = true
		}
	}
	return errors.Join(errs[:min(len(errs), 10)]...)
}

// Register defines the steps for one godog scenario. begin runs at the first of them that it uses, and end after it.
func (v *Vocabulary[W]) Register(sc *godog.ScenarioContext, begin func(name string) W, end func(W, Verdict) error) {
	var name, step string
	var world W
	var begun bool
	var failure error
	sc.Before(func(ctx context.Context, scenario *godog.Scenario) (context.Context, error) {
		name, begun, failure = scenario.Name, false, nil
		return ctx, nil
	})
	sc.StepContext().Before(func(ctx context.Context, next *godog.Step) (context.Context, error) {
		step = next.Text
		return ctx, nil
	})
	for _, pattern := range v.patterns() {
		sc.Step(pattern, func(ctx context.Context) error {
			if !begun {
				world, begun = begin(name), true
			}
			failure = v.Do(ctx, world, step)
			return failure
		})
	}
	sc.After(func(ctx context.Context, _ *godog.Scenario, err error) (context.Context, error) {
		// Where a step of the user's own failed, there is nothing to conclude.
		if !begun || err != nil && failure == nil {
			return ctx, nil
		}
		if ended := end(world, world.Conclude(ctx, failure)); failure == nil {
			return ctx, ended
		}
		return ctx, nil
	})
}
