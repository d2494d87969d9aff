package binding

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/enstest/enstest/internal/input"
)

const (
	maxFileBytes = 256 << 10
	maxFileDepth = 20
	maxFileParts = 5000 // once aliases are followed
)

// Load reads a binding file.
func Load(path string) (*File, error) {
	content, err := input.ReadFile(path, 1<<20)
	if err != nil {
		return nil, err
	}
	return Parse(path, content)
}

// Parse reads the content of a binding file. An error gives the line of the first mistake.
func Parse(path string, content []byte) (*File, error) {
	var document yaml.Node
	if len(content) > maxFileBytes {
		return nil, fmt.Errorf("%s: larger than the limit of %d KiB", path, maxFileBytes>>10)
	} else if err := yaml.Unmarshal(content, &document); err != nil {
		return nil, fmt.Errorf("%s: %w", path, input.ExplainYAML(err, content))
	} else if len(document.Content) == 0 {
		return nil, fmt.Errorf("%s is empty", path)
	}
	var l loader
	f := l.file(document.Content[0])
	if l.mistake != nil {
		return nil, fmt.Errorf("%s:%w", path, l.mistake)
	}
	f.wire = f.describe()
	return f, nil
}

// A loader goes on after a mistake with what it has, and keeps only the first.
type loader struct {
	mistake error
	parts   int
}

func (l *loader) refuse(node *yaml.Node, err error) {
	l.mistake = cmp.Or(l.mistake, fmt.Errorf("%d: %w", node.Line, err))
}

// pick returns the name that the word spells, whatever its case.
func (l *loader) pick(node *yaml.Node, what, word string, names ...string) string {
	i := slices.IndexFunc(names, func(name string) bool { return input.SameName(name, word) })
	if i < 0 {
		l.refuse(node, input.Unknown(what, word, names))
	}
	return names[max(i, 0)]
}

// keys returns a mapping's values by the known name of each.
func (l *loader) keys(node *yaml.Node, known ...string) map[string]*yaml.Node {
	found := map[string]*yaml.Node{}
	if node == nil {
		return found
	} else if node = cmp.Or(node.Alias, node); node.Kind != yaml.MappingNode {
		l.refuse(node, fmt.Errorf("expected keys such as %q, each with a colon and a space after it", known[0]))
		return found
	}
	for pair := range slices.Chunk(node.Content, 2) {
		name := l.pick(pair[0], "key", pair[0].Value, known...)
		if found[name] != nil {
			l.refuse(pair[0], fmt.Errorf("%s is given twice", name))
		}
		found[name] = cmp.Or(pair[1].Alias, pair[1])
	}
	return found
}

func (l *loader) word(node *yaml.Node, otherwise string) string {
	if node == nil {
		return otherwise
	} else if node.Kind != yaml.ScalarNode {
		l.refuse(node, errors.New("expected one plain value"))
	}
	return node.Value
}

func (l *loader) status(node *yaml.Node, otherwise int) int {
	status, err := strconv.Atoi(l.word(node, strconv.Itoa(otherwise)))
	if err != nil || status < 200 || status > 599 || status == http.StatusNoContent || status == http.StatusNotModified {
		l.refuse(node, errors.New("expected an HTTP status that can have a body, such as 400"))
	}
	return status
}

var variablePattern = regexp.MustCompile(`(?s)^((?:[^$]|\$\$)*)\$([A-Za-z]+(?:\.[A-Za-z]+)*)(?:\s*\|\s*([\w-]+))?((?:[^$]|\$\$)*)$`)

// sample reads a part of a message in which these variables may stand.
func (l *loader) sample(node *yaml.Node, depth int, variables []string) *sample {
	if node == nil {
		return nil
	}
	if l.parts++; depth > maxFileDepth || l.parts > maxFileParts {
		l.refuse(node, fmt.Errorf("a binding can be nested %d deep and have %d parts at most", maxFileDepth, maxFileParts))
		return &sample{}
	}
	node = cmp.Or(node.Alias, node)
	s := &sample{object: node.Kind == yaml.MappingNode, list: node.Kind == yaml.SequenceNode}
	for i, inner := range node.Content {
		if s.object && i%2 == 0 {
			continue
		}
		part := l.sample(inner, depth+1, variables)
		if s.object {
			part.name = plain(l.word(node.Content[i-1], ""))
		}
		if s.object && slices.ContainsFunc(s.parts, func(other *sample) bool { return other.name == part.name }) {
			l.refuse(inner, fmt.Errorf("%s is given twice", part.name))
		}
		s.parts = append(s.parts, part)
	}
	if node.Kind == yaml.ScalarNode {
		l.scalar(s, node, variables)
	}
	return s
}

func plain(text string) string { return strings.ReplaceAll(text, "$$", "$") }

func (l *loader) scalar(s *sample, node *yaml.Node, variables []string) {
	switch found := variablePattern.FindStringSubmatch(node.Value); {
	case found != nil && strings.HasPrefix(strings.TrimSpace(found[4]), "|"):
		l.refuse(node, errors.New("a value can have one conversion"))
	case found != nil:
		s.before, s.after = plain(found[1]), plain(found[4])
		s.variable = l.pick(node, "value here", found[2], variables...)
		ofKind := slices.DeleteFunc(slices.Clone(conversions), func(c conversion) bool { return c.kind != kindOf(s.variable) })
		var names []string
		for _, c := range ofKind {
			names = append(names, c.name)
		}
		if s.conversion = ofKind[0]; found[3] != "" {
			s.conversion = ofKind[1+slices.Index(names[1:], l.pick(node, "conversion of $"+s.variable, found[3], names[1:]...))]
		}
	case strings.Contains(strings.ReplaceAll(node.Value, "$$", ""), "$"):
		l.refuse(node, errors.New("text can hold one $Name; write $$ for a dollar sign"))
	case node.Tag != "!!str" && gjson.Valid(node.Value): // a number, true, false or null, just as JSON has them
		s.constant = gjson.Parse(node.Value)
	default:
		s.constant = gjson.ParseBytes(gjson.AppendJSONString(nil, plain(node.Value)))
	}
}

// flat reads a query, headers or a form.
func (l *loader) flat(node *yaml.Node, variables []string) *sample {
	s := cmp.Or(l.sample(node, 0, variables), &sample{object: true})
	if !s.object || slices.ContainsFunc(s.parts, func(part *sample) bool { return part.object || part.list || isList(part.variable) }) {
		l.refuse(node, errors.New("expected names with plain values, as in {limit: $EventsPerPage}"))
	}
	return s
}

func isList(variable string) bool { return variable == "Events" || variable == "EventTypeDetails" }
