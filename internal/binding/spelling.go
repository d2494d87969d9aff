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
		_ = json.Indent(&indented, jsonString.ReplaceAllFunc(r.body, escapeMore), "", "\t") // it is our own JSON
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

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// Dates and amounts are spared. No encoder escapes them, and Go's time.Time and its decimal types cannot read that.
var dateOrAmount = regexp.MustCompile(`^"[-+\d][-+\d.:TZ ]*"$`)

// escapeMore escapes all but letters, digits and spaces of ASCII, as cautious encoders do.
func escapeMore(quoted []byte) []byte {
	if dateOrAmount.Match(quoted) {
		return quoted
	}
	escaped := []byte{'"'}
	for _, unit := range utf16.Encode([]rune(gjson.ParseBytes(quoted).Str)) {
		if c := rune(unit); c == '/' {
			escaped = append(escaped, `\/`...)
		} else if c < utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsDigit(c) || c == ' ') {
			escaped = append(escaped, byte(c))
		} else {
			escaped = fmt.Appendf(escaped, `\u%04X`, unit)
		}
	}
	return append(escaped, '"')
}
