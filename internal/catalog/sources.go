package catalog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"charm.land/catwalk/pkg/embedded"
)

// A provider is one provider's rows in a table.
type provider struct {
	id     string
	place  string
	models func() []Model
}

// addProvider adds a source's rows, unless an operator chooses that provider's model names.
func addProvider(to []provider, id, api string, models []Model) []provider {
	local := strings.HasPrefix(api, "http:") && place(api) == ""
	if len(models) == 0 || local || strings.HasPrefix(id, "azure") || strings.ContainsAny(id+place(api), "\t\n") {
		return to
	}
	settle(models)
	return append(to, provider{id, place(api), func() []Model { return models }})
}

// builtIn reads the table that catwalk embeds.
func builtIn() (providers []provider) {
	for _, p := range embedded.GetAll() {
		models := make([]Model, len(p.Models))
		for i, row := range p.Models {
			m := Model{ID: row.ID, Window: int(row.ContextWindow), Reasons: row.CanReason}
			m.Price = &Price{Input: row.CostPer1MIn, Output: row.CostPer1MOut}
			// Either field may hold the price of a cache read, and the other that of a write or of output.
			for _, cached := range []float64{row.CostPer1MInCached, row.CostPer1MOutCached} {
				if cached > 0 && cached < row.CostPer1MIn {
					m.Price.CachedInput = cached
				}
			}
			if row.SupportsImages { // false also stands for "not filled in"
				m.Pictures = Yes
			}
			models[i] = m
		}
		id := ourID(string(p.ID), func(s site) string { return s.catwalk })
		providers = addProvider(providers, id, p.APIEndpoint, models)
		// Z.ai's one list serves its coding plan too.
		if id == "zai" {
			providers = addProvider(providers, "zai-coding", "", slices.Clone(models))
		}
	}
	return providers
}

// modelsDevRow is a model in https://models.dev/api.json.
type modelsDevRow struct {
	Reasoning  bool
	Status     string
	Provider   struct{ NPM string }
	Modalities struct{ Input, Output []string }
	Limit      struct{ Context, Output float64 }
	Cost       *struct {
		Input, Output float64
		CacheRead     float64 `json:"cache_read"`
	}
}

func (row modelsDevRow) model(provider, id string) Model {
	m := Model{ID: id, Window: int(row.Limit.Context), MaxOutput: int(row.Limit.Output), Reasons: row.Reasoning, Retired: row.Status == "deprecated"}
	m.setModalities(row.Modalities.Input, row.Modalities.Output)
	// These vendors give PDFs to every model that sees, though its row may not say so.
	if m.Pictures == Yes && m.PDF == No && among("openai anthropic gemini", provider) {
		m.PDF = Unknown
	}
	if c := row.Cost; c != nil {
		m.Price = &Price{c.Input, c.Output, c.CacheRead}
	}
	return m
}

// wireOfSDK returns the wire that a package of the AI SDK speaks, by which models.dev names it.
func wireOfSDK(npm string) string {
	return map[string]string{
		"openai-compatible": "chat", "mistral": "chat", "openai": "responses", "anthropic": "messages", "google": "gemini",
	}[path.Base(npm)]
}

func readModelsDev(r io.Reader) (providers []provider, err error) {
	var all map[string]struct {
		API, NPM string
		Models   map[string]modelsDevRow
	}
	if err := decode(r, &all); err != nil {
		return nil, err
	}
	for _, theirID := range slices.Sorted(maps.Keys(all)) {
		p, id := all[theirID], ourID(theirID, func(s site) string { return s.modelsDev })
		var models []Model
		mixed := slices.ContainsFunc(slices.Collect(maps.Values(p.Models)), func(row modelsDevRow) bool { return row.Provider.NPM != "" })
		for _, name := range slices.Sorted(maps.Keys(p.Models)) {
			row := p.Models[name]
			m := row.model(id, name)
			if mixed {
				m.Wire = wireOfSDK(cmp.Or(row.Provider.NPM, p.NPM))
			}
			models = append(models, m)
		}
		providers = addProvider(providers, id, p.API, models)
	}
	if len(providers) == 0 {
		return nil, errors.New("it lists no models")
	}
	return providers, nil
}

// maxAnswer bounds a catalog or a listing.
const maxAnswer = 32 << 20

// decode reads JSON that others define. A field whose type we did not expect is left unset.
func decode(r io.Reader, v any) error {
	limited := &io.LimitedReader{R: r, N: maxAnswer}
	err := json.NewDecoder(limited).Decode(v)
	if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); mismatch {
		return nil
	}
	if err != nil && limited.N == 0 {
		return fmt.Errorf("it is larger than %d MiB", maxAnswer>>20)
	}
	return err
}
