package ledger

import (
	"slices"
	"strconv"
)

// An itemTable is a stored list with a row for each item of one event, as a child table gives.
type itemTable struct {
	// sentList and keptList are paths up to an index.
	sentList, keptList string
	columns            [][]column
	items              int
}

// itemTables returns those that have several rows in this event, since only there can rows be mixed up or repeated.
func (c *comparer) itemTables(columns [][]column) (tables []itemTable) {
	for _, alike := range columns {
		if !alike[0].ofItems {
			continue
		}
		sent, _ := cutAtIndex(alike[0].sent)
		kept, inList := cutAtIndex(alike[0].kept)
		if !inList || !c.kept.hasAny(kept.list+"1") {
			continue
		}
		items := c.itemsListed(alike[0])
		if kept.index > 0 || items == 0 {
			continue
		}
		i := slices.IndexFunc(tables, func(t itemTable) bool { return t.sentList == sent.list && t.keptList == kept.list })
		if i < 0 {
			i, tables = len(tables), append(tables, itemTable{sentList: sent.list, keptList: kept.list, items: items})
		}
		tables[i].columns = append(tables[i].columns, alike)
	}
	return slices.DeleteFunc(tables, c.isAsSent)
}

// isAsSent spares the usual table, whose rows are the items in their order, a search of all rows for each item.
func (c *comparer) isAsSent(table itemTable) bool {
	for _, alike := range table.columns {
		sentPath, _ := cutAtIndex(alike[0].sent)
		keptPath, _ := cutAtIndex(alike[0].kept)
		for item := range table.items {
			sent, wasSent := c.sent.at(sentPath.at(item))
			kept, _ := c.kept.at(keptPath.at(item))
			if wasSent && !alike[0].form.whole().holds(sent.field(), kept.field()) {
				return false
			}
		}
	}
	return !c.kept.hasAny(table.keptList + strconv.Itoa(table.items))
}

// itemRows is where one item was found in a table.
type itemRows struct {
	rows []int
	// named means that an id or a title led to them, and not just amounts, which other rows could have by chance.
	named bool
	// astray, if set, is a value that the table has, but in no row with the item's other values.
	astray *column
}

// findRows goes by the values that the table has at all. One that it lacks is found by its column alone.
func (c *comparer) findRows(table itemTable, item int) (found itemRows) {
	for _, alike := range table.columns {
		alike = forItem(alike, item)
		rows, named := c.rowsHolding(alike)
		if len(rows) == 0 {
			continue
		}
		if found.rows != nil {
			rows = slices.DeleteFunc(rows, func(row int) bool {
				_, has := slices.BinarySearch(found.rows, row)
				return !has
			})
		}
		if len(rows) == 0 {
			found.astray = &alike[0]
			return found
		}
		found.rows, found.named = rows, found.named || named
	}
	return found
}

// rowsHolding returns them in order, and none for a value that a store may leave out.
func (c *comparer) rowsHolding(alike []column) (rows []int, named bool) {
	for _, column := range alike {
		sentLeaf, _ := c.sent.at(column.sent)
		sent := sentLeaf.field().datedAt(c.date)
		if sent.text == "" || sent.number == 0 {
			return nil, false
		}
		for _, kept := range c.kept.alongside(column.kept) {
			if column.form.whole().holds(sent, kept.field()) {
				place, _ := cutAtIndex(kept.path)
				rows, named = append(rows, place.index), named || sent.couldName()
			}
		}
	}
	slices.Sort(rows)
	return slices.Compact(rows), named
}

// checkTable tells of each value that lies in another item's row, and returns how many times over the table has its
// most repeated item.
func (c *comparer) checkTable(table itemTable, differs *difference) (copies int) {
	itemsOfRow := map[int][]int{}
	for item := range table.items {
		found := c.findRows(table, item)
		if found.astray != nil {
			kept, _ := cutAtIndex(found.astray.kept)
			c.tell(differs, column{sent: found.astray.sent, kept: kept.at(found.rows[0])})
		} else if found.named {
			for _, row := range found.rows {
				itemsOfRow[row] = append(itemsOfRow[row], item)
			}
		}
	}
	contents, alike := c.rowContents(table), map[string]int{}
	for row := range itemsOfRow {
		alike[contents[row]]++
	}
	for row, items := range itemsOfRow { // items that differ in nothing stored have the same rows
		if rows := alike[contents[row]]; rows > len(items) && !c.countsUnits(table, items, rows) {
			copies = max(copies, (rows+len(items)-1)/len(items))
		}
	}
	return copies
}

// rowContents leaves out the keys and dates that a store gives each row itself.
func (c *comparer) rowContents(table itemTable) map[int]string {
	contents := map[int]string{}
	for _, l := range c.kept.leaves {
		place, inList := cutAtIndex(l.path)
		if !inList || place.list != table.keptList {
			continue
		}
		isColumn := slices.ContainsFunc(table.columns, func(alike []column) bool { return alike[0].kept == place.at(0) })
		if isColumn || !c.rowKeys.has(l) && l.field().date.IsZero() {
			contents[place.index] += place.rest + "\x00" + l.text + "\x00"
		}
	}
	return contents
}

// countsUnits reports whether some number of these items, such as their quantity, comes to so many rows. A store may have
// a row for each unit.
func (c *comparer) countsUnits(table itemTable, items []int, rows int) bool {
	sums := map[string]float64{}
	for _, l := range c.sent.leaves {
		if place, inList := cutAtIndex(l.path); inList && place.list == table.sentList && slices.Contains(items, place.index) {
			sums[place.rest] += l.field().number
		}
	}
	for _, sum := range sums {
		if sum == float64(rows) {
			return true
		}
	}
	return false
}
