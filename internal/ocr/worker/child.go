package worker

import (
	"errors"
	"fmt"
	"io"
	"net/rpc"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"
)

// A child is one run of the worker's program.
type child struct {
	cmd    *exec.Cmd
	client *rpc.Client
	// open waits until it has loaded the runtime, and returns the runtime's version.
	open func() (string, error)
	// exited closes when the process has gone. Then stderr is the start of what it printed.
	exited chan struct{}
	stderr head
}

func start(program string, files Files) (*child, error) {
	c := &child{cmd: exec.Command(program, Service), exited: make(chan struct{})}
	c.cmd.Env, c.cmd.Stderr, c.cmd.WaitDelay = environment(), &c.stderr, time.Second
	stdin, inErr := c.cmd.StdinPipe()
	stdout, outErr := c.cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := c.cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting the OCR worker: %w", err)
	}
	go func() {
		defer close(c.exited)
		_ = c.cmd.Wait() // call reports how it ended
	}()
	c.client = rpc.NewClient(struct {
		io.Reader
		io.WriteCloser
	}{stdout, stdin})
	var version string
	opening := c.client.Go(Service+".Open", files, &version, nil)
	c.open = sync.OnceValues(func() (string, error) {
		err := c.explain((<-opening.Done).Error)
		return version, err
	})
	return c, nil
}

// environment gives the child what finding a library takes, and none of the user's keys.
func environment() []string {
	env := []string{"ORT_DISABLE_TELEMETRY=1"}
	for _, name := range []string{"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "SYSTEMROOT"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

func (c *child) call(method string, args, reply any) error {
	return c.explain(c.client.Call(Service+"."+method, args, reply))
}

// explain turns a broken connection into how the process ended.
func (c *child) explain(err error) error {
	if _, refused := errors.AsType[rpc.ServerError](err); err == nil || refused {
		return err
	}
	c.stop()
	said, _, _ := strings.Cut(strings.TrimSpace(string(c.stderr)), "\n")
	return errors.New(strings.TrimSpace(fmt.Sprintf("%s ended (%v). %s", c.cmd.Path, c.cmd.ProcessState, said)))
}

func (c *child) ended() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

// stop returns once the process has gone. It holds nothing that needs saving.
func (c *child) stop() {
	_ = c.cmd.Process.Kill() // it may have ended already
	<-c.exited
}

// A head keeps the start of what is written to it.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	const most = 500
	*h = append(*h, p[:min(len(p), most-len(*h))]...)
	return len(p), nil
}
