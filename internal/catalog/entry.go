package catalog

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lendeye/lendeye/internal/picture"
)

// A page is a list of models in any provider's shape.
type page struct {
	Data          []entry
	Models        []entry
	HasMore       bool   `json:"has_more"` // Anthropic
	NextPageToken string // Gemini
}

// UnmarshalJSON also takes a bare array, which Together sends.
func (p *page) UnmarshalJSON(data []byte) error {
	type fields page
	if data[0] == '[' {
		return decode(bytes.NewReader(data), &p.Data)
	}
	return decode(bytes.NewReader(data), (*fields)(p))
}

func (p page) entries() []entry {
	if len(p.Data) > 0 {
		return p.Data
	}
	return p.Models
}

func (p page) models() (models []Model) {
	for _, e := range p.entries() {
		if m := e.model(); m.ID != "" {
			models = append(models, m)
		}
	}
	return settle(models)
}

// An entry is one model in a list. Providers' fields do not clash, so one type reads them all, and
// a gateway that borrows another's shape is understood too.
type entry struct {
	ID, Key, Name string
	OwnedBy       string `json:"owned_by"`
	Aliases       []string
	Type          string // LM Studio's older list: llm, vlm or embeddings
	Capabilities  capabilities
	RemoteHost    string `json:"remote_host"`          // Ollama
	ImageIn       *bool  `json:"supports_image_in"`    // Moonshot
	VideoIn       *bool  `json:"supports_video_in"`    // Moonshot
	ImageInput    *bool  `json:"supports_image_input"` // Fireworks

	// Codex.
	Slug  string
	Input []string `json:"input_modalities"`

	// OpenRouter, and newer llama.cpp.
	Architecture struct {
		Input  []string `json:"input_modalities"`
		Output []string `json:"output_modalities"`
	}
	Pricing struct {
		Prompt, Completion string
		CacheRead          string `json:"input_cache_read"`
	}
	TopProvider struct {
		MaxOutput int `json:"max_completion_tokens"`
	} `json:"top_provider"`
	Parameters []string `json:"supported_parameters"`

	// LM Studio.
	Variants []string
	Loaded   []struct {
		ID     string
		Config struct {
			Window int `json:"context_length"`
		}
	} `json:"loaded_instances"`
	LoadedContextLength int `json:"loaded_context_length"`

	ContextLength    int `json:"context_length"`     // OpenRouter, Together, Moonshot
	ContextWindow    int `json:"context_window"`     // Groq
	MaxContextLength int `json:"max_context_length"` // Mistral, LM Studio
	MaxModelLen      int `json:"max_model_len"`      // vLLM, SGLang
	MaxInputTokens   int `json:"max_input_tokens"`   // Anthropic
	MaxTokens        int `json:"max_tokens"`         // Anthropic
	InputTokenLimit  int // Gemini
	OutputTokenLimit int // Gemini

	Deprecation string // Mistral: the date, once announced
}

// capabilities is a list of names for Ollama and llama.cpp, and an object for the rest.
type capabilities struct {
	names []string

	// Mistral and LM Studio.
	Vision, Audio *bool
	Chat          *bool `json:"completion_chat"`

	// Anthropic.
	Image    struct{ Supported *bool } `json:"image_input"`
	PDF      struct{ Supported *bool } `json:"pdf_input"`
	Thinking struct{ Supported bool }

	// Copilot.
	Supports *struct{ Vision *bool }
	Limits   struct {
		Window    int `json:"max_context_window_tokens"`
		MaxOutput int `json:"max_output_tokens"`
		Vision    *struct {
			MaxPictures int      `json:"max_prompt_images"`
			MaxBytes    int      `json:"max_prompt_image_size"`
			MediaTypes  []string `json:"supported_media_types"`
		}
	}
}

// UnmarshalJSON takes either form.
func (c *capabilities) UnmarshalJSON(data []byte) error {
	type fields capabilities
	if data[0] == '[' {
		return decode(bytes.NewReader(data), &c.names)
	}
	return decode(bytes.NewReader(data), (*fields)(c))
}

func said(flag *bool) Answer {
	if flag == nil {
		return Unknown
	}
	return answer(*flag)
}

func (e entry) model() Model {
	c := e.Capabilities
	m := Model{
		ID:        cmp.Or(e.ID, e.Key, e.Slug, e.Name),
		Aliases:   slices.Concat(e.Aliases, e.Variants),
		Pictures:  cmp.Or(said(c.Vision), said(c.Image.Supported), said(e.ImageIn), said(e.ImageInput)),
		PDF:       said(c.PDF.Supported),
		Audio:     said(c.Audio),
		Video:     said(e.VideoIn),
		MaxOutput: cmp.Or(e.TopProvider.MaxOutput, e.MaxTokens, e.OutputTokenLimit, c.Limits.MaxOutput),
		Window: cmp.Or(e.LoadedContextLength, e.ContextLength, e.ContextWindow, e.MaxContextLength, e.MaxModelLen,
			e.MaxInputTokens, e.InputTokenLimit, c.Limits.Window),
		Reasons:   c.Thinking.Supported || slices.Contains(e.Parameters, "reasoning"),
		Generator: said(c.Chat) == No,
		Retired:   e.Deprecation != "",
	}
	if e.InputTokenLimit > 0 || e.OwnedBy == "google" {
		m.ID = strings.TrimPrefix(m.ID, "models/")
	}
	for _, instance := range e.Loaded {
		m.Aliases, m.Window = append(m.Aliases, instance.ID), cmp.Or(instance.Config.Window, m.Window)
	}
	m.setModalities(slices.Concat(e.Architecture.Input, e.Input), e.Architecture.Output)
	if in, ok := perMillion(e.Pricing.Prompt); ok {
		out, _ := perMillion(e.Pricing.Completion)
		cached, _ := perMillion(e.Pricing.CacheRead)
		m.Price = &Price{in, out, cached}
	}
	if c.Supports != nil {
		m.Pictures = said(c.Supports.Vision)
		if c.Limits.Vision == nil { // Copilot leaves out what a model lacks
			m.Pictures = cmp.Or(m.Pictures, No)
		}
	}
	if v := c.Limits.Vision; v != nil {
		m.Limits = Limits{MaxPictures: v.MaxPictures, Picture: picture.Limits{MaxBytes: v.MaxBytes}}
		for _, f := range commonFormats {
			if slices.Contains(v.MediaTypes, f.MediaType()) {
				m.Limits.Picture.Formats = append(m.Limits.Picture.Formats, f)
			}
		}
		if len(v.MediaTypes) > 0 {
			m.PDF = answer(slices.Contains(v.MediaTypes, "application/pdf"))
		}
	}
	return m
}

// perMillion converts a price per token. OpenRouter writes -1 for one that varies, and a cent or
// more must be in some other unit.
func perMillion(perToken string) (float64, bool) {
	if price, err := strconv.ParseFloat(perToken, 64); err == nil && price >= 0 && price < 0.01 {
		return math.Round(price*1e12) / 1e6, true
	}
	return 0, false
}
