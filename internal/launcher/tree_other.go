//go:build !linux

package launcher

import (
	"os"
	"syscall"
)

// Only Linux can tie a child's life to its parent's, or show who descends from whom.

func dieWithParent(*syscall.SysProcAttr) {}

type tree struct{ leader int }

func newTree(string, *os.File) *tree       { return &tree{} }
func (t *tree) started(leader *os.Process) { t.leader = leader.Pid }
func (t *tree) look() bool                 { return false }
func (t *tree) signal(kill bool)           { signalGroup(t.leader, kill) }
