package catalog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// An Endpoint is a server to ask about its models.
type Endpoint struct {
	// Root is the URL to which "/chat/completions" or "/messages" is appended; for Ollama's own
	// wire, the bare origin.
	Root  string
	Kind  string // the provider's well-known name, if it has one
	Model string // the model of most interest, if any
	// Last is the endpoint's previous listing, if any. A model that has been unloaded keeps its window.
	Last Listing
	// Do adds the key to a request and sends it. Every request is to Root's origin.
	Do func(*http.Request) (*http.Response, error)
}

// A Listing is an endpoint's own word on its models.
type Listing struct {
	// Runtime is "ollama", "llamacpp" or "lmstudio" if the answers show that local runtime.
	Runtime string `json:"runtime,omitzero"`
	// Server is "vllm" if they show that, which serves many callers at once.
	Server string  `json:"server,omitzero"`
	Models []Model `json:"models"`
}

// Model returns the model that the endpoint serves under a name or an alias.
func (l Listing) Model(name string) (Model, bool) {
	// llama.cpp serves its one model whatever name is asked for.
	if l.Runtime == "llamacpp" && len(l.Models) == 1 {
		m := l.Models[0]
		m.ID = name
		return m, true
	}
	for _, name := range []string{name, name + ":latest", strings.TrimSuffix(name, ":latest"), strings.TrimPrefix(name, "models/")} {
		if i := index(l.Models, name); i >= 0 {
			return l.Models[i], true
		}
	}
	return Model{}, false
}

// A StatusError is an answer other than 200 to a request for a listing.
type StatusError struct {
	Status int
	Body   []byte
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("the endpoint answered %d when asked for its models", e.Status)
}

var errNoListing = errors.New("the endpoint's answer is not a list of models")

// List asks an endpoint about its models. A local runtime's own paths are tried only if the
// endpoint is known as that runtime, if its plain list hints at it, or if it has no plain list.
func List(ctx context.Context, e Endpoint) (Listing, error) {
	known := slices.IndexFunc(runtimes, func(r runtime) bool { return among(r.kinds, e.Kind) })
	if known >= 0 {
		if l, err := runtimes[known].listing(ctx, e, page{}); !absent(err) {
			return l, err
		}
	}
	plain, err := e.plainList(ctx)
	if err != nil && !absent(err) {
		return Listing{}, err
	}
	for _, r := range runtimes {
		if hinted := slices.ContainsFunc(plain.Data, r.hint); known < 0 && (hinted || e.Kind == "" && len(plain.entries()) == 0) {
			// Some servers answer every path, so without a hint the answer must say something.
			if l, err := r.listing(ctx, e, plain); err == nil && (hinted || slices.ContainsFunc(l.Models, func(m Model) bool { return m.Pictures != Unknown })) {
				return l, nil
			}
		}
	}
	if err != nil {
		return Listing{}, err
	}
	l := Listing{Models: plain.models()}
	if slices.ContainsFunc(plain.Data, func(e entry) bool { return e.OwnedBy == "vllm" }) {
		l.Server = "vllm"
	}
	return l, nil
}

// absent reports whether err says only that the endpoint has no such listing.
func absent(err error) bool {
	status, ok := errors.AsType[*StatusError](err)
	return errors.Is(err, errNoListing) || ok && (status.Status == http.StatusNotFound || status.Status == http.StatusMethodNotAllowed)
}

// plainList reads Root/models. A list that comes in pages is asked for again in one.
func (e Endpoint) plainList(ctx context.Context) (page, error) {
	p, err := e.page(ctx, "models", nil)
	switch {
	case err == nil && p.HasMore:
		return e.page(ctx, "models", url.Values{"limit": {"1000"}})
	case err == nil && p.NextPageToken != "":
		return e.page(ctx, "models", url.Values{"pageSize": {"1000"}})
	}
	return p, err
}

func (e Endpoint) page(ctx context.Context, path string, query url.Values) (page, error) {
	var p page
	if err := e.ask(ctx, path, query, nil, &p); err != nil {
		return page{}, err
	}
	if p.Data == nil && p.Models == nil {
		return page{}, errNoListing
	}
	return p, nil
}

// ask decodes the answer to a GET, or to a POST if there is a body. A path that starts with a slash
// is a runtime's own, and stands beside Root's /v1.
func (e Endpoint) ask(ctx context.Context, path string, query url.Values, body, answer any) error {
	u, err := url.Parse(e.Root)
	if err != nil {
		return errors.New("the endpoint's base URL is not a URL")
	}
	if u.Path = strings.TrimSuffix(u.Path, "/"); strings.HasPrefix(path, "/") {
		u.Path = strings.TrimSuffix(u.Path, "/v1")
	}
	u.Path += "/" + strings.TrimPrefix(path, "/")
	u.RawQuery = strings.Trim(u.RawQuery+"&"+query.Encode(), "&")

	// Without no-transform, another lendeye in between would say that every model takes pictures.
	header := http.Header{"Accept": {"application/json"}, "Cache-Control": {"no-transform"}}
	method, content := http.MethodGet, []byte(nil)
	if body != nil {
		if content, err = json.Marshal(body); err != nil {
			return err
		}
		method = http.MethodPost
		header.Set("Content-Type", "application/json")
	}
	if e.Kind == "anthropic" {
		header.Set("Anthropic-Version", "2023-06-01")
	}
	req, err := http.NewRequestWithContext(ctx, method, u.String(), bytes.NewReader(content))
	if err != nil {
		return err
	}
	req.Header = header
	resp, err := e.Do(req)
	if err != nil {
		return fmt.Errorf("asking the endpoint for its models: %w", err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		said, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10)) // the status alone will do
		return &StatusError{resp.StatusCode, said}
	}
	if err := decode(resp.Body, answer); err != nil {
		return fmt.Errorf("%w: %w", errNoListing, err)
	}
	return nil
}
