//go:build !linux

package launcher

import (
	"errors"
	"os"
	"syscall"
)

// Only Linux can tie a child's life to its parent's, show who descends from whom, or change the limits of
// another process.

func dieWithParent(*syscall.SysProcAttr) {}

type tree struct{ leader int }

func newTree(string, *os.File) *tree       { return &tree{} }
func (t *tree) started(leader *os.Process) { t.leader = leader.Pid }
func (t *tree) look() []int                { return nil }
func (t *tree) signal(kill bool)           { signalGroup(t.leader, kill) }

func limitFileSize(func() []int, uint64) error { return errors.New("that takes Linux") }
