package mockserver

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

// callLog writes in batches from the background, so that a slow or full terminal never holds up a call.
type callLog struct {
	out io.Writer

	mu      sync.Mutex
	lines   []byte
	dropped int
	// flushed is set while a goroutine is writing, and closed when it has nothing left.
	flushed chan struct{}
}

const (
	maxLogBytes = 1 << 20
	logDelay    = 10 * time.Millisecond
)

func (l *callLog) write(account string, e *protocol.Entry) {
	if l == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.lines) > maxLogBytes {
		l.dropped++
		return
	}
	line := time.Now().AppendFormat(l.lines, "15:04:05.000 ")
	line = e.AppendText(append(append(line, account...), ' '))
	if e.Code != "" {
		line = append(append(line, ": "...), words.Printable(e.Text)...)
	}
	if e.Broke != "" {
		line = append(append(append(line, " (breaks "...), e.Broke...), ')')
	}
	line = append(line, '\n')
	if l.lines = line; l.flushed == nil {
		l.flushed = make(chan struct{})
		go l.flush()
	}
}

func (l *callLog) flush() {
	var batch []byte
	for {
		time.Sleep(logDelay)
		l.mu.Lock()
		if len(l.lines) == 0 {
			close(l.flushed)
			l.flushed = nil
			l.mu.Unlock()
			return
		}
		batch, l.lines = l.lines, batch[:0]
		if l.dropped > 0 {
			batch, l.dropped = fmt.Appendf(batch, "(%d lines dropped: the log could not keep up)\n", l.dropped), 0
		}
		l.mu.Unlock()
		_, _ = l.out.Write(batch) // there is nowhere left to report a failure
	}
}

// close does not wait long for a writer that nobody reads.
func (l *callLog) close() {
	l.mu.Lock()
	flushed := l.flushed
	l.mu.Unlock()
	if flushed != nil {
		select {
		case <-flushed:
		case <-time.After(time.Second):
		}
	}
}
