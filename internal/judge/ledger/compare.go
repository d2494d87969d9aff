package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strings"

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
	reshaped := slices.DeleteFunc(slices.Clone(rows), func(row row) bool { return row.object == string(row.event().JSON) })
	if len(reshaped) == 0 {
		rows = rows[:1] // it only remains to name the fields
	}
	columns := r.findColumns(rows)
	for _, c := range columns {
		ledger.Compared = append(ledger.Compared, words.Printable(words.Clip(c.String(), 80)))
	}
	slices.Sort(ledger.Compared)
	ledger.Compared = slices.Compact(ledger.Compared)
	changed := map[string]bool{}
	for _, row := range reshaped {
		want, got := differences(columns, gjson.ParseBytes(row.event().JSON), gjson.Parse(row.object))
		if len(want) == 0 || changed[row.id] {
			continue
		}
		change := protocol.Change{ID: row.id, Fields: slices.Sorted(maps.Keys(want))}
		if !r.Private && len(ledger.Changed) == 0 {
			change.Diff = strings.ReplaceAll(gocmp.Diff(want, got), "\u00a0", " ") // go-cmp varies its spaces on purpose
		}
		changed[row.id], ledger.Changed = true, append(ledger.Changed, change)
	}
}

// differences returns the values that differ, by the sent field's path.
func differences(columns []column, event, object gjson.Result) (want, got map[string]string) {
	want, got = map[string]string{}, map[string]string{}
	sentFields, keptFields := flatten(event), flatten(object)
	for _, c := range columns {
		sent, wasSent := fieldAt(sentFields, c.sent)
		kept, wasKept := fieldAt(keptFields, c.kept)
		holds := func(stored field) bool { return (c.form % damaged).holds(sent, stored) }
		// A store may leave out an empty value, or file it by its type, as in {"integerValue": 3}.
		// Text may be kept a second time in another form, as a preview or for searching.
		elsewhere := sent.isText() && slices.ContainsFunc(keptFields, holds)
		if wasSent && !holds(kept) && !elsewhere && (wasKept || sent.text != "" && sent.number != 0 && !slices.ContainsFunc(keptFields, holds)) {
			want[c.sent], got[c.sent] = excerpts(sent.text, kept.text)
		}
	}
	// What is left of a field that was lost in every event is no column, and no value either.
	for _, kept := range keptFields {
		if kept.text != "[object Object]" && kept.kind != gjson.Null {
			continue
		}
		within := func(sent field) bool { return sent.text != "" && strings.HasPrefix(sent.path+".", kept.path+".") }
		if kept.kind != gjson.Null || slices.ContainsFunc(sentFields, within) {
			want[kept.path], got[kept.path] = cmp.Or(want[kept.path], "…"), kept.text
		}
	}
	return want, got
}

func fieldAt(fields []field, path string) (field, bool) {
	if i := slices.IndexFunc(fields, func(f field) bool { return f.path == path }); i >= 0 {
		return fields[i], true
	}
	return newField(path, gjson.Result{}), false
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
