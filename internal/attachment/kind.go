package attachment

import "slices"

// A Kind is a family of formats that are all treated alike.
type Kind string

// The kinds of file.
const (
	Picture  Kind = "picture"
	PDF      Kind = "pdf"
	Word     Kind = "word"
	Slides   Kind = "slides"
	Sheet    Kind = "sheet"
	HTML     Kind = "html"
	Text     Kind = "text"   // source, logs, CSV, JSON, SVG
	Legacy   Kind = "legacy" // formats that LibreOffice converts
	Scan     Kind = "scan"   // a TIFF of several pages
	Mail     Kind = "mail"
	Notebook Kind = "notebook"
	Book     Kind = "book"
	Archive  Kind = "archive"
	Audio    Kind = "audio"
	Video    Kind = "video"
	Other    Kind = "other"
)

// Converts reports whether files of this kind are converted to text.
func (k Kind) Converts() bool {
	return slices.Contains([]Kind{PDF, Word, Slides, Sheet, HTML, Text, Legacy, Scan, Mail, Notebook, Book, Archive}, k)
}

// A Type says what a file is.
type Type struct {
	Kind      Kind   `json:"kind"`
	MediaType string `json:"media_type"`
	Name      string `json:"name"`             // for people: "PDF", "Word document", "ZIP archive"
	WayOut    string `json:"way_out,omitzero"` // for Other, Legacy and Video: what to do instead
	// Charset is the encoding that a text came labelled with, if any.
	Charset string `json:"charset,omitzero"`
}
