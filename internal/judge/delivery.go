package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

const (
	maxTraced     = 20
	maxTracePages = 5
	// LeastSettle is how long a client that is free to call may get nowhere, unless it is known to pause for longer.
	LeastSettle = 3 * time.Second
)

// delivery sets what was stored against what was sent and due.
type delivery struct {
	*Judge
	*protocol.History
	holdings []Holding
	missing  [][]listed // the first few of each feed
	repeats  [][]repeat
	// sent counts the store's lines that are events which were sent.
	sent, due, lacking int64
	undrained          bool
}

func (j *Judge) delivery(h *protocol.History) *delivery {
	feeds := h.Ledger.Feeds
	d := &delivery{Judge: j, History: h, missing: make([][]listed, len(feeds)), repeats: make([][]repeat, len(feeds))}
	sent := make([]protocol.Ranges, len(feeds))
	for i := range feeds {
		sent[i] = slices.Clone(j.stream(feeds[i].Stream).Sent)
		for first, latest := range feeds[i].Replaced { // there are other ways than a page to fetch the latest version
			if sent[i].Has(first) {
				sent[i].Add(protocol.Range{From: latest, To: latest + 1})
			}
		}
	}
	d.holdings = j.holdings(feeds, countCopies(h.Ledger.Stored), h.Terms.Streams, func(i int, event listed, copies int32) {
		if copies > 0 && sent[i].Has(event.position) {
			d.sent += int64(copies)
		}
		if copies > 1 {
			d.repeats[i] = append(d.repeats[i], repeat{event, int(copies) - 1})
		} else if copies == 0 && feeds[i].Due.Has(event.position) && len(d.missing[i]) < maxTraced {
			d.missing[i] = append(d.missing[i], event)
		}
	})
	for _, held := range d.holdings {
		d.due, d.lacking = d.due+held.Stored+held.Lacking, d.lacking+held.Lacking
	}
	return d
}

func (d *delivery) checked() Checked {
	var c Checked
	for _, held := range d.holdings {
		if held.Judged {
			c.Streams = append(c.Streams, held.String())
		} else if d.stream(held.Stream).Calls > 0 {
			c.CallsOnly = append(c.CallsOnly, held.String())
		}
	}
	c.Events, c.Stored, c.Fields = d.due, true, d.Ledger.Compared
	c.Unlike, c.SharedDate, c.Shrunk = d.Ledger.Unlike, d.Facts.SharedDate, d.Facts.Shrunk
	if c.Fastest = d.Terms.Speed; d.Terms.Rerun {
		c.Reruns = 1
	}
	if d.Ledger.Versioned > 0 {
		count(&c.Tested, protocol.NewVersions, d.Ledger.Versioned)
	}
	c.Add(d.Judge.checked)
	return c
}

func (d *delivery) findings() (findings []Finding) {
	otherRun := false
	for i, held := range d.holdings {
		s := d.stream(held.Stream)
		if s.stall.finding.Rule != "" && (s.stall.silence == 0 || d.wanted(held)) {
			findings = append(findings, s.stall.finding)
		}
		if otherRun = otherRun || s.otherRun; held.Lacking == 0 && len(d.repeats[i]) == 0 {
			continue
		}
		calls := callsOf(d.Entries, held.Stream)
		if f := d.missed(held, calls, d.missing[i]); f.Count > 0 {
			findings = append(findings, f)
		}
		if repeats := unexcused(d.repeats[i], s.replays, d.Terms); len(repeats) > 0 {
			f := Finding{Rule: DuplicateEvent, Count: int64(len(repeats))}
			for _, event := range repeats[:min(len(repeats), maxTraced)] {
				f.Events = append(f.Events, calls.trace(event.listed, s.Sent))
			}
			f.What = about(held.Stream, "the store has more than one copy of "+words.Count(f.Count, "event"))
			if f.Seq, f.Cause = calls.explainDuplicate(f.Events[0]); d.Ledger.RepeatsItems {
				f.What += ", counting lines that list an item more than once"
				f.Cause = "When an event comes again, the client adds its items to those that it has. Replace them, or give each a unique key."
			}
			if d.Terms.AtLeastOnce {
				f.Reason = "at-least-once"
				f.Cause += fmt.Sprintf(" At-least-once allows one more copy after a crash, or when a read is reopened as far back as --look-back (%v).", d.Terms.LookBack)
			}
			findings = append(findings, f)
		}
	}
	// A client that outlived a run of the mock has events that this run never sent.
	if unknown := int64(len(d.Ledger.Stored)) - d.sent; unknown > 0 && !otherRun {
		findings = append(findings, d.unknown(unknown))
	}
	if changed := d.Ledger.Changed; len(changed) > 0 {
		ids := make([]string, len(changed))
		for i, change := range changed {
			ids[i] = change.ID
		}
		findings = append(findings, d.concerning(ids, Finding{
			Rule: CorruptEvent, Diff: changed[0].Diff,
			What: fmt.Sprintf("the store has %s changed, the first in %s", words.Count(len(ids), "event"), strings.Join(changed[0].Fields, ", ")),
			Cause: "The client alters what it stores. Check text encodings (UTF-8), escaping, column lengths, time zones, and money kept as a float. " +
				"If it derives or redacts the field on purpose, leave that out of the lines that enstest reads.",
		}))
	}
	if ids := d.Ledger.Crossed; len(ids) > 0 {
		findings = append(findings, d.concerning(ids, Finding{
			Rule: CrossedStream, What: "the store has " + words.Count(len(ids), "event") + " under another account's token", Cause: keepStreamsApart,
		}))
	}
	return findings
}

// wanted reports whether a stream's silence kept the scenario from its end.
func (d *delivery) wanted(held Holding) bool { return held.Lacking > 0 || d.Facts.Unstruck != "" }

// missed leaves out what the client has had no time to fetch.
func (d *delivery) missed(held Holding, calls streamCalls, missing []listed) Finding {
	s, f := d.stream(held.Stream), Finding{Rule: MissedEvent, Count: held.Lacking}
	switch {
	case f.Count == 0:
	case d.cutShort:
		f.Count = 0
	case d.Facts.AskedAt > 0 && d.Facts.AskedAt-d.Progress(held.Stream).Free < max(LeastSettle, 3*s.Pause()):
		f.Count = max(f.Count-max(held.Due.To-max(s.Position, held.Due.From), 0), 0)
	}
	if d.undrained = d.undrained || f.Count < held.Lacking; f.Count == 0 {
		return f
	}
	for _, event := range missing[:min(int64(len(missing)), f.Count)] {
		f.Events = append(f.Events, calls.trace(event, s.Sent))
	}
	f.What = about(held.Stream, fmt.Sprintf("the store lacks %d of the %s due", f.Count, words.Count(held.Stored+held.Lacking, "event")))
	f.Seq, f.Reason, f.Cause = calls.explainMissed(f.Events)
	if len(f.Events) > 0 && slices.Contains(slices.Collect(maps.Values(held.Replaced)), f.Events[0].Number-1) && f.Reason == "not-stored" {
		f.Reason = "changed"
	}
	if manner := calls.lastManner(); manner != "" {
		f.Reason = manner
	}
	if len(d.Ledger.Stored) == 0 && d.Facts.Store != "" {
		f.What += ": " + d.Facts.Store
	}
	if len(d.checked().Streams) > 1 {
		f.Cause += " " + keepStreamsApart
	}
	return f
}

// concerning completes a finding about the events with these ids.
func (d *delivery) concerning(ids []string, f Finding) Finding {
	f.Count, ids = int64(len(ids)), ids[:min(len(ids), maxTraced)]
	for _, held := range d.holdings {
		calls := callsOf(d.Entries, held.Stream)
		for event := range events(held.Listing) {
			if slices.Contains(ids, event.id) {
				f.Events = append(f.Events, calls.trace(event, d.stream(held.Stream).Sent))
			}
		}
	}
	if len(f.Events) > 0 && len(f.Events[0].Pages) > 0 {
		f.Seq = f.Events[0].Pages[0]
	}
	return f
}

func (d *delivery) unknown(lines int64) Finding {
	sent := map[string]bool{}
	for _, held := range d.holdings {
		for event := range events(held.Listing) {
			sent[event.id] = d.stream(held.Stream).Sent.Has(event.position)
		}
	}
	f := Finding{
		Rule: UnknownEvent, Count: lines, What: "the store has " + words.Count(lines, "line") + " matching no event that was sent",
		Cause: "The client appends to a line that a crash left unfinished, writes JSON that is not valid UTF-8, changes EventIds, " +
			"or stores part of a broken reply. Cut off a torn last line on start, and store each EventId unchanged.",
	}
	for _, id := range d.Ledger.Stored {
		if !sent[id] && len(f.Events) < maxTraced {
			f.Events = append(f.Events, Trace{ID: id})
		}
	}
	return f
}
