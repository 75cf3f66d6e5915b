//go:build unix

package libreoffice

import (
	"os/exec"
	"syscall"
)

// killTogether has a cancelled command take its children with it: soffice is only a launcher.
func killTogether(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
