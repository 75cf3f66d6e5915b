// Package worker runs lendeye-ocr, the child process that holds the runtime and the
// networks, and speaks to it by net/rpc on its standard input and output.
package worker

import "github.com/lendeye/lendeye/internal/picture/resample"

// Service names the worker's methods. It changes whenever their arguments or meaning do.
const Service = "OCR1"

// Files says where the worker finds what it loads.
type Files struct {
	Runtime  string
	Detector string
	// Recognisers are by [Recogniser].
	Recognisers [2]RecogniserFiles
}

// RecogniserFiles are a network, and the settings that list its characters.
type RecogniserFiles struct{ Network, Settings string }

// A Recogniser is one of the two networks that read a line.
type Recogniser int

// The recognisers. The second takes five times as long, and also knows Japanese.
const (
	Fast Recogniser = iota
	Accurate
)

// The sizes that the networks take, in pixels.
const (
	// TileStep divides the width and height of what the detector is shown.
	TileStep = 32
	// LineHeight is the height of a [Line].
	LineHeight = 48
)

// A Line is a piece of a line of text, and who is to read it.
type Line struct {
	Pixels resample.Plane
	By     Recogniser
}

// A Glyph is one character that was read in a [Line].
type Glyph struct {
	Text string
	// X is about where its middle is.
	X float64
	// Confidence is from 0 to 1.
	Confidence float64
}
