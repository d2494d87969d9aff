package feed

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/protocol"
)

const (
	maxEventBytes = 128 << 10
	maxEventDepth = 32
)

// Parse reads users' events: JSON objects one after another, an array of them, or saved pages.
// EventId, EventType and EventDate are optional. Errors name the line.
func Parse(data []byte) ([]protocol.Event, error) {
	var events []protocol.Event
	lineAt := func(offset int64) int { return 1 + bytes.Count(data[:min(int(offset), len(data))], []byte("\n")) }
	decoder := json.NewDecoder(bytes.NewReader(data))
	for {
		var raw json.RawMessage
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return events, nil
		}
		if err != nil {
			// Parsing the rest on its own gives an offset that does not depend on the decoder's buffering.
			offset := decoder.InputOffset()
			if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(data[offset:], &raw)); ok {
				offset += syntax.Offset - 1
			}
			return nil, fmt.Errorf("line %d: not JSON: %w", lineAt(offset), err)
		}
		start := decoder.InputOffset() - int64(len(raw))
		items := eventsOfPage(gjson.ParseBytes(raw))
		if !items.IsArray() {
			items = gjson.Parse("[" + items.Raw + "]")
		}
		for _, item := range items.ForEach {
			event, err := parseEvent(item)
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", lineAt(start+int64(bytes.Index(raw, []byte(item.Raw)))), err)
			}
			events = append(events, event)
		}
	}
}

// eventsOfPage returns anything else as it is. An event may well have a list named Events, so a page is known by having
// that alone, or beside a page's other fields.
func eventsOfPage(value gjson.Result) gjson.Result {
	events, keys, paged := value, 0, false
	for key, inner := range value.ForEach {
		if keys++; input.SameName(key.Str, "Events") && inner.IsArray() {
			events = inner
		}
		paged = paged || input.SameName(key.Str, "PagingCookie") || input.SameName(key.Str, "MorePagesAvailable")
	}
	if keys == 1 || paged {
		return events
	}
	return value
}

// headerField returns the required field that the key spells, if any.
func headerField(key string) string {
	for _, field := range []string{"EventId", "EventType", "EventDate"} {
		if input.SameName(key, field) {
			return field
		}
	}
	return ""
}

func parseEvent(item gjson.Result) (protocol.Event, error) {
	switch {
	case !item.IsObject():
		return protocol.Event{}, errors.New("an event must be a JSON object")
	case len(item.Raw) > maxEventBytes:
		return protocol.Event{}, fmt.Errorf("an event is larger than the limit of %d KiB", maxEventBytes>>10)
	case input.DeeperThan(item, maxEventDepth):
		return protocol.Event{}, fmt.Errorf("an event is nested more than %d deep", maxEventDepth)
	}
	var line bytes.Buffer
	err := json.Compact(&line, []byte(item.Raw))
	event := protocol.Event{JSON: line.Bytes()}
	for key, value := range item.ForEach {
		field, spelled := headerField(key.Str), strings.TrimSpace(value.String())
		switch {
		case field == "" || spelled == "":
		case value.Type == gjson.JSON || strings.ContainsAny(spelled, "\r\n"):
			return protocol.Event{}, fmt.Errorf("%s must be one line of text", field)
		case field == "EventId":
			event.ID = spelled
		case field == "EventType":
			event.Type = strings.ToLower(spelled)
		default:
			if event.Date, err = input.Date(spelled); err != nil {
				return protocol.Event{}, fmt.Errorf("EventDate: %w", err)
			}
		}
	}
	return event, err
}
