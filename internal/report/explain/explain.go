// Package explain words the judge's findings.
package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mitchellh/go-wordwrap"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

const (
	entriesBefore, entriesAfter = 3, 2
	eventsNamed                 = 5
	width                       = 108
)

// Headline is a finding's rule and what happened.
func Headline(f judge.Finding) string { return words.Printable(f.Rule + ": " + f.What) }

// Findings tells the first finding in full: the rule, what happened, the calls around it, and the likely cause.
// The others, which are often its effects, follow in brief.
func Findings(findings []judge.Finding, h *protocol.History) string {
	var out strings.Builder
	for i, f := range findings {
		if i > 0 {
			out.WriteString("Also ")
		}
		out.WriteString(Headline(f) + "\n")
		writeEvents(&out, f, h.Terms)
		if i == 0 {
			writeEntries(&out, h.Entries, f.Seq, h.Terms)
			out.WriteString(Wrap("Likely cause: " + f.Cause))
		}
	}
	return out.String()
}

func writeEvents(out *strings.Builder, f judge.Finding, terms protocol.Terms) {
	named := f.Events[:min(len(f.Events), eventsNamed)]
	for _, trace := range named {
		fmt.Fprintf(out, "  %s  %s\n", words.Printable(words.Clip(trace.ID, 80)), terms.Reword(origin(trace)))
	}
	if more := f.Count - int64(len(named)); len(named) > 0 && more > 0 {
		fmt.Fprintf(out, "  and %d more\n", more)
	}
	if f.Diff != "" {
		out.WriteString("  Difference (-sent +stored):\n")
		for line := range strings.Lines(f.Diff) {
			fmt.Fprintf(out, "  %s\n", words.Printable(strings.TrimRight(line, "\n")))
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

func writeEntries(out *strings.Builder, entries []protocol.Entry, seq int, terms protocol.Terms) {
	isFocus := func(e protocol.Entry) bool { return e.Seq == seq }
	focus := slices.IndexFunc(entries, isFocus)
	if focus < 0 {
		return
	}
	// The calls of other streams would crowd out those that explain this one.
	if stream := entries[focus].Stream; stream.EventType != "" {
		entries = slices.DeleteFunc(slices.Clone(entries), func(e protocol.Entry) bool { return e.EventType != "" && e.Stream != stream })
		focus = slices.IndexFunc(entries, isFocus)
	}
	out.WriteString("Calls:\n")
	for _, e := range entries[max(focus-entriesBefore, 0):min(focus+entriesAfter+1, len(entries))] {
		mark := " "
		if e.Seq == seq {
			mark = ">"
		}
		fmt.Fprintf(out, "%s %4s %8.3fs  %s\n", mark, fmt.Sprintf("#%d", e.Seq), e.At.Seconds(), words.Printable(terms.Reword(e.String())))
	}
}

// Wrap returns the paragraph as whole lines, of which all but the first are indented.
func Wrap(paragraph string) string {
	return strings.ReplaceAll(wordwrap.WrapString(paragraph, width), "\n", "\n  ") + "\n"
}
