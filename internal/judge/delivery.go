package judge

import (
	"fmt"
	"strings"

	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/text"
)

const (
	maxTraced     = 20
	maxTracePages = 5
)

// delivery sets what was stored against what was sent and due.
type delivery struct {
	Summary
	ledger  history.Ledger
	entries []history.Entry
}

func (d delivery) findings() []Finding {
	copies := make(map[string]int32, len(d.ledger.Stored))
	for _, id := range d.ledger.Stored {
		copies[id]++
	}
	missed := Finding{Rule: MissedEvent, Count: max(d.ledger.Due.To-d.ledger.Due.From, 0)}
	duplicate, unknown := Finding{Rule: DuplicateEvent}, Finding{Rule: UnknownEvent}
	due, accounted := missed.Count, 0
	for _, stretch := range d.ledger.Events {
		for i, id := range stretch.IDs {
			position, stored := stretch.From+int64(i), copies[id]
			if stored > 0 && d.Sent.Has(position) {
				accounted += int(stored)
			}
			if stored > 1 && int(stored) > d.copiesAllowed(position) {
				duplicate.Count++
				d.trace(&duplicate, id, position)
			}
			if !d.ledger.Due.Has(position) {
				continue
			}
			if stored > 0 {
				missed.Count--
			} else {
				d.trace(&missed, id, position)
			}
		}
	}
	var findings []Finding
	if missed.Count > 0 && !d.cutShort {
		missed.What = fmt.Sprintf("the store lacks %d of the %s due", missed.Count, text.Count(due, "event"))
		missed.Seq, missed.Cause = d.explainMissed(missed.Events)
		findings = append(findings, missed)
	}
	if duplicate.Count > 0 {
		duplicate.What = "the store has more than one copy of " + text.Count(duplicate.Count, "event")
		duplicate.Seq, duplicate.Cause = d.explainDuplicate(duplicate.Events[0])
		findings = append(findings, duplicate)
	}
	if unknown.Count = int64(len(d.ledger.Stored) - accounted); unknown.Count > 0 {
		findings = append(findings, d.describeUnknown(unknown))
	}
	if len(d.ledger.Changed) > 0 {
		findings = append(findings, d.describeChanged())
	}
	return findings
}

func (d delivery) copiesAllowed(position int64) int {
	allowed := 1
	for _, replay := range d.replays {
		if d.Promise.AtLeastOnce && replay.Has(position) {
			allowed++
		}
	}
	return allowed
}

func (d delivery) trace(f *Finding, id string, position int64) {
	if len(f.Events) == maxTraced {
		return
	}
	trace := Trace{ID: id, Number: position + 1, Unsent: !d.Sent.Has(position)}
	for i := range d.entries {
		if e := &d.entries[i]; e.EventType == d.eventType && e.Page().Has(position) && len(trace.Pages) < maxTracePages {
			trace.Pages = append(trace.Pages, e.Seq)
		}
	}
	f.Events = append(f.Events, trace)
}

// sentPositions maps each id that was sent to its position. Only a finding needs it.
func (d delivery) sentPositions() map[string]int64 {
	sent := map[string]int64{}
	for _, stretch := range d.ledger.Events {
		for i, id := range stretch.IDs {
			if position := stretch.From + int64(i); d.Sent.Has(position) {
				sent[id] = position
			}
		}
	}
	return sent
}

func (d delivery) describeUnknown(f Finding) Finding {
	sent := d.sentPositions()
	for _, id := range d.ledger.Stored {
		if _, known := sent[id]; !known && len(f.Events) < maxTraced {
			f.Events = append(f.Events, Trace{ID: id})
		}
	}
	f.What = "the store has " + text.Count(f.Count, "line") + " matching no event that was sent"
	f.Cause = "The client appends to a line that a crash left unfinished, writes JSON that is not valid UTF-8, changes EventIds, " +
		"or stores part of a broken reply. Cut off a torn last line on start, and store each EventId unchanged."
	return f
}

func (d delivery) describeChanged() Finding {
	first, sent := d.ledger.Changed[0], d.sentPositions()
	f := Finding{
		Rule: CorruptEvent, Count: int64(len(d.ledger.Changed)), Diff: first.Diff,
		What: fmt.Sprintf("the store has %s changed, the first in %s", text.Count(len(d.ledger.Changed), "event"), strings.Join(first.Fields, ", ")),
		Cause: "The client alters what it stores. Check text encodings (UTF-8), escaping, column lengths, time zones, " +
			"and money kept as a float.",
	}
	for _, change := range d.ledger.Changed {
		d.trace(&f, change.ID, sent[change.ID])
	}
	if pages := f.Events[0].Pages; len(pages) > 0 {
		f.Seq = pages[0]
	}
	return f
}
