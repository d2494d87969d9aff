package ledger

import (
	"strings"

	"github.com/enstest/enstest/internal/input"
)

// rowKeys knows the ids that a store gives each row of a list. A name does not tell: account_id and paid say something
// about a row, and they show it by having a value that another event has too.
type rowKeys struct {
	shared map[string]bool // by path, without its indexes
	// firstIn has the event in which a path first had a value.
	firstIn map[[2]string]string
}

func newRowKeys() rowKeys { return rowKeys{map[string]bool{}, map[[2]string]string{}} }

func namedAsKey(l leaf) bool { return strings.HasSuffix(input.Fold(l.path), "id") }

func (k rowKeys) see(eventID string, l leaf) {
	if _, inList := cutAtIndex(l.path); !inList || !namedAsKey(l) {
		return
	}
	path := withoutDigits(l.path)
	if first, seen := k.firstIn[[2]string{path, l.text}]; !seen {
		k.firstIn[[2]string{path, l.text}] = eventID
	} else if first != eventID {
		k.shared[path] = true
	}
}

func (k rowKeys) has(l leaf) bool { return namedAsKey(l) && !k.shared[withoutDigits(l.path)] }
