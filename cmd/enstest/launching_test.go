//go:build unix

package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/enstest/enstest/internal/testkit"
)

func TestAMachinesOwnProxyIsBypassed(t *testing.T) {
	testkit.Need(t, "Python 3.10 or later", python, "-c", "int | None")
	proxy := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a call went to the proxy") }))
	defer proxy.Close()
	newShell(t, "http_proxy="+proxy.URL, "no_proxy=other.test").run(0, "client", "--tags", "@contract", "--binding", filepath.Join(root, "fixtures/bindings/1password.yaml"),
		"--delivered-from", "webhook", "--", python, filepath.Join(root, "fixtures/examples/python/connector.py"), "${ENS_ENDPOINT}", "webhook")
}

func TestWhatAClientPrintsIsShownWithItsFailure(t *testing.T) {
	output := newShell(t).run(2, "client", "--delivered-cmd", "echo no table >&2; exit 1", "--", "sh", "-c", "echo no database; exit 1")
	testkit.Contains(t, output, "| no database", "| (reading the store) no table")
}

func TestADaemonThatTheResetCommandStartsKeepsRunning(t *testing.T) {
	s := newShell(t)
	s.run(0, "client", "--tags", "@contract", "--reset-cmd", "(until test -e started; do sleep 0.01; done; echo a log line >&2; touch served) &",
		"--start-timeout", "20s", "--", "sh", "-c", "touch started; until test -e served; do sleep 0.01; done; exec "+plainBinary+" fixture reference")
}

func TestAReadOnlyFolderInTheStateIsClearedAway(t *testing.T) {
	newShell(t).run(0, "client", "--tags", "@contract", "--", "sh", "-c",
		`mkdir -p "$ENS_STATE_DIR/cache/inner"; chmod 500 "$ENS_STATE_DIR/cache"; exec `+plainBinary+" fixture reference")
}

func TestOutputThatNobodyReadsCannotHoldUpAnInterrupt(t *testing.T) {
	interrupted := make(chan struct{})
	reader, writer := io.Pipe()
	defer func() { _ = reader.Close() }()
	close(interrupted)
	_, err := impatient{writer, interrupted}.Write([]byte("a line"))
	testkit.Fails(t, err, "timeout")
}

// This is what package faststart is for.
func TestNoToolchainIsDownloadedInAProjectThatNamesOne(t *testing.T) {
	var asked atomic.Int32
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		http.NotFound(w, r)
	}))
	defer proxy.Close()
	s := newShell(t, "GOPROXY="+proxy.URL, "GOTOOLCHAIN=auto", "GOFLAGS=", "GONOPROXY=", "GOPRIVATE=", "GOSUMDB=sum.golang.org "+proxy.URL, "GOMODCACHE="+t.TempDir())
	s.write("go.mod", "module example.test\n\ngo 1.99.0\n")
	s.run(0, "steps")
	testkit.Equal(t, asked.Load(), 0)
	s.finish(1, s.command("go", "env", "GOTOOLDIR")) // as godog does when it is loaded
	testkit.Equal(t, asked.Load() > 0, true)
}
