package launcher

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
)

func dieWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGKILL }

// A tree is a process and all that descend from it, whatever group or session they have moved to. One whose parent has
// gone is known by the mark in its environment, or by the pipe that it inherited.
type tree struct {
	mark, pipe string

	leader int
	older  []int // processes from before the leader, in order, which need no look

	// A look can be slow, and must not hold up a signal.
	looking sync.Mutex
	groups  atomic.Pointer[[]int] // those that had a member at the last look
}

func newTree(mark string, pipe *os.File) *tree {
	name, _ := os.Readlink(fmt.Sprintf("/proc/self/fd/%d", pipe.Fd())) // without /proc, only the leader's group is found
	return &tree{mark: mark, pipe: name, older: processes()}
}

func (t *tree) started(leader *os.Process) {
	t.leader = leader.Pid
	t.groups.Store(&[]int{leader.Pid})
}

func processes() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	return pids
}

type status struct{ pid, parent, group, session int }

// look finds the living members. The leader began a session, so a group that has one
// member has no strangers.
func (t *tree) look() []int {
	t.looking.Lock()
	defer t.looking.Unlock()
	var others []status
	for _, pid := range processes() {
		if _, old := slices.BinarySearch(t.older, pid); old {
			continue
		}
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // it may have gone
		p, state := status{pid: pid}, ""
		_, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &p.parent, &p.group, &p.session)
		// A child of this process that is not the leader is another scenario's, or on its way to being one.
		if err == nil && state != "Z" && p.group != syscall.Getpgrp() && (p.parent != os.Getpid() || pid == t.leader || os.Getpid() == 1) {
			others = append(others, p)
		}
	}
	var members, groups []int
	for before, first := -1, true; len(members) > before; first = false {
		before = len(members)
		others = slices.DeleteFunc(others, func(p status) bool {
			related := p.session == t.leader || slices.Contains(*t.groups.Load(), p.group) || slices.Contains(members, p.parent)
			if related = related || first && t.isMarked(p.pid); related {
				members, groups = append(members, p.pid), append(groups, p.group)
			}
			return related
		})
	}
	t.groups.Store(new(slices.Compact(groups)))
	return members
}

func (t *tree) isMarked(pid int) bool {
	if environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)); bytes.Contains(environment, []byte(markVariable+"=")) {
		return bytes.Contains(environment, []byte(t.mark))
	}
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid)) // the pattern is valid
	return slices.ContainsFunc(descriptors, func(path string) bool {
		target, _ := os.Readlink(path)
		link, err := os.Lstat(path)
		return target == t.pipe && err == nil && link.Mode()&0o200 != 0 // the end for writing
	})
}

// signal reaches the members that the last look found, and their new children, at once.
func (t *tree) signal(kill bool) {
	for _, group := range slices.Backward(*t.groups.Load()) { // the client itself is usually the last
		signalGroup(group, kill)
	}
}
