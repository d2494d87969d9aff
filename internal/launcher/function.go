package launcher

import (
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/binding"
	"github.com/enstest/enstest/internal/clock"
)

// Function is a client that is a Go function.
type Function struct {
	Run func(context.Context, Env) error
	// These are for a client that keeps its state somewhere other than Env.Store.
	Reset, Break, Mend func(context.Context, Env) error
	Delivered          func(context.Context, Env) ([]string, error)
	// Latency is added to each call. Without any, a client that never pauses would stop virtual time.
	Latency time.Duration
}

var errKilled = errors.New("the client was killed")

type functionSession struct {
	Function
	env      Env
	endpoint http.Handler
	output   Tail
	// A store that is broken may be so only by being full.
	broken, full atomic.Bool
	lock         chan struct{} // full while a life holds it

	mu          sync.Mutex
	lines       []byte
	checkpoints map[[2]string]ens.Checkpoint // by token and event type
	changed     func()
}

// Open implements [Client].
func (f Function) Open(ctx context.Context, env Env, endpoint http.Handler, _ *clock.Clock) (Session, error) {
	env.Endpoint = "http://enstest.invalid" + binding.Path
	s := &functionSession{Function: f, env: env, endpoint: endpoint, lock: make(chan struct{}, 1), checkpoints: map[[2]string]ens.Checkpoint{}}
	s.output.Hide(env.Tokens...)
	if f.Reset != nil {
		if err := f.Reset(ctx, env); err != nil {
			return nil, fmt.Errorf("the Reset function failed: %w", err)
		}
	}
	return s, requireEmpty(ctx, s, "a Reset function")
}

func (s *functionSession) Start(ctx context.Context) (*Process, error) {
	ctx, cancel := context.WithCancel(ctx)
	l := &life{session: s, locked: make(chan struct{}), ended: make(chan struct{})}
	env := s.env
	env.StoreFor = func(token, eventType string) ens.Store { return streamStore{l, [2]string{token, eventType}} }
	env.HTTPClient, env.Store = &http.Client{Transport: l}, env.StoreFor(env.Token, env.EventType)
	gone := make(chan error, 1)
	var once sync.Once
	end := func(err error) {
		once.Do(func() {
			l.dead.Store(true)
			cancel()
			close(l.ended)
			gone <- err
		})
	}
	go func() {
		err := errors.New("the client's goroutine exited")
		defer func() {
			if reason := recover(); reason != nil {
				err = fmt.Errorf("panic: %v", reason)
				logFirstPanic(reason)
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

var panicked sync.Once

// logFirstPanic is for a client that passes all the same, since it is started again. A reason that the client made may
// quote a real endpoint's data.
func logFirstPanic(reason any) {
	panicked.Do(func() {
		if _, ofRuntime := reason.(runtime.Error); !ofRuntime {
			reason = fmt.Sprintf("a %T", reason)
		}
		log.Printf("enstest: the client panicked, which counts as a crash: %v\n%s", reason, debug.Stack())
	})
}

func (s *functionSession) Stored(ctx context.Context) (Store, error) {
	if s.Delivered != nil {
		lines, err := s.Delivered(ctx, s.env)
		return Store{Lines: []byte(strings.Join(lines, "\n") + "\n"), IfEmpty: "the Delivered function returned nothing"}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return Store{Lines: slices.Clip(s.lines), IfEmpty: "no event was committed to env.Store, and Options.Delivered leads to no other"}, nil
}

func (s *functionSession) Watch(changed func()) error {
	s.changed = changed
	return nil
}

func (s *functionSession) Output() []string  { return s.output.Lines() }
func (s *functionSession) Refused() []string { return nil }
func (s *functionSession) Close() error      { return nil }
