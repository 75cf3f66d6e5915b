package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
)

// serve starts `lendeye serve` on a free port, with its own home, no PATH and one more variable, and
// returns once it is listening.
func serve(binary, upstream, home, variable string) (url string, stop func(), err error) {
	cmd := exec.Command(binary, "serve", "--upstream", upstream, "--listen", "127.0.0.1:0")
	cmd.Env = append(os.Environ(), "LENDEYE_HOME="+home, "LENDEYE_OFFLINE=1", "PATH=", variable)
	log, err := cmd.StderrPipe()
	if err != nil {
		return "", nil, err
	}
	if err := cmd.Start(); err != nil {
		return "", nil, err
	}
	stop = func() {
		if cmd.Process.Signal(os.Interrupt) != nil { // Windows has no interrupt to send.
			_ = cmd.Process.Kill()
		}
		_ = cmd.Wait()
	}
	var said strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); {
		fmt.Fprintln(&said, lines.Text())
		if _, rest, ok := strings.Cut(lines.Text(), `is listening" url=`); ok {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			url, _, _ = strings.Cut(rest, " ")
			return url, stop, nil
		}
	}
	stop()
	return "", nil, fmt.Errorf("%s did not start:\n%s", binary, &said)
}
