package stored

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/text"
)

// Books is what a store is set against.
type Books struct {
	Feed *feed.Feed
	Kind int
	Sent history.Ranges
	Due  history.Range
	// Key is the field that identifies an event in the store.
	Key string
	// Private keeps values out of the ledger, since they may be a real buyer's.
	Private bool
}

const (
	// Of a stretch that was due but never sent, the ledger names this many events.
	namedUnsent = 100
	maxListed   = 5_000_000
	readBatch   = 1024
)

// Ledger prepares the stored lines for the judge.
func (b Books) Ledger(lines []Line) (history.Ledger, error) {
	ledger := history.Ledger{Due: b.Due, Stored: make([]string, len(lines))}
	listed := slices.Clone(b.Sent)
	var total int64
	for _, sent := range append(slices.Clone(b.Sent), history.Range{To: b.Due.From, From: b.Due.From}) {
		from := max(sent.To, b.Due.From)
		listed.Add(history.Range{From: from, To: min(from+namedUnsent, b.Due.To)})
		total += sent.To - sent.From
	}
	if total > maxListed {
		return ledger, fmt.Errorf("%d events were sent, and a verdict covers at most %d", total, maxListed)
	}
	// Making an event's JSON costs far more than its id, so it is done only when the store calls for it.
	needsJSON := b.Key != EventID || b.Private || slices.ContainsFunc(lines, func(l Line) bool { return l.Object != "" })
	linesByKey := map[string][]int{}
	for i, line := range lines {
		ledger.Stored[i] = line.Key
		if needsJSON {
			linesByKey[line.Key] = append(linesByKey[line.Key], i)
			ledger.Stored[i] = b.unknown(line)
		}
	}
	keys := map[string]bool{}
	for _, r := range listed {
		stretch := history.Stretch{From: r.From, IDs: make([]string, 0, r.To-r.From)}
		for position := r.From; position < r.To && !needsJSON; position++ {
			stretch.IDs = append(stretch.IDs, b.Feed.Header(b.Kind, position).ID)
		}
		for from := r.From; from < r.To && needsJSON; from += readBatch {
			for _, event := range b.Feed.Read(b.Kind, from, min(from+readBatch, r.To)) {
				stretch.IDs = append(stretch.IDs, event.ID)
				key := KeyOf(event, b.Key)
				if b.Key != EventID {
					if key == "" || keys[key] {
						return ledger, fmt.Errorf("--delivered-key %s is not a field that every event has a value of its own for; try OrderItemId", b.Key)
					}
					keys[key] = true
				}
				b.match(&ledger, event, lines, linesByKey[key])
			}
		}
		ledger.Events = append(ledger.Events, stretch)
	}
	return ledger, nil
}

// KeyOf returns the value by which a store knows the event.
func KeyOf(event ens.Event, key string) string {
	if key == EventID {
		return event.ID
	}
	return findField(gjson.ParseBytes(event.JSON), key).String()
}

func (b Books) unknown(line Line) string {
	if b.Private {
		return "line " + strconv.Itoa(line.Number)
	}
	return text.Clip(line.Key, 80)
}

func (b Books) match(ledger *history.Ledger, event ens.Event, lines []Line, copies []int) {
	changed := false
	for _, i := range copies {
		ledger.Stored[i] = event.ID
		if lines[i].Object == "" || changed {
			continue
		}
		fields, diff := compare(string(event.JSON), lines[i].Object)
		if b.Private || len(ledger.Changed) > 0 {
			diff = ""
		}
		if changed = len(fields) > 0; changed {
			ledger.Changed = append(ledger.Changed, history.Change{ID: event.ID, Fields: fields, Diff: diff})
		}
	}
}
