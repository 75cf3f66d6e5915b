package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye/internal/config"
)

// serviceFailed starts the log's line about an error that ended the service.
const serviceFailed = "lendeye could not serve: "

func serviceLog(stateDir string) string { return filepath.Join(stateDir, "service.log") }

// serviceLock is held for as long as the service runs.
func serviceLock(stateDir string) *flock.Flock {
	return flock.New(filepath.Join(stateDir, "service.lock"))
}

func serviceRuns(dirs config.Dirs) bool {
	lock := serviceLock(dirs.State)
	if _, err := os.Stat(lock.Path()); err != nil {
		return false
	}
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// serviceRunCommand is what the service manager starts.
func (a *app) serviceRunCommand() *cobra.Command {
	return &cobra.Command{
		Use: "run STATE_FOLDER", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			ctx, stop := interruptible(c.Context())
			defer stop()
			log, err := openLog(serviceLog(args[0]))
			if err != nil {
				return err
			}
			inService := &app{stderr: log, inService: true}
			if err := inService.runService(ctx, args[0]); err != nil {
				fmt.Fprintln(log, time.Now().Format(time.RFC3339), serviceFailed+singleLine(err.Error()))
				return fmt.Errorf("the service has failed: %s says why", log.path)
			}
			return nil
		},
	}
}

func (a *app) runService(ctx context.Context, stateDir string) error {
	lock := serviceLock(stateDir)
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	setup, err := loadServiceSetup(stateDir)
	if err != nil {
		return err
	}
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); movesLendeye(name) {
			err = errors.Join(err, os.Unsetenv(name)) // the manager's would lead to other folders than the shell's
		}
	}
	for name, value := range setup.Env {
		err = errors.Join(err, os.Setenv(name, value))
	}
	if err != nil {
		return err
	}
	a.configFile = setup.ConfigFile
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go stopWhenGone(ctx, serviceSetupPath(stateDir), stop)
	return a.serve(ctx, "", "")
}

// stopWhenGone ends the service once it is uninstalled, since Windows has no signal for that.
func stopWhenGone(ctx context.Context, path string, stop func()) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			stop()
		}
	}
}

// serviceFailure returns the error that a log ends with, if it was written past an offset.
func serviceFailure(log string, offset int64) string {
	text, _ := os.ReadFile(log) // without a log there is no error in it
	if offset <= int64(len(text)) {
		text = text[offset:]
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	_, failure, _ := strings.Cut(lines[len(lines)-1], serviceFailed)
	return failure
}
