// Package explain words the judge's findings.
package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/text"
)

const (
	entriesBefore, entriesAfter = 3, 2
	eventsNamed                 = 5
	width                       = 110
)

// Headline is a finding's rule and what happened.
func Headline(f judge.Finding) string { return text.Printable(f.Rule + ": " + f.What) }

// Findings tells the first finding in full: the rule, what happened, the calls around it, and the likely cause.
// The others, which are often its effects, follow in brief.
func Findings(findings []judge.Finding, entries []history.Entry) string {
	var out strings.Builder
	for i, f := range findings {
		if i > 0 {
			out.WriteString("Also ")
		}
		out.WriteString(Headline(f) + "\n")
		writeEvents(&out, f)
		if i == 0 {
			writeEntries(&out, entries, f.Seq)
			writeWrapped(&out, "Likely cause: "+f.Cause)
		}
	}
	return out.String()
}

func writeEvents(out *strings.Builder, f judge.Finding) {
	named := f.Events[:min(len(f.Events), eventsNamed)]
	for _, trace := range named {
		fmt.Fprintf(out, "  %s  %s\n", text.Printable(text.Clip(trace.ID, 80)), origin(trace))
	}
	if more := f.Count - int64(len(named)); len(named) > 0 && more > 0 {
		fmt.Fprintf(out, "  and %d more\n", more)
	}
	if f.Diff != "" {
		out.WriteString("  Difference (-sent +stored):\n")
		for line := range strings.Lines(f.Diff) {
			fmt.Fprintf(out, "  %s\n", text.Printable(strings.TrimRight(line, "\n")))
		}
	}
}

// origin says which pages carried an event.
func origin(trace judge.Trace) string {
	if trace.Number == 0 {
		return "is not the EventId or the JSON of an event that was sent"
	}
	if trace.Unsent {
		return fmt.Sprintf("event %d, never fetched", trace.Number)
	} else if len(trace.Pages) == 0 {
		return fmt.Sprintf("event %d, sent in a call that has left the history", trace.Number)
	}
	pages := make([]string, len(trace.Pages))
	for i, seq := range trace.Pages {
		pages[i] = fmt.Sprintf("#%d", seq)
	}
	return fmt.Sprintf("event %d, sent in %s", trace.Number, strings.Join(pages, ", "))
}

func writeEntries(out *strings.Builder, entries []history.Entry, seq int) {
	focus := slices.IndexFunc(entries, func(e history.Entry) bool { return e.Seq == seq })
	if focus < 0 {
		return
	}
	out.WriteString("Calls:\n")
	for _, e := range entries[max(focus-entriesBefore, 0):min(focus+entriesAfter+1, len(entries))] {
		mark := " "
		if e.Seq == seq {
			mark = ">"
		}
		fmt.Fprintf(out, "%s %4s %8.3fs  %s\n", mark, fmt.Sprintf("#%d", e.Seq), e.At.Seconds(), text.Printable(e.String()))
	}
}

func writeWrapped(out *strings.Builder, paragraph string) {
	column := 0
	for word := range strings.FieldsSeq(paragraph) {
		switch {
		case column == 0:
		case column+len(word) >= width:
			out.WriteString("\n  ")
			column = 1
		default:
			out.WriteByte(' ')
		}
		out.WriteString(word)
		column += len(word) + 1
	}
	out.WriteByte('\n')
}
