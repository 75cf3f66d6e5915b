//go:build !linux

package libreoffice

import "os/exec"

func (Program) start(cmd *exec.Cmd) error { return cmd.Start() }
