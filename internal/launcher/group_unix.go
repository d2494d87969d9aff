//go:build unix

package launcher

import (
	"os"
	"os/exec"
	"syscall"
)

// ShellArgs returns the command that has the shell run a line.
func ShellArgs(line string) []string { return []string{"sh", "-c", line} }

func ownSession() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// isolate also hands over the pipe as an extra file, which a child keeps even if its standard error is redirected.
func isolate(command *exec.Cmd, pipe *os.File) {
	command.SysProcAttr = ownSession()
	dieWithParent(command.SysProcAttr)
	const descriptor = 19 // above those that shell scripts use for themselves
	command.ExtraFiles = append(make([]*os.File, descriptor-3), pipe)
}

func signalGroup(group int, kill bool) {
	signal := syscall.SIGTERM
	if kill {
		signal = syscall.SIGKILL
	}
	_ = syscall.Kill(-group, signal) // it may be gone already
}
