//go:build !linux

package libreoffice

import "os/exec"

func start(cmd *exec.Cmd) error { return cmd.Start() }
