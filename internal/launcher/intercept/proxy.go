package intercept

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/enstest/enstest/internal/binding"
	"github.com/enstest/enstest/internal/words"
)

// Proxy answers CONNECT for the authority's hosts with the endpoint itself, and refuses all others. It opens no connection.
type Proxy struct {
	*Authority
	endpoint http.Handler
	server   *http.Server // of the tunnels
	tunnels  chan net.Conn
	closed   chan struct{}

	mu      sync.Mutex
	refused []string
}

// Proxy returns a handler that also serves the endpoint to requests which are not for a proxy. Close it when done.
func (a *Authority) Proxy(endpoint http.Handler) *Proxy {
	p := &Proxy{Authority: a, endpoint: endpoint, server: binding.NewServer(endpoint), tunnels: make(chan net.Conn), closed: make(chan struct{})}
	go p.server.Serve(tls.NewListener(tunnels{p}, &tls.Config{Certificates: []tls.Certificate{a.certificate}})) //nolint:errcheck // it ends when the proxy is closed
	return p
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	host := strings.TrimSuffix(strings.ToLower(r.URL.Hostname()), ".")
	switch {
	case host == "" || r.Method != http.MethodConnect && slices.Contains(p.hosts, host):
		p.endpoint.ServeHTTP(w, r)
	case !slices.Contains(p.hosts, host):
		p.refuse(host)
		http.Error(w, "enstest forwards nothing, and --intercept does not name this host", http.StatusForbidden)
	default:
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		_ = conn.SetDeadline(time.Time{})
		_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n") // if the client has gone, the handshake fails
		select {
		case p.tunnels <- conn:
		case <-p.closed:
			_ = conn.Close()
		}
	}
}

func (p *Proxy) refuse(host string) {
	const most = 10
	p.mu.Lock()
	defer p.mu.Unlock()
	if host = words.Printable(words.Clip(host, 80)); len(p.refused) < most && !slices.Contains(p.refused, host) {
		p.refused = append(p.refused, host)
	}
}

// Refused lists the first few other hosts that were asked for. The proxy may be nil.
func (p *Proxy) Refused() []string {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.refused)
}

// Close ends every tunnel.
func (p *Proxy) Close() error {
	close(p.closed)
	return p.server.Close()
}

// tunnels is the listener of the connections that CONNECT has opened.
type tunnels struct{ proxy *Proxy }

func (t tunnels) Accept() (net.Conn, error) {
	select {
	case conn := <-t.proxy.tunnels:
		return conn, nil
	case <-t.proxy.closed:
		return nil, net.ErrClosed
	}
}

func (tunnels) Close() error   { return nil }
func (tunnels) Addr() net.Addr { return &net.TCPAddr{} }
