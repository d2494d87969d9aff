package feed

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/protocol"
)

const maxStored = 1_000_000

// Store appends users' own events, or none of them if one is wrong. An event with no ID gets one, and one with no Date
// is dated now; their JSON then gains the field.
func (f *Feed) Store(events []protocol.Event) ([]protocol.Event, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.ids)+len(events) > maxStored {
		return nil, fmt.Errorf("a feed holds at most %d custom events", maxStored)
	}
	now := f.now()
	var latest [len(Types)]time.Time
	for kind := range Types {
		if end := f.length(kind, now); end > 0 {
			latest[kind] = f.header(kind, end-1).Date
		}
	}
	var byType [len(Types)][]protocol.Event
	completed := make([]protocol.Event, len(events))
	ids := make(map[string]bool, len(events))
	for i, event := range events {
		event, unreadable := f.Style.Identify(event)
		kind, err := ParseType(event.Type)
		if err = cmp.Or(unreadable, err); err != nil {
			return nil, err
		}
		event.Type = Types[kind].EventType
		event.Date = cmp.Or(event.Date, now).Truncate(time.Second).UTC()
		if event.ID == "" {
			event.ID = run{key: ^f.seed}.id(&Types[kind], int64(len(f.ids)+i))
		}
		switch {
		case f.ids[event.ID] || ids[event.ID]:
			return nil, fmt.Errorf("EventId %q is used twice", event.ID)
		case event.Date.After(now):
			return nil, fmt.Errorf("event %q is dated %s, which is in the future", event.ID, event.Date.Format(time.RFC3339))
		case event.Date.Before(latest[kind]):
			return nil, fmt.Errorf("event %q is dated before the feed's last one (%s), and dates never decrease; leave EventDate out to use the present",
				event.ID, latest[kind].Format(time.RFC3339))
		}
		if stamped := f.Style.stamp(event); !bytes.Equal(stamped, event.JSON) { // feeds share what is complete already
			event.JSON = stamped
		}
		ids[event.ID], latest[kind] = true, event.Date
		byType[kind], completed[i] = append(byType[kind], event), event
	}
	maps.Copy(f.ids, ids)
	defer f.interruptLive(now)()
	for kind, stored := range byType {
		f.segments[kind] = append(f.segments[kind], segment{first: f.length(kind, now), stored: stored})
	}
	return completed, nil
}

// Hold makes exactly these a type's events, unchecked and unchanged. None shows until it is released.
func (f *Feed) Hold(kind int, events []protocol.Event) {
	f.segments[kind], f.released[kind] = []segment{{stored: events}}, 0
}

// withHeader returns the event's JSON with the three required fields first, as the WSDL orders them.
func withHeader(event protocol.Event) []byte {
	line := gjson.AppendJSONString([]byte(`{"EventId":`), event.ID)
	line = fmt.Appendf(line, `,"EventType":"%s","EventDate":"%s"`, event.Type, event.Date.Format(time.RFC3339))
	for key, value := range gjson.ParseBytes(event.JSON).ForEach {
		if headerField(key.Str) == "" {
			line = fmt.Appendf(line, ",%s:%s", key.Raw, value.Raw)
		}
	}
	return append(line, '}')
}
