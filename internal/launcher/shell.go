package launcher

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/judge/ledger"
)

const (
	shellTimeout    = time.Minute
	maxPrepareBytes = 64 << 20
)

// ErrHung is the error of a shell command that had to be killed.
var ErrHung = fmt.Errorf("it ran for more than %v", shellTimeout)

// ShellError is a command that failed, with the end of its standard error.
type ShellError struct {
	error
	Output []string
}

func (e *ShellError) Unwrap() error { return e.error }

// Shell runs a command line with the variables added to its environment, and returns what it printed.
func Shell(ctx context.Context, line string, variables map[string]string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, shellTimeout, ErrHung)
	defer cancel()
	printed, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer printed.Close()
	var stderr Tail
	stderr.Hide(settings(line)...)
	process, err := spawn(ShellArgs(line), environment(variables), stdout, &stderr)
	if err := errors.Join(err, stdout.Close()); err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { process.Kill(); _ = printed.Close() })()
	output, err := input.Read(printed, ledger.MaxBytes)
	if err != nil {
		process.Kill()
	}
	if err = cmp.Or(err, <-process.Gone); err != nil {
		return nil, &ShellError{cmp.Or(context.Cause(ctx), err), stderr.Lines()}
	}
	return output, nil
}

// prepare runs a command line that may leave something running, such as the user's database. Its output goes to a file,
// since a daemon would keep a pipe open, and die when that was closed.
func prepare(ctx context.Context, line string, variables map[string]string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, shellTimeout, ErrHung)
	defer cancel()
	output, err := os.CreateTemp("", "enstest-output-")
	if err != nil {
		return err
	}
	defer func() { _, _ = output.Close(), os.Remove(output.Name()) }() // it holds nothing of value
	ctx, flooded := context.WithCancelCause(ctx)
	defer flooded(nil)
	go func() {
		for clock.Sleep(ctx, 10*time.Millisecond) == nil {
			if info, err := output.Stat(); err == nil && info.Size() > maxPrepareBytes {
				flooded(fmt.Errorf("its output is larger than the limit of %d MiB", maxPrepareBytes>>20))
			}
		}
	}()
	args := ShellArgs(line)
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Env, command.Stdout, command.Stderr, command.SysProcAttr = environment(variables), output, output, ownSession()
	command.Cancel = func() error { signalGroup(command.Process.Pid, true); return nil }
	if err := command.Run(); err != nil {
		var stderr Tail
		stderr.Hide(settings(line)...)
		_, _ = output.Seek(0, io.SeekStart) // the error is reported with or without the output
		_, _ = io.Copy(&stderr, output)
		return &ShellError{cmp.Or(context.Cause(ctx), err), stderr.Lines()}
	}
	return nil
}
