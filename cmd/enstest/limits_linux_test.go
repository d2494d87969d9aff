package main

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/enstest/enstest/internal/testkit"
)

// capped returns an enstest that dies if it takes more than 600 MB.
func (s shell) capped(args ...any) []string {
	return append([]string{"-c", `ulimit -d 600000 && exec "$@"`, "sh", plainBinary}, flatten(args)...)
}

func TestEndlessInputIsRefusedUnderAMemoryCap(t *testing.T) {
	for _, c := range []struct {
		args []any
		want string
	}{
		{[]any{"serve", "--config", "/dev/zero"}, "limit of 1 MiB"},
		{[]any{"serve", "--events", "/dev/zero"}, "limit of 64 MiB"},
		{[]any{"client", "--features", "/dev/zero", "true"}, "limit of 1 MiB"},
		{[]any{"client", "--known-failures", "/dev/zero", "true"}, "limit of 1 MiB"},
		{[]any{"judge", "/dev/zero"}, "line 1"},
		{[]any{"client", "--reset-cmd", "yes", "true"}, "limit of 64 MiB"},
		{[]any{"client", "--start-timeout", "1s", "--", "sh", "-c", "yes chatter >&2"}, "| chatter"},
		{[]any{"client", hasty, "--delivered-cmd", "yes | head -n 7000000 # ENS_STATE_DIR", fixture("reference")}, "limit of 6000000 lines"},
	} {
		s := newShell(t)
		testkit.Contains(t, s.finish(2, s.command("sh", s.capped(c.args...)...)), c.want)
	}
}

func TestTheMockOutlastsEndlessAndSlowRequests(t *testing.T) {
	t.Parallel()
	s := newShell(t)
	mock := s.command("sh", s.capped("serve", "--addr", "127.0.0.1:0")...)
	stdout := testkit.Must(mock.StdoutPipe())
	testkit.Check(t, mock.Start())
	t.Cleanup(func() { _ = mock.Wait() }) // the test's context kills it
	address := strings.Split(testkit.Must(bufio.NewReader(stdout).ReadString('\n')), "/")[2]

	// send returns what comes back before the mock closes the connection.
	send := func(head string, rest io.Reader) string {
		connection := testkit.Must(new(net.Dialer).DialContext(t.Context(), "tcp", address))
		defer func() { _ = connection.Close() }()
		go func() { _, _ = io.Copy(connection, io.MultiReader(strings.NewReader(head), rest)) }()
		reply, _ := io.ReadAll(connection)
		return string(reply)
	}
	zeros := testkit.Must(os.Open("/dev/zero"))
	defer zeros.Close()
	post := func(path string) string {
		return "POST " + path + " HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\nfffffffff\r\n"
	}
	testkit.Contains(t, send(post("/ens/GetMore"), zeros), "at most 64 KiB")
	testkit.Contains(t, send(post("/control/verdict"), zeros), "limit of 256 MiB")
	testkit.Contains(t, send("GET / HTTP/1.1\r\nX: ", zeros), "431")
	testkit.Equal(t, send(post("/ens/GetMore"), http.NoBody), "")
	s.run(0, "health", "--addr", address)
}

func TestAPausedMachineCostsTheClientNoTime(t *testing.T) {
	t.Parallel()
	const pausesBoth = `kill -STOP $PPID; sleep 3; kill -CONT $PPID; sleep 0.3; exec "$@"`
	output := newShell(t).run(0, "client", "--start-timeout", "2s", "--features", "builtin/contract.feature", "--", "sh", "-c", pausesBoth, "sh", fixture("reference")[1:])
	testkit.Contains(t, output, "Conforms: 1 passed")
}
