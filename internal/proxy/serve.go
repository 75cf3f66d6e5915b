package proxy

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// notice is how long a balancer gets to see that the proxy is stopping.
	notice = 5 * time.Second
	// drainTimeout is how long answers under way may then take to end.
	drainTimeout = 2 * time.Minute
	// StopTime is the longest that [Proxy.Serve] goes on after its context has ended.
	StopTime = notice + drainTimeout
)

// readiness answers /readyz. Being asked is the sign that a balancer is in front.
type readiness struct{ watched, stopping atomic.Bool }

func (s *readiness) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	s.watched.Store(true)
	if s.stopping.Load() {
		writeText(w, http.StatusServiceUnavailable, "draining")
	} else {
		writeText(w, http.StatusOK, "ready")
	}
}

// Serve answers on a listener until ctx ends. It then turns unready, goes on until
// a balancer has had its notice, closes the listener, and lets the answers under
// way finish.
func (p *Proxy) Serve(ctx context.Context, l net.Listener, log *slog.Logger) error {
	var requests atomic.Int64
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost {
				defer requests.Add(1)
			}
			if p.readiness.stopping.Load() {
				// Closing an idle connection later could cross with its next request.
				w.Header().Set("Connection", "close")
			}
			p.ServeHTTP(w, r)
		}),
		ReadHeaderTimeout: 15 * time.Second,
		IdleTimeout:       5 * time.Minute,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelDebug),
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer runtime.KeepAlive(divideHeap())
	drained := make(chan error, 1)
	go func() {
		tendMemory(ctx, &requests, p.engine.Admin().Trim)
		if p.readiness.stopping.Store(true); p.readiness.watched.Load() {
			log.Info("lendeye is stopping, and serves on while its balancer takes note", "for", notice.String())
			time.Sleep(notice)
		}
		drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
		defer cancel()
		if server.Shutdown(drain) != nil {
			log.Warn("some answers were cut off at shutdown", "waited", drainTimeout)
		}
		drained <- server.Close()
	}()
	if err := server.Serve(l); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return <-drained
}
