package launcher

import (
	"context"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"github.com/enstest/enstest/internal/protocol"
)

const passBreakCmd = ". For a database, pass --break-store-cmd and --mend-store-cmd"

func nothingToMend() error { return nil }

// BreakStore uses the user's commands or, with none, the webhook or a limit on the size of files.
func (s *externalSession) BreakStore(ctx context.Context, process *Process, full bool) (mend func() error, err error) {
	if s.BreakCmd != "" {
		// Both are seen through an interrupt, so that the user's database is never left broken.
		ctx = context.WithoutCancel(ctx)
		return func() error { return s.shell(ctx, "--mend-store-cmd", s.MendCmd) }, s.shell(ctx, "--break-store-cmd", s.BreakCmd)
	}
	if s.DeliveredFrom == Webhook {
		return s.outbox.refuse(), nil
	}
	size, found := storeSize(s.env.StateDir)
	switch {
	case !found:
		return nothingToMend, protocol.Lacking("the client keeps nothing in $ENS_STATE_DIR" + passBreakCmd)
	case process == nil || process.Members == nil:
		return nothingToMend, protocol.Lacking("the client's processes are out of reach" + passBreakCmd)
	case full:
		size += 100 // a disk that fills takes the start of a write, and still has room for a small file such as the cookie's
	default:
		size = 0
	}
	if err := limitFileSize(process.Members, uint64(size)); err != nil {
		_ = limitFileSize(process.Members, math.MaxUint64) // it stops where the first did
		return nothingToMend, protocol.Lacking(fmt.Sprintf("the size of the client's files cannot be limited: %v", err))
	}
	return func() error { return limitFileSize(process.Members, math.MaxUint64) }, nil
}

// storeSize is that of the file of events or, with none, of the largest file.
func storeSize(folder string) (size int64, found bool) {
	if info, err := os.Stat(filepath.Join(folder, eventsFile)); err == nil {
		return info.Size(), true
	}
	_ = filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error { // the client may remove a file meanwhile
		if err == nil && info.Mode().IsRegular() && info.Size() > 0 {
			size, found = max(size, info.Size()), true
		}
		return nil
	})
	return size, found
}

// BreakStore uses the user's functions or, with none, has Env.Store refuse each Commit. A full one still takes a checkpoint alone.
func (s *functionSession) BreakStore(ctx context.Context, _ *Process, full bool) (mend func() error, err error) {
	switch ctx = context.WithoutCancel(ctx); {
	case s.Break != nil:
		return func() error { return s.Mend(ctx, s.env) }, s.Break(ctx, s.env)
	case s.Delivered != nil:
		return nothingToMend, protocol.Lacking("it is the client's own. Set BreakStore and MendStore in the options")
	}
	s.full.Store(full)
	s.broken.Store(true)
	return func() error {
		s.broken.Store(false)
		return nil
	}, nil
}
