package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

// Status is how a scenario ended.
type Status string

// The statuses. Package suite adds one, for a failure that the user has listed as known.
const (
	Passed       Status = "passed"
	Failed       Status = "failed"
	Inconclusive Status = "inconclusive"
	Skipped      Status = "skipped"
)

// Verdict is what a history shows.
type Verdict struct {
	Status   Status
	Findings []Finding
	// Reason explains a verdict that has no findings.
	Reason string
	// Fatal means that any other scenario would end the same way.
	Fatal bool
	// RerunAt, if set, is the lower speed at which the scenario must be run again before anything can be said.
	RerunAt int
	Checked Checked
}

// Finding is one broken rule.
type Finding struct {
	Rule string `json:"rule"`
	// Count is how many calls or events break the rule.
	Count int64 `json:"count"`
	// What happened, with numbers.
	What string `json:"what"`
	// Cause is the likely cause and its fix.
	Cause string `json:"cause"`
	// Seq is the entry of the history at which it first shows, or 0.
	Seq int `json:"seq,omitempty"`
	// Events are the first few events concerned.
	Events []Trace `json:"events,omitempty"`
	// Diff shows how the first changed event differs.
	Diff string `json:"diff,omitempty"`
	// Reason picks among a service's own advice on the rule.
	Reason string `json:"-"`
}

// Trace ties an event to the pages that carried it.
type Trace struct {
	ID string `json:"id"`
	// Number counts the feed's events from 1. It is 0 for an event that is not in the feed.
	Number int64 `json:"number,omitempty"`
	// Unsent marks an event of the feed that no page carried.
	Unsent bool `json:"unsent,omitempty"`
	// Pages are the Seq of the first few calls that carried it.
	Pages []int `json:"pages,omitempty"`
}

// Replay judges a whole history, and marks its entries with the rules that they break.
func Replay(h *protocol.History) Verdict {
	j := New(h.Terms)
	for i := range h.Entries {
		j.Observe(&h.Entries[i])
	}
	return j.Decide(h)
}

// Decide gives the verdict on the entries observed. Those in the history, which may lack the oldest, only explain it.
func (j *Judge) Decide(h *protocol.History) Verdict {
	v := Unjudged(h.Facts)
	if v.Status == "" {
		d := j.delivery(h)
		v = j.doubt(j.decide(h, d), d)
	}
	v.Checked.Refused = h.Facts.Refused
	v.Reason = h.Terms.Reword(v.Reason)
	for i, name := range v.Checked.Streams {
		v.Checked.Streams[i] = h.Terms.Reword(name)
	}
	return v.renamed(h.Terms.Names)
}

// renamed puts the findings into a wire format's own words.
func (v Verdict) renamed(names protocol.Names) Verdict {
	for i, f := range v.Findings {
		v.Findings[i].What, v.Findings[i].Cause = names.Rename(f.What), names.Rename(f.Cause)
	}
	return v
}

func (j *Judge) decide(h *protocol.History, d *delivery) Verdict {
	if obstacle := j.obstacle(h, d); obstacle != "" {
		return Verdict{Status: Inconclusive, Reason: obstacle, Fatal: h.Terms.Contract}
	}
	v := Verdict{Status: Failed, Findings: slices.Clone(j.findings), Checked: d.checked()}
	for i, f := range v.Findings {
		if f.Count > 1 {
			v.Findings[i].What += fmt.Sprintf(" (%s broke this rule)", words.Count(f.Count, "call"))
		}
	}
	// A client that breaks a rule on the wire may never make its store, or may flood it. The verdict stands either way.
	if h.Facts.StoreError == "" {
		v.Findings = append(v.Findings, d.findings()...)
	}
	if len(v.Findings) == 0 {
		v.Status, v.Reason = j.untested(h, d, v.Checked)
	}
	slices.SortStableFunc(v.Findings, func(a, b Finding) int { return rank(a.Rule) - rank(b.Rule) })
	for i, f := range v.Findings {
		v.Findings[i].Cause = cmp.Or(h.Terms.Advice[f.Rule+"/"+f.Reason], h.Terms.Advice[f.Rule], f.Cause)
	}
	if len(v.Findings) > 0 {
		v.Findings[0].Cause = likelyCause(h.Terms.About, v.Findings[0])
	}
	// Every other scenario would wait as long for a stream that the client does not read.
	v.Fatal = h.Terms.Contract && v.Status == Failed && slices.ContainsFunc(h.Terms.Streams, j.passesOver)
	return v
}

// Unjudged returns the verdict that the facts alone force, which has no Status if they force none.
func Unjudged(facts protocol.Facts) Verdict {
	switch {
	case facts.Failure != "":
		return Verdict{Status: Inconclusive, Reason: facts.Failure, Fatal: true}
	case facts.Mistake != "":
		return Verdict{Status: Inconclusive, Reason: facts.Mistake}
	case facts.Lacking != "":
		return Verdict{Status: Skipped, Reason: facts.Lacking}
	}
	return Verdict{}
}

// Endpoint gives the verdict on a server, from the calls that a scenario made and the rule that it saw broken, if any.
func Endpoint(h *protocol.History, broken []Finding) Verdict {
	v := Unjudged(h.Facts)
	switch {
	case v.Status != "":
		return v
	case len(broken) > 0:
		v.Status, v.Findings = Failed, broken
	case len(h.Entries) == 0:
		v.Status, v.Reason = Inconclusive, "the scenario made no call"
	default:
		v.Status = Passed
	}
	v.Checked = Checked{Streams: []string{protocol.OrderEvents}, Calls: len(h.Entries)}
	for _, e := range h.Entries {
		v.Checked.Events += int64(e.Count)
	}
	return v.renamed(h.Terms.Names)
}

// Together gives the verdict on a search in which no history broke a rule.
func Together(checked Checked) Verdict {
	if checked.Calls == 0 {
		return Verdict{Status: Inconclusive, Reason: "no schedule was judged in the time given"}
	}
	return Verdict{Status: Passed, Checked: checked}
}

const (
	restartEvery = ". Pass --restart-every with the client's real schedule"
	waitTooLate  = "throttling was not tested: the reply that told of the wait was lost or came late, as on an overloaded machine"
)

var untestedAims = map[protocol.Aim]string{
	protocol.BackOffs:    "throttling was not tested: no process called again after being given the wait" + restartEvery,
	protocol.RetryAfters: "throttling was not tested: no process called again after being given the wait" + restartEvery,
	protocol.Retries:     "retrying was not tested: no process called again after a failed call",
	protocol.NewVersions: "changes were not tested: the store does not show which version it has of an event that changed",
	protocol.Cookies:     "cookies were not tested: the client sent none",
}

// untested passes a client that broke no rule only if the scenario put it to the test.
func (j *Judge) untested(h *protocol.History, d *delivery, checked Checked) (Status, string) {
	switch {
	case j.starved:
		return Inconclusive, "enstest itself ran too slowly to give the client its time. The machine is overloaded or was paused: run fewer scenarios at once"
	case d.undrained:
		return Inconclusive, "the client has not had time to drain the feed"
	case h.Facts.Unstruck != "":
		return Inconclusive, fmt.Sprintf("the fault %q never struck", h.Facts.Unstruck)
	case d.due == 0:
		return Inconclusive, "the client was due no event, so nothing could be missed"
	case h.Facts.Unbroken != "":
		return Skipped, "the store could not be broken: " + h.Facts.Unbroken
	case j.pausesUnclear() && slices.Contains(h.Terms.Aims, protocol.Retries):
		return Skipped, "pausing was not shown: some retries came at once, and a busy machine or a slow client could explain the gaps before the others"
	case h.Facts.Cookieless != "":
		return Skipped, fmt.Sprintf("the fault %q does not apply: the client sends no cookie at that point", h.Facts.Cookieless)
	}
	for _, moment := range slices.Sorted(maps.Keys(h.Terms.Kills)) {
		landed, wanted := j.checked.Kills[moment], h.Terms.Kills[moment]
		if landed < wanted && moment == protocol.KillAtChange {
			return Skipped, fmt.Sprintf("the client was not killed as planned (%d of %d times): it keeps no state in $ENS_STATE_DIR, or changes it too seldom", landed, wanted)
		} else if landed < wanted {
			return Inconclusive, fmt.Sprintf("only %d of %s landed", landed, words.Count(wanted, "kill"))
		}
	}
	for _, aim := range h.Terms.Aims {
		switch {
		case checked.Tested[aim] > 0:
		case j.waitUnread && (aim == protocol.BackOffs || aim == protocol.RetryAfters):
			return Inconclusive, waitTooLate
		default:
			return Skipped, cmp.Or(untestedAims[aim], string(aim)+" was not tested")
		}
	}
	return Passed, ""
}
