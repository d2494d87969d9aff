package ledger

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// An itemPath is a path through a list, cut at the first index: items.2.price is "items.", 2 and ".price".
type itemPath struct {
	list  string
	index int
	rest  string
}

func cutAtIndex(path string) (_ itemPath, inList bool) {
	at := 0
	for name := range strings.SplitSeq(path, ".") {
		if name != "" && strings.Trim(name, "0123456789") == "" {
			index, _ := strconv.Atoi(name) // it is digits
			return itemPath{path[:at], index, path[at+len(name):]}, true
		}
		at += len(name) + 1
	}
	return itemPath{}, false
}

func (p itemPath) at(index int) string { return p.list + strconv.Itoa(index) + p.rest }

func withoutDigits(path string) string {
	return strings.Join(strings.FieldsFunc(path, unicode.IsDigit), "")
}

func listLengths(fields []field) map[string]int {
	lengths := map[string]int{}
	for _, f := range fields {
		if p, inList := cutAtIndex(f.path); inList {
			lengths[p.list] = max(lengths[p.list], p.index+1)
		}
	}
	return lengths
}

// itemLists are the lists of like things, such as an order's items. They are known by having one member in some event.
// In a list of fixed length, such as a price's parts, each place is a field of its own.
type itemLists map[string]bool

func findItemLists(events [][]field) itemLists {
	lists := itemLists{}
	for _, fields := range events {
		for list, length := range listLengths(fields) {
			lists[list] = lists[list] || length == 1
		}
	}
	return lists
}

func (l itemLists) has(path string) bool {
	p, inList := cutAtIndex(path)
	return inList && l[p.list]
}

// withoutSeveral leaves out the items of an event that has several, since only a lone item is sure of its place in a store.
func (l itemLists) withoutSeveral(fields []field) []field {
	lengths := listLengths(fields)
	return slices.DeleteFunc(slices.Clone(fields), func(f field) bool {
		p, inList := cutAtIndex(f.path)
		return inList && l[p.list] && lengths[p.list] > 1
	})
}

// forEachItem returns what a column of items comes to in this event. A stored list must have every item's value, and none
// of the event before.
func (c *comparer) forEachItem(alike []column) (columns [][]column) {
	first, _ := cutAtIndex(alike[0].sent)
	items := c.itemsListed(alike[0])
	if items == 0 {
		return nil
	}
	for index := range items {
		columns = append(columns, forItem(alike, index))
	}
	for index, surplus := range c.kept.alongside(alike[0].kept) {
		if index >= items {
			columns = append(columns, []column{{sent: first.at(index), kept: surplus.path, form: unchanged}})
		}
	}
	return columns
}

// itemsListed is how many items the column should have a value for, or 0 if one value may stand for all.
func (c *comparer) itemsListed(column column) int {
	first, _ := cutAtIndex(column.sent)
	items := 1
	for c.sent.hasAny(first.list + strconv.Itoa(items)) {
		items++
	}
	if items > 1 && c.standsForAll(column, items) {
		return 0
	}
	return items
}

// standsForAll reports whether the store may have one value for several items: their sum, the largest, or all of them joined.
func (c *comparer) standsForAll(column column, items int) bool {
	if kept, isList := cutAtIndex(column.kept); !isList || kept.index > 0 { // a lone item would be first in a list of items
		return true
	}
	first, _ := cutAtIndex(column.sent)
	sum := field{leaf: leaf{text: "(sum)", kind: gjson.Number}}
	for index := range items {
		value, _ := c.sent.at(first.at(index))
		sum.number += value.field().number
	}
	return sum.number > 0 && c.isElsewhereInList(column.form.whole(), sum, column.kept)
}

func forItem(alike []column, index int) []column {
	columns := slices.Clone(alike)
	for i, c := range columns {
		if sent, _ := cutAtIndex(c.sent); c.ofItems {
			columns[i].sent = sent.at(index)
		}
	}
	return columns
}

// isElsewhereInList allows for a stored list that is in another order, or leaves out what is 0.
func (c *comparer) isElsewhereInList(as form, sent field, kept string) bool {
	if _, inList := cutAtIndex(kept); !inList {
		return false
	}
	return sent.number == 0 || slices.ContainsFunc(c.kept.alongside(kept), func(other leaf) bool { return as.holds(sent, other.field()) })
}

// areItemsApart reports whether two rows of one event are each about another of its items, as those of a join are.
func areItemsApart(a, b row) bool {
	var onlyInA, onlyInB bool
	for _, sent := range fieldsOfJSON(string(a.event().JSON)) {
		if _, inList := cutAtIndex(sent.path); inList && sent.couldName() {
			inA, inB := strings.Contains(a.object, sent.text), strings.Contains(b.object, sent.text)
			onlyInA, onlyInB = onlyInA || inA && !inB, onlyInB || inB && !inA
		}
	}
	return onlyInA && onlyInB
}

// checkOneRowEach refuses a store that is read with a row for each item, since those rows would look like repeats.
func checkOneRowEach(rows []row) error {
	earlier := map[string]row{}
	for _, row := range rows {
		if other, repeated := earlier[row.id]; repeated && other.object != row.object && areItemsApart(other, row) {
			return errors.New("it shows a line for each item of an event. Print one line for each event, with its items in a list")
		}
		earlier[row.id] = row
	}
	return nil
}

func (l leaf) isWithin(path string) bool {
	rest, inside := strings.CutPrefix(l.path, path)
	return inside && (rest == "" || rest[0] == '.')
}

func (o *flatObject) hasAny(path string) bool {
	return slices.ContainsFunc(o.leaves, func(l leaf) bool { return l.isWithin(path) })
}

// alongside returns the leaves that have this path in any place of its lists.
func (o *flatObject) alongside(path string) []leaf {
	if o.inLists == nil {
		o.inLists = map[string][]leaf{}
		for _, l := range o.leaves {
			if _, inList := cutAtIndex(l.path); inList {
				o.inLists[withoutDigits(l.path)] = append(o.inLists[withoutDigits(l.path)], l)
			}
		}
	}
	return o.inLists[withoutDigits(path)]
}
