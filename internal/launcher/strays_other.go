//go:build unix && !linux

package launcher

import (
	"os"
	"syscall"
)

// Only Linux can tie a child's life to its parent's, or say who holds a pipe.

func dieWithParent(*syscall.SysProcAttr) {}
func killWriters(*os.File)               {}
