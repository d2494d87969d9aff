package launcher

import (
	"strings"
	"sync"

	"github.com/enstest/enstest/internal/words"
)

const (
	tailBytes     = 16 << 10
	tailLines     = 12
	tailLineBytes = 300
)

// Tail keeps the end of what is written to it. It is safe for concurrent use.
type Tail struct {
	mu     sync.Mutex
	data   []byte
	hidden []string
}

// Hide keeps these words out of the lines.
func (t *Tail) Hide(secrets ...string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, secret := range secrets {
		t.hidden = append(t.hidden, secret, "…")
	}
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.data = append(t.data, p[max(len(p)-tailBytes, 0):]...); len(t.data) > 2*tailBytes {
		t.data = append(t.data[:0], t.data[len(t.data)-tailBytes:]...)
	}
	return len(p), nil
}

// Lines returns the last few lines that are not blank, made safe to print.
func (t *Tail) Lines() []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var lines []string
	for line := range strings.Lines(strings.NewReplacer(t.hidden...).Replace(string(t.data))) {
		if line = strings.TrimRight(line, " \r\n"); line != "" {
			lines = append(lines, words.Printable(words.Clip(line, tailLineBytes)))
		}
	}
	return lines[max(len(lines)-tailLines, 0):]
}
