package ledger

import (
	"slices"
	"strings"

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

func (p place) isNewVersion() bool {
	kind, _ := feed.TypeIndex(p.stream.EventType)
	first, _ := p.stream.Feed.Versions(kind, p.position)
	return first != p.position
}

// version picks the one that a line stands for, by the values that only one version has. Lines that show none get the
// benefit of the doubt: the first is taken for the latest version that was sent, and the second for the one before.
func (p place) version(l line, unshown map[string]int, shown *int) place {
	if l.object {
		old, latest, kept := fieldsOfJSON(string(p.event().JSON)), fieldsOfJSON(string(p.later.event().JSON)), fieldsOfJSON(l.text)
		hasOld, hasNew := changesHeld(kept, old, latest), changesHeld(kept, latest, old)
		if len(hasOld)+len(hasNew) > 0 {
			// A line that has some changed field only as it was has not been brought up to date.
			if *shown++; slices.ContainsFunc(hasOld, func(path string) bool { return !slices.Contains(hasNew, path) }) {
				return p
			}
			return *p.later
		}
	}
	if unshown[p.id]++; unshown[p.id] == 2 || !p.stream.Sent.Has(p.later.position) {
		return p
	}
	return *p.later
}

// changesHeld returns the paths of the values that a stored object has, of those which the one version has and the other
// lacks. Small numbers prove nothing.
func changesHeld(kept, version, other []field) (paths []string) {
	within := func(fields []field, own field) bool {
		return slices.ContainsFunc(fields, func(f field) bool { return unchanged.holds(own, f) || strings.EqualFold(own.text, f.text) })
	}
	for _, own := range version {
		if own.kind == gjson.String && !within(other, own) && within(kept, own) {
			paths = append(paths, own.path)
		}
	}
	return paths
}
