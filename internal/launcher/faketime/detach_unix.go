//go:build unix

package faketime

import (
	"os/exec"
	"syscall"
)

// detach keeps Ctrl-C from the command, which would leave its shared memory behind.
func detach(command *exec.Cmd) { command.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }
