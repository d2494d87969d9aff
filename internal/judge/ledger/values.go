package ledger

import (
	"math"
	"slices"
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

// A flatObject holds the leaves of one object after another, and remembers where each path last stood.
type flatObject struct {
	leaves []leaf
	index  map[string]int
	// inLists is made when it is first needed.
	inLists map[string][]leaf
}

func (o *flatObject) read(object gjson.Result) {
	if o.leaves, o.inLists = flatten(object, o.leaves), nil; o.index == nil {
		o.index = map[string]int{}
	}
}

func (o *flatObject) at(path string) (_ leaf, found bool) {
	i := o.index[path]
	if i >= len(o.leaves) || o.leaves[i].path != path {
		if i = slices.IndexFunc(o.leaves, func(l leaf) bool { return l.path == path }); i < 0 {
			return leaf{path: path}, false
		}
		o.index[path] = i
	}
	return o.leaves[i], true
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

// datedAt marks a number that is its event's date, as a wire format may write it.
func (f field) datedAt(date time.Time) field {
	if !date.IsZero() && isEpochOf(f.number, date) {
		f.date = date
	}
	return f
}

func isEpochOf(number float64, date time.Time) bool {
	return number == float64(date.Unix()) || number == float64(date.UnixMilli())
}

// isAmount tells a number from a code of digits, whose leading zeros matter.
func (f field) isAmount() bool {
	return f.kind == gjson.Number || !math.IsNaN(f.number) && strings.Contains(f.text, ".")
}

func (f field) isText() bool { return f.kind == gjson.String && !f.isAmount() && f.date.IsZero() }

// couldName reports whether a text is as long as an id, which nothing else has by chance.
func (f field) couldName() bool {
	const longAsAnID = 8
	return f.isText() && len(f.text) >= longAsAnID
}
