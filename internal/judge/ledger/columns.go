package ledger

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/words"
)

// A column is a stored field that is taken for a sent one, because it holds that field's value in most events. Its own
// name and nesting do not decide that.
type column struct {
	sent, kept string // paths
	form       form
	// ofItems means that the sent field lies in a list of like things, such as an order's items.
	ofItems bool
	// namedFor, if set, is the sent field that the column should hold, going by its name. The two have been swapped.
	namedFor string
}

func (c column) namedAlike() bool { return input.SameName(lastName(c.sent), lastName(c.kept)) }

// distance is 0 for a field that is stored under its whole path, and 1 for one under its own name.
func (c column) distance() int {
	switch {
	case c.kept == c.sent:
		return 0
	case c.namedAlike():
		return 1
	}
	return 2
}

func (c column) String() string {
	if c.namedAlike() {
		return lastName(c.sent)
	}
	return c.inFull()
}

func (c column) inFull() string {
	if c.namedAlike() {
		return c.sent
	}
	return c.sent + " as " + c.kept
}

// evidence is in how many events a column held the value, and how far that is from chance.
type evidence struct {
	events int
	values map[string]bool
	weight int
	money  bool
}

// shows reports whether the column is more than a coincidence, among so many events that have its sent field and so many
// rows that have anything in its stored one.
func (e *evidence) shows(c column, having, filled int) bool {
	switch {
	case c.namedAlike() && !c.form.damaged && e.events == filled && e.weight >= enoughWeight:
		return true // it is right or empty, so it is that field however often it was lost
	case 2*e.events <= having:
		return false
	case c.form.damaged && e.money:
		return len(e.values) >= enoughNearMisses
	}
	return e.weight >= enoughWeight || c.namedAlike() && !c.form.damaged
}

const (
	sampleRows = 200
	// A counter or a constant can equal a small value by chance. So it takes two long values or three short ones, or
	// one under the same name.
	shortValue, longValue, enoughWeight = 2, 3, 6
	// Any small whole number lies within a unit of some amounts.
	enoughNearMisses = 7
)

func (e *evidence) add(sent field, ownClock bool) {
	if e.events++; e.values[sent.text] || ownClock {
		return
	}
	e.values[sent.text], e.money = true, sent.isMoney()
	if e.weight += shortValue; len(sent.text) >= len("0.00") {
		e.weight += longValue - shortValue
	}
}

// stride shares no factor with the cycles in which generated values go round, or a sample could see one of them alone.
func stride(rows int) int {
	step := 1 + rows/sampleRows
	for step%2 == 0 || step%3 == 0 || step%5 == 0 {
		step++
	}
	return step
}

// A survey is what a sample of rows shows.
type survey struct {
	found map[column]*evidence
	// having counts, by path, the events that have a sent field, and filled the rows that have anything in a stored one.
	having, filled map[string]int
	rowKeys        rowKeys
}

// survey takes rows of one event type.
func (r Reader) survey(rows []row) survey {
	var sample []row
	var events [][]field
	for i, step := 0, stride(len(rows)); i < len(rows); i += step {
		sample, events = append(sample, rows[i]), append(events, fieldsOfJSON(string(rows[i].event().JSON)))
	}
	s, lists := survey{map[column]*evidence{}, map[string]int{}, map[string]int{}, newRowKeys()}, findItemLists(events)
	for i, row := range sample {
		kept, date := fieldsOfJSON(row.object), row.event().Date
		for _, f := range kept {
			s.rowKeys.see(row.id, f.leaf)
			if f.text != "" && f.number != 0 {
				s.filled[f.path]++
			}
		}
		copies, others := splitCopies(events[i], kept)
		for _, sent := range lists.withoutSeveral(events[i]) {
			if sent = sent.datedAt(date); sent.number == 0 { // any share or multiple of it is 0 too
				continue
			}
			s.having[sent.path]++
			for _, c := range append(candidates(sent, copies[sent.path]), candidates(sent, others)...) {
				c.ofItems = lists.has(c.sent)
				s.found[c] = cmp.Or(s.found[c], &evidence{values: map[string]bool{}})
				s.found[c].add(sent, sent.date.After(r.Began))
			}
		}
	}
	return s
}

// columns has a list for each stored field: the columns that the sample cannot tell apart.
func (s survey) columns() [][]column {
	found := s.found
	likely := slices.DeleteFunc(slices.Collect(maps.Keys(found)), func(c column) bool { return !found[c].shows(c, s.having[c.sent], s.filled[c.kept]) })
	// The best come first, and each stored field is taken once. A damaged copy does no harm beside a whole one.
	rank := func(c column) []int {
		if c.form.damaged {
			return []int{1, -found[c].events, slices.Index(forms, c.form)}
		}
		return []int{0, -found[c].events, slices.Index(forms, c.form)}
	}
	slices.SortFunc(likely, func(a, b column) int {
		return cmp.Or(slices.Compare(rank(a), rank(b)), a.distance()-b.distance(), strings.Compare(a.kept, b.kept), strings.Compare(a.sent, b.sent))
	})
	var columns [][]column
	for _, c := range likely {
		i := slices.IndexFunc(columns, func(taken []column) bool {
			return taken[0].kept == c.kept || c.form.damaged && taken[0].sent == c.sent
		})
		if i < 0 {
			columns = append(columns, []column{c})
		} else if best := columns[i][0]; best.kept == c.kept && best.distance() > 0 && slices.Equal(rank(best), rank(c)) {
			columns[i] = append(columns[i], c)
		}
	}
	markSwaps(columns)
	return columns
}

// splitCopies sets apart the stored fields that are a sent one under its whole path, as in a column that has the whole
// event. Only the others must be tried against every sent field.
func splitCopies(sent, kept []field) (copies map[string][]field, others []field) {
	copies, texts := map[string][]field{}, map[string]string{}
	for _, f := range sent {
		texts[f.path] = f.text
	}
	for _, f := range kept {
		path, inside := f.path, true
		for inside && (f.text == "" || texts[path] != f.text) {
			_, path, inside = strings.Cut(path, ".")
		}
		if inside {
			copies[path] = append(copies[path], f)
		} else {
			others = append(others, f)
		}
	}
	return copies, others
}

func candidates(sent field, kept []field) (columns []column) {
	isText := sent.isText() && math.IsNaN(sent.number)
	for i := range kept {
		if sent.text == "" || isText && !strings.HasPrefix(sent.text, kept[i].text) { // most pairs, which no form can hold
			continue
		}
		for _, form := range forms {
			if form.holds(sent, kept[i]) {
				columns = append(columns, column{sent: sent.path, kept: kept[i].path, form: form})
			}
		}
	}
	return columns
}

// unlike names the row's fields that have a sent one's name, but are no column since they have other values.
func unlike(columns [][]column, row row) (names []string) {
	event := row.event()
	sent := fieldsOfJSON(string(event.JSON))
	for _, kept := range fieldsOfJSON(row.object) {
		namesake := func(own field) bool { return column{sent: own.path, kept: kept.path}.namedAlike() }
		equal := func(own field) bool { return namesake(own) && unchanged.holds(own.datedAt(event.Date), kept) }
		taken := slices.ContainsFunc(columns, func(alike []column) bool { return alike[0].kept == kept.path })
		if !taken && slices.ContainsFunc(sent, namesake) && !slices.ContainsFunc(sent, equal) {
			names = append(names, words.Printable(words.Clip(lastName(kept.path), 80)))
		}
	}
	return names
}
