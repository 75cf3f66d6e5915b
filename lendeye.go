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
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/deliver"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/ocr"
	"github.com/lendeye/lendeye/internal/ocr/install"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/spending"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/video"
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
	// Offline stops the downloads of catalogs and of OCR's weights, as LENDEYE_OFFLINE=1 does.
	Offline bool
	// Reach says which paths may be attached.
	Reach PathPolicy
	// Readers are the program's own, in the order in which they are tried.
	Readers []Reader
	// Transport carries requests to providers. Nil means one like
	// [http.DefaultTransport].
	Transport http.RoundTripper
	// Logger gets a line for each request that has attachments or is translated, and
	// warnings. It never gets keys or content. Nil discards them.
	Logger *slog.Logger
	// OnReport and OnSideCall, if set, hear of every model call and every side
	// call. They run on many goroutines and must not block.
	OnReport   func(Report)
	OnSideCall func(SideCall)
	// OnPending is their like for a model call that has just come, other than a token count.
	// What it returns is called after OnReport.
	OnPending func(Pending) (done func())
	// Collect, if set, is called before a large picture or document is read while
	// earlier ones may still lie in memory. A program under a memory cap passes
	// [runtime/debug.FreeOSMemory].
	Collect func()

	now func() time.Time
	// ffmpeg is the name of that program.
	ffmpeg string
	// own is Transport if the engine made it.
	own *http.Transport
}

// A PathPolicy says which paths an engine reads. Paths inside a request that comes
// through the transport are never read.
type PathPolicy uint8

const (
	// InWorkspace confines paths to Config.Workspace, or else the working folder,
	// and Config.WorkspaceRoots.
	InWorkspace PathPolicy = iota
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
	ledger    *spending.Ledger
	catalog   *catalog.Catalog
	processor *picture.Processor
	converter *document.Converter
	ocr       *ocr.Reader
	tasks     *task.Group
	profiles  *sight.Profiles
	readings  *reading.Service
	preparer  *prepare.Preparer
	sender    *deliver.Sender
}

// A setup is what depends on the settings.
type setup struct {
	registry *upstream.Registry
	paths    *workspace.Policy
}

// New returns an engine, which must be closed. It contacts no provider.
func New(o Options) (*Engine, error) {
	o = o.withDefaults()
	if slices.ContainsFunc(o.Readers, func(r Reader) bool { return r.Info().Name == "" }) {
		return nil, invalid("a reader has no name: the model is told who read each attachment")
	}
	dirs, err := config.FindDirs(o.getenv)
	if err != nil {
		return nil, err
	}
	e := &Engine{options: o}
	e.current.Store(&setup{registry: upstream.New(o.Transport, o.now)})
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
	work := budget.NewCollecting(workMemory, o.Collect)
	e.processor, e.converter = picture.NewProcessor(work), document.NewConverter(dirs.Cache, work)
	e.catalog = catalog.Open(catalog.Options{Dir: dirs.Cache, Offline: o.Offline, Transport: o.Transport, Logger: o.Logger, Now: o.now})
	e.tasks = task.NewGroup(o.Logger)
	e.ledger = spending.New(e.store, o.Logger, o.now)
	e.profiles = sight.New(context.Background(), sight.Options{
		Store: e.store, Ledger: e.ledger, Catalog: e.catalog, Tasks: e.tasks, Logger: o.Logger, Now: o.now,
		OnSideCall: func(c sight.SideCall) { o.OnSideCall(newSideCall(c)) }, OnReset: e.reset,
	})
	local := ocr.Options{Folder: install.Folder(dirs.Models), Tasks: e.tasks, Logger: o.Logger, Now: o.now}
	if !o.Offline {
		local.Client = &http.Client{Transport: o.Transport}
	}
	e.ocr = ocr.New(local)
	e.readings = reading.New(reading.Options{
		Store: e.store, Profiles: e.profiles, Processor: e.processor, Documents: e.converter, FFmpeg: video.New(o.ffmpeg),
		Readers: e.readers(), OCR: e.ocr, Tasks: e.tasks, Logger: o.Logger, Now: o.now,
	})
	e.preparer = prepare.New(e.profiles, e.readings, e.processor, o.Logger)
	e.sender = deliver.New(e.profiles, e.preparer, o.Logger, o.now)
	return e, nil
}

// readers returns the readers that come before the eyes.
func (e *Engine) readers() (first []reading.Reader) {
	for _, r := range e.options.Readers {
		first = append(first, programReader{r, r.Info()})
	}
	return append(first, reading.Converter{Documents: e.converter})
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
	o.ffmpeg = cmp.Or(o.ffmpeg, video.Program)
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
	e.current.Load().registry.Reset()
	e.readings.Reset()
	e.sender.Reset()
}

// retain extends originals_retention to what was stored before it was set.
func (e *Engine) retain() {
	e.store.Retain(time.Duration(e.current.Load().registry.Settings.OriginalsRetention))
}

func (e *Engine) configure(public Config) error {
	c, err := config.Convert[config.Config](public).Resolve(os.Getenv)
	if err != nil {
		return err
	}
	next := &setup{}
	next.registry, err = e.current.Load().registry.With(c)
	if err != nil {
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
			return slices.Contains([]attachment.Kind{attachment.Picture, attachment.Audio, attachment.Video}, document.Identify(head, "").Kind)
		})
	}
	e.current.Store(next)
	return nil
}

// Close ends the readings that are under way and OCR's worker, and closes the store. A Transport that the
// caller gave is left alone.
func (e *Engine) Close() error {
	e.tasks.Close()
	e.ocr.Close()
	e.preparer.Close()
	e.catalog.Close()
	if e.options.own != nil {
		e.options.own.CloseIdleConnections()
	}
	return errors.Join(e.converter.Close(), e.store.Close())
}
