package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/enstest/enstest/internal/binding"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/spapi"
	"github.com/enstest/enstest/internal/tap"
)

// Config is how a client is run and what it is held to. Only Client is required.
type Config struct {
	Client launcher.Client
	// Source, if set, is a real endpoint. Nothing that the client printed or stored is then reported.
	Source Source
	// EventTypes and Accounts name the streams that are due: by default, the orders of one account.
	EventTypes []string
	Accounts   int
	// AtLeastOnce and LookBack are as in [protocol.Terms].
	AtLeastOnce bool
	LookBack    time.Duration
	// Overlap means that the deployment can run two copies at once.
	Overlap bool
	// Key is the field that identifies an event in the store.
	Key string
	// Binding, if set, is the wire format. Otherwise it is JSON, or SOAP in the Namespace.
	Binding   *binding.File
	Namespace string
	// SPAPI takes the place of both.
	SPAPI bool
	// Samples, if any, take the place of generated payloads.
	Samples []protocol.Event
	// Token, if set, is the first account's.
	Token string

	// PollInterval and Timeout are the hints given to the client.
	PollInterval, Timeout time.Duration
	// Pace is nil until it has been measured or given.
	Pace *Pace
	// Settle is how long a client may make no progress. By default it follows from the pace.
	Settle       time.Duration
	StartTimeout time.Duration
	HangLimit    time.Duration
	// RestartEvery, if set, starts a client that exits on this schedule, whatever waits are outstanding.
	RestartEvery time.Duration
	// TimeScale, if above 1, is how many times as fast as real time the scenarios and the client run.
	TimeScale int
	// Bubble, if set, runs each scenario in virtual time, with a context of its own.
	Bubble func(run func(context.Context))
	// Turn, if set, is held while a scenario runs.
	Turn *sync.Mutex
	// Workers may be shared with other configurations.
	Workers *Workers

	format binding.Format
	style  *feed.Style
	// speed is that of one run of one scenario, and rerun marks one that follows a faster.
	speed int
	rerun bool
}

// Defaults and limits that the manual states.
const (
	DefaultPollInterval = 25 * time.Millisecond
	DefaultTimeout      = time.Second
	DefaultLimit        = tap.DefaultHangLimit
	// DefaultBackOff keeps a client that never pauses from flooding a scenario that is about something else.
	DefaultBackOff = 5 * time.Millisecond
	maxAccounts    = 50
	maxSpeed       = 1000
)

// Complete checks the configuration and fills in its defaults.
func (c Config) Complete() (Config, error) {
	var types []string
	for _, name := range c.EventTypes {
		kind, err := feed.ParseType(name)
		if err != nil {
			return c, err
		}
		if name = feed.Types[kind].EventType; !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	c.EventTypes, c.Accounts, c.Workers = types, cmp.Or(c.Accounts, 1), cmp.Or(c.Workers, new(Workers))
	if c.format = binding.FormatOf(c.Binding, c.Namespace); c.SPAPI {
		c.format = spapi.Format{}
	}
	style, err := feed.NewStyle(c.format.Shape(), c.Samples)
	c.PollInterval, c.Timeout = cmp.Or(c.PollInterval, DefaultPollInterval), cmp.Or(c.Timeout, DefaultTimeout)
	c.StartTimeout, c.HangLimit = cmp.Or(c.StartTimeout, DefaultLimit), cmp.Or(c.HangLimit, DefaultLimit)
	switch c.style = style; {
	case (len(c.Samples) > 0 || c.Source != nil) && !c.format.Wire().Has(protocol.OwnEvents):
		return c, errors.New(protocol.NotInFormat + protocol.OwnEvents + " or a real endpoint's")
	case len(c.Samples) > 0 && c.Source != nil:
		return c, errors.New("a real endpoint supplies the events, so samples cannot be given with it")
	case !c.format.Wire().Has("EventType") && slices.ContainsFunc(types, func(name string) bool { return name != protocol.OrderEvents }):
		return c, errors.New("the wire format has no $EventType, so only orders can be named")
	case c.TimeScale < 0 || c.TimeScale > maxSpeed:
		return c, fmt.Errorf("--time-scale must be from 1 to %d", maxSpeed)
	case c.TimeScale > 1 && c.Source != nil:
		return c, errors.New("a real endpoint's waits are real, so --time-scale cannot be given with it")
	case c.Accounts < 1 || c.Accounts > maxAccounts:
		return c, fmt.Errorf("the count of accounts must be from 1 to %d", maxAccounts)
	case c.Source != nil && !slices.Equal(c.named(), []protocol.Stream{protocol.Orders}):
		return c, errors.New("a real endpoint supplies the orders of one account, so no other stream can be named with it")
	}
	return c, err
}

// streams returns those of every account that have one of the types.
func (c Config) streams(types ...string) (streams []protocol.Stream) {
	for account := range c.Accounts {
		for _, eventType := range types {
			streams = append(streams, protocol.Stream{Account: c.number(account), EventType: eventType})
		}
	}
	return streams
}

func (c Config) number(account int) int { return account + min(c.Accounts-1, 1) }

func (c Config) named() []protocol.Stream {
	if len(c.EventTypes) == 0 {
		return c.streams(protocol.OrderEvents)
	}
	return c.streams(c.EventTypes...)
}

// Outcome is what happened in a scenario.
type Outcome struct {
	History protocol.History
	// Output is the end of the client's standard error, or of a failed command's.
	Output []string
	Pace   Pace
}

// Workers numbers the scenarios that run at once, from 0.
type Workers struct{ busy sync.Map }

func (w *Workers) take() int {
	for worker := 0; ; worker++ {
		if _, busy := w.busy.LoadOrStore(worker, true); !busy {
			return worker
		}
	}
}

// Run plays the plan with a complete configuration.
func (c Config) Run(ctx context.Context, plan Plan) (outcome Outcome) {
	if c.Turn != nil {
		c.Turn.Lock()
		defer c.Turn.Unlock()
	}
	worker := c.Workers.take()
	defer c.Workers.busy.Delete(worker)
	if c.Bubble == nil {
		return playUntilClear(plan, func(plan Plan) Outcome { return c.playUntilSure(ctx, plan, worker) })
	}
	if plan.LongWaits { // or an hour would take as many calls as real time does
		c.PollInterval = max(c.PollInterval, time.Second)
	}
	present := time.Now().Round(0)
	c.Bubble(func(ctx context.Context) {
		time.Sleep(time.Until(present)) // a bubble begins in 2000, before any date that a scenario names
		outcome = playUntilClear(plan, func(plan Plan) Outcome { return c.play(ctx, plan, worker) })
	})
	return outcome
}

func (c Config) play(ctx context.Context, plan Plan, worker int) Outcome {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	var outcome Outcome
	service, err := newService(ctx, c, plan, abort)
	if err == nil {
		s := &supervisor{service: service, limits: c.limits(plan.Contract), mishaps: mishaps{changing: make(chan struct{}, 1)}}
		service.befall = func(effect tap.Effect) { s.befall(ctx, effect) }
		if s.session, err = c.Client.Open(ctx, service.env(worker), service, service.clock); err == nil {
			outcome, err = s.run(ctx)
			if closing := s.session.Close(); closing != nil && outcome.History.Facts.StoreError == "" {
				outcome.History.Facts.StoreError = "could not clean up: " + closing.Error()
			}
		}
	}
	if lacking, ok := errors.AsType[protocol.Lacking](err); ok {
		outcome.History.Facts.Lacking = string(lacking)
	} else if _, ok := errors.AsType[mistake](err); ok {
		outcome.History.Facts.Mistake = err.Error()
	} else if err != nil {
		outcome.History.Facts.Failure, outcome.Output = err.Error(), commandOutput(err, outcome.Output)
	}
	if c.Source != nil {
		outcome.Output = nil
	}
	return outcome
}

func commandOutput(err error, otherwise []string) []string {
	if shell, ok := errors.AsType[*launcher.ShellError](err); ok {
		return shell.Output
	}
	return otherwise
}
