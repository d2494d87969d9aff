package mockserver

import (
	"cmp"
	"fmt"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/explain"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/stored"
	"github.com/enstest/enstest/internal/tap"
)

// Verdict is the judge's word on the one client of an account.
type Verdict struct {
	// Conforms is true only when no rule is broken and the run proves something.
	Conforms bool `json:"conforms"`
	// Inconclusive is true when no rule is broken but the client never read, no event was due, or a fault never struck.
	Inconclusive bool      `json:"inconclusive"`
	Findings     []Finding `json:"findings"`
	// Report says why the client does not conform, for a test's failure message.
	Report string `json:"report"`
}

// Finding is one broken rule: its Rule, What happened, the likely Cause, and the first Events concerned.
type Finding = judge.Finding

func (o order) verdict() (any, error) {
	eventType := cmp.Or(o.query.Get("type"), ens.OrderEvents)
	kind, known := feed.TypeIndex(eventType)
	if !known {
		return nil, fmt.Errorf("type %q is not ssn, claim or payment", eventType)
	}
	atLeastOnce, err := history.ParseGuarantee(o.query.Get("guarantee"))
	if err != nil {
		return nil, err
	}
	key := cmp.Or(o.query.Get("delivered-key"), stored.EventID)
	// A request is never torn as a file can be, so its last line counts.
	lines, err := stored.Parse(append(o.body, '\n'), key)
	if err != nil {
		return nil, err
	}
	watcher := o.tap()
	var summary judge.Summary
	var owed string
	watcher.With(func(state *tap.State) {
		summary = state.Judge.Summary(eventType)
		owed, _ = state.Faults.Owed()
	})
	summary.Promise.AtLeastOnce = atLeastOnce

	// Events keep coming at the live rate, so of those only the ones that the client has asked past are due.
	var due history.Range
	if summary.Opened {
		oldest, _ := watcher.Account.Bounds(kind)
		_, settled := watcher.Account.Feed.End(kind)
		due.To = max(settled, summary.Asked)
		due.From = min(max(summary.Start, oldest), due.To)
	}
	ledger, err := stored.Books{Feed: watcher.Account.Feed, Kind: kind, Sent: summary.Sent, Due: due, Key: key}.Ledger(lines)
	if err != nil {
		return nil, err
	}
	entries := watcher.Entries()
	verdict := Verdict{Findings: append([]Finding{}, summary.Verdict(ledger, entries)...)}
	switch {
	case len(verdict.Findings) > 0:
		verdict.Report = explain.Findings(verdict.Findings, entries)
	case !summary.Opened:
		verdict.Inconclusive, verdict.Report = true, "no client has read this account's feed"
	case due.From == due.To && len(lines) == 0:
		verdict.Inconclusive, verdict.Report = true, "the client was due no event, and stored none"
	case owed != "":
		verdict.Inconclusive, verdict.Report = true, fmt.Sprintf("the fault %q never struck", owed)
	default:
		verdict.Conforms = true
	}
	return verdict, nil
}
