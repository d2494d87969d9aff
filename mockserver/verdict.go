package mockserver

import (
	"cmp"
	"slices"
	"strings"

	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/judge/ledger"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/report/explain"
	"github.com/enstest/enstest/internal/tap"
)

// Verdict is the judge's word on the one client of an account.
type Verdict struct {
	// Conforms is true only when no rule is broken and the run proves something.
	Conforms bool `json:"conforms"`
	// Inconclusive is true when no rule is broken but the client never read or has not had time to drain, no event was
	// due, or a fault never struck.
	Inconclusive bool      `json:"inconclusive"`
	Findings     []Finding `json:"findings"`
	// Report says why the client does not conform, for a test's failure message.
	Report string `json:"report"`
	// Checked says in a few lines what the verdict rests on.
	Checked []string `json:"checked"`
}

// Finding is one broken rule: its Rule, What happened, the likely Cause, and the first Events concerned.
type Finding = judge.Finding

func (r controlRequest) verdict() (any, error) {
	terms, err := r.terms()
	if err != nil {
		return nil, err
	}
	h, named := protocol.History{Terms: terms}, terms.Streams[0]
	var seen *judge.Judge
	r.tap.With(func(state *tap.State) {
		owed := state.Faults.Owed(named)
		seen, h.Facts = state.Judge.Copy(), protocol.Facts{Unstruck: cmp.Or(owed.Fault, owed.Cookieless), AskedAt: max(r.rules.Clock.Waited(), 1)}
	})
	reader := ledger.Reader{Key: r.query.Get("delivered-key"), IDField: terms.Names["EventId"], Printed: true, Dated: terms.AtLeastOnce, Began: r.server.config.Start}
	for kind, eventType := range feed.TypeNames() {
		stream := ledger.Stream{Stream: protocol.Stream{EventType: eventType}, Feed: r.rules.Events()}
		// Events keep coming at the live rate, so of those only the ones that the client has asked past are due.
		if progress := seen.Progress(stream.Stream); progress.Opened {
			oldest, _ := r.rules.Bounds(kind)
			_, settled := r.rules.Feed.End(kind)
			end := max(settled, progress.Asked)
			stream.Sent, stream.Due = progress.Sent, protocol.Range{From: min(max(progress.Start, oldest), end), To: end}
			reader.Streams = append(reader.Streams, stream)
		}
	}
	if h.Ledger, err = reader.Read(r.body); err != nil {
		return nil, err
	}
	h.Entries = r.tap.Entries()
	v := seen.Decide(&h)
	return Verdict{
		Conforms: v.Status == judge.Passed, Inconclusive: v.Status != judge.Passed && v.Status != judge.Failed, Findings: append([]Finding{}, v.Findings...),
		Report: cmp.Or(explain.Findings(v.Findings, &h), v.Reason), Checked: append([]string{}, v.Checked.Lines()...),
	}, nil
}

func (r controlRequest) terms() (terms protocol.Terms, err error) {
	for key := range r.query {
		if known := []string{"account", "type", "guarantee", "look-back", "delivered-key"}; !slices.Contains(known, key) {
			return terms, input.Unknown("query key", key, known)
		}
	}
	for name := range strings.SplitSeq(strings.Join(r.query["type"], ","), ",") {
		kind, err := feed.ParseType(name)
		if err != nil {
			return terms, err
		}
		terms.Streams = append(terms.Streams, protocol.Stream{EventType: feed.Types[kind].EventType})
	}
	terms.Names, terms.Advice = r.rules.Wire.Names, r.rules.Wire.Advice
	var badGuarantee error
	terms.AtLeastOnce, badGuarantee = protocol.ParseGuarantee(r.query.Get("guarantee"))
	terms.LookBack, err = input.Duration(cmp.Or(r.query.Get("look-back"), protocol.DefaultLookBack.String()))
	return terms, cmp.Or(badGuarantee, err)
}
