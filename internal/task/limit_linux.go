package task

import (
	"fmt"
	"os/exec"
)

// LimitMemory has allocations fail past so many bytes, in a command and in each of its children.
// A shell sets the limit, as Go cannot before the program starts, so without one there is none.
func LimitMemory(cmd *exec.Cmd, bytes int64) {
	const shell = "/bin/sh"
	if _, err := exec.LookPath(shell); err != nil {
		return
	}
	// It fails if the limit is lower already. A program that aborts at it should dump no core.
	script := fmt.Sprintf(`ulimit -d %d 2>/dev/null; ulimit -c 0; exec "$@"`, bytes>>10)
	cmd.Path, cmd.Args = shell, append([]string{"sh", "-c", script, "sh", cmd.Path}, cmd.Args[1:]...)
}
