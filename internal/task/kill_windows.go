package task

import "os/exec"

// KillAsGroup leaves the command as it is: Windows has no signal for a group.
func KillAsGroup(*exec.Cmd) {}
