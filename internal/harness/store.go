package harness

import (
	"context"
	"time"

	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/stored"
)

// storeWatch looks at the store while the client runs, to tell when to stop it. The verdict rests on the last look,
// which is taken after the client has gone.
type storeWatch struct {
	lines []stored.Line
	err   error
	count int64 // of due events stored
	final bool  // the client was gone for good at the last look

	complete   bool
	completeAt int   // calls made by then
	completeTo int64 // events released by then

	readyAt  time.Time
	next     time.Time
	interval time.Duration
}

func (w *storeWatch) forget() { w.complete, w.readyAt = false, time.Time{} }

// poll reads the store only when that could matter, since each read may start a process.
func (w *storeWatch) poll(ctx context.Context, d *driver, now sight, ready bool) {
	if now.released != w.completeTo || !ready && now.owed == "" {
		w.complete = false
	}
	if !ready {
		w.readyAt = time.Time{}
	} else if w.readyAt.IsZero() {
		// Calls count towards being done only from here, so that the last fault has had its effect.
		w.readyAt, w.next, w.interval, w.completeAt = time.Now(), time.Time{}, 0, now.calls
	}
	if w.complete || time.Now().Before(w.next) || !ready && time.Since(now.moved) < d.settle()/8 {
		return
	}
	if w.read(ctx, d); w.complete && ready && d.process != nil {
		d.pace.learn(time.Since(w.readyAt) / 2)
	}
	w.interval = min(2*w.interval+d.PollInterval/2, d.settle()/4)
	w.next = time.Now().Add(w.interval)
}

// read reports whether the store has gained events that are due. A read that fails may have raced with the client.
func (w *storeWatch) read(ctx context.Context, d *driver) (moved bool) {
	due := d.due()
	var content []byte
	w.lines = nil
	if content, w.err = d.session.Stored(ctx); w.err == nil {
		w.lines, w.err = stored.Parse(content, d.Key)
	}
	keys := make(map[string]bool, len(w.lines))
	for _, line := range w.lines {
		keys[line.Key] = true
	}
	var count int64
	for _, event := range d.feed.Read(feed.Orders, due.From, due.To) {
		if keys[stored.KeyOf(event, d.Key)] {
			count++
		}
	}
	moved, w.count = count > w.count, max(count, w.count)
	wasComplete := w.complete
	w.complete, w.completeTo = count == due.To-due.From, due.To
	d.withProgress(func(p *progress) {
		if moved {
			p.move(time.Now())
		}
		if !wasComplete {
			w.completeAt = p.calls
		}
	})
	return moved
}
