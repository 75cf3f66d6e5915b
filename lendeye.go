// Package lendeye gets any attachment to any model, and keeps attachments from
// ending a conversation.
//
// An [Engine] is an [http.RoundTripper]. Give it to any SDK that speaks OpenAI's
// Chat Completions or Responses, Anthropic's Messages, Gemini or Ollama:
//
//	engine, err := lendeye.New(lendeye.Options{})
//	...
//	defer engine.Close()
//	client := &http.Client{Transport: engine}
//
// A model that can see then gets each picture, fitted to its provider's limits.
// A blind one gets a reading by another model or by local OCR, made once and
// replayed byte for byte. A refusal is repaired within the request.
//
// [Engine.Attach] builds a message from paths, [Engine.Describe] and [Engine.Look]
// read files directly, and a [Conversation] needs no SDK at all.
//
// HEIC and AVIF are decoded only in a program that registers decoders for them
// with package image, since the usual HEIC decoder is under the LGPL.
package lendeye

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/deliver"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/eyes"
	"github.com/lendeye/lendeye/internal/fleet"
	"github.com/lendeye/lendeye/internal/ocr"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/workspace"
)

// workMemory is the bytes that decoding pictures and converting documents share.
const workMemory = 320 << 20

// Options configure an [Engine]. The zero value works.
type Options struct {
	// Config holds the settings, made in code or read by [LoadConfig].
	Config Config
	// Home is the folder for the store and caches. Empty means $LENDEYE_HOME, or
	// else the platform's usual folders.
	Home string
	// Offline stops catalog downloads, as LENDEYE_OFFLINE=1 does.
	Offline bool
	// Reach says which paths may be attached.
	Reach Reach
	// Transport carries requests to providers. Nil means one like
	// [http.DefaultTransport].
	Transport http.RoundTripper
	// Logger gets a line for each request with attachments, and warnings. It never
	// gets keys or content. Nil discards them.
	Logger *slog.Logger
	// OnReport and OnSideCall, if set, hear of every model call and every side
	// call. They run on many goroutines and must not block.
	OnReport   func(Report)
	OnSideCall func(SideCall)
	// Collect, if set, is called before a large picture or document is read while
	// earlier ones may still lie in memory. A program under a memory cap passes
	// [runtime/debug.FreeOSMemory].
	Collect func()

	now func() time.Time
	// own is Transport if the engine made it.
	own *http.Transport
}

// Reach says which paths an engine reads. Paths inside a request that comes
// through the transport are never read.
type Reach uint8

const (
	// InWorkspace confines paths to Config.Workspace, or else the working folder,
	// and Config.WorkspaceRoots.
	InWorkspace Reach = iota
	// InSetWorkspace is InProject without the working folder: with neither
	// setting, no path is read.
	InSetWorkspace
	// Anywhere reads any file that the process can. It is for paths that a person typed.
	Anywhere
	// InProject is InWorkspace for paths that a model chose. Of hidden files it reads
	// only pictures, audio and video, and it leaves out a working folder that is the
	// home folder or above it.
	InProject
)

// An Engine delivers attachments. It is safe for concurrent use, and several
// engines and processes may share one store.
type Engine struct {
	options Options
	current atomic.Pointer[setup]

	store     *store.Store
	catalog   *catalog.Catalog
	converter *document.Converter
	tasks     *task.Group
	oracle    *sight.Oracle
	reader    *eyes.Reader
	courier   *deliver.Courier
}

// A setup is what depends on the settings.
type setup struct {
	fleet *fleet.Fleet
	paths *workspace.Policy
}

// New returns an engine, which must be closed. It contacts no provider.
func New(o Options) (*Engine, error) {
	o = o.withDefaults()
	dirs, err := config.FindDirs(o.getenv)
	if err != nil {
		return nil, err
	}
	e := &Engine{options: o}
	e.current.Store(&setup{fleet: fleet.New(o.Transport, o.now)})
	if err := e.configure(o.Config); err != nil {
		return nil, err
	}
	e.store, err = store.Open(store.Options{
		URL: o.Config.Store, Dir: dirs.State, MaxBytes: int64(o.Config.StoreSize), Logger: o.Logger, Now: o.now,
	})
	if err != nil {
		return nil, err
	}
	e.retain()
	tesseract, _ := ocr.Find() // without it, notes say how to get it
	work := budget.NewCollecting(workMemory, o.Collect)
	darkroom := picture.NewDarkroom(work)
	e.catalog = catalog.Open(catalog.Options{Dir: dirs.Cache, Offline: o.Offline, Transport: o.Transport, Logger: o.Logger, Now: o.now})
	e.converter = document.NewConverter(dirs.Cache, work)
	e.tasks = task.NewGroup(o.Logger)
	e.oracle = sight.New(context.Background(), sight.Options{
		Store: e.store, Catalog: e.catalog, Tasks: e.tasks, Logger: o.Logger, Now: o.now, OnSideCall: o.OnSideCall, OnReset: e.reset,
	})
	e.reader = eyes.New(eyes.Options{
		Store: e.store, Oracle: e.oracle, Darkroom: darkroom, Converter: e.converter, Tesseract: tesseract,
		Tasks: e.tasks, Logger: o.Logger, Now: o.now,
	})
	e.courier = deliver.New(deliver.Options{Oracle: e.oracle, Reader: e.reader, Darkroom: darkroom, Logger: o.Logger, Now: o.now})
	return e, nil
}

func (o Options) withDefaults() Options {
	if o.Transport == nil {
		o.own = &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			ForceAttemptHTTP2:   true,
			TLSHandshakeTimeout: 10 * time.Second,
			MaxIdleConnsPerHost: 64,
			IdleConnTimeout:     90 * time.Second,
			DisableCompression:  true, // the caller's Accept-Encoding decides
		}
		o.Transport = o.own
	}
	if o.OnSideCall == nil {
		o.OnSideCall = func(SideCall) {}
	}
	if o.now == nil {
		o.now = time.Now
	}
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.Offline = o.Offline || !slices.Contains([]string{"", "0", "false"}, os.Getenv("LENDEYE_OFFLINE"))
	return o
}

func (o Options) getenv(name string) string {
	if name == "LENDEYE_HOME" && o.Home != "" {
		return o.Home
	}
	return os.Getenv(name)
}

// Reconfigure changes the settings for requests that start from now on. If they
// are invalid, the old ones stay. The store is not changed.
func (e *Engine) Reconfigure(c Config) error {
	defer e.retain()
	return e.configure(c)
}

// reset drops what the engine has learned and holds only in memory.
func (e *Engine) reset() {
	e.current.Load().fleet.Reset()
	e.reader.Reset()
	e.courier.Reset()
}

// retain extends originals_retention to what was stored before it was set.
func (e *Engine) retain() {
	e.store.Retain(time.Duration(e.current.Load().fleet.Settings.OriginalsRetention))
}

func (e *Engine) configure(c Config) error {
	c, err := c.Resolve(os.Getenv)
	if err != nil {
		return err
	}
	next := &setup{}
	if next.fleet, err = e.current.Load().fleet.With(c); err != nil {
		return err
	}
	reach, roots := e.options.Reach, c.WorkspaceRoots
	switch {
	case reach == Anywhere:
		next.paths = workspace.Anywhere(".")
	case c.Workspace != "" || reach == InWorkspace:
		next.paths, err = workspace.Confined(cmp.Or(c.Workspace, "."), roots...)
	case reach == InProject:
		next.paths, err = workspace.InProject(roots...)
	case len(roots) > 0:
		next.paths, err = workspace.Confined(roots[0], roots[1:]...)
	}
	if err != nil {
		return err
	}
	if next.paths != nil && (reach == InProject || reach == InSetWorkspace) {
		next.paths = next.paths.HidingAllBut(func(head []byte) bool {
			return slices.Contains([]document.Kind{document.Picture, document.Audio, document.Video}, document.Identify(head, "").Kind)
		})
	}
	e.current.Store(next)
	return nil
}

// Close ends the readings that are under way and closes the store. A Transport that the
// caller gave is left alone.
func (e *Engine) Close() error {
	e.tasks.Close()
	e.courier.Close()
	e.catalog.Close()
	if e.options.own != nil {
		e.options.own.CloseIdleConnections()
	}
	return errors.Join(e.converter.Close(), e.store.Close())
}

// LoadConfig reads a settings file. An empty path means config.toml in the usual
// folder, which need not exist.
func LoadConfig(path string) (Config, error) {
	if path != "" {
		return config.Load(path, os.Getenv)
	}
	dirs, err := config.FindDirs(os.Getenv)
	if err != nil {
		return Config{}, err
	}
	c, err := config.Load(dirs.File(), os.Getenv)
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, nil
	}
	return c, err
}
