package launcher

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/memhttp"
	"github.com/enstest/enstest/internal/pause"
	"github.com/enstest/enstest/internal/wire"
)

// Function is a client that is a Go function.
type Function struct {
	Run func(context.Context, Env) error
	// Reset and Delivered are for a client that keeps its state somewhere other than Env.Store.
	Reset     func(context.Context, Env) error
	Delivered func(context.Context, Env) ([]string, error)
	// Latency is added to each call. Without any, a client that never pauses would stop virtual time.
	Latency time.Duration
}

var errKilled = errors.New("the client was killed")

type functionSession struct {
	Function
	env      Env
	endpoint http.Handler
	output   Tail

	mu         sync.Mutex
	lines      []byte
	checkpoint ens.Checkpoint
	changed    func()
}

// Open implements [Client].
func (f Function) Open(ctx context.Context, env Env, endpoint http.Handler) (Session, error) {
	env.Endpoint = "http://enstest.invalid" + wire.Path
	s := &functionSession{Function: f, env: env, endpoint: endpoint}
	if f.Reset != nil {
		if err := f.Reset(ctx, env); err != nil {
			return nil, fmt.Errorf("the Reset function failed: %w", err)
		}
	}
	return s, requireEmpty(ctx, s, "a Reset function")
}

func (s *functionSession) Start(ctx context.Context) (*Process, error) {
	ctx, cancel := context.WithCancel(ctx)
	l := &life{session: s}
	env := s.env
	env.HTTPClient, env.Store = &http.Client{Transport: l}, l
	gone := make(chan error, 1)
	var once sync.Once
	end := func(err error) {
		once.Do(func() {
			l.dead.Store(true)
			cancel()
			gone <- err
		})
	}
	go func() {
		err := errors.New("the client's goroutine exited")
		defer func() {
			if reason := recover(); reason != nil {
				err = fmt.Errorf("panic: %v", reason)
			}
			if err != nil && ctx.Err() == nil {
				fmt.Fprintln(&s.output, err)
			}
			end(err)
		}()
		err = s.Run(ctx, env)
	}()
	kill := func() {
		l.dead.Store(true)
		cancel()
		time.AfterFunc(grace, func() { end(errKilled) }) // a goroutine that ignores its context can only be left behind
	}
	return &Process{Gone: gone, Terminate: cancel, Kill: kill}, nil
}

func (s *functionSession) Stored(ctx context.Context) ([]byte, error) {
	if s.Delivered != nil {
		lines, err := s.Delivered(ctx, s.env)
		return []byte(strings.Join(lines, "\n") + "\n"), err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.lines), nil
}

func (s *functionSession) Watch(changed func()) error {
	s.changed = changed
	return nil
}

func (s *functionSession) Output() []string { return s.output.Lines() }
func (s *functionSession) Close() error     { return nil }

// A life is one run's hold on the endpoint and the store.
type life struct {
	session *functionSession
	dead    atomic.Bool
}

func (l *life) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := pause.For(request.Context(), l.session.Latency); err != nil {
		return nil, err
	}
	if l.dead.Load() {
		return nil, errKilled
	}
	return memhttp.Transport{Handler: l.session.endpoint}.RoundTrip(request)
}

func (l *life) Load(context.Context) (ens.Checkpoint, error) {
	l.session.mu.Lock()
	defer l.session.mu.Unlock()
	checkpoint := l.session.checkpoint
	checkpoint.LastIDs = slices.Clone(checkpoint.LastIDs)
	return checkpoint, nil
}

func (l *life) Commit(_ context.Context, events []ens.Event, checkpoint ens.Checkpoint) error {
	s := l.session
	s.mu.Lock()
	if l.dead.Load() {
		s.mu.Unlock()
		return errKilled
	}
	for _, event := range events {
		if len(event.JSON) == 0 {
			event.JSON = []byte(event.ID)
		}
		s.lines = append(append(s.lines, event.JSON...), '\n')
	}
	s.checkpoint = checkpoint
	s.checkpoint.LastIDs = slices.Clone(checkpoint.LastIDs)
	s.mu.Unlock()
	if s.changed != nil {
		s.changed()
	}
	return nil
}
