package attachment

import "github.com/lendeye/lendeye/internal/picture"

// A Method says what kind of reader made a reading.
type Method string

// The methods.
const (
	ByModel      Method = "model"
	ByOCR        Method = "ocr"
	ByTranscript Method = "transcript"
	ByConversion Method = "conversion"
	// ByProgram is a reader of the program that uses the library.
	ByProgram Method = "program"
	// ByUser is a correction, which the user wrote.
	ByUser Method = "user"
)

// A Flaw is something wrong with a reading that is still worth having.
type Flaw string

// The flaws.
const (
	CutOff Flaw = "cut off"
	Looped Flaw = "looped"
	// Partial means that the file has pages or frames that the reader was not shown.
	Partial Flaw = "partial"
)

// ShortReading is a length in bytes that an eye's refusals and errors rarely reach, and
// its readings rarely miss.
const ShortReading = 300

// A Reading is a second-hand account of an attachment. One without a Method holds only
// the reason why there is none.
type Reading struct {
	Method Method `json:"method,omitzero"`
	// By is the reader's name: PROVIDER/MODEL for a model.
	By   string `json:"by,omitzero"`
	Text string `json:"text,omitzero"`
	// Measured is what goes after the text, from a picture's pixels.
	Measured string         `json:"measured,omitzero"`
	Elements []Element      `json:"elements,omitzero"`
	Layout   picture.Layout `json:"layout,omitzero"`
	Flaw     Flaw           `json:"flaw,omitzero"`
	// Unconfirmed counts the answers so far that nothing bore out. While it is not zero,
	// the reading is used but is not final.
	Unconfirmed int    `json:"unconfirmed,omitzero"`
	Missing     Reason `json:"missing,omitzero"`
}

// Whole returns the text, and the measurements after it.
func (r Reading) Whole() string {
	if r.Text == "" || r.Measured == "" {
		return r.Text + r.Measured
	}
	return r.Text + "\n\n" + r.Measured
}

// An Element is something at a place in a picture, as a program's reader gives it. The root package explains the fields.
type Element struct {
	Kind   string `json:"kind"`
	Box    [4]int `json:"box"`
	Text   string `json:"text,omitzero"`
	Color  string `json:"color,omitzero"`
	Fill   string `json:"fill,omitzero"`
	Border string `json:"border,omitzero"`
	Radius int    `json:"radius,omitzero"`
	On     *bool  `json:"on,omitzero"`
	Shape  string `json:"shape,omitzero"`
	From   [4]int `json:"from,omitzero"`
	To     [4]int `json:"to,omitzero"`
}
