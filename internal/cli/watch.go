package cli

import (
	"bytes"
	"context"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/lendeye/lendeye/internal/config"
)

// watchInterval is how often a running proxy looks at its settings file. Looking
// works where notifications do not: through replaced links and on network mounts.
const watchInterval = 250 * time.Millisecond

// watchSettings applies each change of the settings file until stop is called.
// Settings that do not load or apply leave the old ones in force.
func (a *app) watchSettings(ctx context.Context, log *slog.Logger, apply func(config.Config) error) (stop func()) {
	path, _ := a.configPath() // the settings have been read from it already
	applied, _ := os.ReadFile(path)
	ctx, cancel := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		ticker := time.NewTicker(watchInterval)
		defer ticker.Stop()
		for last := applied; ; {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			// An editor may be halfway through saving, so a change must hold still.
			now, err := os.ReadFile(path)
			still := bytes.Equal(now, last)
			if last = now; err != nil || !still || bytes.Equal(now, applied) {
				continue
			}
			applied = now
			settings, err := a.settings()
			if err == nil {
				err = apply(settings)
			}
			if err != nil {
				log.Error("the changed settings are invalid, so the old ones stay", "error", err)
			} else {
				log.Info("settings reloaded", "file", path)
			}
		}
	})
	return func() {
		cancel()
		watcher.Wait()
	}
}
