package ledger

import (
	"maps"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

// compare enters what was compared in the rows of one event type, and the events that differ.
func (r Reader) compare(ledger *protocol.Ledger, rows []row) {
	if len(rows) == 0 {
		return
	}
	if !slices.ContainsFunc(rows, func(row row) bool { return row.object != string(row.event().JSON) }) {
		rows = rows[:1] // it only remains to name the fields
	}
	sample := r.survey(rows)
	columns := sample.columns()
	if !r.Private { // the names in one row can be a buyer's, as the keys of a map
		ledger.Unlike = append(ledger.Unlike, unlike(columns, rows[0])...)
	}
	for _, c := range columns {
		ledger.Compared = append(ledger.Compared, words.Printable(words.Clip(c[0].String(), 80)))
	}
	slices.Sort(ledger.Compared)
	ledger.Compared = slices.Compact(ledger.Compared)
	changed := map[string]bool{}
	for i, found := range compareRows(columns, sample.rowKeys, rows) {
		if found.copies > 1 { // they are repeats like any other, which at-least-once may excuse
			ledger.Stored = append(ledger.Stored, slices.Repeat([]string{rows[i].id}, found.copies-1)...)
			ledger.RepeatsItems = true
		}
		if len(found.want) == 0 || changed[rows[i].id] {
			continue
		}
		change := protocol.Change{ID: rows[i].id, Fields: slices.Sorted(maps.Keys(found.want))}
		if !r.Private && len(ledger.Changed) == 0 {
			change.Diff = strings.ReplaceAll(gocmp.Diff(found.want, found.got), "\u00a0", " ") // go-cmp varies its spaces on purpose
		}
		changed[change.ID], ledger.Changed = true, append(ledger.Changed, change)
	}
}

// A difference is how a row departs from its event.
type difference struct {
	// want and got have the values that differ, by field.
	want, got map[string]string
	// copies, if over 1, is how many times over the row lists an item.
	copies int
}

func (d *difference) add(path, sent string, kept leaf) {
	if d.want == nil {
		d.want, d.got = map[string]string{}, map[string]string{}
	}
	if kept.kind == gjson.Null {
		kept.text = "(no value)"
	}
	if _, told := d.want[path]; !told {
		d.want[path], d.got[path] = excerpts(sent, kept.text)
	}
}

// compareRows gives each core a part of the rows.
func compareRows(columns [][]column, keys rowKeys, rows []row) []difference {
	found, part := make([]difference, len(rows)), 1+len(rows)/runtime.GOMAXPROCS(0)
	var comparing sync.WaitGroup
	for from := 0; from < len(rows); from += part {
		comparing.Go(func() {
			c := comparer{rowKeys: keys}
			for i := from; i < min(from+part, len(rows)); i++ {
				found[i] = c.compare(columns, rows[i])
			}
		})
	}
	comparing.Wait()
	return found
}

// A comparer holds the leaves of one event and its row at a time.
type comparer struct {
	sent, kept flatObject
	date       time.Time
	around     neighbourhood
	rowKeys    rowKeys
}

func (c *comparer) compare(columns [][]column, row row) (found difference) {
	event := row.event()
	if row.object == string(event.JSON) {
		return found
	}
	c.sent.read(gjson.ParseBytes(event.JSON))
	c.kept.read(gjson.Parse(row.object))
	if slices.Equal(c.sent.leaves, c.kept.leaves) { // the whole event, spelled another way
		return found
	}
	c.date, c.around.place = event.Date, row.place
	for _, alike := range columns {
		if !alike[0].ofItems {
			c.check(&found, alike)
			continue
		}
		for _, ofItem := range c.forEachItem(alike) {
			c.check(&found, ofItem)
		}
	}
	for _, table := range c.itemTables(columns) {
		found.copies = max(found.copies, c.checkTable(table, &found))
	}
	// What is left of a field that was lost in every event is no column, and no value either.
	for _, kept := range c.kept.leaves {
		within := func(sent leaf) bool { return sent.text != "" && sent.isWithin(kept.path) }
		if kept.text == "[object Object]" || kept.kind == gjson.Null && slices.ContainsFunc(c.sent.leaves, within) {
			found.add(kept.path, "…", kept)
		}
	}
	return found
}

func (c *comparer) check(found *difference, alike []column) {
	best := alike[0]
	if best.namedFor != "" {
		held, _ := c.sent.at(best.sent)
		if meant, _ := c.sent.at(best.namedFor); meant.text != held.text {
			best.sent = best.namedFor
			c.tell(found, best)
		}
	} else if !slices.ContainsFunc(alike, c.holds) && !c.isExplained(best) {
		c.tell(found, best)
	}
}

func (c *comparer) tell(found *difference, column column) {
	sent, _ := c.sent.at(column.sent)
	kept, _ := c.kept.at(column.kept)
	found.add(column.inFull(), sent.text, kept)
}

func (c *comparer) holds(column column) bool {
	sent, wasSent := c.sent.at(column.sent)
	kept, wasKept := c.kept.at(column.kept)
	wasKept = wasKept && (kept.kind != gjson.Null || column.namedAlike()) // under another name, null can stand for 0
	if !wasSent {
		return slices.ContainsFunc(c.sent.leaves, func(own leaf) bool { return own.text == kept.text }) || !c.around.isLeftOver(column.sent, kept.text)
	}
	if sent.text == kept.text && column.form.scale == 1 {
		return true
	}
	as, value := column.form.whole(), sent.field().datedAt(c.date)
	return c.isElsewhereInList(as, value, column.kept) || !c.lost(as, value, kept.field(), wasKept)
}

// isExplained reports whether a column that differs from its sent field is right all the same.
func (c *comparer) isExplained(column column) bool {
	sentLeaf, wasSent := c.sent.at(column.sent)
	keptLeaf, _ := c.kept.at(column.kept)
	switch sent, kept := sentLeaf.field(), keptLeaf.field(); {
	case !wasSent:
		return false
	case column.form.damaged:
		return !sent.date.IsZero() && slices.ContainsFunc(c.kept.leaves, func(other leaf) bool { return isOffsetOf(other.text, sent.date) })
	case !sent.date.IsZero(): // a store may keep the date at which it first saw an event, beside that of its change
		return c.around.isNewVersion() && slices.ContainsFunc(c.kept.leaves, func(other leaf) bool { return unchanged.holds(sent, other.field()) })
	default:
		return sent.isMoney() && !column.namedAlike() && c.around.isSum(column.sent, sent.number, kept.number/column.form.scale)
	}
}

// lost allows for a store that leaves out an empty value, files one by its type, as in {"integerValue": 3}, or keeps text
// a second time in another form, as a preview or for searching.
func (c *comparer) lost(as form, sent, kept field, wasKept bool) bool {
	if as.holds(sent, kept) || !wasKept && (sent.text == "" || sent.number == 0) {
		return false
	}
	return wasKept && !sent.isText() || !slices.ContainsFunc(c.kept.leaves, func(other leaf) bool { return as.holds(sent, other.field()) })
}

// excerpts shortens two values to where they begin to differ.
func excerpts(a, b string) (string, string) {
	const context = 40
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if same > context {
		a, b = "…"+strings.ToValidUTF8(a[same-context/2:], ""), "…"+strings.ToValidUTF8(b[same-context/2:], "")
	}
	return words.Clip(a, context+20), words.Clip(b, context+20)
}
