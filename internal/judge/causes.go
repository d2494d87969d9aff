package judge

import (
	"slices"

	"github.com/enstest/enstest/internal/protocol"
)

const recovery = "After a dead cookie, call GetEvents with the EventDate of the last stored event (or the first StartDate), " +
	"and drop the EventIds that are stored already."

// streamCalls are one stream's calls, and the starts and ends of processes between them.
type streamCalls []protocol.Entry

func callsOf(entries []protocol.Entry, id protocol.Stream) streamCalls {
	return slices.DeleteFunc(slices.Clone(entries), func(e protocol.Entry) bool { return e.Kind == protocol.Noted || e.EventType != "" && e.Stream != id })
}

func (c streamCalls) trace(event listed, sent protocol.Ranges) Trace {
	trace := Trace{ID: event.id, Number: event.position + 1, Unsent: !sent.Has(event.position)}
	for i := range c {
		if c[i].Page().Has(event.position) && len(trace.Pages) < maxTracePages {
			trace.Pages = append(trace.Pages, c[i].Seq)
		}
	}
	return trace
}

// explainMissed returns the entry at which the first missed event was lost, and the likely cause, both as a reason
// to look up a service's own advice by and in words.
func (c streamCalls) explainMissed(missed []Trace) (seq int, reason, cause string) {
	if len(missed) == 0 || !slices.ContainsFunc(c, func(e protocol.Entry) bool { return e.Paging() }) {
		return 0, "unread", "The client does not read this stream. It must read each type in ENS_EVENT_TYPES with each token in ENS_TOKENS."
	}
	position := missed[0].Number - 1
	// The loss is at the first page that starts beyond the event, or failing that at the end.
	passed := slices.IndexFunc(c, func(e protocol.Entry) bool { return e.HasPage() && e.From > position })
	if passed < 0 {
		passed = len(c)
	}
	carrier := passed - 1
	for carrier >= 0 && (!c[carrier].Page().Has(position) || c[carrier].Lost) {
		carrier--
	}
	switch {
	case carrier >= 0 && c.killedAfter(carrier):
		return c[carrier].Seq, "killed", "The client was killed while handling this page, and its cookie was saved before its events. " +
			"Save both in one transaction, or the events first and drop repeats by EventId."
	case carrier >= 0:
		return c[carrier].Seq, "not-stored", c.whyNotStored(carrier, position, missed)
	case passed == len(c):
		return c.lastCall(), "never-fetched", "The client never fetched these events. Follow the cookie until MorePagesAvailable is false, " +
			"even past short and empty pages, and keep it afterwards: it leads to later events."
	case c[passed].Operation == protocol.GetMore:
		return c[passed].Seq, "broken-reply", "The client took the cookie from a reply that did not arrive whole. Treat such a reply as an error, and send the same request again."
	case c.disruptionBefore(passed).Code.DeadCookie():
		return c[passed].Seq, "ended-early", "The client reopened the read too late. " + recovery +
			" Do not add a second: many events share a date. The clock is safe only at the feed's end, less two minutes (A12)."
	default:
		return c[passed].Seq, c.howReadEnded(passed), "The client gave up its cookie and opened a read beyond these events. " +
			"Keep following the cookie through short and empty pages, errors and restarts. An event can show two minutes after its date (A12)."
	}
}

func (c streamCalls) killedAfter(index int) bool {
	next := slices.IndexFunc(c[index+1:], func(e protocol.Entry) bool { return !e.Lost })
	return next >= 0 && c[index+1+next].Kind == protocol.Killed
}

// howReadEnded looks at the last call of a read before an entry.
func (c streamCalls) howReadEnded(before int) string {
	for _, e := range slices.Backward(c[:before]) {
		if e.Paging() && (e.More || !e.Succeeded()) {
			return "ended-early"
		} else if e.Paging() {
			break
		}
	}
	return "passed-over"
}

func (c streamCalls) lastManner() string {
	for _, e := range slices.Backward(c) {
		if e.Paging() {
			return e.Manner
		}
	}
	return ""
}

func (c streamCalls) whyNotStored(carrier int, position int64, missed []Trace) string {
	page := c[carrier]
	inPage := 0
	for _, trace := range missed {
		if page.Page().Has(trace.Number - 1) {
			inPage++
		}
	}
	switch {
	case page.Operation == protocol.GetEvents && c.disruptionBefore(carrier).Code.DeadCookie():
		return "The client dropped new events along with the repeats. " + recovery + " Compare EventIds, not dates."
	case position > page.From || inPage < min(page.Count, maxTraced):
		return "The client stored only part of this page. Store every event however large the page is, " +
			"and drop repeats by EventId alone: events share orders and dates."
	case !page.More:
		return "The client dropped a page whose MorePagesAvailable is false. Such a page has events too: store them before testing the flag. " +
			"If it only stores them late, raise --settle."
	default:
		return "The client fetched this page and moved on without storing it. Keep the cookie only together with the page's events."
	}
}

// explainDuplicate returns the entry that carried the event for the second time, and the likely cause.
func (c streamCalls) explainDuplicate(trace Trace) (seq int, cause string) {
	var carriers []int
	for i := range c {
		if slices.Contains(trace.Pages, c[i].Seq) {
			carriers = append(carriers, i)
		}
	}
	if whole := slices.DeleteFunc(slices.Clone(carriers), func(i int) bool { return c[i].Lost }); len(whole) > 1 {
		carriers = whole
	}
	if len(carriers) < 2 {
		return slices.Concat(trace.Pages, []int{0})[0], "The client stored the same page twice. Give EventId a unique constraint, or drop repeats by it."
	}
	seq = c[carriers[1]].Seq
	switch disruption := c.disruptionBefore(carriers[1]); {
	case disruption.Code.DeadCookie():
		return seq, "Reopening a read sends stored events again, since StartDate is inclusive. " + recovery
	case disruption.Kind == protocol.Killed || disruption.Kind == protocol.Exited:
		return seq, "After a restart the client went back to before events that it had stored. " +
			"Save events and cookie in one transaction, or drop repeats by EventId."
	case disruption.Kind == protocol.Called:
		return seq, "After an error the client stored events again. Store nothing from a broken reply, " +
			"and retry with the same cookie rather than starting over."
	default:
		return seq, "The client read these events again. Go on from the newest cookie, or drop repeats by EventId."
	}
}

// disruptionBefore returns the nearest earlier failed call, kill or exit, or the zero Entry. A dead cookie outranks the
// exit that it may have caused.
func (c streamCalls) disruptionBefore(index int) (found protocol.Entry) {
	for _, e := range slices.Backward(c[:index]) {
		switch {
		case e.Code.DeadCookie():
			return e
		case e.Succeeded() && found.Kind != "":
			return found
		case found.Kind == "" && (e.Kind == protocol.Killed || e.Kind == protocol.Exited || e.Kind == protocol.Called && !e.Succeeded()):
			found = e
		}
	}
	return found
}

func (c streamCalls) lastCall() int {
	for _, e := range slices.Backward(c) {
		if e.Kind == protocol.Called {
			return e.Seq
		}
	}
	return 0
}
