package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/enstest/enstest/internal/testkit"
)

// These tests run the real command. The harness has the race detector if the tests do. The clients never do, so that
// they start quickly and can be put in an image.
var binary, plainBinary, root string

func TestMain(m *testing.M) {
	os.Exit(func() int {
		folder := testkit.Must(os.MkdirTemp("", "enstest-test-"))
		defer func() { _ = os.RemoveAll(folder) }()
		root, plainBinary = testkit.Must(filepath.Abs("../..")), filepath.Join(folder, "enstest")
		build := func(path, cgo string, flags ...string) {
			command := exec.CommandContext(context.Background(), "go", slices.Concat([]string{"build", "-o", path}, flags, []string{"."})...)
			command.Env, command.Stderr = append(os.Environ(), "CGO_ENABLED="+cgo), os.Stderr
			testkit.Must(command.Output())
		}
		binary = plainBinary
		build(plainBinary, "0")
		if info, _ := debug.ReadBuildInfo(); slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
			binary += "-race"
			build(binary, "1", "-race")
		} else { // these tests mostly wait, unless the race detector slows them
			_ = flag.Set("test.parallel", strconv.Itoa(2*runtime.GOMAXPROCS(0)))
		}
		for name, value := range map[string]string{"GORACE": "atexit_sleep_ms=0 halt_on_error=1", "GITHUB_ACTIONS": "", "PYTHONDONTWRITEBYTECODE": "1"} {
			_ = os.Setenv(name, value)
		}
		return m.Run()
	}())
}

func fixture(name string) []string { return []string{"--", plainBinary, "fixture", name} }

// A shell is a working directory with a temporary folder of its own, which every run must leave empty.
type shell struct {
	*testing.T
	dir, temp string
	env       []string
}

func newShell(t *testing.T, env ...string) shell {
	t.Helper()
	temp := t.TempDir()
	return shell{t, t.TempDir(), temp, append(env, "TMPDIR="+temp)}
}

func (s shell) write(name, content string) {
	s.Helper()
	testkit.Check(s, os.WriteFile(filepath.Join(s.dir, name), []byte(content), 0o700))
}

func (s shell) read(name string) string {
	return string(testkit.Must(os.ReadFile(filepath.Join(s.dir, name))))
}

func (s shell) command(program string, args ...string) *exec.Cmd {
	command := exec.CommandContext(s.Context(), program, args...)
	command.Dir, command.Env = s.dir, append(os.Environ(), s.env...)
	return command
}

// flatten joins strings and lists of them.
func flatten(args []any) (all []string) {
	for _, arg := range args {
		if list, ok := arg.([]string); ok {
			all = append(all, list...)
		} else {
			all = append(all, fmt.Sprint(arg))
		}
	}
	return all
}

// run runs enstest, which must exit with the status, and returns all that it printed.
func (s shell) run(status int, args ...any) string {
	s.Helper()
	return s.finish(status, s.command(binary, flatten(args)...))
}

func (s shell) finish(status int, command *exec.Cmd) string {
	s.Helper()
	output, err := command.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited || command.ProcessState.ExitCode() != status {
		s.Fatalf("%s: %v, want exit status %d:\n%s", command, err, status, output)
	}
	s.leftNothing()
	return string(output)
}

func (s shell) leftNothing() {
	s.Helper()
	if left := testkit.Must(os.ReadDir(s.temp)); len(left) > 0 {
		s.Errorf("left behind: %v", left)
	}
}

// serve starts a mock. stop interrupts it and returns its log.
func (s shell) serve(args ...any) (url string, stop func() string) {
	s.Helper()
	command := s.command(binary, append([]string{"serve", "--addr", "127.0.0.1:0"}, flatten(args)...)...)
	var log bytes.Buffer
	command.Stderr, command.Cancel = &log, nil
	stdout := testkit.Must(command.StdoutPipe())
	testkit.Check(s, command.Start())
	stop = sync.OnceValue(func() string {
		if err := errors.Join(command.Process.Signal(os.Interrupt), command.Wait()); err != nil {
			s.Errorf("serve: %v\n%s", err, &log)
		}
		return log.String()
	})
	s.Cleanup(func() { stop() })
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	return strings.TrimSpace(line), stop
}

// atOnce runs subtests beyond the limit of -parallel, since they mostly wait.
func atOnce[T any](t *testing.T, cases map[string]T, test func(*testing.T, string, T)) {
	t.Helper()
	slots := make(chan struct{}, 5)
	var running sync.WaitGroup
	for name, c := range cases {
		running.Go(func() {
			slots <- struct{}{}
			defer func() { <-slots }()
			t.Run(name, func(t *testing.T) { test(t, name, c) })
		})
	}
	running.Wait()
}
