package ledger

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

// MaxBytes bounds what is read of a store.
const MaxBytes = 256 << 20

// EventID is the default key.
const EventID = "EventId"

const (
	maxLines     = 6_000_000
	maxLineBytes = 1 << 20
	maxLineDepth = 64
	// Looking for the end of an object that has none can read far, so that is tried only so often.
	maxMisses = 20
)

// A line is a JSON object, or else the text that stands for an event.
type line struct {
	number int
	text   string
	object bool
}

// parse leaves out a last line with no newline, which a crash may have left unfinished. A command that has finished
// printed all that it meant to, unless it was copying out such a file.
func parse(store []byte, printed bool) (lines []line, err error) {
	source := input.UnixLines(store)
	if strings.Count(source, "\n") > maxLines {
		return nil, fmt.Errorf("it has more than the limit of %d lines", maxLines)
	}
	for number, misses := 1, 0; source != ""; {
		raw := source[:cmp.Or(strings.IndexByte(source, '\n')+1, len(source))]
		text := strings.TrimSpace(raw)
		if len(text) > maxLineBytes {
			return nil, fmt.Errorf("line %d is longer than the limit of %d MiB", number, maxLineBytes>>20)
		}
		isJSON := text != "" && strings.ContainsAny(text[:1], `{["`) && gjson.Valid(text)
		if !isJSON && (strings.HasPrefix(text, "{") || strings.HasPrefix(text, "[{") || text == "[") && misses < maxMisses {
			if whole := objectAt(source); whole != "" {
				raw, text, isJSON = whole, strings.TrimSpace(whole), true
			} else {
				misses++
			}
		}
		at := number
		source, number = source[len(raw):], number+strings.Count(raw, "\n")
		switch {
		case text == "":
			continue
		case !strings.HasSuffix(raw, "\n") && (!printed || text[0] == '{' && !isJSON):
			continue
		case isJSON && text[0] == '"':
			text, isJSON = gjson.Parse(text).Str, false
		}
		lines = append(lines, line{at, text, isJSON}.split()...)
	}
	return lines, nil
}

// split takes an array of objects, which is how some databases print their rows, for a line with each.
func (l line) split() (lines []line) {
	if !l.object || l.text[0] != '[' {
		return []line{l}
	}
	for _, item := range gjson.Parse(l.text).Array() {
		if !item.IsObject() {
			return []line{l}
		}
		lines = append(lines, line{l.number, item.Raw, true})
	}
	return lines
}

// objectAt returns the whole lines of an object that is spread over several, as in a store that keeps replies as they came.
func objectAt(source string) string {
	decoder := json.NewDecoder(strings.NewReader(source))
	if decoder.Decode(new(json.RawMessage)) != nil {
		return ""
	}
	rest, _, ended := strings.Cut(source[decoder.InputOffset():], "\n")
	if strings.TrimSpace(rest) != "" {
		return ""
	} else if !ended {
		return source
	}
	return source[:int(decoder.InputOffset())+len(rest)+1]
}

var (
	likeAnID   = regexp.MustCompile(`^\w[\w.:-]*\d[\w.:-]*$|^\w{20,}$`)
	likeACount = regexp.MustCompile(`^\d{1,7}$`)
	word       = regexp.MustCompile(`[\w-]+`)
)

// checkFormat looks at a line that matches no event. It is for the judge if the client can have stored it by mistake.
// It is an error if the store is read wrongly: as several columns, say, or with a header or a count of rows.
func (r Reader) checkFormat(line line, places map[string]place) error {
	if line.object && line.text[0] == '[' {
		return fmt.Errorf("line %d is a JSON array of values; print an object or an id for each event", line.number)
	}
	if line.object && !findField(gjson.Parse(line.text), r.Key).Exists() {
		return fmt.Errorf("line %d has no field %s; store it, or name another unique field with --delivered-key", line.number, r.Key)
	}
	if line.text != "" && line.text[0] == '{' { // whole or torn
		return nil
	}
	misread := r.Printed && (!likeAnID.MatchString(line.text) || likeACount.MatchString(line.text))
	for _, part := range word.FindAllString(line.text, -1) {
		_, known := places[part]
		misread = misread || known
	}
	if !misread {
		return nil
	}
	quoted := ""
	if r.Printed && !r.Private && len(line.text) <= 30 { // enough for a header, and too little for a command's settings
		quoted = fmt.Sprintf(" (%s)", words.Printable(line.text))
	}
	return fmt.Errorf("line %d%s is no event. The format is one line for each: the %s alone, or a JSON object that has it, with no header or footer", line.number, quoted, r.Key)
}

// KeyOf returns the value by which a store knows the event.
func KeyOf(event protocol.Event, key string) string {
	return findField(gjson.ParseBytes(event.JSON), key).String()
}

// findField finds a field by name, in the object itself or else in the objects inside it. Of a dotted path, the last name
// counts, so that a store may flatten an event.
func findField(object gjson.Result, path string) (alike gjson.Result) {
	name := lastName(path)
	for level, depth := []gjson.Result{object}, 0; len(level) > 0 && depth < maxLineDepth && !alike.Exists(); depth++ {
		var inner []gjson.Result
		for _, object := range level {
			for key, value := range object.ForEach {
				switch {
				case key.Str == name:
					return value
				case input.SameName(key.Str, name):
					alike = value
				case value.IsObject():
					inner = append(inner, value)
				}
			}
		}
		level = inner
	}
	return alike
}

func lastName(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }
