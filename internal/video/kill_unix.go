//go:build unix

package video

import (
	"os/exec"
	"syscall"
)

// killAsGroup has the end of a command's context kill its children too, since ffmpeg may be a wrapper script.
func killAsGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
