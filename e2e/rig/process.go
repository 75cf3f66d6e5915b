package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// A Process is a child, which is killed at clean-up. Its measures fail the test
// once it has ended.
type Process struct {
	t     TB
	cmd   *exec.Cmd
	log   string
	ended chan struct{}
	err   error
}

func start(t TB, env []string, argv ...string) *Process {
	p := &Process{t: t, cmd: exec.Command(argv[0], argv[1:]...), log: filepath.Join(tempDir(t), "log"), ended: make(chan struct{})}
	log, err := os.Create(p.log)
	if err != nil {
		t.Fatalf("%v", err)
	}
	defer log.Close()
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = append([]string{"PATH=" + os.Getenv("PATH")}, env...), log, log
	if err := p.cmd.Start(); err != nil {
		t.Fatalf("%v", err)
	}
	go func() {
		p.err = p.cmd.Wait()
		close(p.ended)
	}()
	t.Cleanup(p.Kill)
	return p
}

// awaitLog returns the first match in the log, once there is one.
func (p *Process) awaitLog(pattern *regexp.Regexp) []string {
	for giveUp := time.After(time.Minute); ; {
		if match := pattern.FindStringSubmatch(p.Log()); match != nil {
			return match
		}
		select {
		case <-time.After(time.Millisecond):
		case <-p.ended:
			p.t.Fatalf("%s ended at its start: %v\n%s", p.cmd, p.err, p.Log())
		case <-giveUp:
			p.t.Fatalf("%s did not start in a minute:\n%s", p.cmd, p.Log())
		}
	}
}

// PID returns the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Children returns the process's own children, to be measured.
func (p *Process) Children() (children []*Process) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", p.PID()))
	for _, file := range files {
		text, _ := os.ReadFile(file)
		for field := range strings.FieldsSeq(string(text)) {
			pid, _ := strconv.Atoi(field)
			children = append(children, &Process{t: p.t, log: p.log, cmd: &exec.Cmd{Process: &os.Process{Pid: pid}}})
		}
	}
	return children
}

// Child returns the first of them.
func (p *Process) Child() *Process {
	children := p.Children()
	if len(children) == 0 {
		p.t.Fatalf("%s has no child:\n%.4000s", p.cmd, p.Log())
	}
	return children[0]
}

// Signal sends a signal.
func (p *Process) Signal(s os.Signal) {
	if err := p.cmd.Process.Signal(s); err != nil {
		p.t.Fatalf("%s: %v", p.cmd, err)
	}
}

// Kill is kill -9. It returns once the process has ended.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.ended
}

// Wait waits for the end, and returns an error unless the exit status was 0.
func (p *Process) Wait() error {
	<-p.ended
	return p.err
}

// Log returns all that the process has printed.
func (p *Process) Log() string {
	text, err := os.ReadFile(p.log)
	if err != nil {
		p.t.Fatalf("%v", err)
	}
	return string(text)
}

// Bytes is an amount of memory. It prints in MB of a million bytes.
type Bytes int64

// MB is a million bytes.
const MB Bytes = 1e6

func (b Bytes) String() string { return fmt.Sprintf("%.0f MB", float64(b)/float64(MB)) }

// RSS returns the resident memory now.
func (p *Process) RSS() Bytes { return Bytes(p.number("status", "\nVmRSS:", 0)) << 10 }

// Private returns the part of it that is no page of a file.
func (p *Process) Private() Bytes { return Bytes(p.number("status", "\nRssAnon:", 0)) << 10 }

// PeakRSS returns the most resident memory since the start.
func (p *Process) PeakRSS() Bytes { return Bytes(p.number("status", "\nVmHWM:", 0)) << 10 }

// CPU returns the user and system time so far, in steps of 10 ms. That of its own
// children, such as Tesseract, is left out.
func (p *Process) CPU() time.Duration {
	return time.Duration(p.number("stat", ") ", 11)+p.number("stat", ") ", 12)) * 10 * time.Millisecond
}

// number reads the nth field after a mark in one of the process's files in /proc.
func (p *Process) number(file, mark string, n int) int64 {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.PID(), file))
	_, rest, _ := strings.Cut(string(text), mark)
	if fields := strings.Fields(rest); n < len(fields) {
		if value, err := strconv.ParseInt(fields[n], 10, 64); err == nil {
			return value
		}
	}
	p.t.Fatalf("%s has ended, or this is not Linux:\n%.4000s", p.cmd, p.Log())
	return 0
}
