// Package suite loads and selects Gherkin scenarios, has godog run them, and collects the results.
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

	"github.com/enstest/enstest/internal/input"
)

// Builtin stands for the embedded features in a list of paths.
const Builtin = "builtin"

const maxFeatureBytes = 1 << 20

var withLine = regexp.MustCompile(`^(.+):(\d+)$`)

// Choose reads feature files and folders, each optionally as FILE:LINE, or with no paths the built-in features. It returns
// the scenarios selected, whose steps are all defined, and all those that it read.
func (v *Vocabulary[W]) Choose(paths []string, selection Selection) (chosen, all []Scenario, err error) {
	if len(paths) == 0 {
		paths = []string{Builtin}
	}
	picked := map[string]bool{}
	for _, given := range paths {
		root, line := given, 0
		if match := withLine.FindStringSubmatch(given); match != nil {
			root = match[1]
			line, _ = strconv.Atoi(match[2]) // too large a number matches no line
		}
		scenarios, err := v.loadTree(filepath.ToSlash(filepath.Clean(root)))
		if err != nil {
			return nil, nil, err
		}
		found := false
		for _, s := range scenarios {
			if _, loaded := picked[s.Location()]; !loaded {
				all = append(all, s)
			}
			wanted := root == given || line == s.Line || line == s.outlineLine
			picked[s.Location()], found = picked[s.Location()] || wanted, found || wanted
		}
		if !found {
			return nil, nil, fmt.Errorf("%s: there is no scenario here", given)
		}
	}
	tellApart(all)
	chosen, err = selection.apply(slices.DeleteFunc(slices.Clone(all), func(s Scenario) bool { return !picked[s.Location()] }))
	return chosen, all, cmp.Or(err, v.check(chosen))
}

// embeddedAt returns the longest path of embedded features that root lies in, if any.
func (v *Vocabulary[W]) embeddedAt(root string) (longest string) {
	for name := range v.builtin {
		if strings.HasPrefix(root+"/", name+"/") {
			longest = max(longest, name)
		}
	}
	return longest
}

func (v *Vocabulary[W]) loadTree(root string) (scenarios []Scenario, err error) {
	tree, start, prefix := os.DirFS(filepath.Dir(root)), filepath.Base(root), path.Dir(root)
	read := func(name string) ([]byte, error) { return input.ReadFile(path.Join(prefix, name), maxFeatureBytes) }
	if embedded := v.embeddedAt(root); embedded != "" {
		tree, start, prefix = v.builtin[embedded], path.Clean("."+strings.TrimPrefix(root, embedded)), embedded
		read = func(name string) ([]byte, error) { return fs.ReadFile(tree, name) }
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
		parsed, err := v.Parse(path.Join(prefix, name), content)
		scenarios = append(scenarios, parsed...)
		return err
	})
	return scenarios, err
}
