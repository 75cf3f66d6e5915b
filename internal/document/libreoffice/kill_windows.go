package libreoffice

import (
	"os/exec"
	"strconv"
)

// killTogether has a cancelled command take its children with it: soffice is only a launcher.
func killTogether(cmd *exec.Cmd) {
	cmd.Cancel = func() error { return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(cmd.Process.Pid)).Run() }
}
