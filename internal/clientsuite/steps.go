package clientsuite

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/enstest/enstest/internal/fault"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/suite"
)

type definition = suite.Definition[*World]

// Vocabulary is every step of the client suite.
var Vocabulary = suite.NewVocabulary(slices.Concat(feedSteps, tuningSteps, faultSteps(), killSteps, outcomeSteps))

// One scenario stays small enough to keep whole in memory.
const (
	maxEvents = 100_000
	maxKills  = 1000
)

var errAfterRun = errors.New("the client has already run: put every Given and When before the first Then")

// plans defines a step that adds to the plan.
func plans(phrase, help string, edit func(w *World, args suite.Args) error) definition {
	return definition{Phrase: phrase, Help: help, Do: func(_ context.Context, w *World, args suite.Args) error {
		if w.outcome != nil {
			return errAfterRun
		}
		if err := edit(w, args); err != nil {
			return err
		}
		switch plan := w.plan; {
		case plan.Events() > maxEvents:
			return fmt.Errorf("a scenario can have at most %d events", maxEvents)
		case plan.FullPages > 0 && slices.ContainsFunc(plan.Backlog, func(b harness.Batch) bool { return b.Trait != harness.Any }):
			return errors.New("a backlog of full pages can be joined only by plain events")
		}
		return nil
	}}
}

func backlog(trait harness.Trait) func(*World, suite.Args) error {
	return func(w *World, args suite.Args) error {
		w.plan.Backlog = append(w.plan.Backlog, harness.Batch{Count: args.Int(0), Trait: trait})
		return nil
	}
}

var feedSteps = []definition{
	plans("a backlog of {count} events", "Backlogs add up, in the order given.", backlog(harness.Any)),
	plans("a backlog of {count} events that share one timestamp", "", backlog(harness.SameTimestamp)),
	plans("a backlog of {count} events with awkward text", "Quotes, markup, line breaks, emoji and a 10 KB title.", backlog(harness.AwkwardText)),
	plans("a backlog of {count} events with multi-item orders", "", backlog(harness.MultiItem)),
	plans("a backlog of {count} full pages", "Of the size that the client asks for.", func(w *World, args suite.Args) error {
		w.plan.FullPages += args.Int(0)
		return nil
	}),
	plans("{count} events from before the start date", "Storing them breaks the client contract.", func(w *World, args suite.Args) error {
		w.plan.Older += args.Int(0)
		return nil
	}),
	plans("all events share one timestamp", "The backlog and all that arrive.", func(w *World, _ suite.Args) error {
		w.plan.OneTimestamp = true
		return nil
	}),
	plans("the seed is {number}", "Fixes the events and all draws, whatever --seed says.", func(w *World, args suite.Args) (err error) {
		if w.plan.Seed, err = strconv.ParseUint(args[0], 10, 64); err != nil {
			return fmt.Errorf("the seed %q is not a whole number", args[0])
		}
		return nil
	}),
}

var cookieSpellings = map[string]string{"all digits": "digits", "full of punctuation": "punctuation", "4 kib long": "long"}

var tuningSteps = []definition{
	plans("pages of {sizes} events", `At most so many: "5", "1 to 5", or "3, 0 and 5" in turn, the last repeating.`,
		func(w *World, args suite.Args) error { return w.plan.Tuning.MaxPageSize.Set(args[0]) }),
	plans("a back-off of {durations}", `"50ms", "10ms to 1s", or "1s, 0s then 20ms" in turn. The default is 5ms.`,
		func(w *World, args suite.Args) error { return w.plan.Tuning.BackOff.Set(args[0]) }),
	plans("a long back-off on page {numbers}", "Over a second, and longer than any pause that the client has made unasked.", longBackOff),
	plans("a time to live of {durations}", "The default is an hour. Force expiry rather than racing a short one.",
		func(w *World, args suite.Args) error { return w.plan.Tuning.TTL.Set(args[0]) }),
	plans("cookies that are {all digits|full of punctuation|4 KiB long}", "", func(w *World, args suite.Args) error {
		w.plan.Tuning.Cookies = cookieSpellings[strings.ToLower(args[0])]
		return nil
	}),
}

func longBackOff(w *World, args suite.Args) error {
	pages, err := parseNumbers(args[0])
	if err != nil {
		return err
	}
	// The odd length defeats rounding to whole seconds.
	long := max(1150*time.Millisecond, w.harness.LongestPause()*5/4+150*time.Millisecond).Truncate(time.Millisecond)
	turns := slices.Repeat([]string{harness.DefaultBackOff.String()}, slices.Max(pages)+1)
	for _, page := range pages {
		turns[page-1] = long.String()
	}
	return w.plan.Tuning.BackOff.Set(strings.Join(turns, ","))
}

func sampledKills(count *int, args suite.Args) error {
	if *count += args.Int(0); *count > maxKills {
		return fmt.Errorf("a scenario can have at most %d kills", maxKills)
	}
	return nil
}

var killSteps = []definition{
	plans("the client is killed {count} times as it changes its state", "Skipped for a client that writes nothing to $ENS_STATE_DIR.",
		func(w *World, args suite.Args) error { return sampledKills(&w.plan.KillsAtChange, args) }),
	plans("the client is killed {count} times as it handles a page", "Each kill aims closer to the moment at which it saves its cookie.",
		func(w *World, args suite.Args) error { return sampledKills(&w.plan.KillsAtMoment, args) }),
}

var outcomeSteps = []definition{
	{Phrase: "the client conforms", Help: "The first Then runs the client. Every rule is judged, whichever steps follow.",
		Do: func(ctx context.Context, w *World, _ suite.Args) error { return w.expect(ctx, judge.Rules...) }},
	{Phrase: "the client stores every event exactly once", Do: func(ctx context.Context, w *World, _ suite.Args) error {
		return w.expect(ctx, judge.Stalled, judge.MissedEvent, judge.DuplicateEvent, judge.UnknownEvent, judge.CorruptEvent)
	}},
	{Phrase: "the client sends every cookie back unchanged", Do: func(ctx context.Context, w *World, _ suite.Args) error {
		return w.expect(ctx, judge.AlteredCookie)
	}},
	{Phrase: "the client pauses between failing calls", Do: func(ctx context.Context, w *World, _ suite.Args) error {
		return w.expect(ctx, judge.RetryStorm)
	}},
	{Phrase: "the client respects every wait", Help: "Skipped when no process called again after being given a wait.",
		Do: func(ctx context.Context, w *World, _ suite.Args) error {
			passed := w.run(ctx).Status == suite.Passed
			tested := w.outcome.Tested.BackOffs
			if slices.ContainsFunc(w.plan.Faults, func(f fault.Planned) bool { return f.Kind == fault.Throttled }) {
				tested = w.outcome.Tested.RetryAfters
			}
			if passed && tested == 0 {
				w.outcome.Skip = "throttling was not tested: no process called again after being given the wait. Pass --restart-every with the client's real schedule"
			}
			return w.expect(ctx, judge.EarlyCall)
		}},
}
