package stored

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/text"
)

// compare returns the fields that both sides have and that differ, with a diff of their values.
func compare(sent, kept string) (fields []string, diff string) {
	if sent == kept {
		return nil, ""
	}
	want, got := map[string]string{}, map[string]string{}
	walk("", gjson.Parse(sent), gjson.Parse(kept), func(path string, sent, kept gjson.Result) {
		want[path], got[path] = excerpts(shown(sent), shown(kept))
	})
	if len(want) == 0 {
		return nil, ""
	}
	// go-cmp varies its spaces on purpose.
	return slices.Sorted(maps.Keys(want)), strings.ReplaceAll(cmp.Diff(want, got), "\u00a0", " ")
}

func shown(value gjson.Result) string {
	if value.Type == gjson.String {
		return value.Str
	}
	return value.Raw
}

// excerpts shortens two values to where they begin to differ.
func excerpts(a, b string) (string, string) {
	const context = 40
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if same > context {
		a, b = "…"+strings.ToValidUTF8(a[same-context/2:], ""), "…"+strings.ToValidUTF8(b[same-context/2:], "")
	}
	return text.Clip(a, context+20), text.Clip(b, context+20)
}

func walk(path string, sent, kept gjson.Result, differs func(path string, sent, kept gjson.Result)) {
	if sent.Type == gjson.JSON && kept.Type == gjson.String && gjson.Valid(kept.Str) && gjson.Parse(kept.Str).Type == gjson.JSON {
		kept = gjson.Parse(kept.Str) // JSON in a text column
	}
	switch {
	case sent.IsObject() && kept.IsObject():
		keptFields := kept.Map()
		for key, value := range sent.ForEach {
			if other, shared := keptFields[key.Str]; shared {
				walk(strings.TrimPrefix(path+"."+key.Str, "."), value, other, differs)
			}
		}
	case sent.IsArray() && kept.IsArray():
		sentItems, keptItems := sent.Array(), kept.Array()
		if len(sentItems) != len(keptItems) {
			differs(path, sent, kept)
			return
		}
		for i := range sentItems {
			walk(path+"."+strconv.Itoa(i), sentItems[i], keptItems[i], differs)
		}
	case kept.Type == gjson.JSON:
		// The store wraps the value, as in {"$date": ...}, so there is nothing to compare.
	case sent.Type == gjson.JSON:
		// An object may be stored as a reference, such as its id. Anything else in its place has lost it.
		if !slices.ContainsFunc(sent.Get("@values").Array(), func(part gjson.Result) bool { return part.String() == kept.String() }) {
			differs(path, sent, kept)
		}
	case !sameValue(sent, kept):
		differs(path, sent, kept)
	}
}

var decimal = regexp.MustCompile(`^-?\d+\.\d+$`)

func sameValue(sent, kept gjson.Result) bool {
	if sent.String() == kept.String() {
		return true
	}
	if sent.IsBool() {
		keptBool, err := strconv.ParseBool(kept.String())
		return err == nil && keptBool == sent.Bool()
	}
	if sent.Type == gjson.Number || decimal.MatchString(sent.Str) {
		number, err := strconv.ParseFloat(kept.String(), 64)
		return err == nil && number == sent.Float()
	}
	instant, err := time.Parse(time.RFC3339, sent.Str)
	if err != nil {
		return false
	}
	if date, err := text.Date(kept.String()); err == nil {
		return date.Equal(instant)
	}
	return kept.Float() == float64(instant.Unix()) || kept.Float() == float64(instant.UnixMilli())
}
