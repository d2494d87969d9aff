package faketime

import "os/exec"

func detach(*exec.Cmd) {}
