package ledger

import (
	"slices"

	"github.com/tidwall/gjson"
)

// A value is a sent field's text.
type value struct{ path, text string }

// rareValues returns those that belong to one order, as a name or a street does. A value of a field that has few, such
// as a status, could be the store's default.
func rareValues(rows []row) map[value]bool {
	const itemsOfAnOrder, manyValues = 4, 7
	counts, distinct := map[value]int{}, map[string]int{}
	var leaves []leaf
	for _, row := range rows {
		leaves = flatten(gjson.ParseBytes(row.event().JSON), leaves)
		for _, sent := range leaves {
			if counts[value{sent.path, sent.text}]++; counts[value{sent.path, sent.text}] == 1 {
				distinct[sent.path]++
			}
		}
	}
	rare := map[value]bool{}
	for sent, count := range counts {
		rare[sent] = count <= itemsOfAnOrder && distinct[sent.path] >= manyValues
	}
	return rare
}

// isAnothers reports whether what a store has in place of an absent field is another event's, as the last buyer's address
// would be. Any default is fine, and so is a value that the event has elsewhere.
func (c *comparer) isAnothers(kept value) bool {
	const tooShortToTell = len("Unknown")
	return len(kept.text) > tooShortToTell && !slices.ContainsFunc(c.sent.leaves, func(own leaf) bool { return own.text == kept.text }) && c.rare()[kept]
}
