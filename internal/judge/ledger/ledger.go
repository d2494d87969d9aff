// Package ledger reads what a client stored, and sets it against the feeds.
package ledger

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

// Stream is what a store is set against, for one stream.
type Stream struct {
	protocol.Stream
	Feed  feed.Events
	Sent  protocol.Ranges
	Due   protocol.Range
	Token string // where there are several accounts
}

// Reader reads a store. Orders should come before other types in its Streams.
type Reader struct {
	Streams []Stream
	// Key is the field that identifies an event in the store. It defaults to IDField, the name of an EventId on the wire.
	Key, IDField string
	// Mixed means that the store is a client's output, in which lines that are no events are passed over. Path, if set,
	// leads to the events inside each object.
	Mixed bool
	Path  string
	// Printed means that the store is the output of a command which has finished.
	Printed bool
	// Private keeps values out of the ledger, since they may be a real buyer's.
	Private bool
	// Dated lists each event's date too.
	Dated bool
	// Began is when the client began. A later date in the store may come from its own clock.
	Began time.Time
}

const (
	// Of a stretch that was due but never sent, the ledger names this many events.
	namedUnsent = 100
	maxListed   = 5_000_000
)

// A place is where an event lies.
type place struct {
	stream   *Stream
	position int64
	id       string
	// later, if set, is the event's new version.
	later *place
}

func (p place) event() protocol.Event {
	kind, _ := feed.TypeIndex(p.stream.EventType)
	return p.stream.Feed.Read(kind, p.position, p.position+1)[0]
}

// A row is a stored object, and the event that it stands for.
type row struct {
	place
	object string
}

// Count returns a ledger in which no field is compared, which is enough to tell what is lacking.
func (r Reader) Count(store []byte) (protocol.Ledger, error) {
	ledger, _, err := r.match(store)
	return ledger, err
}

// Read returns the whole ledger. Along with an error, it still lists the feeds.
func (r Reader) Read(store []byte) (protocol.Ledger, error) {
	ledger, rows, err := r.match(store)
	for _, kind := range feed.Types {
		var ofType []row
		for _, row := range rows {
			if row.stream.EventType == kind.EventType {
				ofType = append(ofType, row)
			}
		}
		r.compare(&ledger, ofType)
	}
	for _, row := range rows {
		holdsToken := func(s Stream) bool { return s.Token != "" && strings.Contains(row.object, s.Token) }
		if !holdsToken(*row.stream) && slices.ContainsFunc(r.Streams, holdsToken) {
			ledger.Crossed = append(ledger.Crossed, row.id)
		}
	}
	return ledger, cmp.Or(err, checkOneRowEach(rows))
}

func (r Reader) match(store []byte) (ledger protocol.Ledger, rows []row, err error) {
	r.IDField = cmp.Or(r.IDField, EventID)
	r.Key = cmp.Or(r.Key, r.IDField)
	places := map[string]place{}
	for i := range r.Streams {
		listing, err := r.list(&r.Streams[i], places)
		if ledger.Feeds = append(ledger.Feeds, listing); err != nil {
			return ledger, nil, err
		}
	}
	lines, err := parse(store, r.Printed)
	unshown := map[string]int{}
	if r.Mixed {
		lines = r.sift(lines, places)
	}
	for _, line := range lines {
		found, known := lookUp(line.text, places)
		if line.object && line.text[0] == '{' {
			found, known = r.identify(gjson.Parse(line.text), places)
		}
		if found.later != nil {
			found = found.version(line, unshown, &ledger.Versioned)
		}
		if !known {
			if err := r.checkFormat(line, places); err != nil {
				return ledger, nil, err
			}
			found.id = r.describeUnknown(line)
		} else if line.object {
			rows = append(rows, row{found, line.text})
		}
		ledger.Stored = append(ledger.Stored, found.id)
	}
	return ledger, rows, err
}

// list also enters each event in places, under its id and its key.
func (r Reader) list(s *Stream, places map[string]place) (protocol.Listing, error) {
	listing, listed := protocol.Listing{Stream: s.Stream, Due: s.Due}, slices.Clone(s.Sent)
	total := int64(len(places))
	for _, sent := range append(slices.Clone(s.Sent), protocol.Range{From: s.Due.From, To: s.Due.From}) {
		from := max(sent.To, s.Due.From)
		listed.Add(protocol.Range{From: from, To: min(from+namedUnsent, s.Due.To)})
		total += sent.To - sent.From
	}
	if total > maxListed {
		return listing, fmt.Errorf("%d events were sent, and a verdict covers at most %d", total, maxListed)
	}
	kind, _ := feed.TypeIndex(s.EventType)
	listing.Replaced = addVersions(&listed, s.Feed, kind)
	defer linkVersions(listing.Replaced, s.Feed, kind, places)
	for _, span := range listed {
		stretch := protocol.Stretch{From: span.From}
		for position := span.From; position < span.To; position++ {
			event := s.Feed.Header(kind, position) // far cheaper than its JSON
			at := place{stream: s, position: position, id: event.ID}
			places[event.ID], stretch.IDs = at, append(stretch.IDs, event.ID)
			if r.Dated {
				stretch.Dates = append(stretch.Dates, event.Date.Unix())
			}
			if r.Key == r.IDField {
				continue
			}
			// A claim has the key of the item that it concerns, and a store that goes by that key means the item.
			key := KeyOf(at.event(), r.Key)
			if other, taken := places[key]; key != "" && !taken {
				places[key] = at
			} else if key == "" && kind == feed.Orders || other.stream == s && other != at {
				return listing, fmt.Errorf("--delivered-key %s is not a field that every event sent has a value of its own for, as those of ENS have for OrderItemId", r.Key)
			}
		}
		listing.Events = append(listing.Events, stretch)
	}
	return listing, nil
}

// identify goes by the key's name, and failing that by any value that is an event's id or key.
func (r Reader) identify(object gjson.Result, places map[string]place) (place, bool) {
	for _, name := range []string{r.IDField, r.Key} {
		if found, known := lookUp(findField(object, name).String(), places); known {
			return found, true
		}
	}
	leaves := flatten(object, nil)
	for _, field := range leaves {
		if found, known := places[field.text]; known {
			return found, true
		}
	}
	for _, field := range leaves {
		if found, known := lookUp(field.text, places); known {
			return found, true
		}
	}
	return place{}, false
}

var idPrefix = regexp.MustCompile(`^[A-Za-z][\w.-]{0,30}?[:/#|_-]`)

// lookUp also knows an id that has the name of its source before it, as in amazon:E123.
func lookUp(id string, places map[string]place) (place, bool) {
	found, known := places[id]
	for parts := 0; !known && parts < 3 && idPrefix.MatchString(id); parts++ {
		id = idPrefix.ReplaceAllString(id, "")
		found, known = places[id]
	}
	return found, known
}

func (r Reader) describeUnknown(line line) string {
	switch {
	case r.Private:
		return "line " + strconv.Itoa(line.number)
	case line.object:
		line.text = findField(gjson.Parse(line.text), r.Key).String()
	}
	return words.Clip(line.text, 80)
}
