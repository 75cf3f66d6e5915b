package video

import "os/exec"

// killAsGroup leaves the command as it is: Windows has no signal for a group.
func killAsGroup(*exec.Cmd) {}
