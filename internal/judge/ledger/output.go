package ledger

import (
	"slices"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/input"
)

// sift picks the events out of a client's output: from arrays and envelopes, and from between its log lines.
func (r Reader) sift(lines []line, places map[string]place) (events []line) {
	for _, l := range lines {
		if _, known := places[l.text]; known && r.Path == "" {
			events = append(events, l)
		}
		if !l.object {
			continue
		}
		for _, envelope := range gjson.Parse(l.text).Array() {
			if r.Path != "" {
				envelope = envelope.Get(r.Path)
			}
			for _, item := range envelope.Array() {
				if item.IsObject() && r.hasKey(item) && !isLogRecord(item) {
					events = append(events, line{l.number, item.Raw, true})
				}
			}
		}
	}
	return events
}

// hasKey does not look far inside, or a saved state or a reply that was logged would count as the events that it names.
func (r Reader) hasKey(object gjson.Result) bool {
	return hasField(object, lastName(r.Key)) || object.Get(r.Key).Exists()
}

// isLogRecord knows structured logging by its level and message.
func isLogRecord(object gjson.Result) bool {
	return hasField(object, "level", "severity", "lvl", "levelname", "log.level", "log_level") && hasField(object, "msg", "message", "event")
}

func hasField(object gjson.Result, names ...string) bool {
	for key := range object.ForEach {
		if slices.ContainsFunc(names, func(name string) bool { return input.SameName(name, key.Str) }) {
			return true
		}
	}
	return false
}
