// Package input reads files and values as people save and type them.
package input

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	encoding "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/enstest/enstest/internal/words"
)

// Read returns the text in r as UTF-8 with no byte order mark. It refuses more than limit bytes.
func Read(r io.Reader, limit int64) ([]byte, error) {
	// io.ReadAll would copy all that it had read, and so take twice the limit, before the input could be refused.
	const partBytes = 1 << 20
	var parts [][]byte
	for size, more := int64(0), true; more; {
		part := new(bytes.Buffer)
		if size > 0 {
			part.Grow(partBytes + bytes.MinRead)
		}
		n, err := part.ReadFrom(io.LimitReader(r, min(partBytes, limit+1-size)))
		if err != nil {
			return nil, err
		} else if size += n; size > limit {
			return nil, fmt.Errorf("larger than the limit of %d MiB", limit>>20)
		}
		parts, more = append(parts, part.Bytes()), n == partBytes
	}
	data, _, err := transform.Bytes(encoding.BOMOverride(transform.Nop), bytes.Join(parts, nil))
	return data, err
}

// ReadFile is [Read] for a file that a person wrote. It refuses bytes that are not text, and names their line.
func ReadFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := Read(file, limit)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	number := 0
	for line := range bytes.Lines(data) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("%s:%d: this is not UTF-8 text; save the file as UTF-8", path, number)
		}
	}
	return data, nil
}

// UnixLines returns the text with every kind of line end as a newline.
func UnixLines(data []byte) string {
	return strings.ReplaceAll(strings.ReplaceAll(string(data), "\r\n", "\n"), "\r", "\n")
}

// nearest returns the candidate that is most like the word.
func nearest(word string, candidates []string) string {
	word = strings.ToLower(words.Clip(word, 200))
	distance := func(candidate string) int {
		if candidate = strings.ToLower(candidate); len(word) > 3 && strings.Contains(candidate, word) { // a part of a name, as in Cookie
			return 1 + (len(candidate)-len(word))/4
		}
		return levenshtein.ComputeDistance(word, candidate)
	}
	return slices.MinFunc(candidates, func(a, b string) int { return distance(a) - distance(b) })
}

// Unknown is the error for a word that is none of the candidates.
func Unknown(what, word string, candidates []string) error {
	const fewEnoughToList = 6
	choices := ""
	if len(candidates) > 2 && len(candidates) <= fewEnoughToList {
		choices = " The choices are " + strings.Join(candidates, ", ") + "."
	}
	return fmt.Errorf("unknown %s %q; did you mean %q?%s", what, words.Clip(word, 80), nearest(word, candidates), choices)
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// SameName reports whether two names differ only in case and separators, as EventId and event_id do.
func SameName(a, b string) bool { return a == b || Fold(a) == Fold(b) }

// Fold returns a name without its case and separators.
func Fold(name string) string { return strings.ToLower(separators.Replace(name)) }
