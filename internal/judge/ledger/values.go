package ledger

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/input"
)

// A leaf is a plain value of an object, at any depth.
type leaf struct {
	path, text string
	kind       gjson.Type
}

// flatten also looks inside text that is JSON, as a database column may be. It takes over the leaves of an earlier
// object, whose paths are mostly the same.
func flatten(object gjson.Result, earlier []leaf) []leaf {
	return appendLeaves(earlier[:0], "", object, 1)
}

func appendLeaves(leaves []leaf, prefix string, object gjson.Result, depth int) []leaf {
	for key, value := range object.ForEach {
		if value.Type == gjson.String && strings.HasPrefix(value.Str, "{") && gjson.Valid(value.Str) {
			value = gjson.Parse(value.Str)
		}
		name, path := key.String(), ""
		if value.Type == gjson.JSON && depth < maxLineDepth {
			leaves = appendLeaves(leaves, prefix+name+".", value, depth+1)
			continue
		}
		if len(leaves) < cap(leaves) {
			path = leaves[:len(leaves)+1][len(leaves)].path
		}
		if rest, same := strings.CutPrefix(path, prefix); !same || rest != name {
			path = prefix + name
		}
		leaves = append(leaves, leaf{path, value.String(), value.Type})
	}
	return leaves
}

// A field is a leaf that has been read as a number and as a date, which costs far more than comparing its text.
type field struct {
	leaf
	number float64 // NaN unless the text is a number
	date   time.Time
}

func fieldsOfJSON(object string) []field {
	leaves := flatten(gjson.Parse(object), nil)
	fields := make([]field, len(leaves))
	for i, l := range leaves {
		fields[i] = l.field()
	}
	return fields
}

func (l leaf) field() field {
	f := field{leaf: l, number: math.NaN()}
	if f.text != "" && strings.Trim(f.text, "0123456789.-+eE") == "" {
		if number, err := strconv.ParseFloat(f.text, 64); err == nil {
			f.number = number
		}
	} else if strings.Count(f.text, ":") > 1 && len(f.text) < 40 {
		f.date, _ = input.Date(f.text) // zero if it is none
	}
	return f
}

// isAmount tells a number from a code of digits, whose leading zeros matter.
func (f field) isAmount() bool {
	return f.kind == gjson.Number || !math.IsNaN(f.number) && strings.Contains(f.text, ".")
}

func (f field) isText() bool { return f.kind == gjson.String && !f.isAmount() && f.date.IsZero() }

// A form is a way for a store to hold a value.
type form int

const (
	unchanged form = iota
	inCents
	// damaged is money without its cents, a long number rounded to a float, a date moved by a time zone, or text cut
	// short under its own name. It is never right.
	damaged
)

const exactInFloat = 1 << 53

func (f form) holds(sent, kept field) bool {
	switch {
	case f == inCents:
		return sent.isAmount() && math.Abs(kept.number-100*sent.number) < 1e-6
	case f == damaged && math.Abs(sent.number) >= exactInFloat:
		return kept.number == sent.number && kept.text != sent.text
	case f == damaged && !sent.date.IsZero():
		shift := kept.date.Sub(sent.date).Abs()
		return shift > 0 && shift <= 14*time.Hour && shift%(15*time.Minute) == 0 && strings.ContainsAny(kept.text[len(time.DateOnly):], "Zz+-")
	case f == damaged && sent.isText():
		return kept.text != "" && kept.text != sent.text && strings.HasPrefix(sent.text, kept.text) && input.SameName(lastName(sent.path), lastName(kept.path))
	case f == damaged:
		return sent.isAmount() && kept.number != sent.number && kept.number == math.Trunc(kept.number) && math.Abs(kept.number-sent.number) < 1
	case sent.text == kept.text:
		return true
	case sent.kind == gjson.True || sent.kind == gjson.False:
		keptBool, err := strconv.ParseBool(kept.text)
		return err == nil && keptBool == (sent.kind == gjson.True)
	case !sent.date.IsZero():
		return kept.date.Equal(sent.date) || kept.number == float64(sent.date.Unix()) || kept.number == float64(sent.date.UnixMilli())
	}
	return sent.isAmount() && kept.number == sent.number && math.Abs(sent.number) < exactInFloat
}
