package ledger

import (
	"slices"
	"strconv"
	"strings"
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

func (p itemPath) item(index int) string { return p.list + strconv.Itoa(index) }
func (p itemPath) at(index int) string   { return p.item(index) + p.rest }

// isInListOfItems goes by whether the list sometimes has one member. In a list of fixed length, such as a price's parts,
// each place is a field of its own.
func isInListOfItems(path string, present map[string]int) bool {
	p, inList := cutAtIndex(path)
	return inList && present[p.at(0)] > present[p.at(1)]
}

// forEachItem returns what a column of items comes to in this event. A stored list must have every item, in any order.
// A single stored value may be the sum, the largest or all of them joined, so it is held only to a lone item.
func (c *comparer) forEachItem(alike []column) (columns [][]column) {
	first, _ := cutAtIndex(alike[0].sent)
	kept, isList := cutAtIndex(alike[0].kept)
	if _, several := c.sent.at(first.at(1)); !isList && several {
		return nil
	} else if !isList {
		return [][]column{alike}
	}
	for index := 0; c.sent.hasAny(first.item(index)); index++ {
		here := moved(alike, index, kept.at(index))
		if !slices.ContainsFunc(here, c.holds) {
			here = moved(alike, index, kept.at(c.counterpart(first.item(index), kept, index)))
		}
		columns = append(columns, here)
	}
	return columns
}

func moved(alike []column, index int, kept string) []column {
	columns := slices.Clone(alike)
	for i, c := range columns {
		if columns[i].kept = kept; c.ofItems {
			sent, _ := cutAtIndex(c.sent)
			columns[i].sent = sent.at(index)
		}
	}
	return columns
}

// counterpart returns the index of the stored item that has most of a sent item's values.
func (c *comparer) counterpart(sentItem string, kept itemPath, likeliest int) int {
	values := c.sent.textsWithin(sentItem)
	shared := func(index int) int {
		return len(slices.DeleteFunc(c.kept.textsWithin(kept.item(index)), func(text string) bool { return !slices.Contains(values, text) }))
	}
	for index := 0; c.kept.hasAny(kept.item(index)); index++ {
		if shared(index) > shared(likeliest) {
			likeliest = index
		}
	}
	return likeliest
}

func (l leaf) isWithin(path string) bool {
	rest, inside := strings.CutPrefix(l.path, path)
	return inside && (rest == "" || rest[0] == '.')
}

func (o *flatObject) hasAny(path string) bool {
	return slices.ContainsFunc(o.leaves, func(l leaf) bool { return l.isWithin(path) })
}

func (o *flatObject) textsWithin(path string) (texts []string) {
	for _, l := range o.leaves {
		if l.isWithin(path) {
			texts = append(texts, l.text)
		}
	}
	return texts
}
