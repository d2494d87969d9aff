package mockserver

import (
	"crypto/subtle"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/enstest/enstest/internal/stored"
	"github.com/enstest/enstest/internal/text"
	"github.com/enstest/enstest/internal/timeline"
	"github.com/enstest/enstest/internal/wire"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string
)

const (
	maxControlBytes = 1 << 20
	maxEmitBytes    = 16 << 20
)

// An order is one request to the control API.
type order struct {
	server  *Server
	account *account
	query   url.Values
	body    []byte
}

func (s *Server) controlHandler() http.Handler {
	mux := http.NewServeMux()
	serveText := func(pattern, contentType, content string) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", contentType+"; charset=utf-8")
			w.Header().Set("Content-Security-Policy", "default-src 'self'; img-src data:; frame-ancestors 'none'")
			_, _ = io.WriteString(w, content) // a client that has gone needs no answer
		})
	}
	serveText("GET /healthz", "text/plain", "ok\n")
	serveText("GET /{$}", "text/html", pageHTML)
	serveText("GET /page.css", "text/css", timeline.Style+pageStyle)
	serveText("GET /page.js", "text/javascript", timeline.Script+pageScript)

	route := func(method, name string, limit int64, act func(order) (any, error)) {
		mux.HandleFunc(method+" /control/"+name, func(w http.ResponseWriter, r *http.Request) {
			status, reply, err := s.obey(r, limit, act)
			if err != nil {
				reply = map[string]string{"error": err.Error()}
			}
			wire.LimitWriting(w)
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(reply) // as above
		})
	}
	route("GET", "accounts", 0, order.listAccounts)
	route("POST", "accounts", maxControlBytes, order.addAccount)
	route("DELETE", "accounts", 0, order.removeAccount)
	route("POST", "emit", maxControlBytes, order.emit)
	route("GET", "events", 0, order.recentEvents)
	route("POST", "events", maxEmitBytes, order.emitOwn)
	route("POST", "tuning", maxControlBytes, order.tune)
	route("POST", "faults", maxControlBytes, order.addFault)
	route("DELETE", "faults", 0, order.clearFaults)
	route("POST", "expire", maxControlBytes, order.expire)
	route("POST", "clock", maxControlBytes, order.setClock)
	route("POST", "reset", maxControlBytes, order.reset)
	route("GET", "history", 0, order.history)
	route("POST", "verdict", stored.MaxBytes, order.verdict)
	return mux
}

func (s *Server) obey(r *http.Request, limit int64, act func(order) (any, error)) (status int, reply any, err error) {
	if status, err := s.admit(r); err != nil {
		return status, nil, err
	}
	o := order{server: s, query: r.URL.Query()}
	if o.account, err = s.accounts.named(o.query.Get("account")); err != nil {
		return http.StatusNotFound, nil, err
	}
	if limit > 0 {
		if o.body, err = text.Read(r.Body, limit); err != nil {
			return http.StatusRequestEntityTooLarge, nil, fmt.Errorf("the body: %w", err)
		}
	}
	if reply, err = act(o); err != nil {
		return http.StatusBadRequest, nil, err
	}
	return http.StatusOK, reply, nil
}

// admit keeps control from other hosts, and from other sites' pages in the user's browser.
func (s *Server) admit(r *http.Request) (status int, err error) {
	origin, _ := url.Parse(r.Header.Get("Origin"))
	site := r.Header.Get("Sec-Fetch-Site")
	if origin == nil || origin.String() != "" && origin.Host != r.Host || site != "" && site != "same-origin" && site != "none" {
		return http.StatusForbidden, errors.New("control is not open to pages of other origins")
	}
	if token := s.config.ControlToken; token != "" {
		if subtle.ConstantTimeCompare([]byte(wire.Token(r)), []byte(token)) != 1 {
			return http.StatusUnauthorized, errors.New("control needs its token, as `Authorization: Bearer TOKEN`")
		}
		return http.StatusOK, nil
	}
	// A page whose name was rebound to this host is of the same origin, but still sends its own name.
	if !isLoopback(r.RemoteAddr) || !isLoopback(r.Host) {
		return http.StatusForbidden, errors.New("control is open only to localhost; start the mock with --control-token to use it from elsewhere")
	}
	return http.StatusOK, nil
}

func isLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	ip, err := netip.ParseAddr(host)
	return err == nil && ip.IsLoopback() || strings.EqualFold(host, "localhost")
}
