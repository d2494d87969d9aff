//go:build linux

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/enstest/enstest/internal/testkit"
)

// production runs the Python example with a production's constants and one change, 60 times as fast.
func production(t *testing.T, status int, change string, flags ...any) string {
	t.Helper()
	testkit.Need(t, "libfaketime", "faketime", "--version")
	client := pythonClient(t, "../../../cmd/enstest/testdata/production.py")
	s := newShell(t, "PYTHONPATH="+filepath.Join(root, "fixtures/examples/python"))
	return s.run(status, "client", "--time-scale", 60, flatten(flags), client, change)
}

// reachedTopSpeed allows for the one rerun, at a quarter of the speed, that a busy machine can cause.
func reachedTopSpeed(t *testing.T, output string) {
	t.Helper()
	if !strings.Contains(output, "Clock: up to 250 times as fast") {
		testkit.Contains(t, output, "Clock: up to 1000 times as fast")
	}
}

func TestAProductionClientPassesOnAFastClock(t *testing.T) {
	t.Parallel()
	output := production(t, 0, "right", "--overlap", suiteOr("@long-waits"))
	reachedTopSpeed(t, output)
	testkit.Contains(t, output, "Expect about ", "a wait of 7m0s", " down, ", testkit.Pick("5 of 78 were not checked", "3 passed in"))
}

// scripts/soak holds the same table against real time. No other test runs beside this one: on a machine so starved that a call
// takes 10 ms, a client with no pause cannot be told from one with a pause.
func TestAFastClockGivesEachClientItsVerdict(t *testing.T) {
	rows := map[string][]string{}
	for line := range strings.Lines(string(testkit.Must(os.ReadFile("testdata/production.txt")))) {
		row := strings.Split(strings.TrimSpace(line), "|")
		rows[row[0]] = row[1:]
	}
	sample := map[string][]string{"no-pause": rows["no-pause"], "brief-pauses": rows["brief-pauses"]}
	atOnce(t, testkit.Pick(rows, sample), func(t *testing.T, change string, row []string) {
		status, want := 1, ")\n  "+row[0]+": "
		if row[0] == "passes" {
			status, want = 0, "Conforms: 1 passed"
		}
		flags := []any{"--name", row[1]}
		if change == "no-timeout" {
			flags = append(flags, "--hang-limit", "5s")
		}
		output := production(t, status, change, flags...)
		testkit.Contains(t, output, want)
		if strings.HasPrefix(change, "threading") || change == "brief-pauses" || row[0] == "early-call" {
			testkit.Contains(t, output, map[bool]string{true: "does not scale", false: "1 scenario run again"}[change == "threading"])
		}
	})
}

func TestAClientInGoIsToldThatItDoesNotScale(t *testing.T) {
	testkit.Need(t, "libfaketime", "faketime", "--version")
	t.Parallel()
	testkit.Contains(t, newShell(t).run(0, "client", "--time-scale", 60, "--tags", "@smoke", fixture("reference")), "does not scale, so it is judged in real time")
}

func TestTimeScaleSaysWhatItNeeds(t *testing.T) {
	testkit.Contains(t, newShell(t, "PATH=").run(2, "client", "--time-scale", 60, fixture("reference")), "apt-get install faketime")
	testkit.Contains(t, newShell(t).run(2, "client", "--time-scale", 60, "--image", "any"), "cannot reach into a container")
}

// No other test runs beside this one: its eight JVMs take both cores of a small machine for minutes.
func TestTheJavaExampleAsTheManualRunsIt(t *testing.T) {
	testkit.Need(t, "libfaketime", "faketime", "--version")
	testkit.Need(t, "a JDK, Gson and PostgreSQL's JDBC driver", "sh", "-c", "javac -version && ls /usr/share/java/gson.jar /usr/share/java/postgresql.jar")
	s := docsShell(t)
	s.env = append(s.env, startPostgres(t)...)
	s.env = append(s.env, "PATH="+filepath.Dir(plainBinary)+":"+os.Getenv("PATH"))
	testkit.Check(t, os.Symlink(filepath.Join(root, "fixtures"), filepath.Join(s.dir, "fixtures")))
	s.env = append(s.env, "ENSTEST_TAGS="+testkit.Pick("", "@deploys"))
	output := s.script(pages()["docs/time.md"])
	if testkit.Pick(true, false) { // the sample has no long wait
		reachedTopSpeed(t, output)
	}
	testkit.Contains(t, output, "Clock: up to ", "2 store-full", "1 second-copy", testkit.Pick("7 of 78 were not checked", "5 passed in"))
}

func TestFailFastLeavesTheRestUnrun(t *testing.T) {
	t.Parallel()
	output := newShell(t).run(1, "client", "--fail-fast", "--tags", "@expiry", fixture("replays-from-start"))
	testkit.Equal(t, strings.Count(output, "FAIL  "), 1)
	testkit.Equal(t, strings.Contains(output, "INCONCLUSIVE"), false)
}
