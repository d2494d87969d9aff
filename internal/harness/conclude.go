package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/stored"
	"github.com/enstest/enstest/internal/tap"
)

// conclude judges the run, which ended with the given error.
func (d *driver) conclude(ctx context.Context, ended error) Outcome {
	past := &history.History{Entries: d.tap.Entries()}
	var summary judge.Summary
	var tested judge.Tested
	d.tap.With(func(state *tap.State) {
		summary, tested = state.Judge.Summary(ens.OrderEvents), state.Judge.Tested
		owed, _ := state.Faults.Owed()
		d.unfired = cmp.Or(d.unfired, owed)
	})
	past.Promise = summary.Promise
	if ended == nil && !d.store.final {
		d.store.read(ctx, d)
	}
	if ended = cmp.Or(context.Cause(ctx), ended); ended == nil {
		past.Ledger, ended = d.ledger(past.Entries, summary.Sent, len(summary.OnTheWire) > 0)
	}
	if ended != nil {
		// A client that was heard in an earlier scenario can start, so its silence here spoils only this one.
		outcome := d.unjudged(ended, !errors.Is(ended, errNeverCalled) || !d.pace.heard.Load())
		outcome.History = past
		return outcome
	}
	outcome := Outcome{Findings: summary.Verdict(past.Ledger, past.Entries), History: past, Tested: tested}
	killedAtChange, killedAtMoment := d.killer.landed()
	switch {
	case len(outcome.Findings) > 0:
	case d.unfired != "":
		outcome.Doubt = fmt.Sprintf("the fault %q never struck: the client did not make the call that it waits for", d.unfired)
	case d.floodedInWait:
		outcome.Doubt = "the client made so many calls during a wait that it had to be stopped"
	case d.plan.killsAtChange() && !killedAtChange:
		outcome.Skip = "the client was not killed: it keeps no state in $ENS_STATE_DIR, or changes it too seldom"
	case d.plan.KillsAtMoment > 0 && !killedAtMoment:
		outcome.Doubt = "the client was never killed: it was done before the moment came"
	}
	return outcome
}

// ledger returns an error when the client contract is broken.
func (d *driver) ledger(entries []history.Entry, sent history.Ranges, brokeRules bool) (history.Ledger, error) {
	due := d.due()
	if first := slices.IndexFunc(entries, func(e history.Entry) bool { return e.Paging() && !e.Code.Permanent() }); first >= 0 {
		if err := d.checkOpening(entries[first], due); err != nil {
			return history.Ledger{}, err
		}
	}
	// A client that breaks a rule on the wire may never make its store, or may flood it. The verdict stands either way.
	unread := d.store.err != nil && !errors.Is(d.store.err, launcher.ErrNoStore)
	switch err := d.store.err; {
	case err == nil || brokeRules:
	case unread:
		return history.Ledger{}, fmt.Errorf("cannot read the store: %w", err)
	case d.plan.Older > 0:
		return history.Ledger{}, fmt.Errorf("%w. Append one line per event to it, or pass --delivered-cmd with a command that prints the stored EventIds", err)
	}
	if d.floodedInWait || unread {
		due.To = due.From // it had no time to drain, or nothing is known of what it stored
	}
	ledger, err := stored.Books{Feed: d.feed, Kind: feed.Orders, Sent: sent, Due: due, Key: d.Key, Private: d.private}.Ledger(d.store.lines)
	switch {
	case err != nil || d.plan.Older == 0:
		return ledger, err
	case slices.Contains(ledger.Stored, d.feed.Header(feed.Orders, 0).ID):
		return ledger, errors.New("the client stored events from before ENS_START_DATE. Send that date as the StartDate of the first GetEvents")
	case d.store.count == 0 && !brokeRules && slices.ContainsFunc(d.store.lines, d.wrapsFirstEvent):
		return ledger, fmt.Errorf("no line of the store matches an event. Each must be the %s alone, or a JSON object that has it", d.Key)
	}
	return ledger, nil
}

// wrapsFirstEvent reports whether the line has the first event's key among other text, as a row of several columns does.
func (d *driver) wrapsFirstEvent(line stored.Line) bool {
	first := d.feed.Read(feed.Orders, int64(d.plan.Older), int64(d.plan.Older)+1)[0]
	return line.Object == "" && strings.Contains(line.Key, stored.KeyOf(first, d.Key))
}

// checkOpening looks at the first call, which the client must make knowing nothing but its variables.
func (d *driver) checkOpening(first history.Entry, due history.Range) error {
	const outside = "Keep all state in $ENS_STATE_DIR, or clear it with --reset-cmd"
	switch {
	case first.Operation == history.GetMore:
		return errors.New("the client began with a cookie from an earlier run. " + outside)
	// One second late is a client that takes StartDate as exclusive, which is for the judge.
	case first.StartDate.After(d.startDate.Add(time.Second)), first.Limit != nil && first.From > due.From:
		return fmt.Errorf("the client ignored ENS_START_DATE (%s): its first call was %s. Send that date as StartDate, with no QuantityLimit. %s",
			d.startDate.Format(time.RFC3339), &first, outside)
	}
	return nil
}
