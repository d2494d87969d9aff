package harness

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/enstest/enstest/internal/fault"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/tap"
)

// A driver supervises the client until it is done or stuck.
type driver struct {
	*stage
	session launcher.Session
	store   storeWatch

	process       *launcher.Process
	started       time.Time
	restartAt     time.Time
	silentExits   int  // in a row, with no call
	exited        bool // of its own accord, and not started since
	unfired       string
	floodedInWait bool
}

const (
	// A client is done after this many calls with nothing lacking: enough to show that it stores nothing twice.
	callsAfterDone = 2
	// A client is stuck only when it has had this many tries, however long they take.
	triesToSettle = 6
	// Past these numbers of tries, waiting longer would only fill memory.
	floodWithFindings, flood = 5_000, 100_000
	exitsWithoutACall        = 3
)

var errNeverCalled = errors.New("the client never called the endpoint. It must POST to $ENS_ENDPOINT/GetEvents")

// drive returns once the client has been stopped for good. An error means that it cannot be judged.
func (d *driver) drive(ctx context.Context) error {
	if d.plan.killsAtChange() {
		if err := d.session.Watch(d.killer.changed); err != nil {
			return fmt.Errorf("cannot watch the state folder: %w", err)
		}
	}
	// A client may tidy its store as it starts, so one that was stopped at an unlucky moment gets to start again.
	for range 3 {
		done, err := d.supervise(ctx)
		d.stop()
		if err != nil || !done {
			return err
		}
		if d.store.read(ctx, d); d.store.complete {
			d.store.final = true
			break
		}
		d.tap.Note(history.Entry{Kind: history.Kill, Text: "client stopped in mid-write"})
	}
	return nil
}

func (d *driver) supervise(ctx context.Context) (done bool, err error) {
	d.withProgress((*progress).disturb)
	ticker := time.NewTicker(d.PollInterval)
	defer ticker.Stop()
	for {
		var gone <-chan error
		if d.process != nil {
			gone = d.process.Gone
		}
		now := d.look()
		if d.process == nil && now.inFlight == 0 && !time.Now().Before(d.restartTime(now)) {
			if err := d.start(ctx); err != nil {
				return false, err
			}
			continue
		}
		select {
		case <-ctx.Done():
			return false, context.Cause(ctx)
		case err := <-gone:
			d.noteEnd(err)
		case <-ticker.C:
		}
		if over, done, err := d.decide(ctx, d.look()); over {
			return done, err
		}
	}
}

// A sight is the scenario's state at one moment.
type sight struct {
	progress
	released    int64
	inFlight    int
	owed        string // a fault that has yet to strike
	owedByCalls bool
	findings    bool
}

func (d *driver) look() (now sight) {
	d.tap.With(func(state *tap.State) {
		now.owed, now.owedByCalls = state.Faults.Owed()
		now.inFlight, now.findings = d.tap.InFlight(), len(state.Judge.OnTheWire()) > 0
	})
	d.withProgress(func(p *progress) { now.progress, now.released = *p, d.released })
	return now
}

func (d *driver) withProgress(use func(*progress)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	use(&d.progress)
}

func (d *driver) restartTime(now sight) time.Time {
	if d.RestartEvery > 0 && d.exited {
		return d.started.Add(d.RestartEvery)
	}
	return later(d.restartAt, now.waitUntil)
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (d *driver) start(ctx context.Context) (err error) {
	d.withProgress(func(p *progress) { p.called = false })
	d.tap.Note(history.Entry{Kind: history.Start, Text: "client started"})
	d.started, d.exited = time.Now(), false
	d.process, err = d.killer.launch(func() (*launcher.Process, error) { return d.session.Start(ctx) })
	if err != nil {
		return fmt.Errorf("the client will not start: %w", err)
	}
	return nil
}

func (d *driver) noteEnd(err error) {
	d.process, d.restartAt = nil, time.Now().Add(d.PollInterval)
	if how := d.killer.ended(); how != "" {
		d.tap.Note(history.Entry{Kind: history.Kill, Text: "client killed " + how})
		d.withProgress((*progress).disturb)
		d.store.forget()
		return
	}
	entry := history.Entry{Kind: history.Exit, Text: "client exited", Failed: err != nil}
	if entry.Failed {
		entry.Text += " with an error"
	}
	d.tap.Note(entry)
	d.exited = true
	d.store.next = time.Time{}
	d.withProgress(func(p *progress) {
		if d.silentExits++; p.called {
			d.silentExits = 0
		} else if entry.Failed {
			p.tries++
		}
	})
}

func (d *driver) stop() {
	d.killer.disarm()
	if d.process != nil {
		d.process.Stop()
		d.process, d.exited = nil, false
		d.killer.ended()
		d.tap.Note(history.Entry{Kind: history.Note, Text: "client stopped"})
	}
}

// decide reports whether the scenario is over and, if so, whether that is because the client is done.
func (d *driver) decide(ctx context.Context, now sight) (over, done bool, err error) {
	booting := d.process != nil && !now.called
	switch {
	case now.held:
		return true, false, nil
	case now.calls == 0 && !now.findings && (d.silentExits >= exitsWithoutACall || booting && time.Since(d.started) > d.StartTimeout):
		return true, false, errNeverCalled
	}
	ready := now.calls > 0 && now.owed == "" && now.furthest >= now.released
	if d.store.poll(ctx, d, now, ready); ready && d.store.complete && (d.exited || now.calls >= d.store.completeAt+callsAfterDone) {
		return true, true, nil
	}
	silence, stuck := d.stuck(now, booting)
	if !stuck || d.store.read(ctx, d) {
		return false, false, nil
	}
	if silence > 0 {
		d.pace.hangs.Store(true)
	}
	switch {
	case d.store.complete && d.releaseArrivals(now):
		return false, false, nil
	case d.store.complete:
		return true, true, nil
	}
	d.floodedInWait = time.Now().Before(now.moved)
	d.tap.Note(history.Entry{Kind: history.GiveUp, Text: "gave up waiting", Silence: silence})
	return true, false, nil
}

// stuck reports whether the client has had its time, and for how long it has been silent if that is the reason.
func (d *driver) stuck(now sight, booting bool) (silence time.Duration, stuck bool) {
	// A client with nothing lacking may need many calls to reach the one that a fault waits for.
	onItsWay := now.owedByCalls && now.last.Succeeded() && d.store.complete
	switch {
	case now.tries >= flood || now.findings && now.tries >= floodWithFindings:
		return 0, true
	case now.inFlight > 0 || d.killer.struck(): // the harness is the one that is busy
		return 0, false
	case now.tries >= triesToSettle && time.Since(now.moved) >= d.settleFor(now) && !onItsWay:
		return 0, true
	case booting:
		return time.Since(d.started), time.Since(d.started) > d.StartTimeout
	case d.process == nil && d.silentExits == 0:
		return 0, false // the harness is the one that waits
	}
	// Calls that do not page, and runs that make no call, are silence too.
	silence = time.Since(later(later(now.heard, now.waitUntil), now.moved))
	return silence, silence >= d.patience()+d.RestartEvery
}

// settleFor gives extra time to the first scenario's first write, since nothing is known yet of how late it may come.
func (d *driver) settleFor(now sight) time.Duration {
	if d.Settle == 0 && d.plan.Older > 0 && d.store.count == 0 && now.furthest >= now.released {
		return 4 * d.settle()
	}
	return d.settle()
}

// releaseArrivals lets out events that wait for calls which the client, with nothing lacking, has stopped making.
// It is then due them like any others.
func (d *driver) releaseArrivals(now sight) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.arrivals == 0 || now.owed == "" {
		return false
	}
	d.tap.With(func(state *tap.State) {
		for _, f := range state.Faults.Pending() {
			if f.Kind != fault.Arrive {
				d.unfired = f.Kind
			}
		}
		state.Faults.Clear()
	})
	d.arrive(d.arrivals)
	d.progress.disturb()
	d.store.forget()
	return true
}
