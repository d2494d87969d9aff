// Package launcher runs the client under test, whether it is a process, a container or a Go function.
package launcher

import (
	"context"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/clock"
)

// Env is the client contract: where to call, what to read and where to keep it.
type Env struct {
	Endpoint  string
	Token     string
	EventType string
	StartDate time.Time
	// Tokens has one for each account, and EventTypes those that were named, if any. Token and EventType are the first.
	Tokens, EventTypes []string
	// Worker is 0 to jobs-1, to pick a database schema.
	Worker int
	// PollInterval and Timeout are hints that keep runs short.
	PollInterval time.Duration
	Timeout      time.Duration

	// Zone, if set, is the local time zone that a program is given as TZ.
	Zone string
	// More has further variables for a program. TrustDir, if set, is a folder that they name.
	More     map[string]string
	TrustDir string
	// StateDir is for a client that is a program: a folder that survives its restarts.
	StateDir string

	// HTTPClient and Store are for a client that is a Go function. Only HTTPClient reaches Endpoint. Store survives
	// restarts, and each Commit is atomic. A kill cuts off both.
	HTTPClient *http.Client
	Store      ens.Store
	// Binding is the wire format, if it is a file's.
	Binding *ens.Binding
	// StoreFor is for a client that reads several streams. Each has a checkpoint of its own, and Store is the first's.
	StoreFor func(token, eventType string) ens.Store
}

// Variables returns the contract as environment variables.
func (e Env) Variables() map[string]string {
	variables := map[string]string{
		"ENS_ENDPOINT": e.Endpoint, "ENS_TOKEN": e.Token, "ENS_TOKENS": strings.Join(e.Tokens, " "),
		"ENS_EVENT_TYPE": e.EventType, "ENS_START_DATE": e.StartDate.UTC().Format(time.RFC3339),
		"ENS_STATE_DIR": e.StateDir, "ENS_WORKER": strconv.Itoa(e.Worker),
		"ENS_POLL_INTERVAL_MS": strconv.FormatInt(e.PollInterval.Milliseconds(), 10),
		"ENS_TIMEOUT_MS":       strconv.FormatInt(e.Timeout.Milliseconds(), 10),
	}
	if len(e.EventTypes) > 0 {
		variables["ENS_EVENT_TYPES"] = strings.Join(e.EventTypes, ",")
	}
	if e.Zone != "" {
		variables["TZ"] = e.Zone
	}
	maps.Copy(variables, e.More)
	return variables
}

// Client is a client under test.
type Client interface {
	// Open makes the endpoint reachable, gives the client an empty store, and has it follow a clock that is fast.
	Open(ctx context.Context, env Env, endpoint http.Handler, time *clock.Clock) (Session, error)
}

// Session is a client's place in one scenario.
type Session interface {
	// Start may be called while another process runs.
	Start(ctx context.Context) (*Process, error)
	Close() error
	// BreakStore makes the store refuse the process's writes: all, or if it is to be full, those that make it grow. It returns
	// a [protocol.Lacking] where it cannot, and so does mend where it knows that no write was tried. Call mend whatever the error.
	BreakStore(ctx context.Context, process *Process, full bool) (mend func() error, err error)
	// Stored reads the store. One that the client has not made is empty.
	Stored(ctx context.Context) (Store, error)
	// Watch calls changed at each change to the client's state, until the session is closed.
	Watch(changed func()) error
	// Output returns the last lines of the client's standard error.
	Output() []string
	// Refused lists the hosts that the client was kept from.
	Refused() []string
}

// Program can be started again once its last Process is gone.
type Program interface {
	// Start gives the process's standard output to collect, if that is set. It has returned by the time the process is gone.
	Start(ctx context.Context, collect func(io.Reader)) (*Process, error)
	Close() error
}

// Store is what a client has stored.
type Store struct {
	Lines []byte
	// Printed means that they are the whole output of a command.
	Printed bool
	// Mixed means that they are a client's output, with its events perhaps at a Path.
	Mixed bool
	Path  string
	// IfEmpty says where they were looked for.
	IfEmpty string
}

// Process is one life of a client.
type Process struct {
	// Gone receives how the client ended, once nothing of it is left.
	Gone <-chan error
	// Terminate asks it to stop, and Kill ends it at once. Both are harmless once it is gone.
	Terminate, Kill func()
	// Aim, if set, finds what Kill must end, so that it can later do so with no delay.
	Aim func()
	// Members, if set, lists the ids of its processes on this host.
	Members func() []int
}

// grace is the time between Terminate and Kill.
const grace = 2 * time.Second

// afterwards runs last between the process's end and its being reported gone.
func (p *Process) afterwards(last func()) {
	ended, gone := p.Gone, make(chan error, 1)
	go func() {
		err := <-ended
		last()
		gone <- err
	}()
	p.Gone = gone
}

// Dismiss asks the process to stop, and kills it if it does not. Call the result once it is gone.
func (p *Process) Dismiss() (done func() bool) {
	p.Terminate()
	return time.AfterFunc(grace, p.Kill).Stop
}

// Stop ends the process and waits for that.
func (p *Process) Stop() {
	defer p.Dismiss()()
	_ = <-p.Gone //nolint:staticcheck // how a client takes being stopped does not matter
}
