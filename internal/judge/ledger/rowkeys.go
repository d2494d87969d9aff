package ledger

import (
	"strconv"
	"strings"

	"github.com/enstest/enstest/internal/input"
)

// rowKeys knows the ids and numbers that a store gives each row of a list. A name does not tell: account_id and paid say
// something about a row, and they show it by having a value that another event has too, without counting the rows.
type rowKeys struct {
	// All paths are without their indexes.
	shared map[string]bool
	// firstIn has the event in which a path first had a value.
	firstIn  map[[2]string]string
	counters map[string]*counter
}

// A counter is a field that may number the rows of each list, as line_no does.
type counter struct {
	first, rows, lists, longest int
	miscounts                   bool
}

// counts asks for much, since rows numbered 1 and 2, or alike in every list, could as well be a debit and a credit.
func (c *counter) counts() bool { return !c.miscounts && c.longest > 2 && c.rows < c.lists*c.longest }

func newRowKeys() rowKeys {
	return rowKeys{map[string]bool{}, map[[2]string]string{}, map[string]*counter{}}
}

func namedAsKey(l leaf) bool { return strings.HasSuffix(input.Fold(l.path), "id") }

func (k rowKeys) see(eventID string, l leaf) {
	place, inList := cutAtIndex(l.path)
	if !inList {
		return
	}
	path := withoutDigits(l.path)
	if k.count(path, place.index, l.text); !namedAsKey(l) {
		return
	}
	if first, seen := k.firstIn[[2]string{path, l.text}]; !seen {
		k.firstIn[[2]string{path, l.text}] = eventID
	} else if first != eventID {
		k.shared[path] = true
	}
}

func (k rowKeys) count(path string, row int, value string) {
	number, err := strconv.Atoi(value)
	c := k.counters[path]
	if c == nil {
		c = &counter{first: number - row}
		k.counters[path] = c
	}
	if c.rows++; row == 0 {
		c.lists++
	}
	c.longest, c.miscounts = max(c.longest, row+1), c.miscounts || err != nil || number != c.first+row
}

func (k rowKeys) has(l leaf) bool {
	path := withoutDigits(l.path)
	if c := k.counters[path]; c != nil && c.counts() {
		return true
	}
	return namedAsKey(l) && !k.shared[path]
}
