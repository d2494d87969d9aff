package binding

import (
	"errors"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/enstest/enstest/internal/protocol"
)

// Shape implements [Format].
func (f *File) Shape() protocol.Shape {
	if f.event == nil {
		return nil
	}
	return (*shape)(f.event)
}

// Restore moves each value of an event to the place that its $Name has in our own format, and leaves all else where it is.
func (f *File) Restore(written []byte) []byte {
	restored := written
	f.event.walk("", func(path string, value *sample) {
		if found := gjson.GetBytes(written, path); found.Exists() {
			top, _, _ := strings.Cut(path, ".")
			restored, _ = sjson.DeleteBytes(restored, top) // neither fails on a path of plain names
			restored, _ = sjson.SetRawBytes(restored, value.variable, []byte(found.Raw))
		}
	})
	return restored
}

// A shape is the sample of an event.
type shape sample

func header(event protocol.Event) values {
	return values{"EventId": event.ID, "EventType": event.Type, "EventDate": event.Date.Format(time.RFC3339)}
}

// Dress implements [protocol.Shape].
func (s *shape) Dress(event protocol.Event) []byte {
	given := header(event)
	(*sample)(s).walk("", func(_ string, value *sample) {
		if found := gjson.GetBytes(event.JSON, value.variable); value.conversion.kind == whole && found.Exists() {
			given[value.variable] = found.Raw
		}
	})
	written, _ := (*sample)(s).fill(make([]byte, 0, len(event.JSON)), given, nil)
	return written
}

// Stamp implements [protocol.Shape].
func (s *shape) Stamp(event protocol.Event) []byte {
	given, written := header(event), event.JSON
	(*sample)(s).walk("", func(path string, value *sample) {
		if raw, present := value.fill(nil, given, nil); present {
			if stamped, err := sjson.SetRawBytes(written, path, raw); err == nil { // it fails only where the event has a list in the way
				written = stamped
			}
		}
	})
	return written
}

// Identify implements [protocol.Shape].
func (s *shape) Identify(written []byte) (protocol.Event, error) {
	found := match{values: values{}}
	found.add((*sample)(s), gjson.ParseBytes(written), "event")
	// The clones keep a remembered id from pinning its whole page in memory.
	event := protocol.Event{ID: strings.Clone(found.values["EventId"]), Type: strings.Clone(found.values["EventType"]), Date: found.values.date("EventDate"), JSON: written}
	if found.malformed != "" {
		return event, errors.New(found.malformed)
	}
	return event, nil
}
