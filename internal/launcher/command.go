package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/enstest/enstest/internal/stored"
	"github.com/enstest/enstest/internal/text"
)

// Command is a [Runtime] for a program and its arguments.
type Command []string

type commandProgram struct {
	args, environment []string
	stderr            io.Writer
}

// Prepare implements [Runtime].
func (c Command) Prepare(_ context.Context, env Env, stderr io.Writer) (Program, error) {
	return commandProgram{Expand(c, env.Variables()), environment(env.Variables()), stderr}, nil
}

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

func (p commandProgram) Start(context.Context) (*Process, error) {
	return spawn(p.args, p.environment, nil, p.stderr)
}

// spawn starts a process in a group of its own. When it ends, so does all that it started.
func spawn(args, environment []string, stdout *os.File, stderr io.Writer) (*Process, error) {
	pipe, inherited, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	command := exec.Command(args[0], args[1:]...) //nolint:noctx // Process stops the whole group
	command.Env, command.Stderr = environment, inherited
	if stdout != nil {
		command.Stdout = stdout
	}
	isolate(command, inherited)
	if err := errors.Join(command.Start(), inherited.Close()); err != nil {
		return nil, errors.Join(err, pipe.Close())
	}
	// Children inherit the pipe, so its end means that they are gone too. Probing the group would count zombies.
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(stderr, pipe) // ends with an error when the pipe is closed below
	}()

	var terminated, ended atomic.Bool // the group's id may be reused once it has ended
	signal := func(kill bool) {
		if !ended.Load() {
			signalGroup(command.Process, kill)
		}
	}
	killed, gone := make(chan struct{}), make(chan error, 1)
	go func() {
		err := command.Wait()
		if terminated.Load() { // a wrapper script dies at once, while the client inside may still be saving
			select {
			case <-drained:
			case <-killed:
			}
		}
		signal(true)
		ended.Store(true)
		awaitStrays(drained, pipe)
		gone <- err
	}()
	return &Process{
		Gone:      gone,
		Terminate: func() { terminated.Store(true); signal(false) },
		Kill:      sync.OnceFunc(func() { signal(true); close(killed) }),
	}, nil
}

// awaitStrays waits for the pipe's end, and hunts down descendants that left the group but still hold it.
func awaitStrays(drained <-chan struct{}, pipe *os.File) {
	defer pipe.Close()
	for range 4 { // the hunt is costly, and on a busy machine the end is often just late
		select {
		case <-drained:
			return
		case <-time.After(500 * time.Millisecond):
			killWriters(pipe)
		}
	}
}

const shellTimeout = time.Minute

// ShellError is a command that failed, with the end of its standard error.
type ShellError struct {
	error
	Output []string
}

// Shell runs a command line with the variables added to its environment, and returns what it printed.
func Shell(ctx context.Context, line string, variables map[string]string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, shellTimeout, fmt.Errorf("it ran for more than %v", shellTimeout))
	defer cancel()
	printed, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer printed.Close()
	var stderr Tail
	process, err := spawn(ShellArgs(line), environment(variables), stdout, &stderr)
	if err := errors.Join(err, stdout.Close()); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { process.Kill(); _ = printed.Close() })()
	output, err := text.Read(printed, stored.MaxBytes)
	if err != nil {
		process.Kill()
	}
	if err = cmp.Or(err, <-process.Gone); err != nil {
		return nil, &ShellError{cmp.Or(context.Cause(ctx), err), stderr.Lines()}
	}
	return output, nil
}
