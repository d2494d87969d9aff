package launcher

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
)

// Command is a [Runtime] for a program and its arguments.
type Command []string

type commandProgram struct {
	args, environment []string
	stderr            io.Writer
}

// Prepare implements [Runtime].
func (c Command) Prepare(_ context.Context, env Env, stderr *Tail) (Program, error) {
	stderr.Hide(settings(strings.Join(c, " "))...)
	return commandProgram{Expand(c, env.Variables()), environment(env.Variables()), stderr}, nil
}

// settings are the words of a command such as NAME=VALUE or a database's URL. A shell or a tool may echo them.
func settings(line string) []string { return setting.FindAllString(line, -1) }

var setting = regexp.MustCompile(`[^\s'"]+[=@][^\s'";]+`)

// Expand replaces each ${NAME} of the variables in the arguments, and leaves all other text alone.
func Expand(args []string, variables map[string]string) []string {
	var pairs []string
	for name, value := range variables {
		pairs = append(pairs, "${"+name+"}", value)
	}
	replacer, expanded := strings.NewReplacer(pairs...), slices.Clone(args)
	for i, arg := range args {
		expanded[i] = replacer.Replace(arg)
	}
	return expanded
}

// environment withholds the harness's own settings, since a real endpoint's token may be among them.
func environment(variables map[string]string) []string {
	all := slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, "ENSTEST_") })
	for name, value := range variables {
		all = append(all, name+"="+value)
	}
	return all
}

func (p commandProgram) Close() error { return nil }

func (p commandProgram) Start(_ context.Context, collect func(io.Reader)) (*Process, error) {
	if collect == nil {
		return spawn(p.args, p.environment, nil, p.stderr)
	}
	printed, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	process, err := spawn(p.args, p.environment, stdout, p.stderr)
	if err := errors.Join(err, stdout.Close()); err != nil {
		return nil, errors.Join(err, printed.Close())
	}
	var collecting sync.WaitGroup
	collecting.Go(func() { collect(printed) })
	process.afterwards(func() {
		_ = printed.SetReadDeadline(time.Now().Add(grace)) // a process beyond reach may still hold the pipe
		collecting.Wait()
		_ = printed.Close()
	})
	return process, nil
}

// markVariable is set to a new value for each process, and its descendants inherit that.
const markVariable = "ENS_RUN_ID"

// spawn starts a process in a session of its own. When it ends, so does all that it started. With no stdout of its
// own, it prints to stderr, since most loggers write the cause of a failure there.
func spawn(args, environment []string, stdout *os.File, stderr io.Writer) (*Process, error) {
	pipe, inherited, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	mark := markVariable + "=" + rand.Text()
	family := newTree(mark, inherited)
	command := exec.Command(args[0], args[1:]...) //nolint:noctx // Process stops the whole tree
	command.Env, command.Stdout, command.Stderr = append(slices.Clip(environment), mark), cmp.Or(stdout, inherited), inherited
	isolate(command, inherited)
	if err := command.Start(); err != nil {
		// The wrapper quotes the command, which may hold a password.
		return nil, errors.Join(cmp.Or(errors.Unwrap(err), err), inherited.Close(), pipe.Close())
	}
	family.started(command.Process)
	_ = inherited.Close() // the child has its own copy
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(stderr, pipe) // ends with an error when the pipe is closed below
	}()

	var stopping, ended atomic.Bool // ids may be reused once it has ended
	kill := func() {
		stopping.Store(false)
		if !ended.Load() {
			if family.signal(true); len(family.look()) > 0 {
				family.signal(true)
			}
		}
	}
	gone := make(chan error, 1)
	go func() {
		err := command.Wait()
		// When asked to stop, a wrapper script dies at once, while the client inside may still be saving.
		for limit := time.Now().Add(3 * grace); len(family.look()) > 0 && time.Now().Before(limit); time.Sleep(2 * time.Millisecond) {
			if !stopping.Load() {
				family.signal(true)
			}
		}
		select {
		case <-drained:
		case <-time.After(grace): // where descendants cannot be seen, the pipe shows them
		}
		family.signal(true)
		ended.Store(true)
		_ = pipe.Close()
		gone <- err
	}()
	terminate := func() {
		if stopping.Store(true); !ended.Load() {
			family.look()
			family.signal(false)
		}
	}
	return &Process{Gone: gone, Terminate: terminate, Kill: kill, Aim: briefly(func() { family.look() }), Members: family.look}, nil
}

// briefly returns a function that waits only a moment for work. A reply is held up meanwhile, and on a crowded machine a
// look at every process can outlast the client's timeout.
func briefly(work func()) func() {
	var one singleflight.Group
	return func() {
		select {
		case <-one.DoChan("", func() (any, error) { work(); return nil, nil }):
		case <-time.After(100 * time.Millisecond):
		}
	}
}
