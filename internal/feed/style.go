package feed

import (
	"cmp"

	"github.com/enstest/enstest/internal/protocol"
)

// Style is how a feed's events are written, where that is not our own way. Its methods take a nil one.
type Style struct {
	// Shape, if set, is the wire format's.
	Shape protocol.Shape
	// samples, where a type has any, take turns in place of generated payloads.
	samples [len(Types)][]protocol.Event
}

// NewStyle takes samples as [Parse] returns them.
func NewStyle(shape protocol.Shape, samples []protocol.Event) (*Style, error) {
	if shape == nil && len(samples) == 0 {
		return nil, nil
	}
	s := &Style{Shape: shape}
	for _, sample := range samples {
		sample, _ = s.Identify(sample) // its id and date will be replaced
		kind, err := ParseType(sample.Type)
		if err != nil {
			return nil, err
		}
		s.samples[kind] = append(s.samples[kind], sample)
	}
	return s, nil
}

// Identify completes a user's own event from where the wire format keeps its id, type and date.
func (s *Style) Identify(event protocol.Event) (protocol.Event, error) {
	if s == nil || s.Shape == nil {
		return event, nil
	}
	found, err := s.Shape.Identify(event.JSON)
	return protocol.Event{ID: cmp.Or(event.ID, found.ID), Type: cmp.Or(event.Type, found.Type), Date: cmp.Or(event.Date, found.Date), JSON: event.JSON}, err
}

// stamp returns a user's own event with its id, type and date.
func (s *Style) stamp(event protocol.Event) []byte {
	if s == nil || s.Shape == nil {
		return withHeader(event)
	}
	return s.Shape.Stamp(event)
}

// write returns the JSON of the event at a position, which has been generated in our own way.
func (s *Style) write(event protocol.Event, position int64) []byte {
	kind, _ := TypeIndex(event.Type)
	switch {
	case s == nil:
		return event.JSON
	case len(s.samples[kind]) > 0:
		event.JSON = s.samples[kind][position%int64(len(s.samples[kind]))].JSON
		return s.stamp(event)
	case s.Shape != nil:
		return s.Shape.Dress(event)
	}
	return event.JSON
}
