//go:build linux

package main

import (
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/enstest/enstest/internal/testkit"
)

// These clients are judged unchanged.

func example(name string) string { return filepath.Join(root, "fixtures/bindings", name+".yaml") }

func connector(t *testing.T, args ...string) []string {
	t.Helper()
	testkit.Need(t, "Python 3.10 or later", python, "-c", "int | None")
	return append([]string{"--binding", example("1password"), "--", python, filepath.Join(root, "fixtures/examples/python/connector.py")}, args...)
}

func TestAConnectorIsJudgedByWhatItHandsOn(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	singer := []string{"client", "--delivered-from", "stdout", "--delivered-path", "record", "--tags", testkit.Pick("not @size", "@throttling or @smoke")}
	testkit.Contains(t, s.run(0, singer, connector(t, "${ENS_ENDPOINT}", "singer")), "aux_info", "the wire format has no BackOffTime")
	hook := []string{"client", "--delivered-from", "webhook", "--tags", "@deploys or @smoke"}
	testkit.Contains(t, s.run(0, hook, connector(t, "${ENS_ENDPOINT}", "webhook")), "1 store-refuses")
	testkit.Contains(t, s.run(1, hook, hasty, connector(t, "${ENS_ENDPOINT}", "webhook", "ignores-refusal")), "missed-event", "A write failed")
	testkit.Contains(t, s.run(2, "client", hasty, "--delivered-from", "stdout", connector(t, "${ENS_ENDPOINT}", "singer")), "pass --delivered-path")
	testkit.Contains(t, s.run(2, "client", hasty, "--delivered-from", "webhook", connector(t, "${ENS_ENDPOINT}/api/v2/audit?", "webhook")),
		"The nearest is GetEvents", "the path must end with /api/v1/auditevents")
}

func TestAClientWithItsURLInAConfigFile(t *testing.T) {
	free := testkit.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	address := free.Addr().String()
	testkit.Check(t, free.Close())
	newShell(t).run(0, "client", "--tags", "@smoke", "--listen", address, "--client-token", "fixed", "--",
		"env", "ENS_ENDPOINT=http://"+address+"/ens", "ENS_TOKEN=fixed", "ENS_TOKENS=", plainBinary, "fixture", "reference")
}

func TestTheUsersOwnSampleEvents(t *testing.T) {
	s := newShell(t)
	s.write("samples.json", `[{"uuid":"a","timestamp":"2020-06-11T16:32:50-03:00","action":"join"}, {"action":"leave","actor":{"id":7}}]`)
	output := s.run(0, "client", "--events", "samples.json", "--delivered-from", "stdout", "--delivered-path", "record", "--tags", "@events or @smoke",
		connector(t, "${ENS_ENDPOINT}", "singer"))
	testkit.Contains(t, output, "Fields compared: action, id, timestamp, uuid", "run it without --events")
}

// isolated runs enstest in a network namespace that has only loopback.
func (s shell) isolated(status int, args ...any) string {
	s.Helper()
	testkit.Need(s, "a network namespace", "unshare", "-rn", "ip", "link", "set", "lo", "up")
	return s.finish(status, s.command("unshare", slices.Concat([]string{"-rn", "sh", "-c", `ip link set lo up && exec "$@"`, "-", binary}, flatten(args))...))
}

func TestAFixedHostIsInterceptedAndNoOtherIsReached(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl", "curl", "--version")
	s := newShell(t)
	through := []string{"client", "--intercept", "events.shop.test", "--tags", "@smoke or @errors"}
	s.isolated(0, through, "--delivered-from", "webhook", connector(t, "https://events.shop.test", "webhook"))
	s.write("client.sh", `curl -s https://telemetry.test/; cat "${SSL_CERT_FILE%/*}"/* > trust
		ENS_ENDPOINT=https://events.shop.test/ens exec `+plainBinary+" fixture reference")
	testkit.Contains(t, s.isolated(0, through, "--", "sh", "client.sh"), "Hosts refused, since --intercept does not name them: telemetry.test")
	testkit.Equal(t, strings.Contains(s.read("trust"), "PRIVATE"), false)
}

func TestEachLanguageFindsTheProxyAndTheCA(t *testing.T) {
	const url = "https://events.shop.test/ens/openapi.json"
	atOnce(t, map[string]string{
		"curl": "curl -s " + url,
		"php":  `php -r '$c = curl_init("` + url + `"); curl_exec($c);'`,
		"java": "java Fetch.java " + url,
		// Before version 22.21, Node leaves the proxy to the client's library, which does what this script does.
		"node": `node -e 'require("http").request(process.env.HTTPS_PROXY, {method: "CONNECT", path: "events.shop.test:443"}).on("connect", (_, socket) =>
			require("https").get("` + url + `", {socket, agent: false}, (reply) => reply.pipe(process.stdout))).end()'`,
	}, func(t *testing.T, language, fetch string) {
		testkit.Need(t, language, "sh", "-c", "command -v "+language)
		s := newShell(t)
		s.write("Fetch.java", `class Fetch { public static void main(String[] a) throws Exception { new java.net.URL(a[0]).openStream().transferTo(System.out); } }`)
		s.write("client.sh", "unset TMPDIR; "+fetch+" > fetched; exec "+plainBinary+" fixture reference")
		s.isolated(0, "client", "--intercept", "events.shop.test", "--tags", "@contract", "--", "sh", "client.sh")
		testkit.Contains(t, s.read("fetched"), `"openapi"`)
	})
}

func TestFixturesAsProcessesThroughABindingAndARealEndpoint(t *testing.T) {
	foreign := filepath.Join(root, "fixtures/clients/testdata/foreign.yaml")
	s := newShell(t, "FIXTURE_BINDING="+foreign, "ENSTEST_BINDING="+foreign)
	s.run(0, "client", "--tags", "@smoke or @crash", fixture("reference"))
	told := s.run(1, "client", hasty, "--name", "Expiry among events", "--record", "record", fixture("skips-ties"))
	testkit.Contains(t, strings.Join(strings.Fields(told+s.run(1, "judge", "record")), " "), "call GET /lesen/{EventType} with the zeit of the last stored event")

	s = newShell(t, "FIXTURE_BINDING="+example("xml-service"), "ENSTEST_BINDING="+example("xml-service"))
	url, stop := s.serve("--backlog", 3000, "--back-off", "5ms")
	s.run(0, "client", "--endpoint", url, "--tags", "@smoke", fixture("reference"))
	s.run(1, "client", "--endpoint", url, hasty, "--name", "Expiry among events", fixture("skips-ties"))
	testkit.Contains(t, s.run(0, "endpoint", "--tags", "@paging", url), "the wire format has no QuantityLimit")
	s.run(2, "endpoint", "--binding", "json", "--max-wait", "100ms", "--tags", "@paging and @A2", url)
	testkit.Contains(t, stop(), "no operation matches. The nearest is")
}

func TestEachExampleBindingIsShown(t *testing.T) {
	atOnce(t, map[string]string{"rest-gateway": "X-Gateway-Key: TOKEN", "xml-service": `<Change id="`, "1password": "Expiry while idle (no cookies that expire)"}, func(t *testing.T, name, want string) { //nolint:gosec // 1password is a product
		output := newShell(t).run(0, "binding", example(name))
		testkit.Contains(t, output, want, "# GetMore", "The format cannot express")
	})
}
