package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/enstest/enstest/internal/input"
)

// A column is a stored field that is taken for a sent one, because it holds that field's value in most events. Its own
// name and nesting do not decide that.
type column struct {
	sent, kept string // paths
	form       form
}

func (c column) namedAlike() bool { return input.SameName(lastName(c.sent), lastName(c.kept)) }

func (c column) String() string {
	if c.namedAlike() {
		return lastName(c.sent)
	}
	return c.sent + " as " + c.kept
}

// evidence is in how many events a column held the value, and how far that is from chance.
type evidence struct {
	events int
	values map[string]bool
	weight int
}

const (
	sampleRows = 200
	// A counter or a constant can equal a small value by chance. So it takes two long values or three short ones, or
	// one under the same name.
	shortValue, longValue, enoughWeight = 2, 3, 6
)

func (e *evidence) add(sent field, ownClock bool) {
	if e.events++; e.values[sent.text] || ownClock {
		return
	}
	e.values[sent.text] = true
	if e.weight += shortValue; len(sent.text) >= len("0.00") {
		e.weight += longValue - shortValue
	}
}

// findColumns takes rows of one event type.
func (r Reader) findColumns(rows []row) []column {
	found, having := map[column]*evidence{}, map[string]int{}
	for i := 0; i < len(rows); i += 1 + len(rows)/sampleRows {
		kept := fieldsOfJSON(rows[i].object)
		for _, sent := range fieldsOfJSON(string(rows[i].event().JSON)) {
			having[sent.path]++
			for c := range candidates(sent, kept) {
				found[c] = cmp.Or(found[c], &evidence{values: map[string]bool{}})
				found[c].add(sent, sent.date.After(r.Began))
			}
		}
	}
	likely := slices.DeleteFunc(slices.Collect(maps.Keys(found)), func(c column) bool {
		return 2*found[c].events <= having[c.sent] || found[c].weight < enoughWeight && (!c.namedAlike() || c.form == damaged)
	})
	// The best come first, and each stored field is taken once. A damaged copy does no harm beside a whole one.
	rank := func(c column) []int { return []int{int(c.form / damaged), -found[c].events, int(c.form)} }
	slices.SortFunc(likely, func(a, b column) int {
		return cmp.Or(slices.Compare(rank(a), rank(b)), strings.Compare(a.kept, b.kept), strings.Compare(a.sent, b.sent))
	})
	var columns []column
	for _, c := range likely {
		if !slices.ContainsFunc(columns, func(taken column) bool { return taken.kept == c.kept || c.form == damaged && taken.sent == c.sent }) {
			columns = append(columns, c)
		}
	}
	return columns
}

func candidates(sent field, kept []field) map[column]bool {
	columns := map[column]bool{}
	for _, stored := range kept {
		for form := range damaged + 1 {
			if sent.text != "" && form.holds(sent, stored) {
				columns[column{sent.path, stored.path, form}] = true
			}
		}
	}
	return columns
}
