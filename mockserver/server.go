package mockserver

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/binding"
	"github.com/enstest/enstest/internal/binding/memhttp"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/spapi"
	"github.com/enstest/enstest/internal/tap"
)

// Server is a mock. Its Control methods act on the first account.
type Server struct {
	*Control

	config     Config
	format     binding.Format
	style      *feed.Style
	own        []protocol.Event
	completing sync.Once
	accounts   accounts
	budget     *account.Budget
	log        *callLog
	control    func() http.Handler
	stop       func()
}

var errNoOwnEvents = errors.New(protocol.NotInFormat + protocol.OwnEvents)

// New returns a mock that is reached in memory until it is told to [Server.Listen]. Close it when done.
func New(config Config) (*Server, error) {
	config.Start = cmp.Or(config.Start, time.Now())
	config.Seed = cmp.Or(config.Seed, rand.Uint64()|1)
	if err := config.check(); err != nil {
		return nil, err
	}
	s := &Server{config: config, format: binding.FormatOf(config.Binding, config.Namespace), stop: func() {}}
	if config.SPAPI {
		s.format = spapi.Format{}
	}
	if len(config.Events) > 0 && !s.format.Wire().Has(protocol.OwnEvents) {
		return nil, errNoOwnEvents
	}
	s.style, _ = feed.NewStyle(s.format.Shape(), nil) // only samples can be wrong
	s.control = sync.OnceValue(s.controlHandler)
	if config.CallBudget > 0 {
		s.budget = account.NewBudget(config.CallBudget)
	}
	if config.Log != nil {
		s.log = &callLog{out: config.Log}
	}
	first, err := s.openAccounts()
	if err != nil {
		return nil, err
	}
	s.Control = &Control{base: "http://localhost", token: config.ControlToken, account: first, binding: config.Binding, http: &http.Client{Transport: memhttp.Transport{Handler: s}}}
	return s, nil
}

// Start returns a mock on a free loopback port, and closes it when the test ends.
func Start(tb testing.TB, config Config) *Server {
	tb.Helper()
	s, err := New(config)
	if err == nil && !config.InMemory {
		err = s.Listen("127.0.0.1:0", nil)
	}
	if err != nil {
		tb.Fatal("mockserver: ", err)
	}
	tb.Cleanup(s.Close)
	return s
}

// Listen serves at the address, in the background. Port 0 picks a free port. With a TLS configuration it serves HTTPS.
// Call it once, before using the mock.
func (s *Server) Listen(address string, secure *tls.Config) error {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address)
	if err != nil {
		return err
	}
	bound, scheme := *listener.Addr().(*net.TCPAddr), "http://"
	if bound.IP.IsUnspecified() {
		bound.IP = net.IPv4(127, 0, 0, 1)
	}
	if secure != nil {
		listener, scheme = tls.NewListener(listener, secure), "https://"
	}
	s.base = scheme + bound.String()

	// Ending the calls' context releases those that a fault is holding.
	calls, release := context.WithCancel(context.Background())
	server := binding.NewServer(s)
	server.BaseContext = func(net.Listener) context.Context { return calls }
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) }) // it ends when the server is closed
	s.stop = func() {
		release()
		_ = server.Close() // it can fail only to close the listener, which is of no consequence now
		serving.Wait()
	}
	return nil
}

// Close stops serving and writes out the log.
func (s *Server) Close() {
	s.stop()
	if s.log != nil {
		s.log.close()
	}
}

// Seed returns the seed in use, to repeat a run with.
func (s *Server) Seed() uint64 { return s.config.Seed }

// HTTPClient reaches the mock in memory, whatever the URL's host.
func (s *Server) HTTPClient() *http.Client { return s.http }

// ServeHTTP serves the endpoint at /ens, control at /control, the health check at /healthz and the live page at /.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !s.isEndpoint(r.URL.Path) {
		s.control().ServeHTTP(w, r)
		return
	}
	if s.format.ServeDocument(w, r) {
		return
	}
	request := s.format.Read(r)
	if account := s.accounts.withToken(request.Token); account != nil {
		run := account.run.Load()
		run.tap.Serve(w, r, &request, tap.Caller{Account: run.rules})
		return
	}
	s.log.write("-", &protocol.Entry{Kind: protocol.Called, Operation: request.Operation, Code: tap.Denied.Code, Text: "no account has this token"})
	request.Fault(tap.Denied).Send(w)
}

// isEndpoint gives any other format than ours every path that is not the mock's own, for a client that can change only its host.
func (s *Server) isEndpoint(path string) bool {
	if s.config.Binding != nil || s.config.SPAPI {
		return !strings.HasPrefix(path, "/control/") && !slices.Contains([]string{"/", "/healthz", "/page.css", "/page.js", "/favicon.ico"}, path)
	}
	return path == binding.Path || strings.HasPrefix(path, binding.Path+"/")
}
