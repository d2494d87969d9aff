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
		want[path], got[path] = text.Clip(sent.String(), 200), text.Clip(kept.String(), 200)
		if want[path] == got[path] {
			want[path] += " (" + text.Count(len(sent.String()), "byte") + ")"
			got[path] += " (" + text.Count(len(kept.String()), "byte") + ")"
		}
	})
	if len(want) == 0 {
		return nil, ""
	}
	// go-cmp varies its spaces on purpose.
	return slices.Sorted(maps.Keys(want)), strings.ReplaceAll(cmp.Diff(want, got), "\u00a0", " ")
}

func walk(path string, sent, kept gjson.Result, differs func(path string, sent, kept gjson.Result)) {
	if sent.Type == gjson.JSON && kept.Type == gjson.String {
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
	case sent.Type == gjson.JSON || kept.Type == gjson.JSON:
		// The store gives the field another shape, so there is nothing to compare.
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
