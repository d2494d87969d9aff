package ledger

import (
	"iter"
	"math"
	"slices"

	"github.com/tidwall/gjson"
)

// Some stored values can be told right or wrong only by the events around their own, up to this many on each side.
const maxNeighbours = 12

// A neighbourhood is the events around a place. It keeps those that it has read, since each field of a row and the rows
// after it ask for the same ones.
type neighbourhood struct {
	place
	recent [2*maxNeighbours + 1]neighbour
}

type neighbour struct {
	stream   *Stream
	position int64
	order    string
	flatObject
}

func (n *neighbourhood) at(position int64) *neighbour {
	kept := &n.recent[position%int64(len(n.recent))]
	if kept.stream != n.stream || kept.position != position {
		event := place{stream: n.stream, position: position}.event()
		kept.stream, kept.position, kept.order = n.stream, position, KeyOf(event, "OrderId")
		kept.read(gjson.ParseBytes(event.JSON))
	}
	return kept
}

// side yields the events on one side, nearest first. The step is 1 or -1.
func (n *neighbourhood) side(step int64) iter.Seq[*neighbour] {
	return func(yield func(*neighbour) bool) {
		for position, left := n.position+step, maxNeighbours; left > 0; position, left = position+step, left-1 {
			if !n.stream.Sent.Has(position) || !yield(n.at(position)) {
				return
			}
		}
	}
}

// isSum reports whether a stored number adds up a field over several items of one order, as its total does. That equals
// the field itself wherever an order has one item. Where events name no order, any in a row may be of one.
func (n *neighbourhood) isSum(path string, own, kept float64) bool {
	order := n.at(n.position).order
	sums := func(step int64) []float64 {
		running := []float64{0}
		for event := range n.side(step) {
			if event.order == order {
				amount, _ := event.at(path)
				running = append(running, running[len(running)-1]+amount.field().number)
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
func (n *neighbourhood) valuesBeside(path string, step int64) (values []string) {
	for event := range n.side(step) {
		if value, _ := event.at(path); value.text != "" {
			values = append(values, value.text)
		}
	}
	return values
}

// isLeftOver reports whether what a store has in place of an absent field is the value of the last event that had it.
// A short value, or one of a field that has few, could as well be the store's default.
func (n *neighbourhood) isLeftOver(path, kept string) bool {
	const longEnough, manyValues = 5, 7
	if len(kept) < longEnough {
		return false
	}
	before := n.valuesBeside(path, -1)
	if len(before) == 0 || before[0] != kept {
		return false
	}
	values := slices.Concat(before, n.valuesBeside(path, 1))
	slices.Sort(values)
	return len(slices.Compact(values)) >= manyValues
}
