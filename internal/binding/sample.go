package binding

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// A sample is part of a message as a binding file shows it: an object, a list, a constant or a value. It can be both filled
// in and matched, so one file serves a client and calls an endpoint.
type sample struct {
	name         string // in its object
	object, list bool
	parts        []*sample
	constant     gjson.Result
	// variable is the $Name of a value, which may have text before and after it.
	variable, before, after string
	conversion              conversion
}

// values are in their plain form. One that is absent has no key.
type values map[string]string

// walk visits each value, with its path in gjson's syntax.
func (s *sample) walk(path string, visit func(path string, value *sample)) {
	if s == nil {
		return
	} else if s.variable != "" {
		visit(strings.TrimPrefix(path, "."), s)
	}
	for i, part := range s.parts {
		if s.list {
			part.walk(path+"."+strconv.Itoa(i), visit)
		} else {
			part.walk(path+"."+gjson.Escape(part.name), visit)
		}
	}
}

// fill appends JSON. A value that is absent is left out, and so is a part whose values all are. Events, if set, writes $Events.
func (s *sample) fill(dst []byte, given values, events func([]byte) []byte) (_ []byte, present bool) {
	switch plain, has := given[s.variable]; {
	case s.object || s.list:
		return s.fillParts(dst, given, events)
	case s.variable == "":
		return append(dst, s.constant.Raw...), true
	case s.variable == "Events":
		return events(dst), true
	case !has:
		return dst, false
	case s.conversion.bare && s.before+s.after == "":
		return append(dst, s.conversion.write(plain)...), true
	case s.conversion.kind == whole:
		return gjson.AppendJSONString(dst, s.before+gjson.Parse(s.conversion.write(plain)).String()+s.after), true
	default:
		return gjson.AppendJSONString(dst, s.before+s.conversion.write(plain)+s.after), true
	}
}

func (s *sample) fillParts(dst []byte, given values, events func([]byte) []byte) (_ []byte, present bool) {
	brackets := "{}"
	if s.list {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	for _, part := range s.parts {
		start, filled := len(dst), false
		if present {
			dst = append(dst, ',')
		}
		if s.object {
			dst = append(gjson.AppendJSONString(dst, part.name), ':')
		}
		if dst, filled = part.fill(dst, given, events); !filled {
			dst = dst[:start]
		}
		present = present || filled
	}
	return append(dst, brackets[1]), present || len(s.parts) == 0
}

// filled is fill for a sample that holds no events. It is empty for no sample.
func (s *sample) filled(given values) gjson.Result {
	if s == nil {
		return gjson.Result{}
	}
	written, _ := s.fill(nil, given, nil)
	return gjson.ParseBytes(written)
}

// A match is what a message turned out to hold. It names fields and never quotes them, since they may be secret.
type match struct {
	values values
	// differences are in its constants, and malformed is about the first value that could not be read.
	differences []string
	malformed   string
	// unreadable is the difference that kept the body from being read at all.
	unreadable string
}

func (m *match) add(s *sample, found gjson.Result, where string) {
	if found.IsObject() && s != nil && !s.object && s.conversion.kind != whole && found.Get(`\#text`).Exists() { // an element with attributes
		found = found.Get(`\#text`)
	}
	switch {
	case s == nil || strings.HasPrefix(s.name, "@xmlns"):
	case s.object:
		fields := found.Map()
		for _, part := range s.parts {
			m.add(part, fields[part.name], where+"."+part.name)
		}
	case s.list: // XML shows a list of one as that one
		items := found.Array()
		for i, part := range s.parts {
			m.add(part, append(items[min(i, len(items)):], gjson.Result{})[0], where)
		}
	case s.variable == "" && found.String() != s.constant.String():
		m.differences = append(m.differences, fmt.Sprintf("%s must be %s", where, s.constant.Raw))
	case s.variable == "" || found.Type == gjson.Null:
	case s.conversion.kind == whole:
		m.values[s.variable] = found.Raw
	case found.String() != "":
		m.addValue(s, found, where)
	}
}

func (m *match) addValue(s *sample, found gjson.Result, where string) {
	written := found.String()
	if found.Type == gjson.Number {
		written = found.Raw // every digit of a long one
	}
	written, hasBefore := strings.CutPrefix(written, s.before)
	written, hasAfter := strings.CutSuffix(written, s.after)
	if plain, ok := s.conversion.read(written); ok && hasBefore && hasAfter && found.Type != gjson.JSON {
		m.values[s.variable] = plain
	} else if s.variable != "Token" { // which is then refused as any other wrong token
		m.malformed = cmp.Or(m.malformed, where+" must be "+s.before+s.conversion.expected+s.after)
	}
}
