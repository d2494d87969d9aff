//go:build unix

package main

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/fixtures/clients"
	"github.com/enstest/enstest/internal/testkit"
	"github.com/enstest/enstest/mockserver"
)

func TestClientsThroughARealEndpoint(t *testing.T) {
	url, stop := newShell(t).serve("--backlog", 2000, "--back-off", "20ms", "--seed", 1, "--accounts", "shop=real-token")
	through := []string{"client", "--endpoint", url, "--token", "real-token"}
	cases := ofKind(clients.All, "faulty")
	// These need events that the endpoint cannot supply.
	maps.DeleteFunc(cases, func(_ string, client clients.Client) bool {
		return len(client.Flags()) > 0 || regexp.MustCompile(`housand|weeks|Untidy|Expiries|Replies that`).MatchString(client.Scenario)
	})
	cases = sampleOf(cases)
	cases["reference"], cases["python"] = clients.Client{}, clients.Client{}
	atOnce(t, cases, func(t *testing.T, name string, client clients.Client) {
		s := newShell(t)
		switch name {
		case "reference":
			testkit.Contains(t, s.run(0, through, suiteOr("@events"), fixture(name)), "SKIP  Awkward text", "only the mock can make")
		case "python":
			s.run(0, through, "--binding", "soap", "--tags", testkit.Pick("@smoke or @expiry", "@contract"), pythonClient(t, "poller.py"))
		case "chokes-on-markup", "loses-accents":
			// The window has no markup, and the scenario says so rather than passing.
			testkit.Contains(t, s.run(2, through, "--name", client.Scenario, fixture(name)), "SKIP")
		default:
			output := s.run(1, through, hasty, "--name", client.Scenario, "--record", "record", "--report", "html:page", "--report", "junit:junit", fixture(name))
			testkit.Contains(t, output, ")\n  "+client.Rule+": ")
			told := output + s.read("record") + s.read("page") + s.read("junit")
			if leak := regexp.MustCompile(`real-token|marketplace\.example|11\d-\d{7}|will retry|Difference`).FindString(told); leak != "" {
				t.Errorf("%q is in a report", leak)
			}
		}
	})
	if log := stop(); strings.Contains(log, "BackOffNotElapsed") || strings.Contains(log, "Invalid") || !strings.Contains(log, "GetMore") {
		t.Errorf("a client's mistake reached the endpoint:\n%s", regexp.MustCompile(`.*(BackOffNot|Invalid).*`).FindString(log))
	}
}

func TestTheRealTokenStaysInTheTap(t *testing.T) {
	s := newShell(t, "ENSTEST_TOKEN=real-token")
	url, _ := s.serve("--back-off", "0s", "--accounts", "shop=real-token")
	s.run(0, "client", "--endpoint", url, "--tags", "@contract", "--", "sh", "-c", "env > seen; exec "+plainBinary+" fixture reference")
	testkit.Equal(t, strings.Contains(s.read("seen"), "real-token"), false)
	testkit.Contains(t, s.run(2, "client", "--endpoint", url, "--token", "wrong", fixture("reference")), "check --token")
	testkit.Contains(t, s.run(2, "client", "--endpoint", url, "--max-calls", 9, fixture("reference")), "budget of 9 calls", "9 calls to the endpoint")
	url, _ = s.serve("--faults", "{kind: throttled, wait: 24h}")
	testkit.Contains(t, s.run(2, "client", "--endpoint", url, fixture("reference")), "a wait of 24h0m0s", "--max-wait")
}

func TestAGrowingHostileEndpoint(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	url, _ := s.serve("--backlog", 1_000_000, "--rate", 500, "--back-off", "0ms-10ms", "--faults",
		"[{kind: expire, chance: 0.03}, {kind: throttled, chance: 0.1, wait: 30ms}, {kind: lost-reply, chance: 0.1}, {kind: empty-page, chance: 0.2}]", "--seed", 1)
	s.run(0, "client", "--endpoint", url, "--tags", "@smoke", fixture("reference"))
}

func TestEventsThatTheWindowLacksAreEmittedOrSkipped(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	url, _ := s.serve("--backlog", 12, "--back-off", "0s")
	through := []string{"client", "--endpoint", url, "--name", "backlog", "--tags", "@paging and @D8"}
	testkit.Contains(t, s.run(0, through, fixture("reference")), "it needs 23 events, which the endpoint's latest 12 lack", "1 of 2 were not checked")
	s.run(0, through, "--emit-cmd", "echo $ENS_EMIT_COUNT $ENS_EMIT_KIND > asked", fixture("reference"))
	testkit.Equal(t, s.read("asked"), "23 any\n")
	testkit.Contains(t, s.run(0, through, "--control", url, fixture("reference")), "2 passed in")
	s.run(1, "client", "--endpoint", url, "--control", url, hasty, "--name", "Awkward text", fixture("chokes-on-markup"))
}

func TestAFaultyEndpointIsBlamedForItsOwnLosses(t *testing.T) {
	mock := mockserver.Start(t, mockserver.Config{Backlog: 100, InMemory: true})
	lossy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		recorder := httptest.NewRecorder()
		mock.ServeHTTP(recorder, r)
		page := recorder.Body.Bytes()
		if events := gjson.GetBytes(page, "Events").Array(); len(events) > 1 && strings.HasSuffix(r.URL.Path, "GetMore") {
			page = bytes.Replace(page, []byte(events[0].Raw+","), nil, 1)
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(recorder.Code)
		_, _ = w.Write(page)
	}))
	defer lossy.Close()
	s := newShell(t)
	testkit.Contains(t, s.run(2, "client", "--endpoint", lossy.URL+"/ens", fixture("reference")), "the endpoint breaks a rule (D7)", "not to blame")
	testkit.Contains(t, s.run(1, "endpoint", "--tags", "@paging", "--report", "html:page", lossy.URL+"/ens"), "D7: event")
}

func TestTheMockPassesTheEndpointSuiteOverTLS(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	certificate := donor.TLS.Certificates[0]
	s.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Certificate[0]})))
	s.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: testkit.Must(x509.MarshalPKCS8PrivateKey(certificate.PrivateKey))})))
	url, _ := s.serve("--ttl", "2s", "--back-off", "200ms", "--tls-cert", "cert.pem", "--tls-key", "key.pem", "--accounts", "a=first", "--accounts", "b=second")

	s.run(0, "health", "--tls-cert", "cert.pem", "--addr", strings.Split(url, "/")[2])
	testkit.Contains(t, s.run(2, "endpoint", "--token", "first", url), "unknown authority")
	total := strings.Count(s.run(0, "endpoint", "--list"), "\n")
	for _, binding := range testkit.Pick([]string{"json", "soap"}, []string{"soap"}) {
		output := s.run(0, "endpoint", "--binding", binding, "--ca-cert", "cert.pem", "--token", "first", "--other-token", "second", "--control", url, url)
		testkit.Contains(t, output, fmt.Sprintf("Conforms: %d passed in", total))
	}
}
