package ledger

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/input"
)

// A field is a plain value of an object, at any depth.
type field struct {
	path, text string
	kind       gjson.Type
	number     float64 // NaN unless the text is a number
	date       time.Time
}

// flatten also looks inside text that is JSON, as a database column may be.
func flatten(object gjson.Result) (fields []field) {
	var walk func(path string, value gjson.Result, depth int)
	walk = func(path string, value gjson.Result, depth int) {
		if value.Type == gjson.String && strings.HasPrefix(value.Str, "{") && gjson.Valid(value.Str) {
			value = gjson.Parse(value.Str)
		}
		if value.Type != gjson.JSON || depth == maxLineDepth {
			fields = append(fields, newField(strings.TrimPrefix(path, "."), value))
			return
		}
		for key, inner := range value.ForEach {
			walk(path+"."+key.String(), inner, depth+1)
		}
	}
	walk("", object, 0)
	return fields
}

func newField(path string, value gjson.Result) field {
	f := field{path: path, text: value.String(), kind: value.Type, number: math.NaN()}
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
