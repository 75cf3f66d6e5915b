//go:build unix

package task

import (
	"os/exec"
	"syscall"
)

// KillAsGroup has the end of a command's context kill its children too, since a program may be only a launcher.
func KillAsGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
