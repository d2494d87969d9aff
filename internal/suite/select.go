package suite

import (
	"errors"
	"fmt"
	"go/build/constraint"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/enstest/enstest/internal/words"
)

// Selection narrows a list of scenarios. Its zero value keeps all.
type Selection struct {
	// Tags is a Cucumber tag expression, such as "@expiry and not @slow".
	Tags string
	// Without, if set, is a tag to leave out whatever the expression says.
	Without string
	// Name is a scenario's whole name or, failing that, a part of names.
	Name string
	// Shard is "i/n", counting from 1.
	Shard string
}

// apply takes an empty selection for an error, so that a typing slip cannot pass for a clean run.
func (s Selection) apply(scenarios []Scenario) ([]Scenario, error) {
	matchesTags, err := parseTags(s.Tags)
	if err != nil {
		return nil, fmt.Errorf("--tags: %w", err)
	}
	exact := slices.ContainsFunc(scenarios, func(scenario Scenario) bool { return scenario.Name == s.Name })
	selected := slices.DeleteFunc(slices.Clone(scenarios), func(scenario Scenario) bool {
		named := scenario.Name == s.Name || !exact && strings.Contains(strings.ToLower(scenario.Name), strings.ToLower(s.Name))
		return !named || !matchesTags(scenario) || scenario.hasTag(s.Without)
	})
	if s.Shard != "" {
		var index, total int
		if _, err := fmt.Sscanf(s.Shard+"\n", "%d/%d\n", &index, &total); err != nil || index < 1 || index > total {
			return nil, fmt.Errorf("--shard %q must be i/n, with i from 1 to n", s.Shard)
		}
		var shard []Scenario
		for i, scenario := range selected {
			if i%total == index-1 {
				shard = append(shard, scenario)
			}
		}
		selected = shard
	}
	if len(selected) == 0 {
		return nil, errors.New("no scenario is selected; --list shows those there are")
	}
	return selected, nil
}

var (
	tagToken    = regexp.MustCompile(`[()]|(?:\\.|[^\s()])+`)
	escape      = regexp.MustCompile(`\\(.)`)
	olderSyntax = regexp.MustCompile(`,|&&|\|\|`)
	operators   = map[string]string{"and": "&&", "or": "||", "not": "!", "(": "(", ")": ")"}
)

// parseTags rewrites the expression as a Go build constraint, which has the same grammar. godog knows only an older one.
func parseTags(expression string) (func(Scenario) bool, error) {
	tokens := tagToken.FindAllString(expression, -1)
	if len(tokens) == 0 {
		return func(Scenario) bool { return true }, nil
	}
	const example = `write it as in "@expiry and not (@crash or @A7)"`
	rewritten := make([]string, len(tokens))
	for i, token := range tokens {
		if rewritten[i] = operators[strings.ToLower(token)]; rewritten[i] != "" {
			continue
		}
		if !strings.HasPrefix(token, "@") || olderSyntax.MatchString(token) {
			return nil, fmt.Errorf("%q is neither a tag nor an operator; %s", words.Clip(token, 40), example)
		}
		rewritten[i], tokens[i] = strconv.Itoa(i), escape.ReplaceAllString(token, "$1")
	}
	parsed, err := constraint.Parse("//go:build " + strings.ReplaceAll(strings.Join(rewritten, " "), "! ! ", "")) // Go refuses a double negation
	if err != nil {
		return nil, fmt.Errorf("cannot read %q; %s", words.Clip(expression, 80), example)
	}
	return func(scenario Scenario) bool {
		return parsed.Eval(func(index string) bool {
			i, _ := strconv.Atoi(index) // written above
			return scenario.hasTag(tokens[i])
		})
	}, nil
}
