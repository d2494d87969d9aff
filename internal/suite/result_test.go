package suite

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/enstest/enstest/internal/testkit"
)

func TestAStaleEntryIsShownAtItsLine(t *testing.T) {
	path := filepath.Join(t.TempDir(), "known.txt")
	testkit.Check(t, os.WriteFile(path, []byte("# a comment\r\nA scenario\r\n\r\nOne that is gone\r\n"), 0o600))
	stale := testkit.Must(ReadKnownFailures(path)).Stale(path, []Scenario{{Name: "A scenario", nameInRun: "A scenario"}})
	testkit.Equal(t, len(stale), 1)
	testkit.Equal(t, stale[0].Line, 4)
}
