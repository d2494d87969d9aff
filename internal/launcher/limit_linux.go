package launcher

import (
	"errors"

	"golang.org/x/sys/unix"
)

// limitFileSize sets how far the processes may write into any file. It goes round until none is left to change, since one
// may have forked meanwhile.
func limitFileSize(members func() []int, bytes uint64) error {
	for changed := true; changed; {
		changed = false
		for _, pid := range members() {
			var limit unix.Rlimit
			err := unix.Prlimit(pid, unix.RLIMIT_FSIZE, nil, &limit)
			if wanted := min(bytes, limit.Max); err == nil && limit.Cur != wanted {
				limit.Cur, changed = wanted, true
				err = unix.Prlimit(pid, unix.RLIMIT_FSIZE, &limit, nil)
			}
			if err != nil && !errors.Is(err, unix.ESRCH) {
				return err
			}
		}
	}
	return nil
}
