package task_test

import (
	"os/exec"
	"testing"

	"github.com/lendeye/lendeye/internal/task"
)

func TestAMemoryLimitReachesAChildsChildrenAndLeavesItsArgumentsAlone(t *testing.T) {
	const argument = `a b; $(c) "d"`
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `sh -c 'ulimit -d'; printf %s "$0"`, argument)
	task.LimitMemory(cmd, 64<<20)
	if out, err := cmd.Output(); err != nil || string(out) != "65536\n"+argument {
		t.Errorf("got %q, %v", out, err)
	}
}
