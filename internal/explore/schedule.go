// Package explore searches for a schedule of faults that a client fails, and shrinks it.
// A schedule is the very steps of a scenario, so the file that comes out is what was run.
package explore

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/enstest/enstest/internal/fault"
)

// Schedule is the steps before the Then, with no keywords. The first sets the seed.
type Schedule []string

// conclusion is the step that runs a schedule.
const conclusion = "the client conforms"

// Losses come mostly from restarts and reopened reads, so those are drawn most often.
// A call that is never answered costs a real timeout, so it is rare.
var weights = map[string]int{fault.Expire: 36, fault.Kill: 26, fault.Throttled: 16, "empty-page": 14, fault.Arrive: 12, fault.KillAtChange: 12, fault.Outage: 3, fault.Hang: 1}

const usualWeight = 7

type generator struct {
	*rand.Rand
	// unit is what waits are counted in.
	unit time.Duration
}

func (g generator) between(low, high int) int { return low + g.IntN(high-low+1) }

func (g generator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) wait(low, high int) string {
	return (time.Duration(g.between(low, high)) * g.unit).String()
}

// generate returns the nth schedule of a seed. In virtual time, waits take minutes and cookies live for hours.
func generate(seed, n uint64, virtual bool) Schedule {
	g := generator{rand.New(rand.NewPCG(seed, n)), time.Millisecond}
	s := Schedule{fmt.Sprintf("the seed is %d", g.Uint32())}
	if virtual {
		g.unit = 30 * time.Second
		s = append(s, fmt.Sprintf("a time to live of %dh to %dh", g.between(1, 2), g.between(2, 24)))
	}
	for range g.between(0, 2) + g.IntN(2) {
		s = append(s, fmt.Sprintf("a backlog of %d events%s", g.between(1, 9), g.oneOf("", "", "", " that share one timestamp", " that share one timestamp", " with awkward text")))
	}
	s = append(s, fmt.Sprintf("pages of %s events", g.oneOf("1", "2", "2", "3", "5", "1 to 4", "0 to 3")))
	if virtual || g.IntN(4) == 0 {
		s = append(s, fmt.Sprintf("a back-off of 0s to %s", g.wait(1, 40)))
	}
	switch g.IntN(12) {
	case 0:
		s = append(s, "cookies that are "+g.oneOf("all digits", "full of punctuation", "4 KiB long"))
	case 1:
		s = append(s, "all events share one timestamp")
	}
	// Faults come in close succession: it is their coinciding that fixed scenarios do not try.
	call := g.between(0, 3)
	for range g.between(2, 6) {
		call = max(call+[]int{0, 1, 1, 1, 1, 1, 2, 3}[g.IntN(8)], 1)
		s = append(s, g.fault(virtual)+" at call "+strconv.Itoa(call))
	}
	return append(s, fmt.Sprintf("%d events arrive %s", g.between(1, 6), g.oneOf("at the same time", "once the client has caught up")))
}

func (g generator) fault(virtual bool) string {
	weight := func(kind fault.Kind) int { return cmp.Or(weights[kind.Name], usualWeight) }
	total := 0
	for _, kind := range fault.Kinds {
		total += weight(kind)
	}
	draw := g.IntN(total)
	kind := fault.Kinds[slices.IndexFunc(fault.Kinds, func(kind fault.Kind) bool {
		draw -= weight(kind)
		return draw < 0
	})]
	count, wait := g.between(1, 4), g.wait(5, 60)
	switch {
	case kind.Name == fault.Outage:
		count += 2
	case virtual && kind.Name == "latency":
		wait = (time.Duration(g.between(1, 60)) * time.Second).String()
	case virtual && g.IntN(4) == 0:
		wait = g.wait(120, 600) // long enough for a cookie to expire by itself
	}
	return strings.NewReplacer("{count}", strconv.Itoa(count), "{duration}", wait).Replace(kind.Phrase)
}

var strikes = regexp.MustCompile(` (at call \d+|at the same time|once the client has caught up)$`)

// Feature writes the schedule as a Gherkin file.
func (s Schedule) Feature(name, description string) string {
	out := "Feature: Found by exploring\n\n"
	for line := range strings.Lines(description) {
		out += "  # " + strings.TrimSpace(line) + "\n"
	}
	out += "  Scenario: " + name + "\n"
	last := ""
	for _, step := range s {
		keyword := "Given"
		if strikes.MatchString(step) {
			keyword = "When"
		}
		if keyword == last {
			keyword = "And"
		} else {
			last = keyword
		}
		out += "    " + keyword + " " + singular.Replace(" " + step)[1:] + "\n"
	}
	return out + "    Then " + conclusion + "\n"
}

var singular = strings.NewReplacer(" 1 events arrive", " 1 event arrives", " 1 events", " 1 event", " 1 changes", " 1 change", " 1 calls", " 1 call")
