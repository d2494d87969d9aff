// Package stored reads what a client stored, and sets it against the feed.
package stored

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/text"
)

// MaxBytes bounds what is read of a store.
const MaxBytes = 64 << 20

// EventID is the default key.
const EventID = "EventId"

const (
	maxLines     = 3_000_000
	maxLineDepth = 64
)

// Line is one stored event.
type Line struct {
	Number int
	// Key is the value that identifies the event, or the whole of a line that has none.
	Key string
	// Object is the line's JSON, if it is an object.
	Object string
}

// Parse splits a store into lines, each the value of key or a JSON object that has it. An unterminated last line is
// not stored.
func Parse(store []byte, key string) ([]Line, error) {
	source := text.UnixLines(store)
	if strings.Count(source, "\n") > maxLines {
		return nil, fmt.Errorf("it has more than the limit of %d lines", maxLines)
	}
	var lines []Line
	number := 0
	for raw := range strings.Lines(source) {
		number++
		content := strings.TrimSpace(raw)
		if content == "" || !strings.HasSuffix(raw, "\n") {
			continue
		}
		line := Line{Number: number, Key: content}
		switch opener := content[0]; {
		case opener != '{' && opener != '"' && opener != '[':
		case content == "{" || content == "[":
			return nil, fmt.Errorf("line %d: the JSON is spread over several lines; print one event per line", number)
		case !json.Valid([]byte(content)): // a torn line, which is for the judge
		case opener == '"':
			line.Key = gjson.Parse(content).Str
		case opener == '[':
			return nil, fmt.Errorf("line %d is a JSON array; print one event per line", number)
		default:
			value := findField(gjson.Parse(content), key)
			if !value.Exists() {
				return nil, fmt.Errorf("line %d has no field %s; store it, or name another unique field with --delivered-key", number, key)
			}
			line.Key, line.Object = value.String(), content
		}
		lines = append(lines, line)
	}
	return lines, nil
}

// findField finds a field by name, in the object itself or else in the objects inside it. Of a dotted path, the last name
// counts, so that a store may flatten an event.
func findField(object gjson.Result, path string) gjson.Result {
	return field(object, path[strings.LastIndexByte(path, '.')+1:], maxLineDepth)
}

func field(object gjson.Result, name string, depth int) gjson.Result {
	var inner []gjson.Result
	var alike gjson.Result
	for key, value := range object.ForEach {
		switch {
		case key.Str == name:
			return value
		case text.SameName(key.Str, name):
			alike = value
		case value.IsObject() && depth > 0:
			inner = append(inner, value)
		}
	}
	for i := 0; i < len(inner) && !alike.Exists(); i++ {
		alike = field(inner[i], name, depth-1)
	}
	return alike
}
