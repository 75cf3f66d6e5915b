//go:build !linux

package task

import "os/exec"

// LimitMemory leaves the command as it is: only Linux applies such a limit to all allocations.
func LimitMemory(*exec.Cmd, int64) {}
