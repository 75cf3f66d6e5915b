package service

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/lendeye/lendeye/internal/launch"
	"github.com/lendeye/lendeye/internal/proxy"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

// Route is proxy.Options.Routes. The records are read for each request, so enabling and disabling
// need no restart.
func (s Service) Route(r *http.Request) (base *url.URL, prefix string, err error) {
	if !strings.HasPrefix(r.URL.Path, launch.RoutePrefix) {
		return nil, "", nil
	}
	route, prefix, err := s.Clients.Find(r.URL.Path)
	if err != nil {
		return nil, "", err
	}
	if err := route.Admit(r.Header); err != nil {
		return nil, "", err
	}
	base, err = route.To.Base()
	return base, prefix, err
}

// WithClient returns a context under which files are read as if an enabled client had sent them
// to its provider, so that they stay on this machine if that is here.
func (s Service) WithClient(ctx context.Context, command string) (context.Context, error) {
	routes, err := s.Clients.Routes(command)
	if err != nil {
		return nil, err
	}
	if len(routes) == 0 {
		return nil, fmt.Errorf("%s has no record of enabling %q, so its provider is unknown: run `lendeye enable`, or set LENDEYE_HOME as it was then", s.StateDir, command)
	}
	var bases []upstream.Base
	for _, route := range routes {
		base, err := route.To.Base()
		if err != nil {
			return nil, err
		}
		bases = append(bases, upstream.Base{URL: base, Wire: wire.Name(route.To.Wire)})
	}
	return upstream.WithClient(ctx, bases), nil
}

// Plan finds where a client's settings send its requests.
func (s Service) Plan(command string, userOnly bool) (launch.Setup, error) {
	return launch.Plan(launch.Request{
		Args: []string{command}, Env: os.Environ(), Records: s.Clients, UserOnly: userOnly, TempDir: os.TempDir(),
		Route: func(string, string) string { return "http://" + proxy.DefaultListen },
	})
}

// CheckRecord fails for a client that was enabled with another state folder, and so cannot be disabled here.
func (s Service) CheckRecord(command string) error {
	if _, err := s.Plan(command, true); errors.Is(err, launch.ErrUnknownRoute) {
		return err
	}
	return nil
}

func (s Service) checkNoOtherClient() error {
	for _, command := range launch.ClientsToEnable() {
		if err := s.CheckRecord(command); err != nil {
			return fmt.Errorf("the service stays as it is, since a client may need it. %w", err)
		}
	}
	return nil
}
