package launcher

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/enstest/enstest/internal/binding"
)

// serve puts the endpoint, the webhook and the proxy on one address.
func (s *externalSession) serve(ctx context.Context, endpoint http.Handler, trustDir string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cmp.Or(s.Listen, "127.0.0.1:0"))
	if err != nil {
		return err
	}
	s.cleanups = append(s.cleanups, func() error { _ = listener.Close(); return nil }) // the server may have closed it
	address, webhook := *listener.Addr().(*net.TCPAddr), "/enstest-webhook"
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	s.env.Endpoint, s.env.More = "http://"+address.String()+binding.Path, bypassProxy(address.IP)
	if s.Intercept != nil {
		s.proxy, s.env.TrustDir = s.Intercept.Proxy(endpoint), trustDir
		endpoint, s.cleanups = s.proxy, append(s.cleanups, s.proxy.Close)
		if s.env.More, err = s.Intercept.Trust(trustDir, &address); err != nil {
			return err
		}
	}
	if s.DeliveredFrom == Webhook {
		s.env.More["ENS_WEBHOOK_URL"] = "http://" + address.String() + webhook
	}
	server := binding.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.DeliveredFrom == Webhook && strings.HasPrefix(r.URL.Path, webhook) {
			s.outbox.ServeHTTP(w, r)
		} else {
			endpoint.ServeHTTP(w, r)
		}
	}))
	go server.Serve(listener) //nolint:errcheck // it ends when the server is closed
	s.cleanups = append(s.cleanups, server.Close)
	return nil
}

// bypassProxy keeps the client's calls from a proxy that the machine is set to use, as many CI systems are.
func bypassProxy(endpoint net.IP) map[string]string {
	direct := cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY"))
	if direct != "*" {
		direct = strings.TrimPrefix(direct+",localhost,"+endpoint.String(), ",")
	}
	return map[string]string{"no_proxy": direct, "NO_PROXY": direct}
}
