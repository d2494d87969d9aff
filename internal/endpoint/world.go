package endpoint

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/pause"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/text"
)

// World is one scenario's dealings with the endpoint.
type World struct {
	target  *Target
	began   time.Time
	waited  time.Duration
	entries []history.Entry
	// steps are those done so far, kept so that the scenario can start over.
	steps    []func() error
	attempts int
	// incidents counts the cookies in a row that died at one place: a step, a read and a page.
	incidents int
	place     [3]int
	checked   bool
	attempt
}

// attempt is what the steps have learnt since the scenario last started.
type attempt struct {
	// reference is a plain read of recent events, which other reads are held against.
	reference *reader
	read      *reader
	opened    int // reads
	// known is how many events of the reference existed before read began.
	known int
	// answer is to the last call that was meant to be refused.
	answer *reply
	types  []ens.EventTypeDetail
}

// A breach is a rule that the endpoint broke.
type breach struct {
	rule, what string
	// incident marks a cookie that died early. A5 allows that, so only its recurring is a breach.
	incident bool
	// page is how many pages the read had had, or 0 at the feed's end.
	page int
}

func (b *breach) Error() string { return b.rule + ": " + b.what }

func broke(rule, format string, args ...any) error {
	return &breach{rule: rule, what: fmt.Sprintf(format, args...)}
}

// A skip is a reason why the scenario cannot be tried, and unreachable one why none can.
type (
	skip        string
	unreachable string
)

func (s skip) Error() string        { return string(s) }
func (u unreachable) Error() string { return string(u) }

// A retry is a skip that another attempt may avoid, since waits differ from page to page.
type retry struct{ error }

func (r *retry) Unwrap() error { return r.error }

const (
	// Cookies that die this many times running at the same place are dying by design.
	maxIncidents = 8
	maxAttempts  = 20
)

// perform does a step, and starts the scenario over when bad luck spoils it.
func (w *World) perform(step func() error) error {
	w.steps = append(w.steps, step)
	err, failed := step(), len(w.steps)
	for {
		b, isBreach := errors.AsType[*breach](err)
		_, unlucky := errors.AsType[*retry](err)
		if !unlucky && (!isBreach || !b.incident) {
			return err
		}
		if isBreach {
			if place := [3]int{failed, w.opened, b.page}; place != w.place {
				w.place, w.incidents = place, 0
			}
			if w.incidents++; w.incidents == maxIncidents {
				return err
			}
			if w.attempts == 0 || w.incidents > 1 {
				w.waited = 0 // a suspicion is worth seeing through
			}
			err = skip("the endpoint keeps ending cookies early, as it may in an incident")
		}
		if w.attempts++; w.attempts == maxAttempts {
			return err
		}
		w.attempt, err = attempt{}, nil
		for failed = 0; failed < len(w.steps) && err == nil; failed++ {
			err = w.steps[failed]()
		}
	}
}

func (w *World) sleepUntil(ctx context.Context, moment time.Time) error {
	wait := max(time.Until(moment), 0)
	if w.waited += wait; w.waited > w.target.MaxWait {
		return skip(fmt.Sprintf("it would wait at least %s, and --max-wait is %s", text.Brief(w.waited), w.target.MaxWait))
	}
	return pause.For(ctx, wait)
}

// Conclude implements [suite.World].
func (w *World) Conclude(ctx context.Context, err error) suite.Verdict {
	verdict := suite.Verdict{Status: suite.Inconclusive}
	b, isBreach := errors.AsType[*breach](err)
	_, isSkip := errors.AsType[skip](err)
	_, verdict.Fatal = errors.AsType[unreachable](err)
	last := len(w.entries)
	switch {
	case isBreach && w.historyMoved(ctx):
		verdict.Status, verdict.Reason = suite.Skipped, "the events under test left the endpoint's history meanwhile"
	case isBreach:
		w.entries[last-1].Broke = b.rule
		verdict.Status, verdict.Findings = suite.Failed, []judge.Finding{{Rule: b.rule, Count: 1, What: b.what, Cause: causes[b.rule], Seq: last}}
	case isSkip:
		verdict.Status, verdict.Reason = suite.Skipped, err.Error()
	case err != nil:
		verdict.Reason = err.Error()
	case !w.checked:
		verdict.Reason = "the scenario has no Then step, so it checks nothing"
	default:
		verdict.Status = suite.Passed
	}
	verdict.History = &history.History{Entries: w.entries[:last]}
	return verdict
}

var causes = map[string]string{
	"binding": "The reply does not follow the binding in docs/protocol.md.",
	"D2":      "IsEventTypeSupported must agree with GetSupportedEventTypes.",
	"D3":      "MatchString is a Java or Perl regular expression, searched for anywhere in the type's name. Empty means all.",
	"D4":      "Check each parameter before reading, and answer with the fault that names it.",
	"D5":      "StartDate is inclusive, QuantityLimit counts back from the feed's end, and with both the later position holds.",
	"D6":      "EventsPerPage is an upper bound from 1 to 200. It is 100 by default, and GetMore keeps the read's unless it gives one.",
	"D7":      "A cookie must carry the exact position after its page. Look for an error of one, a position kept as a date, or one taken from the feed's end.",
	"D8":      "Every page, even an empty one, needs a new cookie with a fresh TimeToLive.",
	"D9":      "Refuse a cookie with BackOffNotElapsed until its own BackOffTime has passed, on every page, and accept it from then on.",
	"D10":     "A cookie must work until its TimeToLive has passed, and get ExpiredPagingCookie after that.",
	"D11":     "A cookie stands for one fixed position. Using it must neither move that nor spend the cookie.",
	"A1":      "Pages run oldest first, within one event type, with dates in whole seconds.",
	"A4":      "MorePagesAvailable is false exactly when the page reaches the feed's present end. Whether the page is full does not tell.",
	"A5":      "BackOffTime must be at least 0 and below TimeToLive.",
	"A6":      "A cookie is printable ASCII of up to 4 KiB. Sign it, tie it to its account, and refuse any other with InvalidPagingCookie.",
	"A10":     "Take the token as a Bearer token or as the password of HTTP Basic, and answer any other with AccessDenied.",
}
