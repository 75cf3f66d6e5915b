package catalog

import (
	"strings"

	"github.com/lendeye/lendeye/internal/picture"
)

// Limits is what a target accepts. A zero field is no limit.
type Limits struct {
	Picture         picture.Limits `json:"picture,omitzero"`
	MaxPictures     int            `json:"max_pictures,omitzero"`
	MaxPerMessage   int            `json:"max_per_message,omitzero"`
	MaxRequestBytes int            `json:"max_request_bytes,omitzero"`
	// In a request with more than ManyAfter pictures, no side may pass ManySide.
	ManyAfter   int  `json:"many_after,omitzero"`
	ManySide    int  `json:"many_side,omitzero"`
	MaxPDFBytes int  `json:"max_pdf_bytes,omitzero"`
	NoURLs      bool `json:"no_urls,omitzero"` // it does not fetch pictures
}

// Tighten returns the limits that satisfy both l and m.
func (l Limits) Tighten(m Limits) Limits {
	return Limits{
		Picture:         l.Picture.Tighten(m.Picture),
		MaxPictures:     tighter(l.MaxPictures, m.MaxPictures),
		MaxPerMessage:   tighter(l.MaxPerMessage, m.MaxPerMessage),
		MaxRequestBytes: tighter(l.MaxRequestBytes, m.MaxRequestBytes),
		ManyAfter:       tighter(l.ManyAfter, m.ManyAfter),
		ManySide:        tighter(l.ManySide, m.ManySide),
		MaxPDFBytes:     tighter(l.MaxPDFBytes, m.MaxPDFBytes),
		NoURLs:          l.NoURLs || m.NoURLs,
	}
}

func tighter(a, b int) int {
	if a == 0 || b == 0 {
		return a + b
	}
	return min(a, b)
}

const (
	mb  = 1_000_000
	mib = 1 << 20
	// base64MiB is the size of a file whose base64 is one MiB.
	base64MiB = mib * 3 / 4
)

var (
	plainFormats  = []picture.Format{picture.PNG, picture.JPEG}
	photoFormats  = []picture.Format{picture.PNG, picture.JPEG, picture.WebP}
	googleFormats = []picture.Format{picture.PNG, picture.JPEG, picture.WebP, picture.HEIC}
	olderFormats  = []picture.Format{picture.PNG, picture.JPEG, picture.GIF, picture.BMP}
	commonFormats = []picture.Format{picture.PNG, picture.JPEG, picture.GIF, picture.WebP}
)

// published lists the limits that providers state. One that is missing or too loose costs a repair,
// while one that is too tight quietly costs detail, so a limit in doubt is left out.
var published = []struct {
	kinds  string
	limits Limits
}{
	{"openai", Limits{Picture: picture.Limits{StillOnly: true, MaxPatches32: 30_000}, MaxPictures: 1500, MaxRequestBytes: 512 * mb, MaxPDFBytes: 50 * mb}},
	{"azure", Limits{Picture: picture.Limits{StillOnly: true, MaxBytes: 20 * mib}, MaxPictures: 50, MaxPDFBytes: 50 * mb}},
	{"anthropic", Limits{Picture: picture.Limits{MaxBytes: 10 * base64MiB, MaxSide: 8000}, MaxPictures: 600, MaxRequestBytes: 32 * mb, ManyAfter: 20, ManySide: 2000}},
	{"bedrock", Limits{Picture: picture.Limits{MaxBytes: 5 * base64MiB, MaxSide: 8000}, MaxRequestBytes: 20 * mb, NoURLs: true}},
	{"gemini", Limits{Picture: picture.Limits{Formats: googleFormats}, MaxPictures: 3600, MaxRequestBytes: 100 * mb, MaxPDFBytes: 50 * mb}},
	{"vertex", Limits{Picture: picture.Limits{Formats: googleFormats, MaxBytes: 7 * mb}, MaxPictures: 3000, MaxPDFBytes: 50 * mb}},
	{"deepseek", Limits{Picture: picture.Limits{MaxBytes: 32 * mib, MaxSide: 8192}, MaxPictures: 600, MaxRequestBytes: 48 * mib, ManyAfter: 14, ManySide: 4096}},
	{"zai zhipu", Limits{Picture: picture.Limits{Formats: plainFormats, MaxBytes: 5 * mb, MaxSide: 6000}, MaxPictures: 150}},
	{"moonshot", Limits{MaxRequestBytes: 100 * mb, NoURLs: true}},
	{"minimax", Limits{Picture: picture.Limits{MaxBytes: 10 * mib}, MaxPictures: 200}},
	{"dashscope", Limits{Picture: picture.Limits{Formats: photoFormats, MaxBytes: 20 * base64MiB, MinSide: 11}, MaxPictures: 250}},
	{"mistral", Limits{Picture: picture.Limits{StillOnly: true, MaxBytes: 10 * mb, MaxSide: 10_000}, MaxPictures: 8}},
	{"groq", Limits{Picture: picture.Limits{MaxBytes: 4 * base64MiB, MaxPixels: 33_177_600}, MaxPictures: 5}},
	{"xai", Limits{Picture: picture.Limits{Formats: plainFormats, MaxBytes: 20 * mib, MinSide: 8, MinPixels: 512}}},
	{"fireworks", Limits{Picture: picture.Limits{Formats: olderFormats}, MaxPictures: 120}},
	{"cerebras", Limits{Picture: picture.Limits{Formats: plainFormats, MaxSide: 15_000}, MaxPictures: 10, MaxRequestBytes: 10 * mib, NoURLs: true}},
	{"ollama", Limits{Picture: picture.Limits{Formats: photoFormats}, NoURLs: true}},
	{"ollama-cloud", Limits{Picture: picture.Limits{Formats: photoFormats}, MaxRequestBytes: 16 * mib, NoURLs: true}},
	{"lmstudio", Limits{Picture: picture.Limits{Formats: plainFormats, MaxPixels: 26_214_400}, NoURLs: true}},
	{"llamacpp", Limits{Picture: picture.Limits{Formats: olderFormats}}},
}

// resellers lists the providers that serve Claude, whose limits go with it, and what each adds.
var resellers = []struct {
	kinds  string
	limits Limits
}{
	{"bedrock openrouter opencode copilot", Limits{}},
	{"vertex", Limits{Picture: picture.Limits{MaxBytes: 5 * base64MiB}, MaxRequestBytes: 30 * mb, NoURLs: true}},
}

// LimitsOf returns the limits of model m at the provider with that well-known name. Any other
// provider is taken to accept PNG, JPEG, GIF and WebP of any size.
func LimitsOf(kind string, m Model) Limits {
	var l Limits
	for _, row := range published {
		if among(row.kinds, kind) {
			l = row.limits
		}
	}
	if l.Picture.Formats == nil {
		l.Picture.Formats = commonFormats
	}
	if kind == "anthropic" && m.Window <= 200_000 {
		l.MaxPictures = 100
	}
	for _, row := range resellers {
		if among(row.kinds, kind) && strings.Contains(m.ID, "claude-") {
			l = l.Tighten(row.limits).Tighten(LimitsOf("anthropic", m))
		}
	}
	return l.Tighten(m.Limits)
}
