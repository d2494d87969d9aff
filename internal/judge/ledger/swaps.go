package ledger

import (
	"strings"

	"github.com/enstest/enstest/internal/input"
)

// markSwaps finds two columns that each bear the name of the other's field, as when values are bound to a statement in
// the wrong order. One such name alone may be the store's own word.
func markSwaps(columns [][]column) {
	misnamed := func(c, as column) bool {
		name := input.Fold(c.kept)
		return strings.Contains(name, input.Fold(lastName(as.sent))) && !strings.Contains(name, input.Fold(lastName(c.sent)))
	}
	var renamed [][]column
	for _, alike := range columns {
		// Of fields that the sample cannot tell apart, the column may well hold the one that it is named for.
		if len(alike) == 1 && !alike[0].namedAlike() {
			renamed = append(renamed, alike)
		}
	}
	for _, a := range renamed {
		for _, b := range renamed {
			if misnamed(a[0], b[0]) && misnamed(b[0], a[0]) {
				a[0].namedFor = b[0].sent
			}
		}
	}
}
