package suite

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/enstest/enstest/internal/input"
)

// World is the state of one scenario.
type World interface {
	// Conclude gives the result of a scenario whose steps ended with err, and the error that tells godog the same.
	Conclude(err error) (Result, error)
}

// A Planner is a World whose steps only plan, until it has to Play. An error ends the scenario.
type Planner interface{ Play() error }

// Definition is a step. In its Phrase, {count} and {duration} stand for a value, {anything else} for any text, and
// {a|b} for one of those words. Letter case does not matter, nor does the s of a word in countable. An error ends the scenario.
type Definition[W World] struct {
	Phrase string
	Help   string
	Do     func(world W, args Args) error
}

// Args are the parts of a step that stood for placeholders.
type Args []string

// Int returns a {count} or a {number}.
func (a Args) Int(i int) int {
	n, err := strconv.Atoi(a[i])
	if err != nil {
		panic("the step's phrase must say {count} or {number}: " + err.Error())
	}
	return n
}

// Is reports whether a choice of words was this one.
func (a Args) Is(i int, choice string) bool { return strings.EqualFold(a[i], choice) }

// Vocabulary is the steps and the built-in features of one suite.
type Vocabulary[W World] struct {
	Definitions []Definition[W]
	// builtin has the embedded features, by the path that stands for them.
	builtin  map[string]fs.FS
	patterns func() []*regexp.Regexp
}

// NewVocabulary compiles the phrases on first use.
func NewVocabulary[W World](builtin map[string]fs.FS, definitions []Definition[W]) *Vocabulary[W] {
	return &Vocabulary[W]{definitions, builtin, sync.OnceValue(func() (patterns []*regexp.Regexp) {
		for _, definition := range definitions {
			patterns = append(patterns, compile(definition.Phrase))
		}
		return patterns
	})}
}

var (
	phrasePart   = regexp.MustCompile(`\{[^}]*\}|[^{]+`)
	countable    = regexp.MustCompile(`\b(event|page|call|time|day|change|arrive|back-off|share)s?\b`)
	placeholders = map[string]string{
		"{count}": `(\d{1,9})`, "{number}": `([-+]?\d{1,18})`, "{duration}": `([\d.]+\s*[a-zµ][a-z\d.]*)`, "{moment}": `((?:at|on|once|after) .+)`,
	}
)

func compile(phrase string) *regexp.Regexp {
	pattern := phrasePart.ReplaceAllStringFunc(phrase, func(part string) string {
		switch {
		case strings.Contains(part, "|"):
			return "(" + part[1:len(part)-1] + ")"
		case part[0] == '{':
			return cmp.Or(placeholders[part], `(.+)`)
		}
		return countable.ReplaceAllString(strings.ReplaceAll(regexp.QuoteMeta(part), "'", "['’]"), `${1}s?`)
	})
	return regexp.MustCompile(`(?i)^` + strings.ReplaceAll(pattern, " ", `\s+`) + `\.?$`)
}

// Find returns the index of the first definition that a step matches, which is the one that runs, or -1.
func (v *Vocabulary[W]) Find(step string) int {
	return slices.IndexFunc(v.patterns(), func(pattern *regexp.Regexp) bool { return pattern.MatchString(step) })
}

func (v *Vocabulary[W]) defines(step string) bool { return v.Find(step) >= 0 }

// check finds steps that are not defined before a long run does.
func (v *Vocabulary[W]) check(scenarios []Scenario) error {
	var phrases []string
	for _, definition := range v.Definitions {
		phrases = append(phrases, definition.Phrase)
	}
	const most = 10
	errs, seen := []error{}, map[string]bool{}
	for _, scenario := range scenarios {
		for _, step := range scenario.Steps {
			if !seen[step.Text] && len(errs) < most && !v.defines(step.Text) {
				errs = append(errs, fmt.Errorf("%s:%d: %w `enstest steps` lists them all", scenario.Path, step.Line, input.Unknown("step", step.Text, phrases)))
			}
			seen[step.Text] = true
		}
	}
	return errors.Join(errs...)
}
