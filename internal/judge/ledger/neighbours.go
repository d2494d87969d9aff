package ledger

import (
	"iter"
	"math"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/protocol"
)

// Some stored values can be told right or wrong only by the events around their own, up to this many on each side.
const maxNeighbours = 12

// neighbours yields the events on one side, nearest first. The step is 1 or -1.
func (p place) neighbours(step int64) iter.Seq[protocol.Event] {
	return func(yield func(protocol.Event) bool) {
		for next, left := p, maxNeighbours; left > 0; left-- {
			if next.position += step; !p.stream.Sent.Has(next.position) || !yield(next.event()) {
				return
			}
		}
	}
}

func fieldOf(event protocol.Event, path string) field {
	var object flatObject
	object.read(gjson.ParseBytes(event.JSON))
	found, _ := object.at(path)
	return found.field()
}

// isSum reports whether a stored number adds up a field over several items of one order, as its total does. That equals
// the field itself wherever an order has one item. Where events name no order, any in a row may be of one.
func (p place) isSum(path string, own, kept float64) bool {
	order := KeyOf(p.event(), "OrderId")
	sums := func(step int64) []float64 {
		running := []float64{0}
		for event := range p.neighbours(step) {
			if KeyOf(event, "OrderId") == order {
				running = append(running, running[len(running)-1]+fieldOf(event, path).number)
			}
		}
		return running
	}
	after := sums(1)
	return slices.ContainsFunc(sums(-1), func(before float64) bool {
		return slices.ContainsFunc(after, func(after float64) bool { return math.Abs(before+own+after-kept) < floatNoise })
	})
}

// valuesBeside returns what the neighbours on one side have in a field, if they have it.
func (p place) valuesBeside(path string, step int64) (values []string) {
	for event := range p.neighbours(step) {
		if value := fieldOf(event, path).text; value != "" {
			values = append(values, value)
		}
	}
	return values
}

// isLeftOver reports whether what a store has in place of an absent field is the value of the last event that had it.
// A short value, or one of a field that has few, could as well be the store's default.
func (p place) isLeftOver(path, kept string) bool {
	const longEnough, manyValues = 5, 7
	if len(kept) < longEnough {
		return false
	}
	before := p.valuesBeside(path, -1)
	if len(before) == 0 || before[0] != kept {
		return false
	}
	values := slices.Concat(before, p.valuesBeside(path, 1))
	slices.Sort(values)
	return len(slices.Compact(values)) >= manyValues
}
