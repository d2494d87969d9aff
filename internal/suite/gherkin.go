package suite

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	gherkin "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"

	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/words"
)

const maxSteps = 200

// Scenario is one scenario, or one row of an outline. Its Name is unique among those loaded together.
type Scenario struct {
	Name    string   `json:"name"`
	Feature string   `json:"feature"`
	Path    string   `json:"path"`
	Line    int      `json:"line"`
	Tags    []string `json:"tags,omitempty"`
	Steps   []Step   `json:"steps"`

	// nameInFile depends on no other file, so the scenario's seed follows from it.
	nameInFile, nameInRun string
	outlineLine           int
	source                string // the whole file
	ordinal               int    // among the file's scenarios
}

// Step is a line of a scenario.
type Step struct {
	Keyword string `json:"keyword"`
	Text    string `json:"text"`
	Line    int    `json:"line"`
}

// Location is the scenario's file and line, which selects it again.
func (s Scenario) Location() string { return s.Path + ":" + strconv.Itoa(s.Line) }

func (s Scenario) hasTag(tag string) bool {
	return slices.ContainsFunc(s.Tags, func(own string) bool { return strings.EqualFold(own, tag) })
}

// Parse reads the scenarios of one feature.
func (v *Vocabulary[W]) Parse(path string, content []byte) (scenarios []Scenario, err error) {
	source := strings.ReplaceAll(input.UnixLines(content), "\u00a0", " ") // as pasted from a web page
	newID := new(messages.Incrementing).NewId
	document, err := gherkin.ParseGherkinDocument(strings.NewReader(source), newID)
	if err != nil {
		return nil, fmt.Errorf("%s: not Gherkin, whose keywords are capitalised as in \"Feature:\" and \"Given\": %s", path, words.Printable(words.Clip(err.Error(), 300)))
	} else if document.Feature == nil {
		return nil, nil
	}
	nodes := nodeIndex{source: strings.Split(source, "\n"), defines: v.defines, byID: map[string]Step{}}
	nodes.checkProse(document.Feature.Location, document.Feature.Description, false)
	for _, child := range document.Feature.Children {
		if nodes.add(child.Background, child.Scenario); child.Rule != nil {
			nodes.checkProse(child.Rule.Location, child.Rule.Description, false)
			for _, inner := range child.Rule.Children {
				nodes.add(inner.Background, inner.Scenario)
			}
		}
	}
	for i, pickle := range gherkin.Pickles(*document, path, newID) {
		ids := pickle.AstNodeIds
		s := Scenario{
			Name: words.Printable(cmp.Or(pickle.Name, "Unnamed")), Feature: words.Printable(document.Feature.Name), Path: path,
			Line: nodes.byID[ids[len(ids)-1]].Line, outlineLine: nodes.byID[ids[0]].Line, source: source, ordinal: i,
		}
		s.nameInFile = s.Name
		if len(pickle.Steps) == 0 || len(pickle.Steps) > maxSteps {
			nodes.refuse(s.Line, "a scenario needs 1 to %d steps, each beginning with Given, When, Then or And", maxSteps)
		}
		for _, tag := range pickle.Tags {
			s.Tags = append(s.Tags, tag.Name)
		}
		for _, step := range pickle.Steps {
			node := nodes.byID[step.AstNodeIds[0]]
			if s.Steps = append(s.Steps, Step{node.Keyword, oneSpaced(step.Text), node.Line}); step.Argument != nil {
				nodes.refuse(node.Line, "no step takes a table or a doc string")
			}
		}
		scenarios = append(scenarios, s)
	}
	if nodes.mistake != "" {
		return nil, errors.New(path + ":" + nodes.mistake)
	}
	return scenarios, nil
}

func oneSpaced(text string) string { return strings.Join(strings.Fields(text), " ") }

// nodeIndex keeps the lines and keywords that godog's pickles drop, and the file's first mistake.
type nodeIndex struct {
	source  []string
	defines func(step string) bool
	byID    map[string]Step
	mistake string
}

func (n *nodeIndex) refuse(line int, format string, args ...any) {
	n.mistake = cmp.Or(n.mistake, strconv.Itoa(line)+": "+fmt.Sprintf(format, args...))
}

func (n *nodeIndex) add(background *messages.Background, scenario *messages.Scenario) {
	var steps []*messages.Step
	if background != nil {
		steps = background.Steps
		n.checkProse(background.Location, background.Description, true)
		if _, afterKeyword, _ := strings.Cut(background.Name, " "); n.defines(afterKeyword) {
			n.refuse(int(background.Location.Line), "a step on this line is read as a name; put it on a line of its own")
		}
	}
	if scenario != nil {
		steps, n.byID[scenario.Id] = scenario.Steps, Step{Line: int(scenario.Location.Line)}
		n.checkProse(scenario.Location, scenario.Description, true)
		for _, examples := range scenario.Examples {
			if n.checkProse(examples.Location, examples.Description, false); len(examples.TableBody) == 0 {
				n.refuse(int(examples.Location.Line), "these Examples have no rows")
			}
			for _, row := range examples.TableBody {
				n.byID[row.Id] = Step{Line: int(row.Location.Line)}
			}
		}
	}
	for _, step := range steps {
		n.byID[step.Id] = Step{Keyword: step.Keyword, Line: int(step.Location.Line)}
	}
}

var (
	likeHeading = regexp.MustCompile(`(?i)^(background|scenario( outline| template)?|scenarios|examples?|rule)\s*:`)
	likeStep    = regexp.MustCompile(`(?i)^(given|when|then|and|but)\b|^[*|]`)
	// Only a first line can be told from wrapped prose that happens to begin with "when".
	likeFirstStep, likeGiven = regexp.MustCompile(`(?i)^(given|when|and)\b`), regexp.MustCompile(`(?i)^given\b`)
)

// checkProse refuses Gherkin that a mistyped keyword has turned into a description. The run would pass without it.
func (n *nodeIndex) checkProse(above *messages.Location, description string, stepsFollow bool) {
	number, heading, suspect := int(above.Line), 0, likeFirstStep
	for line := range strings.Lines(description) {
		line = strings.TrimSpace(line)
		number += 1 + slices.IndexFunc(n.source[number:], func(other string) bool { return strings.TrimSpace(other) == line })
		_, afterKeyword, _ := strings.Cut(oneSpaced(line), " ")
		if n.defines(afterKeyword) || heading > 0 && likeStep.MatchString(line) || stepsFollow && suspect.MatchString(line) {
			at := cmp.Or(heading, number)
			n.refuse(at, `%q is read as prose. Steps belong under "Scenario:" or "Background:", and keywords are capitalised, as in "Given"`,
				words.Clip(strings.TrimSpace(n.source[at-1]), 80))
		} else if likeHeading.MatchString(line) {
			heading = number
		}
		suspect = likeGiven
	}
}
