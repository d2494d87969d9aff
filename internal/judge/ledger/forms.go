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

// A form is a way for a store to hold a value.
type form struct {
	// scale is what an amount is multiplied by: 1, or that from units to cents or back.
	scale float64
	// damaged is money without its cents, a long number rounded to a float, a date moved by a time zone or without
	// its seconds, or text cut short under its own name. It is never right.
	damaged bool
}

const (
	toCents, toUnits = 100, 0.01
	exactInFloat     = 1 << 53
	// floatNoise is what adding amounts as floats of 64 bits leaves. Those of 32 bits are off by far more.
	floatNoise = 1e-9
)

var unchanged = form{scale: 1}

// forms has the likeliest first.
var forms = []form{unchanged, {toCents, false}, {toUnits, false}, {1, true}, {toCents, true}, {toUnits, true}}

// whole is the form that a store meant a value to have.
func (f form) whole() form { return form{scale: f.scale} }

func (f form) holds(sent, kept field) bool {
	switch {
	case f.scale == toUnits && sent.number != math.Trunc(sent.number): // cents are whole
		return false
	case f.damaged && sent.isMoney():
		return f.lacksCents(sent.number, kept.number)
	case f.scale != 1:
		return sent.isMoney() && math.Abs(kept.number-f.scale*sent.number) < 1e-6
	case f.damaged:
		return isDamaged(sent, kept)
	case sent.text == kept.text:
		return true
	case sent.kind == gjson.True || sent.kind == gjson.False:
		keptBool, err := strconv.ParseBool(kept.text)
		return err == nil && keptBool == (sent.kind == gjson.True)
	case !sent.date.IsZero():
		return kept.date.Equal(sent.date) || isEpochOf(kept.number, sent.date)
	}
	return sent.isMoney() && math.Abs(kept.number-sent.number) < floatNoise
}

// isMoney holds for any number that could be.
func (f field) isMoney() bool {
	return f.isAmount() && f.date.IsZero() && math.Abs(f.number) < exactInFloat
}

func (f form) lacksCents(sent, kept float64) bool {
	switch f.scale {
	case toCents:
		kept /= 100
	case toUnits:
		sent /= 100
	}
	return math.Abs(sent) >= 1 && kept != sent && kept == math.Trunc(kept) && math.Abs(kept-sent) < 1
}

func isDamaged(sent, kept field) bool {
	switch {
	case !sent.date.IsZero():
		return isMoved(sent, kept) || lacksSeconds(sent.date, kept.date)
	case math.Abs(sent.number) >= exactInFloat:
		return kept.number == sent.number && kept.text != sent.text
	}
	return sent.isText() && kept.text != "" && kept.text != sent.text && strings.HasPrefix(sent.text, kept.text) &&
		input.SameName(lastName(sent.path), lastName(kept.path))
}

// isMoved knows a date whose stated offset is wrong, and one that has lost the offset which it was sent with. Any other
// date with no offset may be in the store's own zone.
func isMoved(sent, kept field) bool {
	shift := kept.date.Sub(sent.date)
	if shift == 0 || shift.Abs() > 14*time.Hour || shift%(15*time.Minute) != 0 {
		return false
	}
	_, offset := sent.date.Zone()
	return strings.ContainsAny(kept.text[len(time.DateOnly):], "Zz+-") || shift == time.Duration(offset)*time.Second
}

func lacksSeconds(sent, kept time.Time) bool {
	return !kept.Equal(sent) && (kept.Equal(sent.Truncate(time.Minute)) || kept.Equal(sent.Round(time.Minute)))
}

// isOffsetOf knows the offset that a store keeps beside a time of day: as it was written, or in hours, minutes or seconds.
func isOffsetOf(text string, date time.Time) bool {
	_, seconds := date.Zone()
	number, _ := strconv.ParseFloat(text, 64) // what is no number is 0
	return seconds != 0 && (text == date.Format("-07:00") || text == date.Format("-0700") ||
		slices.Contains([]float64{number, 60 * number, 3600 * number}, float64(seconds)))
}
