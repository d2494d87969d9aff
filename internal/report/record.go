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

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/text"
)

const (
	recordFormat  = "enstest-history"
	recordVersion = 1
	idsPerLine    = 5000
	maxLineBytes  = 16 << 20
)

// recordLine is any line of a record. docs/reports.md describes the format.
type recordLine struct {
	Format  string `json:"format,omitempty"`
	Version int    `json:"version,omitempty"`

	Scenario *suite.Scenario  `json:"scenario,omitempty"`
	Promise  history.Promise  `json:"promise,omitzero"`
	Due      history.Range    `json:"due,omitzero"`
	Duration time.Duration    `json:"duration,omitempty"`
	Unjudged suite.Status     `json:"unjudged,omitempty"`
	Reason   string           `json:"reason,omitempty"`
	Entry    *history.Entry   `json:"entry,omitempty"`
	Events   *history.Stretch `json:"events,omitempty"`
	Stored   []string         `json:"stored,omitempty"`
	Changed  *history.Change  `json:"changed,omitempty"`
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
		past, head := result.History, recordLine{Scenario: &result.Scenario, Duration: result.Duration}
		if past == nil || result.Status == suite.Inconclusive || result.Status == suite.Skipped {
			head.Unjudged, head.Reason = result.Status, result.Reason
		}
		if past == nil {
			past = &history.History{}
		}
		head.Promise, head.Due = past.Promise, past.Ledger.Due
		write(head)
		for i := range past.Entries {
			write(recordLine{Entry: &past.Entries[i]})
		}
		for _, stretch := range past.Ledger.Events {
			for ids := range slices.Chunk(stretch.IDs, idsPerLine) {
				write(recordLine{Events: &history.Stretch{From: stretch.From, IDs: ids}})
				stretch.From += int64(len(ids))
			}
		}
		for ids := range slices.Chunk(past.Ledger.Stored, idsPerLine) {
			write(recordLine{Stored: ids})
		}
		for _, change := range past.Ledger.Changed {
			write(recordLine{Changed: &change})
		}
	}
	write(recordLine{End: true})
	return err
}

// JudgeRecord reads what --record wrote, and judges each history in it afresh.
func JudgeRecord(r io.Reader) ([]suite.Result, error) {
	results, err := readRecord(r)
	for i := range results {
		result := &results[i]
		switch {
		case result.Status != "":
		case !slices.ContainsFunc(result.History.Entries, func(e history.Entry) bool { return e.Kind == history.Call }):
			result.Status, result.Reason = suite.Inconclusive, "the history has no call"
		default:
			result.Status = suite.Passed
			if result.Findings = judge.Replay(result.History); len(result.Findings) > 0 {
				result.Status = suite.Failed
			}
		}
	}
	return results, err
}

func readRecord(r io.Reader) (results []suite.Result, err error) {
	scanner := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	scanner.Buffer(nil, maxLineBytes)
	begun, ended, number := false, false, 0
	for scanner.Scan() {
		if number++; len(bytes.TrimSpace(scanner.Bytes())) == 0 {
			continue
		}
		line, err := parseLine(scanner.Bytes())
		switch {
		case !begun && line.Format != recordFormat:
			return nil, errors.New("this is not a file that --record wrote")
		case err != nil:
			return nil, fmt.Errorf("line %d: %w", number, err)
		case line.Format != "" && (line.Version < 1 || line.Version > recordVersion):
			return nil, fmt.Errorf("the file has format version %d, and this enstest reads up to %d", line.Version, recordVersion)
		case line.Format != "" && (ended || !begun):
			begun, ended = true, false
		case line.End:
			ended = true
		case line.Scenario != nil && slices.Contains([]suite.Status{"", suite.Skipped, suite.Inconclusive, suite.Failed}, line.Unjudged):
			results, ended = append(results, line.result()), false
		case len(results) == 0 || ended || !line.addTo(results[len(results)-1].History):
			return nil, fmt.Errorf("line %d does not belong here", number)
		}
	}
	if err := scanner.Err(); err != nil {
		return nil, fmt.Errorf("line %d: %w", number+1, err)
	}
	if !ended {
		return nil, errors.New("the file is cut short: its last line is missing")
	}
	return results, nil
}

func parseLine(data []byte) (line recordLine, err error) {
	// Lists of ids are nearly all of a long record, and encoding/json would spend most of the time on them.
	isStored, isEvents := bytes.HasPrefix(data, []byte(`{"stored":[`)), bytes.HasPrefix(data, []byte(`{"events":{`))
	if !isStored && !isEvents || !gjson.ValidBytes(data) {
		err = json.Unmarshal(data, &line)
		return line, err
	}
	content := gjson.ParseBytes(data)
	ids := make([]string, 0, bytes.Count(data, []byte(","))+1)
	collect := func(_, id gjson.Result) bool {
		ids = append(ids, id.Str)
		return true
	}
	if isStored {
		content.Get("stored").ForEach(collect)
		return recordLine{Stored: ids}, nil
	}
	content.Get("events.ids").ForEach(collect)
	return recordLine{Events: &history.Stretch{From: content.Get("events.from").Int(), IDs: ids}}, nil
}

func (l recordLine) result() suite.Result {
	scenario := *l.Scenario
	scenario.Name, scenario.Path = text.Printable(scenario.Name), text.Printable(scenario.Path)
	return suite.Result{
		Scenario: scenario, Duration: l.Duration, LastStep: max(len(scenario.Steps)-1, 0),
		Verdict: suite.Verdict{Status: l.Unjudged, Reason: l.Reason, History: &history.History{Promise: l.Promise, Ledger: history.Ledger{Due: l.Due}}},
	}
}

func (l recordLine) addTo(past *history.History) bool {
	switch ledger := &past.Ledger; {
	case l.Entry != nil:
		past.Entries = append(past.Entries, *l.Entry)
	case l.Events != nil:
		ledger.Events = append(ledger.Events, *l.Events)
	case l.Stored != nil:
		ledger.Stored = append(ledger.Stored, l.Stored...)
	case l.Changed != nil:
		ledger.Changed = append(ledger.Changed, *l.Changed)
	default:
		return false
	}
	return true
}
