package judge

import (
	"fmt"
	"slices"
	"time"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

const outsideState = "Keep all state in $ENS_STATE_DIR, or clear it with --reset-cmd"

// obstacle returns why neither a pass nor a failure could be trusted, if there is a reason.
func (j *Judge) obstacle(h *protocol.History, d *delivery) string {
	switch {
	case h.Facts.AskedAt > 0 && len(j.findings) == 0 && slices.ContainsFunc(h.Terms.Streams, func(id protocol.Stream) bool { return !j.stream(id).Opened }):
		return "no client has read this account's feed"
	case j.Calls() == 0 && slices.ContainsFunc(h.Entries, func(e protocol.Entry) bool { return e.Kind == protocol.Exited && !e.Failed }):
		return "the client never called the endpoint: its command exited first, with status 0. What a command leaves in the background ends with it, " +
			"so start the client in the foreground: with no &, with setsid --wait, and not as a daemon"
	case j.Calls() == 0:
		return "the client never called the endpoint. It must send GetEvents to $ENS_ENDPOINT within --start-timeout. If its URL is fixed, see --intercept and --listen"
	case j.survived:
		return "the client went on calling after it was killed or stopped, so it runs beyond enstest's reach. Start it in the foreground, or pass --image for a container"
	}
	if h.Terms.Contract && d.lacking > 0 {
		if i := slices.IndexFunc(h.Entries, func(e protocol.Entry) bool { return e.Foreign != "" }); i >= 0 {
			return fmt.Sprintf("the client speaks another wire format. It sent: %s. That was refused: %s. The file for --binding must show its format (see docs/existing.md)",
				h.Entries[i].Foreign, h.Entries[i].Text)
		}
	}
	for _, id := range h.Terms.Streams {
		if wrong := wrongOpening(h, id); wrong != "" {
			return about(id, wrong)
		}
	}
	storesOlder := func(held Holding) bool {
		return held.storesOlder && !j.stream(held.Stream).ByCount && slices.Contains(h.Terms.Streams, held.Stream)
	}
	switch {
	case len(j.findings) > 0:
		return ""
	case h.Facts.StoreError != "":
		return "cannot read the store: " + h.Facts.StoreError
	case !h.Terms.StartDate.IsZero() && slices.ContainsFunc(d.holdings, storesOlder):
		return "the client stored events from before ENS_START_DATE. Send that date as the StartDate of the first GetEvents"
	case h.Terms.Contract:
		return j.brokenContract(h, d)
	}
	return ""
}

// wrongOpening looks at a stream's first call, which the client must make knowing nothing but its variables.
func wrongOpening(h *protocol.History, id protocol.Stream) string {
	i := slices.IndexFunc(h.Entries, func(e protocol.Entry) bool { return e.Stream == id && e.Paging() && !e.Code.Permanent() })
	if i < 0 || h.Terms.StartDate.IsZero() {
		return ""
	}
	switch first := &h.Entries[i]; {
	case first.OtherRun:
		return "the client began with a cookie from an earlier run. " + outsideState
	case slices.Contains(h.Terms.About, protocol.LongHistory) || slices.Contains(h.Terms.About, protocol.ChosenDates):
		// The client has met the contract, so not reaching this far back is a loss of its own making.
	// One second late is a client that takes StartDate as exclusive, which is a missed event.
	case first.Limit == nil && first.StartDate.After(h.Terms.StartDate.Add(time.Second)):
		return fmt.Sprintf("the client ignored ENS_START_DATE (%s): its first call was %s. Send that date as StartDate. %s",
			h.Terms.StartDate.Format(time.RFC3339), first, outsideState)
	}
	return ""
}

// brokenContract holds for the first scenario, when a slow client cannot yet be told from a stuck one.
func (j *Judge) brokenContract(h *protocol.History, d *delivery) string {
	if !slices.ContainsFunc(h.Entries, func(e protocol.Entry) bool { return e.Kind == protocol.Called && e.Code != protocol.AccessDenied }) {
		return "every call was refused for its token. Send $ENS_TOKEN, or name the one that the client has with --client-token"
	}
	for _, held := range d.holdings {
		if silence := j.stream(held.Stream).stall.silence; silence > 0 && d.wanted(held) {
			return about(held.Stream, "the client made no call for "+words.Brief(silence)) +
				". If it polls that seldom, honour ENS_POLL_INTERVAL_MS or raise --settle above its interval. Otherwise it has stopped polling"
		}
	}
	if len(h.Ledger.Stored) == 0 && slices.ContainsFunc(h.Entries, func(e protocol.Entry) bool { return len(e.Declined) > 0 }) {
		return "the client's own filters leave out every event. Run it with wider ones"
	}
	if len(h.Ledger.Stored) == 0 {
		return fmt.Sprintf("the store was still empty after %s: %s. Store one line per event there, pass --delivered-cmd with a command that prints them, "+
			"or raise --settle if the client stores later than that", words.Brief(h.Entries[len(h.Entries)-1].At), h.Facts.Store)
	}
	return ""
}
