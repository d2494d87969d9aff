//go:build unix

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/enstest/enstest/fixtures/clients"
	"github.com/enstest/enstest/internal/testkit"
)

func ofKind(all []clients.Client, kind string) map[string]clients.Client {
	found := map[string]clients.Client{}
	for _, client := range all {
		if client.Kind() == kind {
			found[client.Name] = client
		}
	}
	return found
}

// sampleOf keeps the first of the clients under each rule, and so one right one. All of them are tried in virtual time.
func sampleOf(all map[string]clients.Client) map[string]clients.Client {
	sample, rules := map[string]clients.Client{}, map[string]bool{}
	for _, client := range slices.Concat(clients.All, clients.Sellers) {
		if _, listed := all[client.Name]; listed && !rules[client.Rule] {
			sample[client.Name], rules[client.Rule] = client, true
		}
	}
	return testkit.Pick(all, sample)
}

// suiteOr selects the whole suite in CI, and otherwise the scenarios with these tags.
func suiteOr(tags string) []string { return []string{"--tags", testkit.Pick("", tags)} }

// hasty keeps a faulty client from using up the time that a slow one is allowed.
var hasty = []string{"--settle", "1s", "--hang-limit", "3s"}

var severalStreams = []string{"--event-types", "ssn,claim", "--account-count", "2"}

// aimedAt fixes the pace, since a scenario on size shrinks for a client that a busy machine has made look slow.
func aimedAt(client clients.Client) []string {
	return append(client.Flags(), "--pace", "pause=25ms,lag=0s,page=1ms", "--name", client.Scenario)
}

// Tests that must see a client hurry are not parallel: on a machine that others starve, no client can.
func TestFaultyProcessesAreCaught(t *testing.T) {
	atOnce(t, sampleOf(ofKind(clients.All, "faulty")), func(t *testing.T, name string, client clients.Client) {
		output := newShell(t).run(1, "client", hasty, "--seed", 1, aimedAt(client), fixture(name))
		testkit.Contains(t, output, ")\n  "+client.Rule+": ", "Likely cause: ")
	})
}

func TestRightProcessesPass(t *testing.T) {
	right := ofKind(clients.All, "right")
	delete(right, "slow-poll") // it takes minutes, and passes in virtual time
	atOnce(t, sampleOf(right), func(t *testing.T, name string, _ clients.Client) {
		// All of them get the whole suite in virtual time. As processes, most get the part that a process can change.
		tags := "@smoke or @crash or @deploys"
		if slices.Contains([]string{"reference", "cron", "soap", "pipelined"}, name) {
			tags = ""
		}
		newShell(t).run(0, "client", "--overlap", "--tags", tags, fixture(name))
	})
}

func TestTheGoExamplePassesInsideAShellScript(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	build := exec.CommandContext(t.Context(), "go", "build", "-o", filepath.Join(s.dir, "poller"), "../../fixtures/examples/go")
	testkit.Check(t, build.Run())
	s.write("run.sh", "#!/bin/sh\ntest \"$1\" = \"at $ENS_ENDPOINT \\${HOME}\" || exit 1\n./poller\necho done\n")
	output := s.run(0, "client", "--tags", "not @long-waits", "--", "./run.sh", "at ${ENS_ENDPOINT} ${HOME}")
	progress := regexp.MustCompile(`(?m)^(Expect about|\d+ of \d+:).*\n`)
	unwrapped := strings.ReplaceAll(progress.ReplaceAllString(output, ""), "\n    ", " ")
	// Only a busy machine brings this line.
	unwrapped = regexp.MustCompile(`  Clock: real time; \d+ scenarios? run again more slowly\n`).ReplaceAllString(unwrapped, "")
	if len(progress.FindAllString(output, -1)) < 2 || strings.Contains(output, "PASS") || strings.Count(unwrapped, "\n") > 17 {
		t.Errorf("a pass is not quiet:\n%s", output)
	}
}

func TestABrokenContractIsNotAVerdict(t *testing.T) {
	t.Parallel()
	reference := plainBinary + " fixture reference"
	atOnce(t, map[string][]any{
		"will not start":                           {"--", "./absent"},
		"never called":                             {"--", "sh", "-c", "echo no such module >&2; exit 1"},
		"| no such module":                         {"--", "sh", "-c", "echo no such module >&2; exit 1"},
		"must send GetEvents to":                   {"--start-timeout", "200ms", "--", "sleep", "30"},
		"events.jsonl does not exist":              {"--", "sh", "-c", `ENS_STATE_DIR="$ENS_STATE_DIR/elsewhere" exec ` + reference},
		"from before ENS_START_DATE":               {"--", "sh", "-c", "ENS_START_DATE=2001-01-01T00:00:00Z exec " + reference},
		"ignored ENS_START_DATE":                   {"--", "sh", "-c", "ENS_START_DATE=2101-01-01T00:00:00Z exec " + reference},
		"has 1 line before the client":             {"--delivered-cmd", "echo left-over", fixture("reference")},
		"--delivered-cmd failed":                   {"--delivered-cmd", "exit 3", fixture("reference")},
		"--reset-cmd failed":                       {"--reset-cmd", "exit 3", fixture("reference")},
		"is no event. The format is":               {"--delivered-cmd", `sed 's/^/x /' "$ENS_STATE_DIR/events.jsonl"`, fixture("reference")},
		"--delivered-key OrderId is not":           {"--delivered-key", "OrderId", "--name", "Orders of several", fixture("reference")},
		"a cookie from an earlier run":             {"--name", "An outage", "--", "sh", "-c", `ln -s "$PWD/events.jsonl" "$ENS_STATE_DIR"; ENS_STATE_DIR=. exec ` + reference},
		"no scenario is selected":                  {"--tags", "@none", fixture("reference")},
		"name the client":                          {},
		`unknown flag "jbos"; did you mean "jobs"`: {"--jbos", 1},
	}, func(t *testing.T, want string, args []any) {
		testkit.Contains(t, newShell(t).run(2, "client", hasty, flatten(args)), want)
	})
}

func TestAStoreWithNoEventID(t *testing.T) {
	t.Parallel()
	newShell(t).run(0, "client", "--tags", "@smoke", "--delivered-key", "OrderItemId",
		"--delivered-cmd", `sed 's/.*"OrderItemId":"\([0-9]*\)".*/\1/' "$ENS_STATE_DIR/events.jsonl"`, fixture("reference"))
}

func TestAProjectsOwnSettingsAndFeatures(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	s.write("enstest.yaml", "command: ["+plainBinary+", fixture, replays-from-start]\nfeatures: [mine.feature, builtin/expiry.feature:7]\n"+
		"report: [junit:out/junit.xml, cucumber:out/cucumber.json]\nrecord: run.jsonl\nbacklog: 5\n")
	s.write("mine.feature", "Feature: Mine\n  Scenario: It's fine\n    Given a backlog of 2 events\n    Then the client conforms\n")
	testkit.Equal(t, strings.Count(s.run(0, "client", "--list"), "\n"), 2)

	output := s.run(1, "client")
	testkit.Contains(t, s.read("out/junit.xml"), `tests="2" failures="1"`)
	testkit.Contains(t, s.run(1, "judge", "run.jsonl", "--report", "html:run.html"), "duplicate-event", "1 passed, 1 failed")
	testkit.Contains(t, s.read("run.html"), "duplicate-event")
	repeat := binary + " client " + regexp.MustCompile(`Repeat: run the same command with (--seed \d+ --pace .*)`).FindStringSubmatch(output)[1]
	what := regexp.MustCompile(`duplicate-event: .*\n.*`).FindString(output)
	testkit.Contains(t, s.finish(1, s.command("sh", "-c", repeat)), what, ": 1 failed")

	s.run(0, "client", "--shard", "1/2")
	s.write("known", "# until it is fixed\r\nExpiry in mid-backlog, twice\r\n")
	testkit.Contains(t, s.run(0, "client", "--known-failures", "known"), "1 known to fail")
	testkit.Contains(t, s.run(1, "client", "--known-failures", "known", fixture("reference")), "stale entry: the scenario passes")
	s.write("known", "Expiry in mid-backlog, twice\nIts fine\n")
	testkit.Contains(t, s.run(1, "client", "--known-failures", "known"), `stale entry: unknown scenario "Its fine"; did you mean "It's fine"?`)

	s.write("mine.feature", "Feature: Mine\n  Scenario: Slip\n    Given a backlog of two evnts\n")
	testkit.Contains(t, s.run(2, "client"), `mine.feature:3: unknown step "a backlog of two evnts"; did you mean "a backlog of {count} events"?`)
}

func TestNoProcessOutlivesAnInterrupt(t *testing.T) {
	t.Parallel()
	for _, signal := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT} {
		s := newShell(t)
		// Every process of the client holds the FIFO open, so its end means that they are all gone.
		fifo := filepath.Join(s.dir, "alive")
		testkit.Check(t, syscall.Mkfifo(fifo, 0o600))
		s.write("client.sh", "exec 3>alive; trap '' TERM; sleep 600 & command -v setsid && { setsid sleep 600 & }; echo >&3; wait")
		harness := s.command(binary, "client", "--", "sh", "client.sh")
		testkit.Check(t, harness.Start())
		alive := testkit.Must(os.Open(fifo))
		testkit.Must(alive.Read(make([]byte, 1)))

		testkit.Check(t, harness.Process.Signal(signal))
		testkit.Fails(t, harness.Wait(), "exit status 2")
		_ = alive.SetReadDeadline(time.Now().Add(10 * time.Second))
		_, err := alive.Read(make([]byte, 1))
		testkit.Fails(t, err, "EOF")
		testkit.Check(t, alive.Close())
		s.leftNothing()
	}
}

func TestExploreWritesAScenarioThatTellsTheClientsApart(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	output := s.run(1, "explore", "--seed", 1, "--time", "5m", "--out", "found.feature", "--report", "html:found.html", fixture("broken-then-expired"))
	testkit.Contains(t, output, s.read("found.feature"), "duplicate-event", "--features found.feature")
	s.run(1, "client", "--features", "found.feature", fixture("broken-then-expired"))
	s.run(0, "client", "--features", "found.feature", fixture("reference"))
	testkit.Contains(t, s.run(0, "explore", "--time", "3s", fixture("reference")), "Conforms")
}
