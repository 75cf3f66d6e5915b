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

	"github.com/lendeye/lendeye/internal/attachment"
)

// A format is an [attachment.Type] that can be written without its field names.
type format attachment.Type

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
var formats = []format{
	{attachment.PDF, pdfType, "PDF", ""},
	{attachment.Word, docxType, "Word document", ""},
	{attachment.Slides, pptxType, "PowerPoint presentation", ""},
	{attachment.Sheet, xlsxType, "Excel workbook", ""},
	{attachment.HTML, htmlType, "HTML page", ""},
	{attachment.Text, "image/svg+xml", "SVG drawing", ""},
	{attachment.Text, "application/json", "JSON file", ""},
	{attachment.Text, "text/csv", "CSV file", ""},
	{attachment.Other, "application/msword", "Word 97-2003 document", saveAsWord},
	{attachment.Other, "application/vnd.ms-powerpoint", "PowerPoint 97-2003 presentation", saveAsSlides},
	{attachment.Other, "application/vnd.ms-excel", "Excel 97-2003 workbook", saveAsSheet},
	{attachment.Other, xlsbType, "Excel binary workbook", saveAsSheet},
	{attachment.Other, "application/vnd.ms-outlook", "Outlook message", "save it as text or PDF"},
	{attachment.Other, oleType, "file in an old Office format", "save it as .docx, .xlsx, .pptx or PDF"},
	{attachment.Other, "application/vnd.oasis.opendocument.text", "OpenDocument text", saveAsWord},
	{attachment.Other, "application/vnd.oasis.opendocument.presentation", "OpenDocument presentation", saveAsSlides},
	{attachment.Other, "application/vnd.oasis.opendocument.spreadsheet", "OpenDocument spreadsheet", saveAsSheet},
	{attachment.Other, "text/rtf", "RTF document", saveAsWord},
	{attachment.Other, "application/epub+zip", "EPUB book", "convert it to PDF or text"},
	{attachment.Other, "image/vnd.djvu", "DjVu document", "convert it to PDF"},
	{attachment.Other, "image/vnd.dwg", "AutoCAD drawing", export},
	{attachment.Other, "audio/midi", "MIDI file", "export it as WAV or MP3"},
	{attachment.Other, zipType, "ZIP archive", unpack},
	{attachment.Other, "application/gzip", "gzip archive", unpack},
	{attachment.Other, "application/x-tar", "tar archive", unpack},
	{attachment.Other, "application/x-7z-compressed", "7z archive", unpack},
	{attachment.Other, "application/vnd.rar", "RAR archive", unpack},
	{attachment.Other, "application/x-rar-compressed", "RAR archive", unpack},
	{attachment.Other, "application/x-bzip2", "bzip2 archive", unpack},
	{attachment.Other, "application/x-xz", "xz archive", unpack},
	{attachment.Other, "application/zstd", "Zstandard archive", unpack},
	{attachment.Other, "application/octet-stream", "binary file", "if it is text, save it as UTF-8; otherwise " + export},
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
func Identify(data []byte, filename string) attachment.Type {
	return attachment.Type(identify(data, filename))
}

func identify(data []byte, filename string) format {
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
	suffix := strings.ToUpper(strings.TrimPrefix(found.Extension(), "."))
	switch family, _, _ := strings.Cut(mediaType, "/"); family {
	case "image":
		return format{attachment.Picture, mediaType, strings.Replace(suffix, "JPG", "JPEG", 1) + " picture", ""}
	case "audio":
		return format{attachment.Audio, mediaType, suffix + " recording", ""}
	case "video":
		if t, ok := recording(data, mediaType); ok {
			return t
		}
		return format{attachment.Video, mediaType, suffix + " video", "attach stills from it, its sound or a transcript"}
	case "text":
		return format{attachment.Other, mediaType, "UTF-32 text file", "save it as UTF-8"}
	}
	return format{attachment.Other, mediaType, cmp.Or(suffix, "binary") + " file", export}
}

// containers hold sound, film or both, and mark each track with its kind or codec.
var containers = []struct {
	mediaTypes, sound, film []string
	soundOnly               format
}{
	{
		[]string{"video/webm"}, []string{"A_OPUS", "A_VORBIS", "A_PCM/"}, []string{"V_VP8", "V_VP9", "V_AV1", "V_MPEG"},
		format{attachment.Audio, "audio/webm", "WEBM recording", ""},
	},
	{
		[]string{"video/mp4", "video/3gpp"}, []string{mp4Handler + "soun"}, []string{mp4Handler + "vide"},
		format{attachment.Audio, "audio/mp4", "M4A recording", ""},
	},
}

const mp4Handler = "hdlr\x00\x00\x00\x00\x00\x00\x00\x00"

// recording spots sound alone in a video's container, as browsers and phones save it.
func recording(data []byte, mediaType string) (format, bool) {
	has := func(mark string) bool { return bytes.Contains(data, []byte(mark)) }
	for _, c := range containers {
		if slices.Contains(c.mediaTypes, mediaType) {
			return c.soundOnly, !slices.ContainsFunc(c.film, has) && slices.ContainsFunc(c.sound, has)
		}
	}
	return format{}, false
}

func bareType(m *mimetype.MIME) string {
	mediaType, _, _ := strings.Cut(m.String(), ";")
	return mediaType
}

func listed(mediaType string) (format, bool) {
	for _, t := range formats {
		if t.MediaType == mediaType {
			return t, true
		}
	}
	return format{}, false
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
func textType(start []byte, extension string) format {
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
		if t, ok := listed(mediaType); ok && t.Kind == attachment.Text {
			return t
		}
	}
	return format{attachment.Text, "text/plain", "text file", ""}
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

// isEncryptedOffice reports whether data is an Office file with a password.
func isEncryptedOffice(data []byte) bool {
	const streamName = "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k\x00a\x00g\x00e\x00"
	return bytes.HasPrefix(data, []byte("\xD0\xCF\x11\xE0")) && bytes.Contains(data, []byte(streamName))
}

// partKey folds the spellings of a part's name that Office takes as the same.
func partKey(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}
