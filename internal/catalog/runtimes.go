package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lendeye/lendeye/internal/task"
)

// A runtime is a local server that says more on its own paths than in its plain list.
type runtime struct {
	name  string
	kinds string           // the well-known names that run it
	hint  func(entry) bool // whether an entry of the plain list points to it
	list  func(ctx context.Context, e Endpoint, plain page) ([]Model, error)
}

var runtimes = []runtime{
	// Ollama's owner is the model's namespace, and every name has a tag.
	{"ollama", "ollama ollama-cloud", func(e entry) bool {
		return among("library ollama", e.OwnedBy) || strings.Contains(e.ID, e.OwnedBy+"/") && strings.HasSuffix(e.ID, ":latest")
	}, listOllama},
	{"llamacpp", "llamacpp", func(e entry) bool { return e.OwnedBy == "llamacpp" }, listLlamaCpp},
	{"lmstudio", "lmstudio", func(e entry) bool { return e.OwnedBy == "organization_owner" }, listLMStudio},
}

// listing adds what holds for all of a runtime's models: its limits, and that it takes no PDFs.
func (r runtime) listing(ctx context.Context, e Endpoint, plain page) (Listing, error) {
	models, err := r.list(ctx, e, plain)
	if err != nil {
		return Listing{}, err
	}
	l := Listing{Runtime: r.name, Models: models}
	if e.ollamaCloud() {
		l.Runtime = ""
	}
	for i, m := range models {
		m.PDF, m.Limits, m.Cloud = No, LimitsOf(r.name, m), m.Cloud && l.Runtime != ""
		models[i] = m
	}
	return l, nil
}

func (e Endpoint) ollamaCloud() bool {
	return e.Kind == "ollama-cloud" || place(e.Root) == "ollama.com"
}

const (
	// maxShown bounds how many models Ollama is asked about one by one.
	maxShown = 64
	// ollamaWindow is the smallest of Ollama's default windows. It cuts a longer prompt without a word.
	ollamaWindow = 4096
)

func listOllama(ctx context.Context, e Endpoint, _ page) ([]Model, error) {
	tags, err := e.page(ctx, "/api/tags", nil)
	if err != nil {
		return nil, err
	}
	var loaded page
	if !e.ollamaCloud() {
		loaded, _ = e.page(ctx, "/api/ps", nil) // without it, no model is known to be loaded
	}
	running := Listing{Models: loaded.models()}
	describe := func(o ollamaModel, name string) Model {
		m := o.model(name)
		now, _ := running.Model(name)
		last, _ := e.Last.Model(name)
		if m.Cloud || e.ollamaCloud() {
			m.Window, m.Limits = cmp.Or(m.Window, last.Window), LimitsOf("ollama-cloud", m)
		} else {
			m.Window = tighter(m.Window, cmp.Or(o.ownWindow(), now.Window, last.Window, ollamaWindow))
		}
		return m
	}
	models := make([]Model, len(tags.Models))
	for i, tag := range tags.Models {
		models[i] = describe(ollamaModel{entry: tag}, tag.Name)
	}
	show := func(name, host string) (Model, bool) {
		shown := ollamaModel{entry: entry{RemoteHost: host}}
		err := e.ask(ctx, "/api/show", nil, map[string]string{"model": name}, &shown)
		return describe(shown, name), err == nil
	}
	asked, listed := Listing{Models: models}.Model(e.Model)
	var g errgroup.Group
	g.SetLimit(4)
	for i, m := range models {
		if m.ID == asked.ID || m.Pictures == Unknown && i < maxShown {
			complete := func() error {
				if shown, ok := show(m.ID, tags.Models[i].RemoteHost); ok {
					shown.Pictures = cmp.Or(shown.Pictures, m.Pictures)
					models[i] = shown
				}
				return ctx.Err()
			}
			g.Go(func() error { return task.Guard(complete) })
		}
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	// A cloud model answers without having been pulled.
	if e.Model != "" && !listed {
		if shown, ok := show(e.Model, ""); ok {
			models = append(models, shown)
		}
	}
	return models, nil
}

// ollamaModel is the answer of /api/show.
type ollamaModel struct {
	entry
	Parameters string                     `json:"parameters"`
	Info       map[string]json.RawMessage `json:"model_info"`
	Projector  map[string]json.RawMessage `json:"projector_info"`
}

// model gives the window that the model was trained for.
func (o ollamaModel) model(name string) Model {
	has := func(capability string) bool { return slices.Contains(o.Capabilities.names, capability) }
	m := Model{ID: name, Reasons: has("thinking"), Cloud: o.RemoteHost != "" || strings.HasSuffix(name, ":cloud") || strings.HasSuffix(name, "-cloud")}
	if len(o.Capabilities.names) > 0 {
		m.Pictures, m.Audio, m.Generator = answer(has("vision")), answer(has("audio")), has("image") || has("embedding")
	} else if len(o.Projector) > 0 {
		m.Pictures = Yes
	}
	architecture := strings.Trim(string(o.Info["general.architecture"]), `"`)
	m.Window, _ = strconv.Atoi(string(o.Info[architecture+".context_length"])) // or it is unknown
	return m
}

// ownWindow returns the window that the model's parameters set, or 0.
func (o ollamaModel) ownWindow() (n int) {
	parameters := strings.Fields(o.Parameters)
	if i := slices.Index(parameters, "num_ctx") + 1; i > 0 && i < len(parameters) {
		n, _ = strconv.Atoi(parameters[i])
	}
	return max(n, 0)
}

func listLlamaCpp(ctx context.Context, e Endpoint, plain page) (_ []Model, err error) {
	if e.Kind == "llamacpp" {
		if plain, err = e.plainList(ctx); err != nil && !absent(err) {
			return nil, err
		}
	}
	models := plain.models()
	for _, beside := range plain.Models {
		if i := index(models, beside.Name); i >= 0 && slices.Contains(beside.Capabilities.names, "multimodal") {
			models[i].Pictures = cmp.Or(models[i].Pictures, Yes)
		}
	}
	var props struct {
		Role       string
		Modalities struct{ Vision, Audio, Video *bool }
		Settings   struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	// A router of several models answers for the one named, and is not to load it for us.
	err = e.ask(ctx, "/props", url.Values{"model": {e.Model}, "autoload": {"false"}}, nil, &props)
	if err != nil || props.Role == "router" || props.Modalities.Vision == nil && props.Settings.Window == 0 {
		if len(models) == 0 {
			return nil, cmp.Or(err, errNoListing)
		}
		return models, nil
	}
	if len(models) == 0 {
		models = []Model{{ID: e.Model}}
	}
	for i, asked := 0, index(models, e.Model); i < len(models); i++ {
		if m := &models[i]; i == asked || len(models) == 1 {
			m.Pictures, m.Audio = cmp.Or(said(props.Modalities.Vision), m.Pictures), said(props.Modalities.Audio)
			m.Video = said(props.Modalities.Video)
			m.Window = cmp.Or(props.Settings.Window, m.Window)
		}
	}
	return models, nil
}

func listLMStudio(ctx context.Context, e Endpoint, _ page) ([]Model, error) {
	p, err := e.page(ctx, "/api/v1/models", nil)
	if err == nil && p.Models != nil {
		return p.models(), nil
	}
	if err != nil && !absent(err) {
		return nil, err
	}
	if p, err = e.page(ctx, "/api/v0/models", nil); err != nil {
		return nil, err
	}
	for i, entry := range p.Data {
		if entry.Type != "" {
			p.Data[i].Capabilities.Vision = new(entry.Type == "vlm")
		}
	}
	return p.models(), nil
}
