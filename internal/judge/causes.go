package judge

import (
	"slices"

	"github.com/enstest/enstest/internal/history"
)

const recovery = "After a dead cookie, call GetEvents with the EventDate of the last stored event (or the first StartDate), " +
	"and drop the EventIds that are stored already."

// explainMissed returns the entry at which the first missed event was lost, and the likely cause.
func (d delivery) explainMissed(missed []Trace) (seq int, cause string) {
	if len(missed) == 0 || len(d.entries) == 0 {
		return 0, "The client did not read the whole feed."
	}
	position := missed[0].Number - 1
	// The loss is at the first page that starts beyond the event, or failing that at the end.
	passed := slices.IndexFunc(d.entries, func(e history.Entry) bool { return e.HasPage() && e.From > position })
	if passed < 0 {
		passed = len(d.entries)
	}
	carrier := passed - 1
	for carrier >= 0 && (!d.entries[carrier].Page().Has(position) || d.entries[carrier].Lost) {
		carrier--
	}
	switch {
	case carrier >= 0:
		return d.entries[carrier].Seq, d.whyNotStored(carrier, position, missed)
	case passed == len(d.entries):
		return d.lastCall(), "The client never fetched these events. Follow the cookie until MorePagesAvailable is false, " +
			"even past short and empty pages, and keep it afterwards: it leads to later events."
	case d.entries[passed].Operation == history.GetMore:
		return d.entries[passed].Seq, "The client took the cookie from a reply that did not arrive whole. Treat such a reply as an error, and send the same request again."
	case d.disruptionBefore(passed).Code.DeadCookie():
		return d.entries[passed].Seq, "The client reopened the read too late. " + recovery +
			" Do not use the clock or add a second: many events share a date."
	default:
		return d.entries[passed].Seq, "The client gave up its cookie and opened a read beyond these events. " +
			"Keep following the cookie through short and empty pages, errors and restarts."
	}
}

func (d delivery) whyNotStored(carrier int, position int64, missed []Trace) string {
	page := d.entries[carrier]
	later := d.entries[carrier+1:]
	next := slices.IndexFunc(later, func(e history.Entry) bool { return !e.Lost && e.Kind != history.Note })
	inPage := 0
	for _, trace := range missed {
		if page.Page().Has(trace.Number - 1) {
			inPage++
		}
	}
	switch {
	case next >= 0 && later[next].Kind == history.Kill:
		return "The client was killed while handling this page, and its cookie was saved before its events. " +
			"Save both in one transaction, or the events first and drop repeats by EventId."
	case page.Operation == history.GetEvents && d.disruptionBefore(carrier).Code.DeadCookie():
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
func (d delivery) explainDuplicate(trace Trace) (seq int, cause string) {
	var carriers []int
	for i := range d.entries {
		if slices.Contains(trace.Pages, d.entries[i].Seq) {
			carriers = append(carriers, i)
		}
	}
	if whole := slices.DeleteFunc(slices.Clone(carriers), func(i int) bool { return d.entries[i].Lost }); len(whole) > 1 {
		carriers = whole
	}
	if len(carriers) < 2 {
		return slices.Concat(trace.Pages, []int{0})[0], "The client stored the same page twice. Give EventId a unique constraint, or drop repeats by it."
	}
	seq = d.entries[carriers[1]].Seq
	switch disruption := d.disruptionBefore(carriers[1]); {
	case disruption.Code.DeadCookie():
		return seq, "Reopening a read sends stored events again, since StartDate is inclusive. " + recovery
	case disruption.Kind == history.Kill || disruption.Kind == history.Exit:
		return seq, "After a restart the client went back to before events that it had stored. " +
			"Save events and cookie in one transaction, or drop repeats by EventId."
	case disruption.Kind == history.Call:
		return seq, "After an error the client stored events again. Store nothing from a broken reply, " +
			"and retry with the same cookie rather than starting over."
	default:
		return seq, "The client read these events again. Go on from the newest cookie, or drop repeats by EventId."
	}
}

// disruptionBefore returns the nearest earlier failed call, kill or exit, or the zero Entry. A dead cookie outranks the
// exit that it may have caused.
func (d delivery) disruptionBefore(index int) (found history.Entry) {
	for _, e := range slices.Backward(d.entries[:index]) {
		switch {
		case e.Code.DeadCookie():
			return e
		case e.Succeeded() && found.Kind != "":
			return found
		case found.Kind == "" && (e.Kind == history.Kill || e.Kind == history.Exit || e.Kind == history.Call && !e.Succeeded()):
			found = e
		}
	}
	return found
}

func (d delivery) lastCall() int {
	for _, e := range slices.Backward(d.entries) {
		if e.Kind == history.Call {
			return e.Seq
		}
	}
	return 0
}
