package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// repeated numbers each copy of the text, in place of its #.
func repeated(count int, text string) string {
	var all strings.Builder
	for i := range count {
		all.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return all.String()
}

func written(name, content string) string {
	path := filepath.Join(*work, name)
	check(os.WriteFile(path, []byte(content), 0o600))
	return path
}

func backlogOf(events int) []string {
	feature := fmt.Sprintf("Feature: F\nScenario: S\nGiven a backlog of %d events\nAnd a back-off of 0s\nThen the client conforms\n", events)
	return []string{"client", "--features", written("size.feature", feature)}
}

// growth gives each input at a large size and at ten times that, which is near its limit where it has one.
func growth() {
	connector := []string{"--binding", "fixtures/bindings/1password.yaml", "--", "python3", "fixtures/examples/python/connector.py", "${ENS_ENDPOINT}"}
	// A space makes each line differ from the event that was sent, so that its fields are compared.
	compared := []string{"--delivered-cmd", `sed 's/:/: /' "$ENS_STATE_DIR/events.jsonl"`}
	for _, input := range []struct {
		what string
		size int
		args func(size int) [][]string
	}{
		{"parts of a binding file", 490, func(size int) [][]string {
			file := string(must(os.ReadFile("fixtures/bindings/rest-gateway.yaml"))) + "supported:\n  body:\n    is: $Supported\n" + repeated(size, "    field#: constant\n")
			return [][]string{{"binding", written("large.yaml", file)}}
		}},
		{"scenarios in a file", 1000, func(size int) [][]string {
			file := "Feature: F\n" + repeated(size, "Scenario: S#\nGiven a backlog of 1# events\nThen the client conforms\n")
			return [][]string{{"client", "--list", "--features", written("many.feature", file)}}
		}},
		{"sample events", 5000, func(size int) [][]string {
			return [][]string{backlogOf(100), {"--events", written("samples.jsonl", repeated(size, `{"Order":{"OrderId":"#","Title":"Item #"}}`+"\n"))}, reference()}
		}},
		{"texts and amounts in an event", 100, func(size int) [][]string {
			sample := `{"Order":{` + repeated(size, `"Text#":"value #","Amount#":"#.25",`) + `"OrderId":"1"}}`
			return [][]string{backlogOf(100), compared, {"--events", written("wide.jsonl", sample)}, reference()}
		}},
		{"events in a store", 5000, func(size int) [][]string { return [][]string{backlogOf(size), compared, reference()} }},
		{"events on stdout", 5000, func(size int) [][]string {
			return [][]string{backlogOf(size), {"--delivered-from", "stdout", "--delivered-path", "record"}, connector, {"singer"}}
		}},
		{"events by webhook", 5000, func(size int) [][]string {
			return [][]string{backlogOf(size), {"--delivered-from", "webhook"}, connector, {"webhook"}}
		}},
		{"accounts", 5, func(size int) [][]string {
			return [][]string{backlogOf(100), {"--account-count", fmt.Sprint(size)}, reference()}
		}},
	} {
		small, smallPeak := cost(input.args(input.size))
		large, largePeak := cost(input.args(10 * input.size))
		fmt.Printf("%d %s, and ten times as many: %v and %v, %d and %d MiB\n", input.size, input.what, small, large, smallPeak, largePeak)
	}
}

// cost is the time of a run, and the most memory that any one of its processes took.
func cost(args [][]string) (took time.Duration, peakMiB int) {
	peak := filepath.Join(*work, "peak")
	took = timed("time", append([]string{"-f", "%M", "-o", peak, *enstest}, slices.Concat(args...)...)...)
	return took, must(strconv.Atoi(strings.TrimSpace(string(must(os.ReadFile(peak)))))) >> 10
}
