package account

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/words"
)

// Unit is what a setting measures: events or time.
type Unit interface{ int | time.Duration }

// Values is a setting that can differ from page to page. It is spelled as one value ("1s"), as a range to draw from
// ("1s-5s"), or as a list of those to use in turn, of which the last repeats ("3,0,10"). The zero Values is unset.
type Values[T Unit] struct{ spans []span[T] }

type span[T Unit] struct{ low, high T }

// Between returns values drawn from low to high, inclusive.
func Between[T Unit](low, high T) Values[T] {
	return Values[T]{[]span[T]{{min(low, high), max(low, high)}}}
}

// InTurn returns values that are used one after another. The last repeats.
func InTurn[T Unit](values ...T) (v Values[T]) {
	for _, value := range values {
		v.spans = append(v.spans, span[T]{value, value})
	}
	return v
}

// IsZero reports whether the setting is unset.
func (v Values[T]) IsZero() bool { return v.spans == nil }

// Bounds returns the least and greatest value that can be drawn.
func (v Values[T]) Bounds() (low, high T) {
	if !v.IsZero() {
		low = v.spans[0].low
	}
	for _, s := range v.spans {
		low, high = min(low, s.low), max(high, s.high)
	}
	return low, high
}

// Map returns the values with both ends of each range changed.
func (v Values[T]) Map(change func(T) T) (changed Values[T]) {
	for _, s := range v.spans {
		changed.spans = append(changed.spans, span[T]{change(s.low), change(s.high)})
	}
	return changed
}

// Sum is the most that the first so many turns can add up to.
func (v Values[T]) Sum(turns int) (sum T) {
	for turn := 0; turn < turns && !v.IsZero(); turn++ {
		sum += v.spans[min(turn, len(v.spans)-1)].high
	}
	return sum
}

func (v Values[T]) last() span[T] { return v.spans[len(v.spans)-1] }

// draw returns a multiple of step for the given turn.
func (v Values[T]) draw(turn int, step T, random *rand.Rand) T {
	s := v.spans[min(turn, len(v.spans)-1)]
	if s.low == s.high {
		return s.low
	}
	return s.low + step*T(random.Int64N(int64((s.high-s.low)/step)+1))
}

var (
	listSeparator  = regexp.MustCompile(`\s*,\s*(?:and\s+|then\s+)?|\s+(?:and|then)\s+`)
	rangeSeparator = regexp.MustCompile(`\b\s*(?:\.\.|-|–|\sto\s)\s*`)
	thousands      = regexp.MustCompile(`^\d+,0\d\d`)
)

// Set reads the spelling that [Values] describes.
func (v *Values[T]) Set(spelled string) error {
	if thousands.MatchString(spelled) {
		return fmt.Errorf("write %q with no comma: a comma separates the values of a list", spelled)
	}
	var spans []span[T]
	for _, item := range listSeparator.Split(strings.TrimSpace(spelled), -1) {
		ends := rangeSeparator.Split(item, 2)
		if len(ends) == 0 {
			ends = []string{""}
		}
		low, err := parseUnit[T](ends[0])
		if err != nil {
			return err
		}
		high, err := parseUnit[T](ends[len(ends)-1])
		if err != nil {
			return err
		}
		if low > high {
			return fmt.Errorf("the range %q runs backwards", item)
		}
		spans = append(spans, span[T]{low, high})
	}
	v.spans = spans
	return nil
}

func parseUnit[T Unit](spelled string) (T, error) {
	if _, isCount := any(T(0)).(int); !isCount {
		d, err := input.Duration(spelled)
		return T(d), err
	}
	n, err := strconv.ParseUint(spelled, 10, 31)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", words.Clip(spelled, 40))
	}
	return T(n), nil
}

func (v Values[T]) String() string {
	items := make([]string, len(v.spans))
	for i, s := range v.spans {
		items[i] = fmt.Sprint(s.low)
		if s.high != s.low {
			items[i] += fmt.Sprintf("-%v", s.high)
		}
	}
	return strings.Join(items, ",")
}

// Type names the value in a flag's help.
func (v Values[T]) Type() string { return "values" }

// MarshalText implements [encoding.TextMarshaler].
func (v Values[T]) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// UnmarshalJSON takes a string or a number.
func (v *Values[T]) UnmarshalJSON(data []byte) error { return v.Set(strings.Trim(string(data), `"`)) }
