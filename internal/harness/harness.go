package harness

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/soap"
	"github.com/enstest/enstest/internal/stored"
	"github.com/enstest/enstest/internal/tap"
)

// Config is how a client is run and what it is held to. Only Client is required.
type Config struct {
	Client launcher.Client
	// Source, if set, is a real endpoint. Nothing that the client printed or stored is then reported.
	Source      Source
	AtLeastOnce bool
	// Key is the field that identifies an event in the store.
	Key       string
	Namespace string

	// PollInterval and Timeout are the hints given to the client.
	PollInterval, Timeout time.Duration
	// Settle is how long a client may make no progress. By default it adapts to the pauses seen.
	Settle       time.Duration
	StartTimeout time.Duration
	HangLimit    time.Duration
	// RestartEvery, if set, starts a client that exits on this schedule, whatever waits are outstanding.
	RestartEvery time.Duration
	VirtualTime  bool
}

// Defaults that the manual states.
const (
	DefaultPollInterval = 25 * time.Millisecond
	DefaultTimeout      = time.Second
	DefaultLimit        = tap.DefaultHangLimit
)

// Harness runs scenarios, at once if need be, and learns the client's pace from them.
type Harness struct {
	Config
	private bool
	pace    pace
}

// New fills in the defaults.
func New(c Config) *Harness {
	private := c.Source != nil
	if !private {
		c.Source = generator{}
	}
	c.Key, c.Namespace = cmp.Or(c.Key, stored.EventID), cmp.Or(c.Namespace, soap.DefaultNamespace)
	c.PollInterval, c.Timeout = cmp.Or(c.PollInterval, DefaultPollInterval), cmp.Or(c.Timeout, DefaultTimeout)
	c.StartTimeout, c.HangLimit = cmp.Or(c.StartTimeout, DefaultLimit), cmp.Or(c.HangLimit, DefaultLimit)
	return &Harness{Config: c, private: private}
}

// Outcome is what a scenario showed. With no findings, no Doubt and no Skip, the client passed.
type Outcome struct {
	Findings []judge.Finding
	// Doubt is why the scenario proves nothing. Fatal means that no other scenario would either.
	Doubt string
	Fatal bool
	// Skip is why the scenario does not apply.
	Skip    string
	Tested  judge.Tested
	History *history.History
	Output  []string
}

// Run plays the plan. No two runs at once may have the same worker.
func (h *Harness) Run(ctx context.Context, plan Plan, worker int) Outcome {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stage, err := h.newStage(ctx, plan, cancel)
	if lacking, ok := errors.AsType[Lacking](err); ok {
		return Outcome{Skip: string(lacking)}
	} else if err != nil {
		return h.unjudged(err, stage == nil)
	}
	session, err := h.Client.Open(ctx, stage.env(worker), stage)
	if err != nil {
		return h.unjudged(err, true)
	}
	d := &driver{stage: stage, session: session}
	outcome := d.conclude(ctx, d.drive(ctx))
	if !h.private && outcome.Output == nil {
		outcome.Output = session.Output()
	}
	if err := session.Close(); err != nil && outcome.Doubt == "" {
		outcome.Doubt = "could not clean up: " + err.Error()
	}
	return outcome
}

func (h *Harness) unjudged(err error, fatal bool) Outcome {
	outcome := Outcome{Doubt: err.Error(), Fatal: fatal}
	if shell, ok := errors.AsType[*launcher.ShellError](err); ok && !h.private {
		outcome.Output = shell.Output
	}
	return outcome
}
