package intercept

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/enstest/enstest/internal/testkit"
)

func TestOnlyTheNamedHostIsVouchedForAndReached(t *testing.T) {
	authority := testkit.Must(New([]string{"https://Events.Shop.test:8443/v1"}))
	proxy := authority.Proxy(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.URL.Path) })) //nolint:gosec // no browser reads it
	server := httptest.NewServer(proxy)
	defer func() { testkit.Check(t, proxy.Close()); server.Close() }()
	variables := testkit.Must(authority.Trust(filepath.Join(t.TempDir(), "trust"), server.Listener.Addr().(*net.TCPAddr)))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(testkit.Must(os.ReadFile(variables["SSL_CERT_FILE"])))
	client := http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(testkit.Must(url.Parse(variables["HTTPS_PROXY"]))), TLSClientConfig: &tls.Config{RootCAs: roots}}}
	get := func(address string) string {
		response, err := client.Do(testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil)))
		if err != nil {
			return err.Error()
		}
		defer response.Body.Close()
		return string(testkit.Must(io.ReadAll(response.Body)))
	}
	testkit.Equal(t, get("https://events.shop.test/v1/feed"), "/v1/feed")
	testkit.Contains(t, get("https://other.events.shop.test/"), "Forbidden")
	testkit.Contains(t, get("http://plain.test/"), "forwards nothing")
	testkit.Equal(t, proxy.Refused(), []string{"other.events.shop.test", "plain.test"})
	testkit.Equal(t, authority.root.PermittedDNSDomains, []string{"events.shop.test"})
}

func TestWhatIsNoHostNameIsRefused(t *testing.T) {
	for _, name := range []string{"", "localhost", "127.0.0.1", "*.shop.test", "http://shop.test"} {
		_, err := New([]string{name})
		testkit.Fails(t, err, "the name of an HTTPS host")
	}
}
