package ens

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// FileStore is a [Store] that appends events to events.jsonl in Dir, each once, wherever the process is killed.
// A second [Poller] on the same folder waits for the first to end.
type FileStore struct {
	Dir string

	// ahead holds the ids that a crash left in the file past the checkpoint. The feed will send them again.
	ahead   map[string]bool
	settled int64
}

type savedCheckpoint struct {
	Checkpoint
	// Settled is the length of the part of events.jsonl that the checkpoint accounts for.
	Settled int64
}

func (s *FileStore) checkpointPath() string { return filepath.Join(s.Dir, "checkpoint.json") }
func (s *FileStore) eventsPath() string     { return filepath.Join(s.Dir, "events.jsonl") }

// Lock implements [Locker].
func (s *FileStore) Lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(filepath.Join(s.Dir, "lock"))
	_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	return func() { _ = lock.Close() }, err // closing the file frees the lock, whatever it reports
}

// Load implements [Store]. It also cuts off a line that a crash left unfinished.
func (s *FileStore) Load(context.Context) (Checkpoint, error) {
	var saved savedCheckpoint
	data, err := os.ReadFile(s.checkpointPath())
	if err == nil {
		err = json.Unmarshal(data, &saved)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(s.Dir, 0o700)
	}
	if err != nil {
		return Checkpoint{}, fmt.Errorf("%s: %w", s.checkpointPath(), err)
	}
	file, err := os.OpenFile(s.eventsPath(), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return Checkpoint{}, err
	}
	defer file.Close()
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return Checkpoint{}, err
	}
	if size < saved.Settled {
		return Checkpoint{}, fmt.Errorf("%s is shorter than its checkpoint says: events were removed", s.eventsPath())
	}
	tail, err := io.ReadAll(io.NewSectionReader(file, saved.Settled, size-saved.Settled))
	if err != nil {
		return Checkpoint{}, err
	}
	tail = tail[:bytes.LastIndexByte(tail, '\n')+1]
	s.ahead, s.settled = map[string]bool{}, saved.Settled
	for line := range bytes.Lines(tail) {
		s.ahead[gjson.GetBytes(line, "EventId").Str] = true
	}
	if whole := saved.Settled + int64(len(tail)); whole < size {
		err = file.Truncate(whole)
	}
	return saved.Checkpoint, cmp.Or(err, s.syncFolder()) // before any checkpoint counts on events.jsonl
}

// Commit implements [Store]. The checkpoint is renamed into place last, so it never runs ahead of the events.
func (s *FileStore) Commit(_ context.Context, events []Event, checkpoint Checkpoint) error {
	var lines []byte
	for _, event := range events {
		if gjson.ParseBytes(event.JSON).IsObject() && !gjson.GetBytes(event.JSON, "EventId").Exists() { // as with a Binding
			event.JSON, _ = sjson.SetBytes(event.JSON, "EventId", event.ID) // Load goes by it
		}
		if !s.ahead[event.ID] {
			lines = append(append(lines, event.JSON...), '\n')
		}
		delete(s.ahead, event.ID)
	}
	if len(lines) > 0 {
		if err := writeSynced(s.eventsPath(), os.O_APPEND, lines); err != nil {
			return err
		}
	}
	if len(s.ahead) == 0 && len(events) > 0 {
		info, err := os.Stat(s.eventsPath())
		if err != nil {
			return err
		}
		s.settled = info.Size()
	}
	data, err := json.Marshal(savedCheckpoint{checkpoint, s.settled})
	if err != nil {
		return err
	}
	draft := s.checkpointPath() + ".tmp"
	if err := writeSynced(draft, os.O_TRUNC, data); err != nil {
		return err
	}
	if err := os.Rename(draft, s.checkpointPath()); err != nil {
		return err
	}
	return s.syncFolder()
}

// syncFolder makes the files' names outlast a power cut. Windows has no way to.
func (s *FileStore) syncFolder() error {
	if runtime.GOOS == "windows" {
		return nil
	}
	folder, err := os.Open(s.Dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

func writeSynced(path string, mode int, data []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}
