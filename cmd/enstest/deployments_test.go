//go:build linux

package main

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/enstest/enstest/internal/testkit"
)

// These clients are started and read as teams really do it.

func TestAKillReachesAClientInAGroupOfItsOwn(t *testing.T) {
	t.Parallel()
	atOnce(t, map[string]string{
		"timeout":    `timeout 300 "$@"; exit $?`,
		"supervisor": `setsid "$@" >>"$ENS_STATE_DIR/../log" 2>&1 19>&- & echo $! >> pids; wait`,
		"daemon":     `(setsid "$@" >/dev/null 2>&1 & echo $! >> pids); exec sleep 300`,
	}, func(t *testing.T, _, script string) {
		s := newShell(t)
		s.write("pids", "")
		wrapped := func(name string) []string {
			return append([]string{"--", "bash", "-c", script, "-"}, fixture(name)[1:]...)
		}
		testkit.Contains(t, s.run(1, "client", hasty, "--name", "Killed while writing its state", wrapped("cookie-first")), "missed-event")
		s.run(0, "client", "--tags", "@crash", wrapped("reference"))
		for pid := range strings.FieldsSeq(s.read("pids")) {
			if command, _ := os.ReadFile("/proc/" + pid + "/cmdline"); strings.Contains(string(command), "fixture") {
				t.Errorf("process %s was left running", pid)
			}
		}
	})
}

func TestATeamsOwnColumnsAreCompared(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "jq", "jq", "--version")
	rows := func(amount string) []string {
		return []string{"--tags", "@paging", "--delivered-cmd",
			`jq -c '{event_id: .EventId, item_name: .Order.Title, amount: (.Order.Total | tonumber * 100 | ` + amount + `)}' "$ENS_STATE_DIR/events.jsonl"`}
	}
	s := newShell(t)
	testkit.Contains(t, s.run(0, "client", rows("round"), fixture("reference")), "Order.Title as item_name", "Order.Total as amount")
	testkit.Contains(t, s.run(1, "client", rows("floor"), fixture("reference")), "corrupt-event", "Order.Total")
}

func TestAStoreCommandThatMisbehavesIsNamedAndNobodyIsAccused(t *testing.T) {
	t.Parallel()
	const events = `"$ENS_STATE_DIR/events.jsonl"`
	atOnce(t, map[string][]string{
		"--delivered-cmd failed: exit status 2": {"--delivered-cmd", "sleep 3; exit 2", "--settle", "2s"},
		"line 1 (event_id) is no event":         {"--delivered-cmd", "echo event_id; cat " + events},
		"((5 rows)) is no event":                {"--delivered-cmd", "cat " + events + "; echo '(5 rows)'"},
	}, func(t *testing.T, want string, args []string) {
		testkit.Contains(t, newShell(t).run(2, "client", args, fixture("reference")), want, "1 inconclusive")
	})
	newShell(t).run(0, "client", "--tags", "@smoke", "--delivered-cmd", `printf %s "$(cat `+events+`)"`, fixture("reference"))
}

func TestAStoreThatWasBrokenIsAlwaysMended(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	flags := func(breaking, mending string) []string {
		return slices.Concat([]string{"client", "--name", "A store that refuses all writes", "--break-store-cmd", breaking, "--mend-store-cmd", mending}, hasty, fixture("reference"))
	}
	for want, breaking := range map[string]string{
		"could not be broken: it took every event": "true",
		"--break-store-cmd failed":                 "exit 3",
		"interrupted":                              "kill -INT $PPID; sleep 0.2",
	} {
		s.write("log", "")
		testkit.Contains(t, s.run(2, flags("echo broken >> log; "+breaking, "echo mended >> log")), want)
		testkit.Equal(t, s.read("log"), "broken\nmended\n")
	}
	testkit.Contains(t, s.run(2, flags("true", "exit 4")), "--mend-store-cmd failed")
	testkit.Contains(t, s.run(2, flags("true", "")), "pass both")
}

func TestAnotherWireFormatEndsTheRunAtOnce(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl", "curl", "--version")
	poll := `while :; do curl -s -H "X-Api-Key: $ENS_TOKEN" "$ENS_ENDPOINT/v1/events?since=$ENS_START_DATE" >/dev/null; sleep 0.05; done`
	testkit.Contains(t, newShell(t).run(2, "client", "--", "sh", "-c", poll), "GET /ens/v1/events; query since", "X-Api-Key", "--binding", "1 inconclusive")
}

func TestAPasswordInACommandReachesNoReport(t *testing.T) {
	t.Parallel()
	s := newShell(t, "GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY=summary")
	files := []string{"--report", "junit:junit", "--report", "html:html", "--report", "cucumber:cucumber", "--record", "record"}
	for status, command := range map[int]string{ //nolint:gosec // the passwords are made up
		1: `PGPASSWORD=hunter2 cat "$ENS_STATE_DIR/events.jsonl"`,
		2: `set -x; PGPASSWORD=hunter2 absent postgres://app:hunter2@db "$ENS_STATE_DIR"`,
	} {
		told := s.run(status, "client", hasty, files, "--name", "Expiry among", "--delivered-cmd", command, "--reset-cmd", "true mysql -phunter2", fixture("skips-ties"))
		for _, file := range []string{"junit", "html", "cucumber", "record", "summary"} {
			told += s.read(file)
		}
		testkit.Equal(t, regexp.MustCompile(`.*hunter2.*`).FindString(told), "")
	}
}

func TestSeveralStreamsInOneProcess(t *testing.T) {
	t.Parallel()
	output := newShell(t).run(0, "client", "--overlap", "--tags", testkit.Pick("not @long-waits", "@streams"), severalStreams, fixture("reference"))
	testkit.Contains(t, output, "claim of account 1, claim of account 2, ssn of account 1, ssn of account 2", "passed in")
}

// Never regenerate these files: every later release must still open them.
func TestAProjectOfVersion1StillRuns(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	testkit.Check(t, os.CopyFS(s.dir, os.DirFS("testdata/version-1")))
	testkit.Contains(t, s.run(0, "client", fixture("broken-then-expired")), "1 passed, 1 known to fail")
	testkit.Contains(t, s.run(1, "client", fixture("reference")), "stale entry: the scenario passes")
	s.serve()
}
