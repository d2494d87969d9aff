package launcher

import (
	"os"
	"os/exec"
	"strconv"
	"syscall"
)

// ShellArgs returns the command that has the shell run a line.
func ShellArgs(line string) []string { return []string{"cmd", "/C", line} }

func ownSession() *syscall.SysProcAttr { return nil }

func isolate(*exec.Cmd, *os.File) {}

// signalGroup always kills: Windows has no signal that asks a console program to stop.
func signalGroup(leader int, _ bool) {
	_ = exec.Command("taskkill", "/F", "/T", "/PID", strconv.Itoa(leader)).Run() // it may be gone already
}
