package service

import (
	"fmt"
	"html"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// taskScheduler is the manager on Windows, where only an administrator may install a service but
// any user may schedule a task for their own logon.
type taskScheduler struct{ run func(command ...string) error }

func (s taskScheduler) Check() error {
	if err := s.run("schtasks", "/Query", "/?"); err != nil {
		return fmt.Errorf("%w (%w)", ErrNoManager, err)
	}
	return nil
}

// task returns the user's security identifier, and a name that holds it, since all users'
// tasks are in one list.
func (taskScheduler) task() (userID, taskName string, err error) {
	u, err := user.Current()
	if err != nil {
		return "", "", err
	}
	return u.Uid, name + "-" + u.Uid, nil
}

func (s taskScheduler) Installed() string {
	if _, task, err := s.task(); err == nil && s.run("schtasks", "/Query", "/TN", task) == nil {
		return "the scheduled task " + task
	}
	return ""
}

func (s taskScheduler) Define(command []string) error {
	userID, task, err := s.task()
	if err != nil {
		return err
	}
	definition, err := scheduledTask(userID, command)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "lendeye-task-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "task.xml")
	if err := os.WriteFile(path, definition, 0o600); err != nil {
		return err
	}
	return s.run("schtasks", "/Create", "/F", "/TN", task, "/XML", path)
}

func (s taskScheduler) Restart() error {
	_, task, err := s.task()
	if err != nil {
		return err
	}
	_ = s.run("schtasks", "/End", "/TN", task) // it need not be running
	return s.run("schtasks", "/Run", "/TN", task)
}

func (s taskScheduler) Uninstall() error {
	_, task, err := s.task()
	if err != nil {
		return err
	}
	return s.run("schtasks", "/Delete", "/F", "/TN", task)
}

// taskText starts the command at logon, and again within a minute if it has ended. conhost gives
// it and its children a console that has no window.
const taskText = `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>%[1]s</Description></RegistrationInfo>
  <Triggers>
    <LogonTrigger><UserId>%[2]s</UserId></LogonTrigger>
    <TimeTrigger>
      <Repetition><Interval>PT1M</Interval></Repetition>
      <StartBoundary>2020-01-01T00:00:00</StartBoundary>
    </TimeTrigger>
  </Triggers>
  <Principals>
    <Principal id="User">
      <UserId>%[2]s</UserId>
      <LogonType>InteractiveToken</LogonType>
      <RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
  </Settings>
  <Actions Context="User">
    <Exec>
      <Command>%%SystemRoot%%\System32\conhost.exe</Command>
      <Arguments>--headless %[3]s</Arguments>
    </Exec>
  </Actions>
</Task>
`

// scheduledTask returns a task's definition, in the UTF-16 that schtasks reads.
func scheduledTask(userID string, command []string) ([]byte, error) {
	if err := checkWords(command); err != nil {
		return nil, err
	}
	var words []string
	for _, word := range command {
		words = append(words, windowsQuote(word))
	}
	line := strings.Join(words, " ")
	// The scheduler fills in %NAME% and $(Arg0), and has no escape for either.
	parts := strings.Split(line, "%")
	isVariable := func(name string) bool { return os.Getenv(name) != "" }
	if len(parts) > 2 && slices.ContainsFunc(parts[1:len(parts)-1], isVariable) || strings.Contains(line, "$(Arg") {
		return nil, fmt.Errorf("a scheduled task would take a part of %s for a variable: move it to a folder with a plainer name", line)
	}
	text := fmt.Sprintf(taskText, description, html.EscapeString(userID), html.EscapeString(line))
	return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
}

// windowsQuote quotes a word for CommandLineToArgvW, which takes backslashes as escapes only
// before a quote. The standard library has this only when it is built for Windows.
func windowsQuote(word string) string {
	parts := strings.Split(word, `"`)
	for i, part := range parts {
		parts[i] += part[len(strings.TrimRight(part, `\`)):]
	}
	return `"` + strings.Join(parts, `\"`) + `"`
}
