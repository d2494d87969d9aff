package endpoint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/suite"
)

var pagingSteps = []definition{
	does("the latest {count} events", nothing, (*World).readReference),
	does("they are read in pages of {count}", aReference, func(w *World, ctx context.Context, args suite.Args) error {
		return w.reread(ctx, new(args.Int(0)), nil)
	}),
	does("they are read in pages of {count} and then {count}", aReference, func(w *World, ctx context.Context, args suite.Args) error {
		return w.reread(ctx, new(args.Int(0)), new(args.Int(1)))
	}),
	does("they are read with no page size", aReference, func(w *World, ctx context.Context, _ suite.Args) error {
		return w.reread(ctx, nil, nil)
	}),
	checks("the same events come in the same order", both, (*World).checkSameEvents),

	does("the last {count} are asked for in pages of {count}", aReference, func(w *World, ctx context.Context, args suite.Args) error {
		return w.readTail(ctx, ens.GetEventsRequest{QuantityLimit: new(args.Int(0)), EventsPerPage: new(args.Int(1))})
	}),
	does("the last {count} are asked for from the date of event {count}", aReference, func(w *World, ctx context.Context, args suite.Args) error {
		event := w.reference.events[max(min(args.Int(1), len(w.reference.events))-1, 0)]
		eastern := time.FixedZone("", 5*3600+1800)
		return w.readTail(ctx, ens.GetEventsRequest{QuantityLimit: new(args.Int(0)), StartDate: event.Date.In(eastern)})
	}),
	checks("exactly those come, and the last page says that it is the last", both, (*World).checkTail),
	checks("a read from after the newest brings none of them", aReference, (*World).checkAfterNewest),

	does("they are read in pages of {count} while more events happen", aReference, (*World).readWhileGrowing),
}

// readReference reads by date, so that other reads can start at the same event however the feed grows.
func (w *World) readReference(ctx context.Context, args suite.Args) error {
	wanted, largest := args.Int(0), new(ens.MaxEventsPerPage)
	// A smaller feed will do, so long as it is large enough for the pages that a scenario of this size uses.
	var latest *reader
	if err := w.withEvents(ctx, wanted, func() (enough bool, err error) {
		latest, err = w.readLatest(ctx, wanted)
		return err == nil && len(latest.events) >= max(wanted/2, 1), err
	}); err != nil {
		return err
	}
	first := latest.events[0]
	reference, err := w.open(ctx, ens.GetEventsRequest{StartDate: first.Date, EventsPerPage: largest})
	if w.reference, w.known = reference, wanted; err != nil {
		return err
	}
	if err := reference.until(ctx, wanted); err != nil {
		return err
	}
	if len(reference.events) == 0 || !reference.events[0].Date.Equal(first.Date) {
		return broke("D5", "a read from the date of event %q does not begin at that date", first.ID)
	}
	return nil
}

func (w *World) readLatest(ctx context.Context, count int) (*reader, error) {
	latest, err := w.open(ctx, ens.GetEventsRequest{QuantityLimit: &count, EventsPerPage: new(ens.MaxEventsPerPage)})
	if err == nil {
		err = latest.until(ctx, count)
	}
	if err != nil || len(latest.events) >= count || len(latest.events) == 0 {
		return latest, err
	}
	// Fewer than were asked for must be all that there are.
	oldest, err := w.open(ctx, ens.GetEventsRequest{StartDate: longAgo, EventsPerPage: new(1)})
	if err == nil {
		err = oldest.until(ctx, 1)
	}
	if err == nil && len(oldest.events) > 0 && oldest.events[0].Date.Before(latest.events[0].Date) {
		err = broke("D5", "a read of the last %d events gave %d, though the feed has earlier ones", count, len(latest.events))
	}
	return latest, err
}

// withEvents makes events happen if the feed has too few for try, and gives them a moment to show.
func (w *World) withEvents(ctx context.Context, count int, try func() (enough bool, err error)) error {
	for round := range 4 {
		if enough, err := try(); enough || err != nil {
			return err
		}
		if w.target.Emit == nil {
			break
		}
		if round == 0 {
			if err := w.target.Emit(ctx, harness.Batch{Count: count, Trait: harness.Any}); err != nil {
				return err
			}
		}
		if err := w.sleepUntil(ctx, time.Now().Add(time.Duration(round)*1500*time.Millisecond)); err != nil {
			return err
		}
	}
	return w.lacking(fmt.Sprintf("the feed has too few events, of the %d that it is meant for", count))
}

func (w *World) lacking(what string) error {
	if w.target.Emit != nil {
		return skip(what + ", and those emitted did not show within 3s")
	}
	return skip(what + "; --control or --emit-cmd can add some")
}

func (w *World) checkAfterNewest(ctx context.Context, _ suite.Args) error {
	if err := w.reference.drain(ctx); err != nil {
		return err
	}
	newest := w.reference.events[len(w.reference.events)-1]
	// The reader checks each event's date. Later pages are left alone: StartDate may only say where a read starts (A3).
	_, err := w.open(ctx, ens.GetEventsRequest{StartDate: newest.Date.Add(time.Second)})
	return err
}

func (w *World) reread(ctx context.Context, first, later *int) (err error) {
	w.known = min(w.known, len(w.reference.events))
	if w.read, err = w.open(ctx, ens.GetEventsRequest{StartDate: w.reference.request.StartDate, EventsPerPage: first}); err != nil {
		return err
	}
	w.read.perPage = later
	return w.read.until(ctx, w.known)
}

func (w *World) checkSameEvents(context.Context, suite.Args) error {
	if err := sameEvents("D7", w.reference.events, w.read.events); err != nil || len(w.read.events) >= w.known {
		return err
	}
	return broke("A4", "MorePagesAvailable was false after %d events, though an earlier read had %d", len(w.read.events), w.known)
}

// readTail reads to the end before and after, so that on a growing feed the right start is known to lie in between.
func (w *World) readTail(ctx context.Context, request ens.GetEventsRequest) (err error) {
	if err := w.reference.drain(ctx); err != nil {
		return err
	}
	w.known = len(w.reference.events)
	if w.read, err = w.open(ctx, request); err != nil {
		return err
	}
	if err := w.read.until(ctx, min(*request.QuantityLimit, w.known)+1); err != nil {
		return err
	}
	if err := w.reference.next(ctx); err != nil {
		return err
	}
	return w.reference.drain(ctx)
}

func (w *World) checkTail(context.Context, suite.Args) error {
	request, all, got := w.read.request, w.reference.events, w.read.events
	if request.QuantityLimit == nil {
		return errors.New("this step must follow one that asks for the last events")
	}
	limit := *request.QuantityLimit
	byDate := slices.IndexFunc(all, func(e ens.Event) bool { return !e.Date.Before(request.StartDate) })
	if limit > w.known && request.StartDate.IsZero() {
		return skip(fmt.Sprintf("it needs %d events, and %d are known", limit, w.known))
	}
	earliest, latest := max(w.known-limit, byDate), max(len(all)-limit, byDate)
	start := w.known
	if len(got) > 0 {
		start = w.reference.index(got[0].ID)
	}
	switch {
	case start < 0:
		return broke("D5", "a read of the last %d events began at %q, which is not among the last %d", limit, got[0].ID, w.known)
	case start < earliest || start > latest:
		return broke("D5", "the read began %d events before the feed's end, not %d", w.known-start, w.known-earliest)
	case !w.read.last().page.MorePagesAvailable && start+len(got) < w.known:
		return cmp.Or(sameEvents("D7", all[start:], got), broke("A4", "MorePagesAvailable was false with %d events still to come", w.known-start-len(got)))
	}
	return sameEvents("D7", all[start:], got)
}

// readWhileGrowing has events happen between pages and after the end, then reads all again for comparison.
func (w *World) readWhileGrowing(ctx context.Context, args suite.Args) (err error) {
	const rounds, perRound, watchTime = 3, 2, 3 * time.Second
	if err := w.reference.drain(ctx); err != nil {
		return err
	}
	before := len(w.reference.events)
	// QuantityLimit only says where a read starts (A3), and this one is no larger than the events there already are.
	request := ens.GetEventsRequest{StartDate: w.reference.request.StartDate, QuantityLimit: new(min(before, 2*args.Int(0))), EventsPerPage: new(args.Int(0))}
	if w.read, err = w.open(ctx, request); err != nil {
		return err
	}
	arrived := func() int {
		return len(slices.DeleteFunc(slices.Clone(w.read.events), func(e ens.Event) bool { return w.reference.seen[e.ID] }))
	}
	for round, deadline := 0, time.Now().Add(watchTime); round < rounds || arrived() < rounds*perRound && time.Now().Before(deadline); round++ {
		if w.target.Emit != nil && round < rounds {
			if err := w.target.Emit(ctx, harness.Batch{Count: perRound, Trait: harness.Any}); err != nil {
				return err
			}
			deadline = time.Now().Add(watchTime)
		}
		rest := min(100*time.Millisecond, w.read.last().page.PagingCookie.TimeToLive/4)
		if err := cmp.Or(w.sleepUntil(ctx, time.Now().Add(rest)), w.read.next(ctx)); err != nil {
			return err
		}
		if round > 0 { // the first events must happen in mid-read
			if err := w.read.until(ctx, len(w.read.events)+rounds*perRound); err != nil {
				return err
			}
		}
	}
	return w.compareWithFreshRead(ctx, before)
}

// compareWithFreshRead makes the reference a new read of what w.read should have had.
func (w *World) compareWithFreshRead(ctx context.Context, before int) error {
	fresh, err := w.open(ctx, w.reference.request)
	if err != nil {
		return err
	}
	if err := fresh.drain(ctx); err != nil {
		return err
	}
	if len(fresh.events) == before {
		return w.lacking("no event happened during the read")
	}
	// All that the fresh read found has happened by now, so the first read must be able to reach it.
	w.read.perPage = new(ens.MaxEventsPerPage)
	if err := w.read.next(ctx); err != nil {
		return err
	}
	if err := w.read.until(ctx, len(fresh.events)); err != nil {
		return err
	}
	start := 0
	if len(w.read.events) > 0 {
		start = max(fresh.index(w.read.events[0].ID), 0)
	}
	w.reference.events, w.known = fresh.events[start:], len(fresh.events)-start
	if len(w.read.events) < w.known {
		return cmp.Or(sameEvents("D7", w.reference.events, w.read.events),
			broke("D7", "%d events that happened during the read never came", w.known-len(w.read.events)))
	}
	return nil
}
