//go:build unix

package main

import (
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"github.com/enstest/enstest/internal/testkit"
)

// Debian's Python, which is the one that has Debian's zeep and psycopg2.
const python = "/usr/bin/python3"

func pythonClient(t *testing.T, script string) []string {
	t.Helper()
	testkit.Need(t, "Python 3.10 or later", python, "-c", "int | None")
	testkit.Need(t, "the sqlite3 command", "sqlite3", "-version")
	return []string{
		"--delivered-cmd", `sqlite3 "$ENS_STATE_DIR/ens.db" "select json from events"`, "--", python, filepath.Join(root, "fixtures/examples/python", script),
	}
}

func TestThePythonExamplePasses(t *testing.T) {
	t.Parallel()
	testkit.Contains(t, newShell(t).run(0, "client", "--overlap", suiteOr("@smoke or @deploys"), pythonClient(t, "poller.py")), "2 store-full", "1 second-copy")
}

func TestAClientOnZeepPasses(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "zeep", python, "-c", "import zeep")
	newShell(t).run(0, "client", suiteOr("@smoke"), pythonClient(t, "soap_poller.py"))
}

// startPostgres runs a server on loopback, and returns the variables that lead to it.
func startPostgres(t *testing.T) []string {
	t.Helper()
	programs := append(testkit.Must(filepath.Glob("/usr/lib/postgresql/*/bin")), "")[0]
	testkit.Need(t, "PostgreSQL", filepath.Join(programs, "initdb"), "--version")
	folder := testkit.Must(os.MkdirTemp("", "enstest-postgres-")) //nolint:usetesting // another user must be able to enter it
	t.Cleanup(func() { testkit.Check(t, os.RemoveAll(folder)) })
	attributes := &syscall.SysProcAttr{}
	if os.Getuid() == 0 { // which PostgreSQL refuses to run as
		id := testkit.Must(strconv.Atoi(testkit.Must(user.Lookup("nobody")).Uid))
		attributes.Credential = &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}
		testkit.Check(t, os.Chown(folder, id, id))
	}
	run := func(program string, args ...string) {
		command := exec.Command(filepath.Join(programs, program), append(args, "-D", folder)...) //nolint:noctx // it also runs during clean-up
		command.Dir, command.SysProcAttr = folder, attributes
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", program, err, output)
		}
	}
	run("initdb", "--no-sync", "--auth=trust", "--username=ens", "--encoding=UTF8", "--locale=C")
	free := testkit.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	port := strconv.Itoa(free.Addr().(*net.TCPAddr).Port)
	testkit.Check(t, free.Close())
	run("pg_ctl", "start", "--wait", "--log=log", "-o", "-c listen_addresses=127.0.0.1 -p "+port+" -k "+folder)
	t.Cleanup(func() { run("pg_ctl", "stop", "--wait", "--mode=immediate") })
	return []string{"PGHOST=127.0.0.1", "PGPORT=" + port, "PGUSER=ens", "PGDATABASE=postgres", "PATH=" + programs + ":" + os.Getenv("PATH")}
}

func TestAClientOnPostgreSQLAndItsTwin(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "psycopg2", python, "-c", "import psycopg2")
	examples := filepath.Join(root, "fixtures/examples/python")
	s := newShell(t, append(startPostgres(t), "PYTHONPATH="+examples)...)
	store := []string{"--delivered-cmd", `psql -Atc "select json from events"`, "--reset-cmd", `psql -c "drop table if exists events, bookmark"`}
	sample := []string{"--features", "builtin/crashes.feature:7", "--features", "builtin/crashes.feature:23", "--features", "builtin/deploys.feature:25"}
	output := s.run(0, "client", store, testkit.Pick([]string{"--tags", "not @throttling"}, sample), "--", python, filepath.Join(examples, "postgres_poller.py"))
	testkit.Contains(t, output, "keeps no state in $ENS_STATE_DIR", "pass --break-store-cmd")
	refuse := []string{
		"--break-store-cmd", `psql -c "alter table events add constraint broken check (false) not valid"`, "--mend-store-cmd", `psql -c "alter table events drop constraint broken"`,
		"--overlap", "--tags", "@deploys",
	}
	testkit.Contains(t, s.run(0, "client", store, refuse, "--", python, filepath.Join(examples, "postgres_poller.py")), "2 store-full", "5 passed in")
	testkit.Contains(t, s.run(1, "client", store, hasty, refuse, "--name", "A store that refuses all writes", "--", python, filepath.Join(root, "cmd/enstest/testdata/two_transactions.py")),
		"missed-event", "A write failed")
	testkit.Contains(t, s.run(1, "client", store, "--tags", "@crash", "--fail-fast", "--", python, filepath.Join(root, "cmd/enstest/testdata/two_transactions.py")),
		"missed-event", "its cookie was saved before its events")
}
