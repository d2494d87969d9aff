package ledger

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/protocol"
)

// addVersions lists both versions of each listed event that has changed, and returns the new position of each old one.
func addVersions(listed *protocol.Ranges, events feed.Events, kind int) (replaced map[int64]int64) {
	for _, span := range slices.Clone(*listed) {
		for position := span.From; position < span.To; position++ {
			first, latest := events.Versions(kind, position)
			if first == latest {
				continue
			} else if replaced == nil {
				replaced = map[int64]int64{}
			}
			replaced[first] = latest
			listed.Add(protocol.Range{From: first, To: first + 1})
			listed.Add(protocol.Range{From: latest, To: latest + 1})
		}
	}
	return replaced
}

// linkVersions makes each name of an event that changed lead to both versions.
func linkVersions(replaced map[int64]int64, events feed.Events, kind int, places map[string]place) {
	byID := map[string]*place{}
	for first, latest := range replaced {
		byID[events.Header(kind, first).ID] = new(places[events.Header(kind, latest).ID])
	}
	for name, at := range places {
		if len(byID) == 0 {
			break
		} else if at.later = byID[at.id]; at.later != nil {
			places[name] = at
		}
	}
}

// version picks the one that a line stands for, by the values that only one version has. Lines that show none get the
// benefit of the doubt: the first is taken for the latest version that was sent, and the second for the one before.
func (p place) version(l line, unshown map[string]int, shown *int) place {
	if l.object {
		old, latest, kept := fieldsOfJSON(string(p.event().JSON)), fieldsOfJSON(string(p.later.event().JSON)), fieldsOfJSON(l.text)
		if isLatest := holdsOwn(kept, latest, old); isLatest || holdsOwn(kept, old, latest) {
			if *shown++; isLatest {
				return *p.later
			}
			return p
		}
	}
	if unshown[p.id]++; unshown[p.id] == 2 || !p.stream.Sent.Has(p.later.position) {
		return p
	}
	return *p.later
}

// holdsOwn reports whether a stored object has a value of the one version that the other lacks. Small numbers prove nothing.
func holdsOwn(kept, version, other []field) bool {
	within := func(fields []field, own field) bool {
		return slices.ContainsFunc(fields, func(f field) bool { return unchanged.holds(own, f) })
	}
	return slices.ContainsFunc(version, func(own field) bool { return own.kind == gjson.String && !within(other, own) && within(kept, own) })
}
