// Package picture owns pixels. It tells pictures by their content, judges
// them from their headers, and decodes, fits, cuts and encodes them in
// bounded memory.
//
// It recognises HEIC and AVIF, but decodes them only in a program that
// imports the sub-package heif.
package picture

import (
	"errors"
	"slices"
)

// The package's errors wrap one of these and add the cause.
var (
	// ErrNotPicture means that the content is in none of the known formats.
	ErrNotPicture = errors.New("not a picture")
	// ErrCorrupt means that the picture is damaged or cut short.
	ErrCorrupt = errors.New("corrupt picture")
	// ErrTooLarge means that the picture is past a stated limit.
	ErrTooLarge = errors.New("picture too large")
	// ErrMemory means that the work on the picture would pass [MemoryLimit].
	ErrMemory = errors.New("picture needs too much memory")
	// ErrUnsupported means that other programs may well show the picture,
	// but this one cannot decode it, or cannot encode it as asked.
	ErrUnsupported = errors.New("unsupported picture")
	// ErrRegion means that a region holds none of the picture.
	ErrRegion = errors.New("region outside the picture")
)

// Format names a file format.
type Format string

// The formats that are recognised. Only PNG and JPEG are written.
const (
	PNG  Format = "png"
	JPEG Format = "jpeg"
	GIF  Format = "gif"
	WebP Format = "webp"
	BMP  Format = "bmp"
	TIFF Format = "tiff"
	HEIC Format = "heic"
	AVIF Format = "avif"
)

// MediaType returns the format's media type, such as "image/png".
func (f Format) MediaType() string { return "image/" + string(f) }

// Info is what a picture's headers say. Width and Height are those of the
// upright picture, and Bytes is the size of the file.
type Info struct {
	Format   Format `json:"format"`
	Width    int    `json:"width"`
	Height   int    `json:"height"`
	Animated bool   `json:"animated,omitzero"`
	// Paged marks a TIFF in which more pages follow the first. [Page] gives each.
	Paged bool `json:"paged,omitzero"`
	Bytes int  `json:"bytes"`
}

// Picture is an encoded picture that a [Processor] made.
type Picture struct {
	Info
	Data []byte `json:"-"`
	// Scale is the content's new size over its original size, at most 1.
	// Padding does not count: it goes on the right and at the bottom.
	Scale float64 `json:"scale"`
}

// Limits are what a target asks of one picture. A zero field sets no limit.
type Limits struct {
	Formats      []Format `json:"formats,omitzero"` // nil allows any, empty allows none
	StillOnly    bool     `json:"still_only,omitzero"`
	MaxBytes     int      `json:"max_bytes,omitzero"` // of the file, not of its base64
	MaxSide      int      `json:"max_side,omitzero"`
	MinSide      int      `json:"min_side,omitzero"`
	MaxPixels    int      `json:"max_pixels,omitzero"`
	MinPixels    int      `json:"min_pixels,omitzero"`
	MaxPatches   int      `json:"max_patches,omitzero"`    // of 28 px
	MaxPatches32 int      `json:"max_patches_32,omitzero"` // of 32 px
}

// Allows reports whether a picture meets every limit.
func (l Limits) Allows(i Info) bool {
	return l.takes(i.Format) && (!l.StillOnly || !i.Animated) &&
		within(i.Bytes, l.MaxBytes) && l.holds(i.Width, i.Height) &&
		min(i.Width, i.Height) >= l.MinSide && i.Width*i.Height >= l.MinPixels
}

// Tighten returns the stricter of each pair of limits.
func (l Limits) Tighten(m Limits) Limits {
	formats := m.Formats
	if l.Formats != nil {
		formats = slices.DeleteFunc(slices.Clone(l.Formats), func(f Format) bool { return !m.takes(f) })
	}
	return Limits{
		Formats:      formats,
		StillOnly:    l.StillOnly || m.StillOnly,
		MaxBytes:     lower(l.MaxBytes, m.MaxBytes),
		MaxSide:      lower(l.MaxSide, m.MaxSide),
		MinSide:      max(l.MinSide, m.MinSide),
		MaxPixels:    lower(l.MaxPixels, m.MaxPixels),
		MinPixels:    max(l.MinPixels, m.MinPixels),
		MaxPatches:   lower(l.MaxPatches, m.MaxPatches),
		MaxPatches32: lower(l.MaxPatches32, m.MaxPatches32),
	}
}

// Tokens estimates what a picture costs a model: one token per 28 px patch.
func Tokens(width, height int) int { return patches(width, height, 28) }

func (l Limits) takes(f Format) bool { return l.Formats == nil || slices.Contains(l.Formats, f) }

// holds reports whether a size is within the upper limits.
func (l Limits) holds(w, h int) bool {
	return within(max(w, h), l.MaxSide) && within(w*h, l.MaxPixels) &&
		within(Tokens(w, h), l.MaxPatches) && within(patches(w, h, 32), l.MaxPatches32)
}

func patches(w, h, side int) int { return ceilDiv(w, side) * ceilDiv(h, side) }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func within(n, limit int) bool { return limit == 0 || n <= limit }

func lower(a, b int) int {
	if a != 0 && within(a, b) {
		return a
	}
	return b
}
