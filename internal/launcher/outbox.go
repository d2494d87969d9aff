package launcher

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/judge/ledger"
	"github.com/enstest/enstest/internal/protocol"
)

// Where a client that keeps no events delivers them.
const (
	Stdout  = "stdout"
	Webhook = "webhook"
)

// An outbox keeps what such a client has delivered, in whole lines.
type outbox struct {
	mu       sync.Mutex
	lines    []byte
	overflow bool
	changed  func()
	// refusedAny is set once a post has met the latest spell of refusing.
	refusing, refusedAny bool
}

func (o *outbox) add(lines []byte) {
	o.mu.Lock()
	if o.overflow = o.overflow || len(o.lines)+len(lines) > ledger.MaxBytes; !o.overflow {
		o.lines = append(o.lines, lines...)
	}
	changed := o.changed
	o.mu.Unlock()
	if changed != nil {
		changed()
	}
}

func (o *outbox) read() ([]byte, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.overflow {
		return nil, fmt.Errorf("the client's output is larger than the limit of %d MiB", ledger.MaxBytes>>20)
	}
	return slices.Clip(o.lines), nil
}

func (o *outbox) set(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
}

// refuse has the webhook fail until mend is called.
func (o *outbox) refuse() (mend func() error) {
	o.set(func() { o.refusing, o.refusedAny = true, false })
	return func() error {
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.refusing = false; !o.refusedAny {
			return protocol.Lacking("nothing was posted while the webhook refused")
		}
		return nil
	}
}

// refusesPost decides on one post.
func (o *outbox) refusesPost() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.refusedAny = o.refusedAny || o.refusing
	return o.refusing
}

// collect reads one process's standard output to its end. A line that a kill cut short was never delivered.
func (o *outbox) collect(stdout io.Reader) {
	limited := &io.LimitedReader{R: stdout, N: ledger.MaxBytes + 1}
	for lines := bufio.NewReader(limited); ; {
		line, err := lines.ReadBytes('\n')
		if err == nil || gjson.ValidBytes(line[:min(len(line), 1<<20)]) {
			o.add(append(bytes.TrimSuffix(line, []byte("\n")), '\n'))
		}
		if err != nil {
			break
		}
	}
	if limited.N == 0 { // without this, the events past the limit would read as lost
		o.set(func() { o.overflow = true })
	}
	_, _ = io.Copy(io.Discard, stdout) // so that a client which floods is not blocked as well
}

// ServeHTTP is the webhook. It takes JSON or JSON Lines, and only what it accepts counts as delivered.
func (o *outbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const maxBodyBytes = 16 << 20
	body, err := input.Read(r.Body, maxBodyBytes)
	var lines bytes.Buffer
	for decoder := json.NewDecoder(bytes.NewReader(body)); err == nil && decoder.More(); lines.WriteByte('\n') {
		var value json.RawMessage
		if err = decoder.Decode(&value); err == nil {
			err = json.Compact(&lines, value)
		}
	}
	switch {
	case o.refusesPost():
		http.Error(w, "the webhook refuses for a while", http.StatusInternalServerError)
	case err != nil:
		http.Error(w, "the body must be JSON of at most 16 MiB", http.StatusBadRequest)
	default:
		o.add(lines.Bytes())
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, "{}\n") // a client that has gone needs no answer
	}
}
