// Package catalog holds facts about models: what they take, what they cost and which limits apply.
//
// The facts come from models.dev, from a table built into the program for a cold or offline start,
// and from an endpoint's own listing. Only [List] ever waits for the network.
package catalog

import (
	"slices"
	"strings"
)

// An Answer is what a source says about an ability. A source that is silent says Unknown.
type Answer uint8

// The answers.
const (
	Unknown Answer = iota
	Yes
	No
)

func answer(yes bool) Answer {
	if yes {
		return Yes
	}
	return No
}

// Price is in US dollars per million tokens.
type Price struct {
	Input       float64 `json:"input"`
	Output      float64 `json:"output"`
	CachedInput float64 `json:"cached_input,omitzero"`
}

// A Model is one source's facts about one model at one provider. A zero field is unknown.
type Model struct {
	ID        string   `json:"id"`
	Aliases   []string `json:"aliases,omitempty"`
	Pictures  Answer   `json:"pictures,omitzero"`
	PDF       Answer   `json:"pdf,omitzero"`
	Audio     Answer   `json:"audio,omitzero"`
	Video     Answer   `json:"video,omitzero"`
	Window    int      `json:"window,omitzero"`
	MaxOutput int      `json:"max_output,omitzero"`
	Price     *Price   `json:"price,omitzero"`
	Reasons   bool     `json:"reasons,omitzero"`
	Generator bool     `json:"generator,omitzero"` // it answers with something other than plain text
	Free      bool     `json:"free,omitzero"`      // a provider's free tier
	Cloud     bool     `json:"cloud,omitzero"`     // a cloud model behind a local runtime
	Retired   bool     `json:"retired,omitzero"`
	Limits    Limits   `json:"limits,omitzero"`
	// Wire is the one that a gateway lists it for, where its models differ in that.
	Wire string `json:"wire,omitzero"`
}

// setModalities fills in what lists of input and output modalities say. An empty list says nothing.
func (m *Model) setModalities(in, out []string) {
	if len(in) > 0 {
		m.Pictures = answer(slices.Contains(in, "image"))
		m.PDF = answer(slices.Contains(in, "pdf") || slices.Contains(in, "file"))
		m.Audio = answer(slices.Contains(in, "audio"))
		m.Video = answer(slices.Contains(in, "video"))
	}
	m.Generator = m.Generator || slices.ContainsFunc(out, func(kind string) bool { return kind != "text" })
}

// settle reads one provider's rows together. A price of nothing is a free tier where most models
// cost something, and otherwise a subscription, which has no price.
func settle(models []Model) []Model {
	costless := func(m Model) bool { return m.Price != nil && m.Price.Input+m.Price.Output == 0 }
	paying := 0
	for _, m := range models {
		if costless(m) {
			paying--
		} else if m.Price != nil {
			paying++
		}
	}
	for i, m := range models {
		m.Free = costless(m) && paying >= 0 || strings.HasSuffix(m.ID, ":free") || strings.HasSuffix(m.ID, "-free")
		if costless(m) && !m.Free {
			m.Price = nil
		}
		if m.Window > 0 && m.MaxOutput >= m.Window {
			m.MaxOutput = 0 // the window, repeated
		}
		models[i] = m
	}
	return models
}

// index finds a model by its exact name, else by an alias, else in another case. Punctuation counts.
func index(models []Model, name string) int {
	for _, is := range []func(Model) bool{
		func(m Model) bool { return m.ID == name },
		func(m Model) bool { return slices.Contains(m.Aliases, name) },
		func(m Model) bool { return strings.EqualFold(m.ID, name) },
	} {
		if i := slices.IndexFunc(models, is); i >= 0 {
			return i
		}
	}
	return -1
}
