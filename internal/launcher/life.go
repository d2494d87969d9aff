package launcher

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/binding/memhttp"
	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/protocol"
)

// A life is one run's hold on the endpoint and the store.
type life struct {
	session       *functionSession
	dead          atomic.Bool
	locking       sync.Once
	locked, ended chan struct{}
}

func (l *life) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := clock.Sleep(request.Context(), l.session.Latency); err != nil {
		return nil, err
	}
	if l.dead.Load() {
		return nil, errKilled
	}
	return memhttp.Transport{Handler: l.session.endpoint}.RoundTrip(request)
}

type streamStore struct {
	*life
	stream [2]string
}

// Lock implements [ens.Locker]. All streams of a life share one lock, which is freed when the life ends.
func (l *life) Lock(ctx context.Context) (unlock func(), err error) {
	l.locking.Do(func() { go l.holdLock() })
	select {
	case <-l.locked:
	case <-ctx.Done():
	}
	return func() {}, ctx.Err()
}

func (l *life) holdLock() {
	select {
	case l.session.lock <- struct{}{}:
		close(l.locked)
		<-l.ended
		<-l.session.lock
	case <-l.ended:
	}
}

func (l streamStore) Load(context.Context) (ens.Checkpoint, error) {
	l.session.mu.Lock()
	defer l.session.mu.Unlock()
	checkpoint := l.session.checkpoints[l.stream]
	checkpoint.LastIDs = slices.Clone(checkpoint.LastIDs)
	return checkpoint, nil
}

func (l streamStore) Commit(_ context.Context, events []protocol.Event, checkpoint ens.Checkpoint) error {
	s := l.session
	s.mu.Lock()
	if l.dead.Load() {
		s.mu.Unlock()
		return errKilled
	} else if s.broken.Load() && (len(events) > 0 || !s.full.Load()) {
		s.mu.Unlock()
		return errors.New("the store refuses writes")
	}
	for _, event := range events {
		if len(event.JSON) == 0 {
			event.JSON = []byte(event.ID)
		}
		s.lines = append(append(s.lines, event.JSON...), '\n')
	}
	checkpoint.LastIDs = slices.Clone(checkpoint.LastIDs)
	s.checkpoints[l.stream] = checkpoint
	s.mu.Unlock()
	if s.changed != nil {
		s.changed()
	}
	return nil
}
