package suite

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/enstest/enstest/internal/words"
)

// tellApart gives each scenario a Name of its own, whatever order the files were loaded in. Within a file, those that
// share a title are numbered. Where files share one, the path is added.
func tellApart(scenarios []Scenario) {
	byTitle := map[string][]*Scenario{}
	for i := range scenarios {
		byTitle[scenarios[i].Name] = append(byTitle[scenarios[i].Name], &scenarios[i])
	}
	for title, alike := range byTitle {
		slices.SortStableFunc(alike, func(a, b *Scenario) int { return cmp.Compare(a.sortKey(), b.sortKey()) })
		inFile := map[string]int{}
		for i, s := range alike {
			inFile[s.Path]++
			s.nameInFile, s.nameInRun = numbered(title, inFile[s.Path]), numbered(title, i+1)
			if s.Name = s.nameInFile; alike[0].Path != alike[len(alike)-1].Path {
				s.Name = s.nameWithPath()
			}
		}
	}
}

// sortKey puts the built-in features first.
func (s Scenario) sortKey() string {
	if strings.HasPrefix(s.Path, Builtin+"/") {
		return "\x00" + s.Path
	}
	return s.Path
}

func numbered(title string, n int) string {
	if n == 1 {
		return title
	}
	return title + " #" + strconv.Itoa(n)
}

func (s Scenario) nameWithPath() string { return s.nameInFile + " (" + words.Printable(s.Path) + ")" }

// answersTo reports whether an entry of a known-failures file means this scenario. One with a path does so whatever else
// is loaded. One without counts through all the files.
func (s Scenario) answersTo(entry string) bool {
	return strings.EqualFold(entry, s.nameWithPath()) || strings.EqualFold(entry, s.nameInRun)
}
