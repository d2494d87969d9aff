package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

// Checked is what a verdict rests on.
type Checked struct {
	// Streams were judged on calls and on what was stored, and CallsOnly on calls alone.
	Streams, CallsOnly []string
	Calls              int
	Events             int64
	// Stored is set once a store has been judged, and Fields are those that it was found to hold.
	Stored bool
	Fields []string
	// Unlike are stored under a sent field's name, with other values.
	Unlike []string
	Tested map[protocol.Aim]int
	// Kills are counted by moment, Faults by kind, and the client's own Exits by what came before them.
	Kills, Faults, Exits map[string]int
	// Refused are hosts that the proxy kept the client from.
	Refused []string
	Stops   int // polite ones, in mid-run

	// These say how far the scenarios went, and Shrunk that a slow client got less than was planned.
	LongestWait time.Duration
	LongestRead int // in pages
	SharedDate  int64
	Shrunk      bool
	// Fastest is the highest speed of a clock, and Reruns counts the scenarios that were run again more slowly.
	Fastest, Reruns int
}

func (c *Checked) waited(aim protocol.Aim, length time.Duration) {
	count(&c.Tested, aim, 1)
	c.LongestWait = max(c.LongestWait, length)
}

func count[K comparable](counts *map[K]int, key K, n int) {
	if *counts == nil {
		*counts = map[K]int{}
	}
	(*counts)[key] += n
}

func addCounts[K comparable](sum *map[K]int, counts map[K]int) {
	for key, n := range counts {
		count(sum, key, n)
	}
}

func union(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

// Add makes c cover another verdict as well.
func (c *Checked) Add(other Checked) {
	c.Streams, c.Fields = union(c.Streams, other.Streams), union(c.Fields, other.Fields)
	c.CallsOnly = slices.DeleteFunc(union(c.CallsOnly, other.CallsOnly), func(name string) bool { return slices.Contains(c.Streams, name) })
	c.Calls, c.Events, c.Stored = c.Calls+other.Calls, c.Events+other.Events, c.Stored || other.Stored
	c.Refused, c.Unlike = union(c.Refused, other.Refused), union(c.Unlike, other.Unlike)
	c.Stops, c.Shrunk = c.Stops+other.Stops, c.Shrunk || other.Shrunk
	c.LongestWait, c.LongestRead, c.SharedDate = max(c.LongestWait, other.LongestWait), max(c.LongestRead, other.LongestRead), max(c.SharedDate, other.SharedDate)
	c.Fastest, c.Reruns = max(c.Fastest, other.Fastest), c.Reruns+other.Reruns
	addCounts(&c.Tested, other.Tested)
	addCounts(&c.Kills, other.Kills)
	addCounts(&c.Faults, other.Faults)
	addCounts(&c.Exits, other.Exits)
}

// Lines words it. It is empty if no call was judged.
func (c Checked) Lines() (lines []string) {
	if len(c.Refused) > 0 {
		lines = []string{"Hosts refused, since --intercept does not name them: " + strings.Join(c.Refused, ", ")}
	}
	if c.Calls == 0 {
		return lines
	}
	streams := strings.Join(c.Streams, ", ")
	if len(c.CallsOnly) > 0 {
		streams = strings.TrimPrefix(streams+"; calls only of "+strings.Join(c.CallsOnly, ", "), "; ")
	}
	lines = append(lines, fmt.Sprintf("Streams: %s (%s, %s)", streams, words.Count(c.Events, "event"), words.Count(c.Calls, "call")))
	if c.Fastest > 1 || c.Reruns > 0 {
		speed := "real time"
		if c.Fastest > 1 {
			speed = fmt.Sprintf("up to %d times as fast", c.Fastest)
		}
		lines = append(lines, fmt.Sprintf("Clock: %s; %s run again more slowly", speed, words.Count(c.Reruns, "scenario")))
	}
	if !c.Stored {
		return lines
	}
	kills := fmt.Sprintf("%d awaiting a reply, ", c.Kills[protocol.KillAwaitingReply])
	if storing := c.Kills[protocol.KillAtChange] + c.Kills[protocol.KillAtMoment]; storing > 0 {
		kills += fmt.Sprintf("%d while handling a page", storing)
	} else {
		kills += "none while handling a page, so crashes were not checked"
	}
	size := fmt.Sprintf("a wait of %s, %s in one read", words.Brief(c.LongestWait), words.Count(c.LongestRead, "page"))
	if c.SharedDate > 1 {
		size += fmt.Sprintf(", %d events with one timestamp", c.SharedDate)
	}
	if c.Shrunk {
		size += " (less than planned, since the client is slow)"
	}
	lines = append(lines, "Fields compared: "+cmp.Or(strings.Join(c.Fields, ", "), "none, since the store shows only which events it has"))
	if unlike := slices.DeleteFunc(slices.Clone(c.Unlike), c.holdsAnotherField); len(unlike) > 0 {
		lines = append(lines, "Not compared where they have a sent field's name but other values: "+strings.Join(unlike, ", "))
	}
	return append(lines,
		"Kills landed: "+kills+"; "+words.Count(c.Stops, "polite stop"),
		fmt.Sprintf("Waits tested: %s, %s, %s", words.Count(c.Tested[protocol.BackOffs], "back-off"),
			words.Count(c.Tested[protocol.RetryAfters], "RetryAfter"), words.Count(c.Tested[protocol.Retries], "retried call")),
		"Went as far as: "+size,
		"Faults struck: "+list(c.Faults),
		"Exits of its own: "+list(c.Exits))
}

// holdsAnotherField reports whether some scenario found which sent field a stored one of this name holds.
func (c Checked) holdsAnotherField(name string) bool {
	return slices.ContainsFunc(c.Fields, func(field string) bool { return strings.HasSuffix(field, " as "+name) })
}

func list(counts map[string]int) string {
	var items []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		items = append(items, fmt.Sprint(counts[name], " ", name))
	}
	return cmp.Or(strings.Join(items, ", "), "none")
}

func describeExit(exit, lastCall *protocol.Entry, othersRunning int) string {
	how := "cleanly"
	if exit.Failed {
		how = "with an error"
	}
	switch {
	case othersRunning > 0:
		return how + " beside another copy"
	case lastCall.Kind == "":
		return how + " before any call"
	case lastCall.Lost:
		return how + " after a broken reply"
	case lastCall.Code != "":
		return fmt.Sprintf("%s after %s (%d)", how, lastCall.Code, lastCall.Code.HTTPStatus())
	case lastCall.More:
		return how + " in mid-read"
	}
	return how + " at the feed's end"
}
