package steps

import (
	"context"
	"io/fs"
	"math"
	"strings"
	"time"

	"github.com/enstest/enstest/features"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/probe"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/suite"
)

// An endpointWorld is one scenario. Its steps call the endpoint as they go.
type endpointWorld struct {
	*probe.Session
	checked bool
}

func beginOn(endpoint *probe.Endpoint) func(context.Context, string) *endpointWorld {
	return func(ctx context.Context, _ string) *endpointWorld {
		return &endpointWorld{Session: endpoint.Begin(ctx)}
	}
}

type (
	endpointStep = suite.Definition[*endpointWorld]
	session      = *probe.Session
	request      = protocol.GetEventsRequest
)

var endpointSteps = suite.NewVocabulary(map[string]fs.FS{suite.Builtin: features.Endpoint}, []endpointStep{
	does("the latest {count} events", func(s session, a suite.Args) { s.ReadReference(a.Int(0)) }),
	does("the oldest events", func(s session, _ suite.Args) { s.ReadOldest() }),
	does("they are read in pages of {count}", func(s session, a suite.Args) { s.Reread(new(a.Int(0)), nil) }),
	does("they are read in pages of {count} and then {count}", func(s session, a suite.Args) { s.Reread(new(a.Int(0)), new(a.Int(1))) }),
	does("they are read with no page size", func(s session, _ suite.Args) { s.Reread(nil, nil) }),
	does("they are read in pages of {count} while more events happen", func(s session, a suite.Args) { s.ReadWhileGrowing(2*a.Int(0), a.Int(0)) }),
	does("a read from now on is followed while more events happen", func(s session, _ suite.Args) { s.ReadWhileGrowing(0, 2) }),
	does("more events happen", func(s session, _ suite.Args) { s.AwaitEvents() }),
	checks("the read has them before it says that it has ended", func(s session, _ suite.Args) { s.CheckReachesArrivals() }),
	inspects("the same events come in the same order", func(s session, _ suite.Args) { s.CheckSameEvents() }),
	does("the last {count} are asked for in pages of {count}", func(s session, a suite.Args) {
		s.ReadTail(request{QuantityLimit: new(a.Int(0)), EventsPerPage: new(a.Int(1))})
	}),
	does("the last {count} are asked for from the date of event {count}", func(s session, a suite.Args) {
		s.ReadTail(request{QuantityLimit: new(a.Int(0)), StartDate: s.DateOf(a.Int(1))})
	}),
	inspects("exactly those come, and the last page says that it is the last", func(s session, _ suite.Args) { s.CheckTail() }),
	checks("reads from before, at and after the {first|last} of them begin at the right event", func(s session, a suite.Args) { s.CheckAround(a.Is(0, "first")) }),
	checks("a read from after the newest brings none of them", func(s session, _ suite.Args) { s.CheckAfterNewest() }),

	does("a read that has more pages", func(s session, _ suite.Args) { s.OpenMidway() }),
	does("a read that {has reached the end|is idle}", func(s session, a suite.Args) {
		if s.OpenAtEnd(); a.Is(0, "is idle") {
			s.Next()
		}
	}),
	does("it is followed to the end and polled once more", func(s session, _ suite.Args) { s.PollPastEnd() }),
	does("it keeps the cookie that an empty poll sent", func(s session, _ suite.Args) { s.ForgetEmptyPoll() }),
	checks("polling it {count} times brings a new cookie each time and no event twice", func(s session, a suite.Args) { s.PollIdle(a.Int(0)) }),
	checks("polling keeps it alive beyond one TimeToLive", func(s session, _ suite.Args) { s.OutliveTTL() }),
	checks("each of its cookies resumes at the same place when sent again", func(s session, _ suite.Args) { s.ResendCookies() }),
	checks("its cookie is refused at once", func(s session, _ suite.Args) { s.SendEarly(0) }),
	checks("its cookie is refused late in its BackOffTime", func(s session, _ suite.Args) { s.SendEarly(0.7) }),
	checks("its cookie works once its BackOffTime has passed", func(s session, _ suite.Args) { s.Next() }),
	checks("its cookie works late in its TimeToLive", func(s session, _ suite.Args) { s.NextAfter(0.75) }),
	checks("each of its cookies is expired after its TimeToLive", func(s session, _ suite.Args) { s.SendLate(math.MaxInt) }),
	checks("its first cookie is expired after its TimeToLive", func(s session, _ suite.Args) { s.SendLate(1) }),
	does("its cookie is sent {as junk|cut short|with one character changed|by another account}", func(s session, a suite.Args) { s.SendSpoilt(strings.ToLower(a[0])) }),

	does("GetEvents is sent EventsPerPage {number}", func(s session, a suite.Args) {
		s.SendFirstPageSize(a.Int(0))
	}),
	does("GetEvents is sent QuantityLimit {number}", func(s session, a suite.Args) { s.SendGetEvents(request{QuantityLimit: new(a.Int(0))}) }),
	does("GetMore is sent EventsPerPage {number}", func(s session, a suite.Args) { s.SendPageSize(a.Int(0)) }),
	does("GetEvents is sent neither StartDate nor QuantityLimit", func(s session, _ suite.Args) { s.SendGetEvents(request{}) }),
	does(`GetEvents is sent the event type "{type}"`, func(s session, a suite.Args) {
		s.SendGetEvents(request{EventType: a[0], StartDate: time.Now().Truncate(time.Second)})
	}),
	inspects("it is refused with {InvalidParameter|UnsupportedEventType|InvalidPagingCookie}", func(s session, a suite.Args) { s.CheckRefused(a[0]) }),

	checks(`the event type "{type}" {is|is not} supported`, func(s session, a suite.Args) { s.CheckSupported(a[0], a.Is(1, "is")) }),
	does("all event types are listed", func(s session, _ suite.Args) { s.ListTypes("") }),
	does(`the event types that match "{pattern}" are listed`, func(s session, a suite.Args) { s.ListTypes(a[0]) }),
	checks("each type in the list is supported and can be read", func(s session, _ suite.Args) { s.CheckEachListed() }),
	inspects(`the list {has|lacks} "Sold, Ship Now"`, func(s session, a suite.Args) { s.CheckListed(a.Is(0, "has")) }),

	checks("an unknown token is refused, unless the endpoint is open to all", func(s session, _ suite.Args) { s.CheckStranger() }),
	checks("the token works as the password of HTTP Basic", func(s session, _ suite.Args) { s.CheckBasic() }),
})

func does(phrase string, do func(session, suite.Args)) endpointStep {
	return endpointStep{Phrase: phrase, Do: func(w *endpointWorld, args suite.Args) error {
		if !w.Do(func() { do(w.Session, args) }) {
			return errJudged
		}
		return nil
	}}
}

// checks defines a Then that makes calls, and inspects one that looks at what earlier steps got.
func checks(phrase string, check func(session, suite.Args)) endpointStep {
	return inspects(phrase, func(s session, args suite.Args) { s.ByCalling(func() { check(s, args) }) })
}

func inspects(phrase string, check func(session, suite.Args)) endpointStep {
	return endpointStep{Phrase: phrase, Do: func(w *endpointWorld, args suite.Args) error {
		w.checked = true
		return does(phrase, check).Do(w, args)
	}}
}

// Conclude implements [suite.World].
func (w *endpointWorld) Conclude(err error) (suite.Result, error) {
	h, broken := w.Finish()
	if err == nil && !w.checked {
		h.Facts.Mistake = "the scenario has no Then step, so it checks nothing"
	}
	return tellGodog(suite.Result{Verdict: judge.Endpoint(h, broken), History: *h}, "")
}
