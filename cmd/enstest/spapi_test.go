//go:build linux

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/enstest/enstest/fixtures/clients"
	"github.com/enstest/enstest/internal/testkit"
)

// alone runs a script in a network namespace that has only loopback, since SP-API's hosts are real ones.
func (s shell) alone(status int, script string, args ...any) string {
	s.Helper()
	testkit.Need(s, "a network namespace", "unshare", "--net", "ip", "link", "set", "lo", "up")
	return s.finish(status, s.command("unshare", append([]string{"--net", "bash", "-euo", "pipefail", "-c", "ip link set lo up\n" + script, "-"}, flatten(args)...)...))
}

func TestTheManualOfSPAPI(t *testing.T) {
	testkit.Need(t, "Python, sqlite3, curl and jq", "sh", "-c", "python3 -V && sqlite3 -version && curl -V && jq -V")
	t.Parallel()
	s, commands := docsShell(t), blocks(pages()["docs/sp-api.md"], "sh")
	testkit.Check(t, os.Symlink(filepath.Join(root, "fixtures"), filepath.Join(s.dir, "fixtures")))
	s.env = append(s.env, "ENSTEST_TAGS="+testkit.Pick("", "@sp-api"))
	testkit.Contains(t, s.alone(0, commands[0]), "Streams: orders", "lastUpdatedTime", "2 expire-access", testkit.Pick("6 of 63 were not checked", "7 passed in"))
	serve, calls, _ := strings.Cut(commands[1], "\n")
	testkit.Contains(t, s.alone(0, serve+" &\ntrap 'kill $!; wait' EXIT\nuntil enstest health 2>/dev/null; do sleep 0.1; done\n"+calls), `"nextToken": "+/+/`, `"orderItems"`)
}

func TestSPAPIOnAFastClockWithNothingForwarded(t *testing.T) {
	testkit.Need(t, "libfaketime and curl", "sh", "-c", "faketime --version && curl -V")
	client := pythonClient(t, "sp_api_poller.py")
	output := newShell(t).alone(0, `"$@"`, binary, "client", "--binding", "sp-api", "--time-scale", 60, "--tags", "@sp-api or @long-waits", client[:3],
		"sh", "-c", `curl -s https://other.test; ENS_POLL_INTERVAL_MS=5000 exec "$@"`, "-", client[3:])
	reachedTopSpeed(t, output)
	testkit.Contains(t, output, "8 passed in", "does not name them: other.test")
}

func TestRightProcessesOfSPAPIPass(t *testing.T) {
	t.Parallel()
	atOnce(t, sampleOf(ofKind(clients.Sellers, "right")), func(t *testing.T, name string, client clients.Client) {
		newShell(t).alone(0, `"$@"`, binary, "client", client.Flags(), "--tags", "@smoke", fixture(name))
	})
}

func TestFaultyProcessesOfSPAPIAreCaught(t *testing.T) {
	atOnce(t, sampleOf(ofKind(clients.Sellers, "faulty")), func(t *testing.T, name string, client clients.Client) {
		testkit.Contains(t, newShell(t).alone(1, `"$@"`, binary, "client", aimedAt(client), fixture(name)), ")\n  "+client.Rule+": ")
	})
}
