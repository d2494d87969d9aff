package ledger

import (
	"math"
	"slices"

	"github.com/tidwall/gjson"
)

// Some stored values can be told right or wrong only by the events around their own, up to this many on each side.
const maxNeighbours = 12

// neighbours returns what the events on one side have in a field, nearest first. The step is 1 or -1.
func (p place) neighbours(path string, step int64) (fields []field) {
	var object flatObject
	for p.position += step; len(fields) < maxNeighbours && p.stream.Sent.Has(p.position); p.position += step {
		object.read(gjson.ParseBytes(p.event().JSON))
		found, _ := object.at(path)
		fields = append(fields, found.field())
	}
	return fields
}

// isSum reports whether a stored number adds up a field over several events in a row, as an order's total does. That
// equals the field itself wherever an order has one item.
func (p place) isSum(path string, own, kept float64) bool {
	sums := func(step int64) []float64 {
		running := []float64{0}
		for i, f := range p.neighbours(path, step) {
			running = append(running, running[i]+f.number)
		}
		return running
	}
	after := sums(1)
	return slices.ContainsFunc(sums(-1), func(before float64) bool {
		return slices.ContainsFunc(after, func(after float64) bool { return math.Abs(before+own+after-kept) < floatNoise })
	})
}

// isLeftOver reports whether what a store has in place of an absent field is the value of the last event that had it.
// A short value, or one of a field that has few, could as well be the store's default.
func (p place) isLeftOver(path, kept string) bool {
	const longEnough, manyValues = 5, 7
	if len(kept) < longEnough {
		return false
	}
	isAbsent := func(f field) bool { return f.text == "" }
	before := slices.DeleteFunc(p.neighbours(path, -1), isAbsent)
	if len(before) == 0 || before[0].text != kept {
		return false
	}
	values := map[string]bool{}
	for _, f := range append(before, slices.DeleteFunc(p.neighbours(path, 1), isAbsent)...) {
		values[f.text] = true
	}
	return len(values) >= manyValues
}
