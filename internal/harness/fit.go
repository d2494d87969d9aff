package harness

import (
	"cmp"
	"slices"
	"time"

	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/tap"
)

// Fit returns the plan without what cannot be done to this client, or a [protocol.Lacking] if that is what the plan is about.
func (c Config) Fit(p Plan) (Plan, error) {
	about, wire := p.subjects(), c.format.Wire()
	is := func(subjects ...protocol.Subject) bool {
		return slices.ContainsFunc(about, func(subject protocol.Subject) bool { return slices.Contains(subjects, subject) })
	}
	endsCookies := func(f Fault) bool { return tap.KindNamed(f.Kind).EndsCookies }
	ownPayload := func(b protocol.Batch) bool { return b.AwkwardText || b.MultiItem || b.Untidy }
	lacks := ""
	switch {
	case p.Aim == protocol.BackOffs && !wire.Has("BackOffTime"):
		lacks = protocol.NotInFormat + "BackOffTime"
	case p.Aim == protocol.RetryAfters && !wire.Has("RetryAfter"):
		lacks = protocol.NotInFormat + "RetryAfter"
	case !wire.Has(protocol.Expiry) && slices.ContainsFunc(p.Faults, endsCookies) && !is(protocol.Size, protocol.UntidyEvents, protocol.Spelling):
		lacks = protocol.NotInFormat + protocol.Expiry
	case !p.Tuning.TTL.IsZero() && p.LongWaits && !wire.Has(protocol.Expiry):
		lacks = protocol.NotInFormat + protocol.Expiry
	case p.Tuning.Cookies != "" && !wire.Has(protocol.CookieSpellings) && !is(protocol.Spelling):
		lacks = protocol.NotInFormat + protocol.CookieSpellings
	case p.extra() != "" && !slices.Contains(wire.Extras, p.extra()):
		lacks = protocol.NotInFormat + p.extra()
	case p.SeveralStreams && len(c.named()) == 1:
		lacks = "it is for a client with several streams: name them with --event-types or --account-count"
	case is(protocol.TwoCopies) && !c.Overlap:
		lacks = "it is for a deployment that can run two copies at once: say so with --overlap"
	case p.LongWaits && c.Bubble == nil && c.TimeScale <= 1:
		lacks = "its waits are too long for real time: it runs with --time-scale, or in virtual time"
	case p.LongWaits && c.Bubble == nil && p.longestWait()/time.Duration(c.speedFor(p)) > tooLong:
		lacks = "its waits are too long for that speed: raise --time-scale"
	case c.Source != nil && is(protocol.Size, protocol.LongHistory, protocol.ChosenDates, protocol.UntidyEvents):
		lacks = "it needs events that only the mock can make: run it without --endpoint"
	case len(c.Samples) > 0 && slices.ContainsFunc(p.Backlog, ownPayload) && !is(protocol.Spelling):
		lacks = "it needs payloads of its own: run it without --events"
	}
	if lacks != "" {
		return p, protocol.Lacking(lacks)
	}
	if !wire.Has(protocol.Expiry) {
		p.Faults = slices.DeleteFunc(slices.Clone(p.Faults), endsCookies)
	}
	if !wire.Has(protocol.LastCookie) { // an idle client then has none, and opens a new read at each poll
		p.Faults = slices.DeleteFunc(slices.Clone(p.Faults), func(f Fault) bool { return endsCookies(f) && f.CatchUp > 0 })
	}
	if !wire.Has(protocol.CookieSpellings) {
		p.Tuning.Cookies = ""
	}
	p.Tuning.CallRate, p.Tuning.Burst = cmp.Or(p.Tuning.CallRate, generousRate), cmp.Or(p.Tuning.Burst, generousRate)
	// A format with whole seconds would make a second of each default back-off.
	if p.Tuning.BackOff.IsZero() {
		p.Tuning.BackOff = account.InTurn(DefaultBackOff.Truncate(wire.BackOffUnit))
	}
	return p, nil
}

// generousRate is for scenarios that are not about the rate.
const generousRate = 1000

// extra names what the plan needs and ENS lacks, if anything.
func (p Plan) extra() string {
	switch {
	case p.Tuning.CallRate > 0:
		return protocol.CallRate
	case p.forcesAccessExpiry() || !p.Tuning.AccessTTL.IsZero():
		return protocol.AccessTokens
	case p.Aim == protocol.NewVersions:
		return protocol.Versions
	}
	return ""
}
