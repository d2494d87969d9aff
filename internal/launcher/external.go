package launcher

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/judge/ledger"
	"github.com/enstest/enstest/internal/launcher/faketime"
	"github.com/enstest/enstest/internal/launcher/intercept"
	"github.com/enstest/enstest/internal/words"
)

// External is a client outside this process, which calls over loopback and keeps its state on disk or elsewhere.
type External struct {
	Runtime Runtime
	// These are for the shell. They print the store's lines, clear outside state, make it refuse writes, and undo that.
	DeliveredCmd, ResetCmd, BreakCmd, MendCmd string
	// DeliveredFrom, if set, is Stdout or Webhook. DeliveredPath leads to the events in each of its objects.
	DeliveredFrom, DeliveredPath string
	// Listen, if set, is the endpoint's address, and Intercept stands in for the hosts that the client calls.
	Listen    string
	Intercept *intercept.Authority
}

// Runtime makes a Program of the client.
type Runtime interface {
	Prepare(ctx context.Context, env Env, stderr *Tail) (Program, error)
}

// SharesState reports whether scenarios that run at once might use the same outside state.
func (e External) SharesState() bool {
	return e.Listen != "" || slices.ContainsFunc([]string{e.DeliveredCmd, e.ResetCmd, e.BreakCmd}, func(command string) bool {
		return command != "" && !strings.Contains(command, "ENS_STATE_DIR") && !strings.Contains(command, "ENS_WORKER")
	})
}

type externalSession struct {
	External
	env      Env
	output   Tail
	cleanups []func() error
	outbox   outbox
	proxy    *intercept.Proxy
	// fastTime has variables for the client alone. The commands that read and reset its store stay in real time.
	fastTime map[string]string
	// idle has the programs whose last process is gone.
	idle chan Program
}

const eventsFile = "events.jsonl"

// Open implements [Client].
func (e External) Open(ctx context.Context, env Env, endpoint http.Handler, time *clock.Clock) (Session, error) {
	s := &externalSession{External: e, env: env, idle: make(chan Program, 2)}
	s.output.Hide(env.Tokens...)
	if err := cmp.Or(s.open(ctx, endpoint), s.follow(time)); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *externalSession) open(ctx context.Context, endpoint http.Handler) error {
	// Only this user can enter the parent, so the folder inside can be opened up for a container.
	parent, err := os.MkdirTemp("", "enstest-")
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, func() error { return removeAll(parent) })
	if s.env.StateDir, err = filepath.Abs(filepath.Join(parent, "state")); err != nil {
		return err
	}
	if err := os.Mkdir(s.env.StateDir, 0o700); err != nil {
		return err
	}
	if err := s.serve(ctx, endpoint, filepath.Join(filepath.Dir(s.env.StateDir), "trust")); err != nil {
		return err
	}
	if s.ResetCmd != "" {
		if err := s.shell(ctx, "--reset-cmd", s.ResetCmd); err != nil {
			return err
		}
	}
	// A query of a store in the new folder could only create that store, under the client's feet.
	if s.DeliveredCmd != "" && !strings.Contains(s.DeliveredCmd, "ENS_STATE_DIR") {
		return requireEmpty(ctx, s, "--reset-cmd")
	}
	return nil
}

// removeAll first opens up any folder that the client made read-only.
func removeAll(folder string) error {
	_ = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error { // RemoveAll meets any error again
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) //nolint:gosec // nothing of the client's is left to race with
		}
		return nil
	})
	return os.RemoveAll(folder)
}

func (s *externalSession) follow(time *clock.Clock) error {
	if time.Speed() == 1 {
		return nil
	}
	variables, stop, err := faketime.Follow(time)
	if err == nil {
		s.fastTime, s.cleanups = variables, append(s.cleanups, stop)
	}
	return err
}

func (s *externalSession) shell(ctx context.Context, flag, line string) error {
	if err := prepare(ctx, line, s.env.Variables()); err != nil {
		return fmt.Errorf("%s failed: %w", flag, err)
	}
	return nil
}

// Start prepares another program only when none is idle, since a container is slow to make and runs one process at a time.
func (s *externalSession) Start(ctx context.Context) (*Process, error) {
	if len(s.idle) == 0 {
		env := s.env
		env.More = maps.Clone(env.More)
		maps.Copy(env.More, s.fastTime)
		program, err := s.Runtime.Prepare(ctx, env, &s.output)
		if err != nil {
			return nil, err
		}
		s.cleanups = append(s.cleanups, program.Close)
		s.idle <- program
	}
	program := <-s.idle
	var collect func(io.Reader)
	if s.DeliveredFrom == Stdout {
		collect = s.outbox.collect
	}
	process, err := program.Start(ctx, collect)
	if err == nil {
		process.afterwards(func() { s.idle <- program })
	}
	return process, err
}

// requireEmpty lets a failing read pass, since the client may not have made its table yet.
func requireEmpty(ctx context.Context, s Session, remedy string) error {
	store, err := s.Stored(ctx)
	if errors.Is(err, ErrHung) {
		return err
	}
	if lines := bytes.TrimSpace(store.Lines); err == nil && len(lines) > 0 {
		return fmt.Errorf("the store has %s before the client starts. Clear its events and cookie with %s, and keep to the format of one line for each event, with no header or footer",
			words.Count(bytes.Count(lines, []byte("\n"))+1, "line"), remedy)
	}
	return nil
}

func (s *externalSession) Stored(ctx context.Context) (store Store, err error) {
	if s.DeliveredFrom != "" {
		store = Store{Mixed: true, Path: s.DeliveredPath, IfEmpty: "no event came by " + s.DeliveredFrom +
			". Flush each as a JSON object with its id, and pass --delivered-path if it is inside an envelope"}
		store.Lines, err = s.outbox.read()
		return store, err
	}
	if s.DeliveredCmd != "" {
		store = Store{Printed: true, IfEmpty: "--delivered-cmd printed nothing"}
		if store.Lines, err = Shell(ctx, s.DeliveredCmd, s.env.Variables()); err != nil {
			err = fmt.Errorf("--delivered-cmd failed: %w", err)
		}
		return store, err
	}
	store.IfEmpty = "$ENS_STATE_DIR/events.jsonl does not exist, or has no whole line"
	file, err := os.Open(filepath.Join(s.env.StateDir, eventsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return store, nil
	} else if err != nil {
		return store, err
	}
	defer file.Close()
	store.Lines, err = input.Read(file, ledger.MaxBytes)
	return store, err
}

func (s *externalSession) Watch(changed func()) error {
	s.outbox.set(func() { s.outbox.changed = changed })
	stop, err := watch(s.env.StateDir, changed)
	if err == nil {
		s.cleanups = append(s.cleanups, stop)
	}
	return err
}

func (s *externalSession) Output() []string { return s.output.Lines() }

func (s *externalSession) Refused() []string { return s.proxy.Refused() }

func (s *externalSession) Close() (err error) {
	for _, cleanup := range slices.Backward(s.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}
