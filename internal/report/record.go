package report

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/words"
)

const (
	recordFormat  = "enstest-history"
	recordVersion = 2
	idsPerLine    = 5000
	maxLineBytes  = 16 << 20
)

// recordLine is any line of a record. docs/reports.md describes the format.
type recordLine struct {
	Format  string `json:"format,omitempty"`
	Version int    `json:"version,omitempty"`

	Scenario     *suite.Scenario   `json:"scenario,omitempty"`
	Duration     time.Duration     `json:"duration,omitempty"`
	Terms        protocol.Terms    `json:"terms,omitzero"`
	Facts        protocol.Facts    `json:"facts,omitzero"`
	Compared     []string          `json:"compared,omitempty"`
	Unlike       []string          `json:"unlike,omitempty"`
	Versioned    int               `json:"versioned,omitempty"`
	RepeatsItems bool              `json:"repeats_items,omitempty"`
	Entry        *protocol.Entry   `json:"entry,omitempty"`
	Feed         *protocol.Listing `json:"feed,omitempty"`
	Events       *protocol.Stretch `json:"events,omitempty"`
	Stored       []string          `json:"stored,omitempty"`
	Changed      *protocol.Change  `json:"changed,omitempty"`
	Crossed      string            `json:"crossed,omitempty"`
	// Unjudged is the status of a result that has no history to judge, or that the run's end overtook.
	Unjudged judge.Status `json:"unjudged,omitempty"`
	Reason   string       `json:"reason,omitempty"`
	// Version 1 has these in place of Terms and Feed.
	Promise protocol.Terms `json:"promise,omitzero"`
	Due     protocol.Range `json:"due,omitzero"`
	// End is the last line. Without it, a file that was cut short would read as a client that lost events.
	End bool `json:"end,omitempty"`
}

func writeRecord(w io.Writer, run Run) (err error) {
	encoder := json.NewEncoder(w)
	write := func(line recordLine) {
		if err == nil {
			err = encoder.Encode(line)
		}
	}
	write(recordLine{Format: recordFormat, Version: recordVersion})
	for _, result := range run.Results {
		past, ledger := &result.History, &result.History.Ledger
		head := recordLine{Scenario: &result.Scenario, Duration: result.Duration, Terms: past.Terms, Facts: past.Facts}
		head.Compared, head.Unlike, head.Versioned, head.RepeatsItems = ledger.Compared, ledger.Unlike, ledger.Versioned, ledger.RepeatsItems
		if len(past.Entries) == 0 || result.Reason == suite.NotRun {
			head.Unjudged, head.Reason = result.Status, result.Reason
		}
		write(head)
		for i := range past.Entries {
			write(recordLine{Entry: &past.Entries[i]})
		}
		for _, feed := range ledger.Feeds {
			write(recordLine{Feed: &feed})
			for _, stretch := range feed.Events {
				for from := 0; from < len(stretch.IDs); from += idsPerLine {
					to, dated := min(from+idsPerLine, len(stretch.IDs)), len(stretch.Dates)
					write(recordLine{Events: &protocol.Stretch{From: stretch.From + int64(from), IDs: stretch.IDs[from:to], Dates: stretch.Dates[min(from, dated):min(to, dated)]}})
				}
			}
		}
		for ids := range slices.Chunk(ledger.Stored, idsPerLine) {
			write(recordLine{Stored: ids})
		}
		for _, change := range ledger.Changed {
			write(recordLine{Changed: &change})
		}
		for _, id := range ledger.Crossed {
			write(recordLine{Crossed: id})
		}
	}
	write(recordLine{End: true})
	return err
}

// JudgeRecord reads what --record wrote, and judges each history in it afresh.
func JudgeRecord(r io.Reader) ([]suite.Result, error) {
	results, err := readRecord(r)
	for i := range results {
		if results[i].Status == "" {
			results[i].Verdict = judge.Replay(&results[i].History)
		}
	}
	return results, err
}

func readRecord(r io.Reader) (results []suite.Result, err error) {
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, maxLineBytes)
	version, ended, number := 0, false, 0
	for scanner.Scan() {
		if number++; len(bytes.TrimSpace(scanner.Bytes())) == 0 {
			continue
		}
		var line recordLine
		switch err := json.Unmarshal(scanner.Bytes(), &line); {
		case version == 0 && line.Format != recordFormat:
			return nil, errors.New("this is not a file that --record wrote")
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", number, err)
		case line.Format != "" && (line.Version < 1 || line.Version > recordVersion):
			return nil, fmt.Errorf("the file has format version %d, and this enstest reads up to %d", line.Version, recordVersion)
		case line.Format != "" && (ended || version == 0):
			version, ended = line.Version, false
		case line.End:
			ended = true
		case line.Scenario != nil && slices.Contains([]judge.Status{"", judge.Skipped, judge.Inconclusive, judge.Failed}, line.Unjudged):
			results, ended = append(results, line.result(version)), false
		case len(results) == 0 || ended || !line.addTo(&results[len(results)-1].History):
			return nil, fmt.Errorf("line %d does not belong here", number)
		}
	}
	if err := scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, fmt.Errorf("line %d is longer than the limit of %d MiB", number+1, maxLineBytes>>20)
	} else if err != nil {
		return nil, fmt.Errorf("line %d: %w", number+1, err)
	}
	if !ended {
		return nil, errors.New("the file is cut short: its last line is missing")
	}
	return results, nil
}

func (l recordLine) result(version int) suite.Result {
	scenario := *l.Scenario
	scenario.Name, scenario.Path = words.Printable(scenario.Name), words.Printable(scenario.Path)
	ledger := protocol.Ledger{Compared: l.Compared, Unlike: l.Unlike, Versioned: l.Versioned, RepeatsItems: l.RepeatsItems}
	past := protocol.History{Terms: l.Terms, Facts: l.Facts, Ledger: ledger}
	if version == 1 {
		past.Terms, past.Ledger.Feeds = l.Promise, []protocol.Listing{{Stream: protocol.Orders, Due: l.Due}}
		past.Terms.Streams = []protocol.Stream{protocol.Orders}
	}
	return suite.Result{
		Scenario: scenario, Duration: l.Duration, LastStep: max(len(scenario.Steps)-1, 0),
		Verdict: judge.Verdict{Status: l.Unjudged, Reason: l.Reason}, History: past,
	}
}

func (l recordLine) addTo(past *protocol.History) bool {
	switch ledger := &past.Ledger; {
	case l.Entry != nil:
		past.Entries = append(past.Entries, *l.Entry)
	case l.Feed != nil:
		ledger.Feeds = append(ledger.Feeds, *l.Feed)
	case l.Events != nil && len(ledger.Feeds) > 0:
		feed := &ledger.Feeds[len(ledger.Feeds)-1]
		feed.Events = append(feed.Events, *l.Events)
	case l.Stored != nil:
		ledger.Stored = append(ledger.Stored, l.Stored...)
	case l.Changed != nil:
		ledger.Changed = append(ledger.Changed, *l.Changed)
	case l.Crossed != "":
		ledger.Crossed = append(ledger.Crossed, l.Crossed)
	default:
		return false
	}
	return true
}
