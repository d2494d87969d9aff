package launcher

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/enstest/enstest/internal/binding"
	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/judge/ledger"
	"github.com/enstest/enstest/internal/words"
)

// External is a client outside this process, which calls over loopback and keeps its state on disk or elsewhere.
type External struct {
	Runtime Runtime
	// DeliveredCmd prints the store's lines, and ResetCmd clears outside state. Both are for the shell.
	DeliveredCmd, ResetCmd string
}

// Runtime makes a Program of the client.
type Runtime interface {
	Prepare(ctx context.Context, env Env, stderr *Tail) (Program, error)
}

// SharesState reports whether scenarios that run at once might use the same outside state.
func (e External) SharesState() bool {
	return slices.ContainsFunc([]string{e.DeliveredCmd, e.ResetCmd}, func(command string) bool {
		return command != "" && !strings.Contains(command, "ENS_STATE_DIR") && !strings.Contains(command, "ENS_WORKER")
	})
}

type externalSession struct {
	External
	Program
	env      Env
	output   Tail
	cleanups []func() error
}

// Open implements [Client].
func (e External) Open(ctx context.Context, env Env, endpoint http.Handler) (Session, error) {
	s := &externalSession{External: e, env: env}
	s.output.Hide(env.Tokens...)
	if err := s.open(ctx, endpoint); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *externalSession) open(ctx context.Context, endpoint http.Handler) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	server := binding.NewServer(endpoint)
	go server.Serve(listener) //nolint:errcheck // it ends when the server is closed
	s.cleanups = append(s.cleanups, server.Close)
	s.env.Endpoint = "http://" + listener.Addr().String() + binding.Path

	// Only this user can enter the parent, so the folder inside can be opened up for a container.
	parent, err := os.MkdirTemp("", "enstest-")
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, func() error { return os.RemoveAll(parent) })
	if s.env.StateDir, err = filepath.Abs(filepath.Join(parent, "state")); err != nil {
		return err
	}
	if err := os.Mkdir(s.env.StateDir, 0o700); err != nil {
		return err
	}
	if s.ResetCmd != "" {
		if _, err := Shell(ctx, s.ResetCmd, s.env.Variables()); err != nil {
			return fmt.Errorf("--reset-cmd failed: %w", err)
		}
	}
	// A query of a store in the new folder could only create that store, under the client's feet.
	if s.DeliveredCmd != "" && !strings.Contains(s.DeliveredCmd, "ENS_STATE_DIR") {
		if err := requireEmpty(ctx, s, "--reset-cmd"); err != nil {
			return err
		}
	}
	if s.Program, err = s.Runtime.Prepare(ctx, s.env, &s.output); err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, s.Program.Close)
	return nil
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
	if s.DeliveredCmd != "" {
		store = Store{Printed: true, IfEmpty: "--delivered-cmd printed nothing"}
		if store.Lines, err = Shell(ctx, s.DeliveredCmd, s.env.Variables()); err != nil {
			err = fmt.Errorf("--delivered-cmd failed: %w", err)
		}
		return store, err
	}
	store.IfEmpty = "$ENS_STATE_DIR/events.jsonl does not exist, or has no whole line"
	file, err := os.Open(filepath.Join(s.env.StateDir, "events.jsonl"))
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
	stop, err := watch(s.env.StateDir, changed)
	if err == nil {
		s.cleanups = append(s.cleanups, stop)
	}
	return err
}

func (s *externalSession) Output() []string { return s.output.Lines() }

func (s *externalSession) Close() (err error) {
	for _, cleanup := range slices.Backward(s.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}
