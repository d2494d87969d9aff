// Package suite loads and selects Gherkin scenarios, runs each through godog and collects the results.
package suite

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	gherkin "github.com/cucumber/gherkin/go/v42"
	messages "github.com/cucumber/messages/go/v34"

	"github.com/enstest/enstest/internal/text"
)

// Builtin stands for the embedded features in a list of paths.
const Builtin = "builtin"

const (
	maxFeatureBytes = 1 << 20
	maxSteps        = 200
)

// Scenario is one scenario, or one row of an outline. Its Name is unique among those loaded together.
type Scenario struct {
	Name    string   `json:"name"`
	Feature string   `json:"feature"`
	Path    string   `json:"path"`
	Line    int      `json:"line"`
	Tags    []string `json:"tags,omitempty"`
	Steps   []Step   `json:"steps"`

	outlineLine int
}

// Step is a line of a scenario.
type Step struct {
	Keyword string `json:"keyword"`
	Text    string `json:"text"`
	Line    int    `json:"line"`
}

// Location is the scenario's file and line, which selects it again.
func (s Scenario) Location() string { return s.Path + ":" + strconv.Itoa(s.Line) }

// hasTag ignores letter case.
func (s Scenario) hasTag(tag string) bool {
	return slices.ContainsFunc(s.Tags, func(own string) bool { return strings.EqualFold(own, tag) })
}

var withLine = regexp.MustCompile(`^(.+):(\d+)$`)

// Load reads feature files and folders, each optionally as FILE:LINE. With no paths it loads the built-in features.
// It also returns the scenarios that a line left out.
func Load(builtin fs.FS, paths []string) (chosen, all []Scenario, err error) {
	if len(paths) == 0 {
		paths = []string{Builtin}
	}
	picked := map[string]bool{}
	names := map[string]int{}
	for _, given := range paths {
		root, line := given, 0
		if match := withLine.FindStringSubmatch(given); match != nil {
			root = match[1]
			line, _ = strconv.Atoi(match[2]) // too large a number matches no line
		}
		scenarios, err := loadTree(builtin, filepath.ToSlash(filepath.Clean(root)))
		if err != nil {
			return nil, nil, err
		}
		found := false
		for _, s := range scenarios {
			if _, loaded := picked[s.Location()]; !loaded {
				if names[s.Name]++; names[s.Name] > 1 {
					s.Name += " #" + strconv.Itoa(names[s.Name])
				}
				all = append(all, s)
			}
			wanted := root == given || line == s.Line || line == s.outlineLine
			picked[s.Location()], found = picked[s.Location()] || wanted, found || wanted
		}
		if !found {
			return nil, nil, fmt.Errorf("%s: there is no scenario here", given)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(s Scenario) bool { return !picked[s.Location()] }), all, nil
}

func loadTree(builtin fs.FS, root string) (scenarios []Scenario, err error) {
	tree, start := os.DirFS(filepath.Dir(root)), filepath.Base(root)
	prefix := path.Dir(root)
	read := func(name string) ([]byte, error) { return text.ReadFile(path.Join(prefix, name), maxFeatureBytes) }
	if root == Builtin || strings.HasPrefix(root, Builtin+"/") {
		tree, start, prefix = builtin, path.Clean("."+strings.TrimPrefix(root, Builtin)), Builtin
		read = func(name string) ([]byte, error) { return fs.ReadFile(builtin, name) }
	} else if info, err := os.Stat(root); err != nil {
		return nil, err
	} else if info.IsDir() {
		tree, start, prefix = os.DirFS(root), ".", root
	}
	err = fs.WalkDir(tree, start, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || name != start && !strings.EqualFold(path.Ext(name), ".feature") {
			return err
		}
		content, err := read(name)
		if err != nil {
			return err
		}
		parsed, err := Parse(path.Join(prefix, name), content)
		scenarios = append(scenarios, parsed...)
		return err
	})
	return scenarios, err
}

// Parse reads the scenarios of one feature.
func Parse(path string, content []byte) ([]Scenario, error) {
	source := strings.ReplaceAll(text.UnixLines(content), "\u00a0", " ") // as pasted from a web page
	newID := new(messages.Incrementing).NewId
	document, err := gherkin.ParseGherkinDocument(strings.NewReader(source), newID)
	if err != nil {
		return nil, fmt.Errorf("%s: not Gherkin, whose keywords are capitalised as in \"Feature:\" and \"Given\": %s", path, text.Printable(text.Clip(err.Error(), 300)))
	}
	if document.Feature == nil {
		return nil, nil
	}
	nodes := nodeIndex{path: path, lines: map[string]int{}, keywords: map[string]string{}}
	nodes.addDescription(document.Feature.Location, document.Feature.Description, "Scenario")
	for _, child := range document.Feature.Children {
		nodes.add(child.Background, child.Scenario)
		if child.Rule != nil {
			for _, inner := range child.Rule.Children {
				nodes.add(inner.Background, inner.Scenario)
			}
		}
	}
	var scenarios []Scenario
	for _, pickle := range gherkin.Pickles(*document, path, newID) {
		ids := pickle.AstNodeIds
		s := Scenario{
			Name: text.Printable(cmp.Or(pickle.Name, "Unnamed")), Feature: text.Printable(document.Feature.Name), Path: path,
			Line: nodes.lines[ids[len(ids)-1]], outlineLine: nodes.lines[ids[0]],
		}
		if len(pickle.Steps) == 0 || len(pickle.Steps) > maxSteps {
			return nil, fmt.Errorf("%s: a scenario needs 1 to %d steps, each beginning with Given, When, Then or And", s.Location(), maxSteps)
		}
		for _, tag := range pickle.Tags {
			s.Tags = append(s.Tags, tag.Name)
		}
		for _, step := range pickle.Steps {
			id := step.AstNodeIds[0]
			if step.Argument != nil {
				return nil, fmt.Errorf("%s:%d: no step takes a table or a doc string", path, nodes.lines[id])
			}
			s.Steps = append(s.Steps, Step{Keyword: nodes.keywords[id], Text: strings.Join(strings.Fields(step.Text), " "), Line: nodes.lines[id]})
		}
		scenarios = append(scenarios, s)
	}
	return scenarios, nodes.err
}

// nodeIndex keeps what godog's pickles drop.
type nodeIndex struct {
	path     string
	lines    map[string]int
	keywords map[string]string
	err      error
}

func (n *nodeIndex) add(background *messages.Background, scenario *messages.Scenario) {
	var steps []*messages.Step
	if background != nil {
		steps = background.Steps
		n.addDescription(background.Location, background.Description, "Given", "When", "And")
	}
	if scenario != nil {
		steps, n.lines[scenario.Id] = scenario.Steps, int(scenario.Location.Line)
		n.addDescription(scenario.Location, scenario.Description, "Given", "When", "And")
		for _, examples := range scenario.Examples {
			if len(examples.TableBody) == 0 {
				n.err = fmt.Errorf("%s:%d: these Examples have no rows", n.path, examples.Location.Line)
			}
			for _, row := range examples.TableBody {
				n.lines[row.Id] = int(row.Location.Line)
			}
		}
	}
	for _, step := range steps {
		n.lines[step.Id], n.keywords[step.Id] = int(step.Location.Line), step.Keyword
	}
}

// addDescription refuses a mistyped keyword. Gherkin would read its line as prose, and the scenario would pass without it.
func (n *nodeIndex) addDescription(above *messages.Location, description string, keywords ...string) {
	for line := range strings.Lines(description) {
		words := strings.Fields(strings.ReplaceAll(line, ":", " "))
		for _, keyword := range keywords {
			// Only a first line can be told from wrapped prose that happens to begin with "when".
			mistyped := len(words) > 0 && strings.EqualFold(words[0], keyword) && (strings.HasPrefix(description, line) || keyword == "Given" || keyword == "Scenario" && strings.Contains(line, ":"))
			if mistyped {
				n.err = fmt.Errorf("%s:%d: the line %q below this one is read as prose; write its keyword as %q", n.path, above.Line, strings.TrimSpace(line), keyword)
			}
		}
	}
}
