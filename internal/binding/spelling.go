package binding

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/binding/soap"
	"github.com/enstest/enstest/internal/protocol"
)

// Respell writes the same reply in another way that its format allows. Any other spelling leaves it as it is.
func (r *Response) Respell(spelling string) {
	switch {
	case spelling != protocol.Reordered && spelling != protocol.Spaced || len(r.body) == 0:
	case strings.Contains(r.contentType[0], "xml"):
		r.body = soap.Respell(r.body, spelling == protocol.Spaced)
	case r.contentType[0] != jsonType[0]:
	case spelling == protocol.Reordered:
		r.body = appendReversed(nil, gjson.ParseBytes(r.body))
	default:
		var indented bytes.Buffer
		_ = json.Indent(&indented, escapeStrings(string(r.body)), "", "\t") // it is our own JSON
		r.body = append([]byte("\r\n "), bytes.ReplaceAll(indented.Bytes(), []byte("\n"), []byte("\r\n"))...)
	}
}

// appendReversed writes the keys of every object from last to first.
func appendReversed(dst []byte, value gjson.Result) []byte {
	var parts [][]byte
	for key, inner := range value.ForEach {
		switch {
		case value.IsObject():
			parts = slices.Insert(parts, 0, appendReversed([]byte(key.Raw+":"), inner))
		case value.IsArray():
			parts = append(parts, appendReversed(nil, inner))
		default:
			return append(dst, value.Raw...)
		}
	}
	if value.IsArray() {
		return fmt.Appendf(dst, "[%s]", bytes.Join(parts, []byte(",")))
	}
	return fmt.Appendf(dst, "{%s}", bytes.Join(parts, []byte(",")))
}

func escapeStrings(rest string) (escaped []byte) {
	for start := strings.IndexByte(rest, '"'); start >= 0; start = strings.IndexByte(rest, '"') {
		text := gjson.Parse(rest[start:])
		escaped, rest = appendEscaped(append(escaped, rest[:start]...), text), rest[start+len(text.Raw):]
	}
	return append(escaped, rest...)
}

// Dates and amounts are spared. No encoder escapes them, and Go's time.Time and its decimal types cannot read that.
var dateOrAmount = regexp.MustCompile(`^"[-+\d][-+\d.:TZ ]*"$`)

// appendEscaped escapes all but letters, digits and spaces of ASCII, as cautious encoders do.
func appendEscaped(dst []byte, text gjson.Result) []byte {
	const hex = "0123456789ABCDEF"
	if dateOrAmount.MatchString(text.Raw) {
		return append(dst, text.Raw...)
	}
	dst = append(dst, '"')
	for _, unit := range utf16.Encode([]rune(text.Str)) {
		if c := rune(unit); c == '/' {
			dst = append(dst, `\/`...)
		} else if c < utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsDigit(c) || c == ' ') {
			dst = append(dst, byte(c))
		} else {
			dst = append(dst, '\\', 'u', hex[unit>>12], hex[unit>>8&15], hex[unit>>4&15], hex[unit&15])
		}
	}
	return append(dst, '"')
}
