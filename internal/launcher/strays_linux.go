package launcher

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }

// killWriters kills the processes that inherited the pipe's writing end.
func killWriters(pipe *os.File) {
	info, err := pipe.Stat()
	if err != nil {
		return
	}
	name := fmt.Sprintf("pipe:[%d]", info.Sys().(*syscall.Stat_t).Ino)
	descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*") // the pattern is valid
	for _, path := range descriptors {
		if target, _ := os.Readlink(path); target != name {
			continue
		}
		// This process holds the reading end, and so does a child of it between fork and exec.
		var pid int
		link, err := os.Lstat(path)
		if _, scanErr := fmt.Sscanf(path, "/proc/%d/", &pid); err == nil && scanErr == nil && link.Mode()&0o200 != 0 && pid != os.Getpid() {
			_ = syscall.Kill(pid, syscall.SIGKILL) // it may be gone already
		}
	}
}
