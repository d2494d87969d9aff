package words

import (
	"testing"
	"time"

	"github.com/enstest/enstest/internal/testkit"
)

func TestSpellings(t *testing.T) {
	for got, want := range map[string]string{
		Clip("Zoë", 3):                            "Zo…",
		Printable("a\x1b[0m\n\u202eb"):            `a\x1b[0m\n\u202eb`,
		Count(1, "event") + Count(0, "call"):      "1 event0 calls",
		ShellWords([]string{"-a", "it's $x", ""}): `-a 'it'\''s $x' ''`,
		Brief(1234567 * time.Microsecond):         "1.23s",
		Brief(1240 * time.Microsecond):            "1.2ms",
		Brief(62400 * time.Millisecond):           "1m2s",
	} {
		testkit.Equal(t, got, want)
	}
}
