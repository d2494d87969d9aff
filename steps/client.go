package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cucumber/godog"

	"github.com/enstest/enstest/features"
	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/tap"
)

// A clientWorld is one scenario. Its steps build a plan, which the first Then runs.
type clientWorld struct {
	ctx    context.Context //nolint:containedctx // a world lasts one scenario
	config harness.Config
	play   func(context.Context, harness.Plan) harness.Outcome
	plan   harness.Plan
	// moments are those of the last step that named any.
	moments  []harness.Fault
	catchUps int

	outcome *harness.Outcome
	verdict judge.Verdict
}

type clientStep = suite.Definition[*clientWorld]

var clientSteps = suite.NewVocabulary(map[string]fs.FS{suite.Builtin: features.Client, builtinSPAPI: features.SPAPI}, slices.Concat([]clientStep{
	plans("a backlog of {count} events", "Backlogs add up, in the order given. Together they span days.", backlog(protocol.Batch{})),
	plans("a backlog of {count} events that share one timestamp", "", backlog(protocol.Batch{SameTimestamp: true})),
	plans("a backlog of {count} events with awkward text", "Quotes, markup, line breaks, emoji and a 10 KB title.", backlog(protocol.Batch{AwkwardText: true})),
	plans("a backlog of {count} events with multi-item orders", "", backlog(protocol.Batch{MultiItem: true})),
	plans("a backlog of {count} untidy events", "Each 12 do all that A13 allows.", backlog(protocol.Batch{Untidy: true})),
	sets("a backlog of up to {count} events", "A slow client gets fewer.", func(p *harness.Plan, a suite.Args) { p.UpTo += int64(a.Int(0)) }),
	sets("a backlog of up to {count} uneven pages", "Of 1 to 8 events. A slow client gets fewer.", func(p *harness.Plan, a suite.Args) { p.UnevenPages += int64(a.Int(0)) }),
	sets("a backlog of {count} full pages", "Of the size that the client asks for.", func(p *harness.Plan, a suite.Args) { p.FullPages += int64(a.Int(0)) }),
	sets("{count} events from before the start date", "Storing them breaks the client contract.", func(p *harness.Plan, a suite.Args) { p.Older += int64(a.Int(0)) }),
	sets("all events share one timestamp", "The backlog and all that arrive.", func(p *harness.Plan, _ suite.Args) { p.OneTimestamp = true }),
	plans("the backlog spans {count} days", "The default is 3.", (*clientWorld).setSpan),
	plans("the backlog runs from {date} to {date}", "Its events lie evenly between the two, and the first is the start date.", (*clientWorld).setDates),
	sets("dates are written with offsets other than Z", "", func(p *harness.Plan, _ suite.Args) { p.Offsets = true }),
	sets("the client's time zone is {zone}", "Sets TZ, as in Europe/Berlin.", func(p *harness.Plan, a suite.Args) { p.Zone = strings.TrimSuffix(a[0], ".") }),
	sets("every reply is {reordered|spaced}", "Another legal spelling of the same JSON or XML.", func(p *harness.Plan, a suite.Args) { p.Tuning.Spelling = strings.ToLower(a[0]) }),
	sets("the client reads several streams", "Skipped unless --event-types or --account-count names several.", func(p *harness.Plan, _ suite.Args) { p.SeveralStreams = true }),
	sets("time runs faster than real time", "Skipped without --time-scale or virtual time.", func(p *harness.Plan, _ suite.Args) { p.LongWaits = true }),
	sets("waits are timed closely", "With --time-scale, the scenario runs at most 5 times as fast.", func(p *harness.Plan, _ suite.Args) { p.CloseWaits = true }),
	plans("the seed is {seed}", "Fixes the events and all draws, whatever --seed says.", (*clientWorld).setSeed),

	plans("pages of {sizes} events", `At most so many: "5", "1 to 5", or "3, 0 and 5" in turn, the last repeating.`,
		func(w *clientWorld, a suite.Args) error { return w.plan.Tuning.MaxPageSize.Set(a[0]) }),
	plans("a back-off of {durations}", `"50ms", "10ms to 1s", or "1s, 0s then 20ms" in turn. The default is 5ms.`,
		func(w *clientWorld, a suite.Args) error { return w.plan.Tuning.BackOff.Set(a[0]) }),
	plans("a long back-off on page {numbers}", "Over a second, and longer than the client pauses unasked.",
		func(w *clientWorld, a suite.Args) error { return w.setBackOff(a[0], w.config.LongBackOff()) }),
	plans("a very long back-off on page {numbers}", "Over five seconds, and over a quarter of an hour in virtual time.",
		func(w *clientWorld, a suite.Args) error { return w.setBackOff(a[0], w.config.VeryLongWait()) }),
	plans("a time to live of {durations}", "The default is an hour. Force expiry rather than racing a short one.",
		func(w *clientWorld, a suite.Args) error { return w.plan.Tuning.TTL.Set(a[0]) }),
	sets("cookies that are {all digits|full of punctuation|4 KiB long}", "", func(p *harness.Plan, a suite.Args) {
		p.Tuning.Cookies = strings.ToLower(a[0][strings.LastIndexByte(a[0], ' ')+1:])
	}),
	plans("a rate of {rate} calls a second, with a burst of {count}", "For SP-API. The default is generous.", (*clientWorld).setRate),
	plans("access tokens that last {duration}", "For SP-API. The default is an hour. If a step makes them expire, they state this life and die only then.",
		func(w *clientWorld, a suite.Args) error { return w.plan.Tuning.AccessTTL.Set(a[0]) }),
}, faultSteps(), []clientStep{
	plans("the client is throttled for very long {moment}", "As long as a very long back-off.", func(w *clientWorld, a suite.Args) error {
		return w.addFault(*tap.KindNamed(tap.Throttled), suite.Args{w.config.VeryLongWait().String(), a[0]})
	}),
	sets("the client is killed {count} times as it changes its state", "Skipped for a client that writes nothing to $ENS_STATE_DIR.",
		func(p *harness.Plan, a suite.Args) { p.KillsAtChange += a.Int(0) }),
	sets("the client is killed {count} times as it handles a page", "Each kill aims closer to the moment at which it saves its cookie.",
		func(p *harness.Plan, a suite.Args) { p.KillsAtMoment += a.Int(0) }),

	expects("the client conforms", "The first Then runs the client. Every rule is judged, whichever steps follow.", ""),
	expects("the client stores every event exactly once", "", ""),
	expects("the client stores each order's latest version", "For SP-API, where every third arrival is a change. Skipped when the store shows no version.", protocol.NewVersions),
	expects("the client sends every cookie back unchanged", "Skipped when it sent none.", protocol.Cookies),
	expects("the client pauses between failing calls", "Skipped when no process called again after a failed call.", protocol.Retries),
	expects("the client respects every wait", "Skipped when no process called again after being given a wait.", protocol.BackOffs),
}))

// plans defines a step that adds to the plan, and sets one that cannot go wrong.
func plans(phrase, help string, edit func(*clientWorld, suite.Args) error) clientStep {
	return clientStep{Phrase: phrase, Help: help, Do: func(w *clientWorld, args suite.Args) error {
		if w.outcome != nil {
			return errors.New("the client has already run: put every Given and When before the first Then")
		}
		return cmp.Or(edit(w, args), w.plan.CheckSize())
	}}
}

func sets(phrase, help string, edit func(*harness.Plan, suite.Args)) clientStep {
	return plans(phrase, help, func(w *clientWorld, args suite.Args) error {
		edit(&w.plan, args)
		return nil
	})
}

func backlog(like protocol.Batch) func(*clientWorld, suite.Args) error {
	return func(w *clientWorld, args suite.Args) error {
		batch := like
		if batch.Count = int64(args.Int(0)); batch.MultiItem && batch.Count < 2 {
			return errors.New("an order of several items takes at least 2 events")
		}
		w.plan.Backlog = append(w.plan.Backlog, batch)
		return nil
	}
}

func (w *clientWorld) setSeed(args suite.Args) (err error) {
	if w.plan.Seed, err = strconv.ParseUint(args[0], 10, 64); err != nil {
		return fmt.Errorf("the seed %q is not a whole number", args[0])
	}
	return nil
}

func (w *clientWorld) setRate(args suite.Args) error {
	w.plan.Tuning.CallRate, _ = strconv.ParseFloat(args[0], 64) // what is no number is 0
	if w.plan.Tuning.Burst = args.Int(1); !(w.plan.Tuning.CallRate > 0) || args.Int(1) == 0 {
		return errors.New("a rate and a burst must be numbers above 0")
	}
	return nil
}

func (w *clientWorld) setSpan(args suite.Args) error {
	const most = 3650
	if w.plan.Span = time.Duration(min(args.Int(0), most)) * 24 * time.Hour; args.Int(0) < 1 || args.Int(0) > most {
		return fmt.Errorf("a backlog can span 1 to %d days", most)
	}
	return nil
}

func (w *clientWorld) setDates(args suite.Args) error {
	from, badFrom := input.Date(args[0])
	to, badTo := input.Date(strings.TrimSuffix(args[1], "."))
	if w.plan.From, w.plan.To = from.Truncate(time.Second), to; badFrom == nil && badTo == nil && (!from.Before(to) || to.After(time.Now()) || from.Year() < 1980) {
		return errors.New("a backlog must run forwards, from 1980 at the earliest to now at the latest")
	}
	return cmp.Or(badFrom, badTo)
}

func (w *clientWorld) setBackOff(onPages string, backOff time.Duration) error {
	pages, err := parseNumbers(onPages)
	if err != nil {
		return err
	}
	turns := slices.Repeat([]time.Duration{harness.DefaultBackOff}, slices.Max(pages)+1)
	for _, page := range pages {
		turns[page-1] = backOff
	}
	w.plan.Tuning.BackOff = account.InTurn(turns...)
	return nil
}

// errJudged ends a scenario whose verdict is no pass.
var errJudged = errors.New("judged")

// expects defines a Then. Its aim, if it has one, must have been put to the test.
func expects(phrase, help string, aim protocol.Aim) clientStep {
	return clientStep{Phrase: phrase, Help: help, Do: func(w *clientWorld, _ suite.Args) error { return w.expect(aim) }}
}

func (w *clientWorld) expect(aim protocol.Aim) error {
	if w.judge(aim); w.verdict.Status != judge.Passed {
		return errJudged
	}
	return nil
}

func (w *clientWorld) judge(aim protocol.Aim) {
	if aim == protocol.BackOffs && slices.ContainsFunc(w.plan.Faults, func(f harness.Fault) bool { return f.Kind == tap.Throttled }) {
		aim = protocol.RetryAfters
	}
	if w.plan.Aim = aim; w.outcome == nil {
		w.outcome = new(w.play(w.ctx, w.plan))
	} else if aim == "" {
		return
	} else if _, lacking := w.config.Fit(w.plan); lacking != nil { // a later Then can ask for what the format cannot say
		w.outcome.History.Facts.Lacking = lacking.Error()
	}
	if terms := &w.outcome.History.Terms; aim != "" {
		terms.Aims = append(terms.Aims, aim)
	}
	w.verdict = judge.Replay(&w.outcome.History)
}

// Play implements [suite.Planner].
func (w *clientWorld) Play() error { return w.expect("") }

// Conclude implements [suite.World].
func (w *clientWorld) Conclude(err error) (suite.Result, error) {
	if err != nil && !errors.Is(err, errJudged) {
		return tellGodog(suite.Result{Verdict: judge.Unjudged(protocol.Facts{Mistake: err.Error()})}, "")
	}
	w.judge("")
	return tellGodog(suite.Result{Verdict: w.verdict, History: w.outcome.History, Output: w.outcome.Output},
		fmt.Sprintf(`add the step "Given the seed is %d"`, w.plan.Seed))
}

func tellGodog(result suite.Result, repeat string) (suite.Result, error) {
	switch told := result; result.Status {
	case judge.Passed:
		return result, nil
	case judge.Skipped:
		return result, godog.ErrSkip
	default:
		told.Repeat = repeat
		return result, errors.New(explainInGo(told))
	}
}
