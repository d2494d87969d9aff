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

	"github.com/enstest/enstest/internal/binding"
	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/judge/ledger"
	"github.com/enstest/enstest/internal/report/timeline"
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

// A controlRequest is one request to the control API.
type controlRequest struct {
	server  *Server
	account *seller
	*run
	query url.Values
	body  []byte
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

	route := func(method, name string, limit int64, act func(controlRequest) (any, error)) {
		mux.HandleFunc(method+" /control/"+name, func(w http.ResponseWriter, r *http.Request) {
			status, reply, err := s.obey(r, limit, act)
			if err != nil {
				reply = map[string]string{"error": err.Error()}
			}
			binding.LimitWriting(w)
			w.Header().Set("Content-Type", "application/json")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(reply) // as above
		})
	}
	route("GET", "accounts", 0, controlRequest.listAccounts)
	route("POST", "accounts", maxControlBytes, controlRequest.addAccount)
	route("DELETE", "accounts", 0, controlRequest.removeAccount)
	route("POST", "emit", maxControlBytes, controlRequest.emit)
	route("GET", "events", 0, controlRequest.recentEvents)
	route("POST", "events", maxEmitBytes, controlRequest.emitOwn)
	route("POST", "tuning", maxControlBytes, controlRequest.tune)
	route("POST", "faults", maxControlBytes, controlRequest.addFault)
	route("DELETE", "faults", 0, controlRequest.clearFaults)
	route("POST", "expire", maxControlBytes, controlRequest.expire)
	route("POST", "clock", maxControlBytes, controlRequest.setClock)
	route("POST", "reset", maxControlBytes, controlRequest.reset)
	route("GET", "history", 0, controlRequest.history)
	route("POST", "verdict", ledger.MaxBytes, controlRequest.verdict)
	return mux
}

func (s *Server) obey(r *http.Request, limit int64, act func(controlRequest) (any, error)) (status int, reply any, err error) {
	if status, err := s.admit(r); err != nil {
		return status, nil, err
	}
	request := controlRequest{server: s, query: r.URL.Query()}
	if request.account, err = s.accounts.named(request.query.Get("account")); err != nil {
		return http.StatusNotFound, nil, err
	}
	if request.run = request.account.run.Load(); limit > 0 {
		if request.body, err = input.Read(r.Body, limit); err != nil {
			return http.StatusRequestEntityTooLarge, nil, fmt.Errorf("the body: %w", err)
		}
	}
	if reply, err = act(request); err != nil {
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
		if subtle.ConstantTimeCompare([]byte(binding.Token(r)), []byte(token)) != 1 {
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
