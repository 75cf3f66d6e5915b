package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/document/pdfium"
)

const compilePDFName = "compile-pdf"

// compilePDFCommand fills the cache that the first PDF would otherwise wait for. It takes
// a few seconds and 430 MB, or a tenth of a second if there is nothing to do.
func (a *app) compilePDFCommand() *cobra.Command {
	return &cobra.Command{
		Use:    compilePDFName,
		Short:  "Compile the PDF engine into the cache folder",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			dirs, err := config.FindDirs(os.Getenv)
			if err != nil {
				return err
			}
			return pdfium.Compile(dirs.Cache)
		},
	}
}

// compilePDF runs that command as a child, so that its memory goes with it and ctx can end it.
// The child keeps to one core.
func compilePDF(ctx context.Context) error {
	if info, ok := debug.ReadBuildInfo(); !ok || !strings.HasSuffix(info.Path, "/cmd/lendeye") || isShortOfMemory() {
		return nil // another program lacks the command, and a container may end as a whole
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	child := exec.CommandContext(ctx, self, compilePDFName)
	child.Env = append(os.Environ(), "GOMAXPROCS=1")
	if said, err := child.CombinedOutput(); err != nil {
		return errors.Join(ctx.Err(), fmt.Errorf("compile the PDF engine: %w: %.200s", err, said))
	}
	return nil
}

// isShortOfMemory reports whether this is a container with less than 1 GiB.
func isShortOfMemory() bool {
	for _, file := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(file) // without it there is no limit
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
			return limit < 1<<30
		}
	}
	return false
}

// compilePDFSoon has a server call [compilePDF] once its client has had time to start.
func compilePDFSoon(ctx context.Context, log *slog.Logger) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var done sync.WaitGroup
	done.Go(func() {
		select {
		case <-ctx.Done():
		case <-time.After(time.Second):
			if err := compilePDF(ctx); err != nil && ctx.Err() == nil {
				log.Debug("the first PDF will wait for its engine", "error", err)
			}
		}
	})
	return func() {
		cancel()
		done.Wait()
	}
}
