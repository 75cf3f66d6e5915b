package document

import (
	"archive/zip"
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gabriel-vasile/mimetype"
)

// A Kind is a family of formats that are all treated alike.
type Kind string

// The kinds of file.
const (
	Picture Kind = "picture"
	PDF     Kind = "pdf"
	Word    Kind = "word"
	Slides  Kind = "slides"
	Sheet   Kind = "sheet"
	HTML    Kind = "html"
	Text    Kind = "text" // source, logs, CSV, JSON, SVG
	Audio   Kind = "audio"
	Video   Kind = "video"
	Other   Kind = "other"
)

// Converts reports whether [Converter.Convert] takes files of this kind.
func (k Kind) Converts() bool {
	return slices.Contains([]Kind{PDF, Word, Slides, Sheet, HTML, Text}, k)
}

// A Type says what a file is.
type Type struct {
	Kind      Kind   `json:"kind"`
	MediaType string `json:"media_type"`
	Name      string `json:"name"`             // for people: "PDF", "Word document", "ZIP archive"
	WayOut    string `json:"way_out,omitzero"` // for Other and Video: what to do instead
}

const (
	docxType = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	pptxType = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
	xlsxType = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	xlsbType = "application/vnd.ms-excel.sheet.binary.macroenabled.12"
	oleType  = "application/x-ole-storage"
	zipType  = "application/zip"
	pdfType  = "application/pdf"
	htmlType = "text/html"

	saveAsWord   = "save it as .docx or PDF"
	saveAsSlides = "save it as .pptx or PDF"
	saveAsSheet  = "save it as .xlsx or CSV"
	unpack       = "unpack it and attach the files inside"
	export       = "export it as PDF, text or a picture"
)

// formats lists the types that their family (image, audio, video, text) does not settle.
var formats = []Type{
	{PDF, pdfType, "PDF", ""},
	{Word, docxType, "Word document", ""},
	{Slides, pptxType, "PowerPoint presentation", ""},
	{Sheet, xlsxType, "Excel workbook", ""},
	{HTML, htmlType, "HTML page", ""},
	{Text, "image/svg+xml", "SVG drawing", ""},
	{Text, "application/json", "JSON file", ""},
	{Text, "text/csv", "CSV file", ""},
	{Other, "application/msword", "Word 97-2003 document", saveAsWord},
	{Other, "application/vnd.ms-powerpoint", "PowerPoint 97-2003 presentation", saveAsSlides},
	{Other, "application/vnd.ms-excel", "Excel 97-2003 workbook", saveAsSheet},
	{Other, xlsbType, "Excel binary workbook", saveAsSheet},
	{Other, "application/vnd.ms-outlook", "Outlook message", "save it as text or PDF"},
	{Other, oleType, "file in an old Office format", "save it as .docx, .xlsx, .pptx or PDF"},
	{Other, "application/vnd.oasis.opendocument.text", "OpenDocument text", saveAsWord},
	{Other, "application/vnd.oasis.opendocument.presentation", "OpenDocument presentation", saveAsSlides},
	{Other, "application/vnd.oasis.opendocument.spreadsheet", "OpenDocument spreadsheet", saveAsSheet},
	{Other, "text/rtf", "RTF document", saveAsWord},
	{Other, "application/epub+zip", "EPUB book", "convert it to PDF or text"},
	{Other, "image/vnd.djvu", "DjVu document", "convert it to PDF"},
	{Other, "image/vnd.dwg", "AutoCAD drawing", export},
	{Other, "audio/midi", "MIDI file", "export it as WAV or MP3"},
	{Other, zipType, "ZIP archive", unpack},
	{Other, "application/gzip", "gzip archive", unpack},
	{Other, "application/x-tar", "tar archive", unpack},
	{Other, "application/x-7z-compressed", "7z archive", unpack},
	{Other, "application/vnd.rar", "RAR archive", unpack},
	{Other, "application/x-rar-compressed", "RAR archive", unpack},
	{Other, "application/x-bzip2", "bzip2 archive", unpack},
	{Other, "application/x-xz", "xz archive", unpack},
	{Other, "application/zstd", "Zstandard archive", unpack},
	{Other, "application/octet-stream", "binary file", "if it is text, save it as UTF-8; otherwise " + export},
}

// officeFormats tells Office files apart where their first bytes do not: by a
// part inside, or else by name.
var officeFormats = []struct{ mediaType, part, extension string }{
	{docxType, "word/document.xml", ".docx"},
	{pptxType, "ppt/presentation.xml", ".pptx"},
	{xlsxType, "xl/workbook.xml", ".xlsx"},
	{xlsbType, "xl/workbook.bin", ".xlsb"},
	{"application/msword", "", ".doc"},
	{"application/vnd.ms-powerpoint", "", ".ppt"},
	{"application/vnd.ms-excel", "", ".xls"},
}

// headSize is how much of a file is examined for text.
const headSize = 8 << 10

// Identify tells a file's type from its content, of which the first 8 KB are
// usually enough. The name, which may be empty, settles only what the content
// cannot.
func Identify(data []byte, filename string) Type {
	extension := strings.ToLower(path.Ext(filename))
	found := mimetype.Detect(data)
	mediaType := bareType(found)
	switch mediaType {
	case zipType, docxType, pptxType, xlsxType:
		mediaType = zippedType(data, mediaType, extension)
	case oleType:
		mediaType = compoundType(data, extension)
	case "text/rtf":
	default:
		if start := data[:min(len(data), headSize)]; isText(start, found) {
			return textType(start, extension)
		}
	}
	if t, ok := listed(mediaType); ok {
		return t
	}
	format := strings.ToUpper(strings.TrimPrefix(found.Extension(), "."))
	switch family, _, _ := strings.Cut(mediaType, "/"); family {
	case "image":
		return Type{Picture, mediaType, strings.Replace(format, "JPG", "JPEG", 1) + " picture", ""}
	case "audio":
		return Type{Audio, mediaType, format + " recording", ""}
	case "video":
		if t, ok := recording(data, mediaType); ok {
			return t
		}
		return Type{Video, mediaType, format + " video", "attach stills from it, its sound or a transcript"}
	case "text":
		return Type{Other, mediaType, "UTF-32 text file", "save it as UTF-8"}
	}
	return Type{Other, mediaType, cmp.Or(format, "binary") + " file", export}
}

// containers hold sound, film or both, and mark each track with its kind or codec.
var containers = []struct {
	mediaTypes, sound, film []string
	soundOnly               Type
}{
	{
		[]string{"video/webm"}, []string{"A_OPUS", "A_VORBIS", "A_PCM/"}, []string{"V_VP8", "V_VP9", "V_AV1", "V_MPEG"},
		Type{Audio, "audio/webm", "WEBM recording", ""},
	},
	{
		[]string{"video/mp4", "video/3gpp"}, []string{mp4Handler + "soun"}, []string{mp4Handler + "vide"},
		Type{Audio, "audio/mp4", "M4A recording", ""},
	},
}

const mp4Handler = "hdlr\x00\x00\x00\x00\x00\x00\x00\x00"

// recording spots sound alone in a video's container, as browsers and phones save it.
func recording(data []byte, mediaType string) (Type, bool) {
	has := func(mark string) bool { return bytes.Contains(data, []byte(mark)) }
	for _, c := range containers {
		if slices.Contains(c.mediaTypes, mediaType) {
			return c.soundOnly, !slices.ContainsFunc(c.film, has) && slices.ContainsFunc(c.sound, has)
		}
	}
	return Type{}, false
}

func bareType(m *mimetype.MIME) string {
	mediaType, _, _ := strings.Cut(m.String(), ";")
	return mediaType
}

func listed(mediaType string) (Type, bool) {
	for _, t := range formats {
		if t.MediaType == mediaType {
			return t, true
		}
	}
	return Type{}, false
}

// isText also knows text that only looks binary: a log with a few control
// characters or a stray NUL, or prose that starts with a signature such as "BM".
func isText(start []byte, found *mimetype.MIME) bool {
	for m := found; m != nil; m = m.Parent() {
		if m.Is("text/plain") {
			return !strings.Contains(found.String(), "utf-32")
		}
	}
	if found.Is("image/gif") || bytes.HasPrefix(bytes.TrimLeft(start, "\uFEFF \t\r\n"), []byte("%PDF-")) {
		return false
	}
	odd := 0
	for i, r := range string(start) {
		cutShort := i > headSize-utf8.UTFMax
		if r == 0 && found.Parent() != nil || r == utf8.RuneError && !cutShort {
			return false
		}
		if r < ' ' && !strings.ContainsRune("\b\t\n\f\r\x1b", r) {
			odd++
		}
	}
	return odd*10 <= len(start)
}

// textType tells a web page from other text. Templates and components start
// like one, and converting them would lose their code.
func textType(start []byte, extension string) Type {
	text := decode(start)
	mediaType := bareType(mimetype.Detect([]byte(text)))
	lower := strings.ToLower(text)
	isMarkup := mediaType == htmlType || mediaType == "application/xhtml+xml"
	isPage := isMarkup && (strings.Contains(lower, "<html") || strings.Contains(lower, "<!doctype html"))
	switch {
	case slices.Contains([]string{".html", ".htm", ".xhtml"}, extension) && strings.Contains(text, "<"),
		isPage && slices.Contains([]string{"", ".bin", ".pdf", ".doc", ".docx", ".xls", ".xlsx", ".png", ".jpg"}, extension):
		t, _ := listed(htmlType)
		return t
	case isMarkup:
	default:
		if t, ok := listed(mediaType); ok && t.Kind == Text {
			return t
		}
	}
	return Type{Text, "text/plain", "text file", ""}
}

func zippedType(data []byte, found, extension string) string {
	if zipEntries(data) > maxParts { // its directory would take too much memory
		return found
	}
	r, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	for _, f := range officeFormats {
		switch {
		case f.part == "":
		case err != nil && found == zipType && extension == f.extension,
			err == nil && slices.ContainsFunc(r.File, func(z *zip.File) bool { return partKey(z.Name) == f.part }):
			return f.mediaType
		}
	}
	return found
}

// compoundType names a file in the container of the old Office formats, which
// also wraps a new one that has a password.
func compoundType(data []byte, extension string) string {
	for _, f := range officeFormats {
		if extension == f.extension {
			return f.mediaType
		}
	}
	if isEncryptedOffice(data) {
		return docxType
	}
	return oleType
}

func isEncryptedOffice(data []byte) bool {
	const streamName = "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e\x00"
	return bytes.HasPrefix(data, []byte("\xD0\xCF\x11\xE0")) && bytes.Contains(data, []byte(streamName))
}

// partKey folds the spellings of a part's name that Office takes as the same.
func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}
