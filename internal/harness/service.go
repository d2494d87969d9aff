package harness

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/tap"
	"github.com/enstest/enstest/internal/words"
)

// A service is the server's side of one scenario.
type service struct {
	Config
	plan   Plan
	terms  protocol.Terms
	clock  *clock.Clock
	began  time.Time
	tap    *tap.Tap
	killer *killer
	pulse  pulse
	abort  func(error)
	// befall is told of the faults that the supervisor must see to, before their call is answered.
	befall func(tap.Effect)

	all      []protocol.Stream // that are on offer
	accounts []*account.Account
	tokens   []string

	mu     sync.Mutex
	offers map[protocol.Stream]*offer
}

// A mistake is an error in the plan.
type mistake struct{ error }

func newService(ctx context.Context, c Config, plan Plan, abort func(error)) (*service, error) {
	plan, err := c.Fit(plan)
	if err != nil {
		return nil, err
	}
	if !plan.Contract {
		plan = plan.stretched(c.speed)
	}
	s := &service{Config: c, plan: plan, clock: clock.Fast(c.speed), abort: abort, all: c.streams(feed.TypeNames()...), offers: map[protocol.Stream]*offer{}}
	s.began = s.clock.Now().Truncate(time.Second)
	s.terms = protocol.Terms{
		AtLeastOnce: c.AtLeastOnce, LookBack: c.LookBack, WaitsOutliveRestarts: c.RestartEvery > 0,
		Streams: c.named(), StartDate: cmp.Or(plan.From, s.began.Add(-cmp.Or(plan.Span, backlogSpan))).UTC(), Contract: plan.Contract, About: plan.subjects(),
		Names: c.format.Wire().Names, Advice: c.format.Wire().Advice, Rerun: c.rerun,
	}
	if c.speed > 1 {
		s.terms.Speed = c.speed
	}
	size := c.sizeOf(plan)
	if len(size.pages) > 0 {
		plan.Tuning.MaxPageSize = account.InTurn(append(size.pages, protocol.MaxEventsPerPage)...)
	}
	for i := range c.Accounts {
		name := strconv.Itoa(i + 1)
		seed := feed.SeedFor(plan.Seed, name)
		rules := account.New(feed.New(seed, s.clock.Now), s.clock, seed)
		rules.Speak(c.format)
		rules.Feed.Style, rules.Obliging, rules.ForcedAccessExpiry = c.style, true, plan.forcesAccessExpiry()
		rules.Name, rules.Origin, rules.VirtualTime = name, rand.Text(), c.Bubble != nil
		if _, err := rules.Tune(plan.Tuning, time.Time{}); err != nil {
			return nil, mistake{err}
		}
		s.accounts, s.tokens = append(s.accounts, rules), append(s.tokens, rand.Text())
		for kind, eventType := range feed.TypeNames() {
			s.offers[protocol.Stream{Account: c.number(i), EventType: eventType}] = &offer{rules: rules, kind: kind, size: size, offsets: plan.Offsets}
		}
	}
	if s.tokens[0] = cmp.Or(c.Token, s.tokens[0]); c.Source != nil {
		if err := s.connect(ctx); err != nil {
			return nil, err
		}
	}
	s.killer, s.tap = newKiller(plan, s.terms.Streams, s.clock), tap.New(s.clock, plan.Seed, s.terms, c.format.Wire())
	s.tap.HangLimit, s.tap.BeforeCall, s.tap.OnEntry, s.tap.Queued = c.HangLimit, s.beforeCall, s.onEntry, s.pulse.queued
	s.tap.With(func(state *tap.State) {
		state.Faults.Patience = outagePatience * c.PollInterval
		for _, f := range plan.Faults {
			for _, id := range f.streams(s.all, s.terms.Streams) {
				f.Account, f.Type = id.Account, id.EventType
				state.Faults.Add(f.Planned)
			}
		}
	})
	return s, nil
}

// connect takes the orders from the real endpoint. Other types keep generated events.
func (s *service) connect(ctx context.Context) error {
	events, relay, err := s.Source.Supply(ctx, s.plan.layout())
	if err != nil {
		return err
	}
	s.offers[protocol.Orders].held, s.terms.StartDate = events, events[s.plan.Older].Date
	s.accounts[0].Feed.Hold(feed.Orders, events)
	s.accounts[0].Relay = func(kind int, upTo int64) (wait time.Duration, err error) {
		if kind == feed.Orders {
			wait, err = relay(upTo)
		}
		if err != nil {
			s.abort(err)
			return 0, &protocol.Error{Code: protocol.ServiceUnavailable, Message: "the endpoint behind the tap failed"}
		}
		return wait, nil
	}
	return nil
}

func (s *service) env(worker int) launcher.Env {
	return launcher.Env{
		Token: s.tokens[0], Tokens: s.tokens, EventType: s.terms.Streams[0].EventType, EventTypes: s.EventTypes,
		StartDate: s.terms.StartDate, Worker: worker, PollInterval: s.PollInterval, Timeout: s.Timeout, Zone: s.plan.Zone, Binding: s.Binding,
	}
}

func (s *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Date", s.clock.Now().UTC().Format(http.TimeFormat))
	if s.format.ServeDocument(w, r) {
		return
	}
	request := s.format.Read(r)
	var caller tap.Caller
	if i := slices.Index(s.tokens, request.Token); i >= 0 {
		caller = tap.Caller{Account: s.accounts[i], Number: s.number(i)}
	} else {
		caller.Misplaced = request.Mentions(r, s.tokens[0])
	}
	s.tap.Serve(w, r, &request, caller)
}

func (s *service) beforeCall(call protocol.Entry, effect tap.Effect) {
	s.befall(effect)
	sampling := s.killer.beforeCall(call.Stream)
	s.mu.Lock()
	defer s.mu.Unlock()
	o := s.offers[call.Stream]
	o.until = call.Until
	o.open(s.plan, s.terms.StartDate, s.began, max(min(*cmp.Or(call.PerPage, new(protocol.DefaultEventsPerPage)), protocol.MaxEventsPerPage, o.rules.Wire.LargestPage()), 1))
	if o.outdated(call.StartDate, s.clock.Now()) {
		s.abort(protocol.Lacking("the client reopens by its clock, as A12 allows, and the endpoint's events are too old to stand in for new ones"))
	}
	if sampling {
		o.arrive(protocol.Batch{Count: max(o.position+eventsPerKill-o.end, 0)}, s.clock.Now(), false)
	}
	s.arrive(call.Stream, protocol.Batch{Count: int64(effect.LateArrivals)}, true)
	s.arrive(call.Stream, protocol.Batch{Count: int64(effect.Arrivals)}, s.plan.OneTimestamp)
}

func (s *service) arrive(id protocol.Stream, batch protocol.Batch, late bool) {
	if batch.Count > 0 {
		s.offers[id].arrive(batch, s.clock.Now(), late)
		s.tap.Note(protocol.Entry{Kind: protocol.Noted, Stream: id, Count: int(batch.Count), Text: "arrival of " + words.Count(batch.Count, "event")})
	}
}

func (s *service) onEntry(entry protocol.Entry, effect tap.Effect) {
	if entry.HasPage() && !entry.Lost {
		s.mu.Lock()
		o := s.offers[entry.Stream]
		// A client that begins with the latest few events would pass over what the scenario is about, so that comes again.
		if !o.delivered && entry.Limit != nil && entry.From > s.plan.Older {
			for _, group := range inGroups(s.plan, o.size.events(protocol.DefaultEventsPerPage)+s.plan.FullPages*protocol.DefaultEventsPerPage) {
				o.arrive(group, s.clock.Now(), s.plan.OneTimestamp)
			}
		}
		o.delivered, o.position, o.caughtUp = true, entry.Page().To, !entry.More
		s.mu.Unlock()
	}
	s.killer.onEntry(&entry, effect)
}
