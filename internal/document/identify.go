package document

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/gabriel-vasile/mimetype"

	"github.com/lendeye/lendeye/internal/attachment"
)

// A format is what a file's content tells of its [attachment.Type].
type format struct {
	Kind                    attachment.Kind
	MediaType, Name, WayOut string
}

const (
	docxType     = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
	pptxType     = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
	xlsxType     = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	xlsbType     = "application/vnd.ms-excel.sheet.binary.macroenabled.12"
	oleType      = "application/x-ole-storage"
	docType      = "application/msword"
	pptType      = "application/vnd.ms-powerpoint"
	xlsType      = "application/vnd.ms-excel"
	msgType      = "application/vnd.ms-outlook"
	odtType      = "application/vnd.oasis.opendocument.text"
	odpType      = "application/vnd.oasis.opendocument.presentation"
	odsType      = "application/vnd.oasis.opendocument.spreadsheet"
	rtfType      = "text/rtf"
	epubType     = "application/epub+zip"
	mailType     = "message/rfc822"
	notebookType = "application/x-ipynb+json"
	gzipType     = "application/gzip"
	tarType      = "application/x-tar"
	zipType      = "application/zip"
	pdfType      = "application/pdf"
	htmlType     = "text/html"

	saveAsWord   = "save it as .docx or PDF"
	saveAsSlides = "save it as .pptx or PDF"
	saveAsSheet  = "save it as .xlsx or CSV"
	unpackIt     = "unpack it and attach the files inside"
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
	{attachment.Mail, mailType, "mail", ""},
	{attachment.Notebook, notebookType, "Jupyter notebook", ""},
	{attachment.Book, epubType, "EPUB book", ""},
	{attachment.Archive, zipType, "ZIP archive", ""},
	{attachment.Archive, gzipType, "gzip archive", ""},
	{attachment.Archive, tarType, "tar archive", ""},
	{attachment.Legacy, docType, "Word 97-2003 document", saveAsWord},
	{attachment.Legacy, pptType, "PowerPoint 97-2003 presentation", saveAsSlides},
	{attachment.Legacy, xlsType, "Excel 97-2003 workbook", saveAsSheet},
	{attachment.Legacy, xlsbType, "Excel binary workbook", saveAsSheet},
	{attachment.Legacy, odtType, "OpenDocument text", saveAsWord},
	{attachment.Legacy, odpType, "OpenDocument presentation", saveAsSlides},
	{attachment.Legacy, odsType, "OpenDocument spreadsheet", saveAsSheet},
	{attachment.Legacy, rtfType, "RTF document", saveAsWord},
	{attachment.Legacy, oleType, "file in an old Office format", export}, // all of it may tell which
	{attachment.Other, msgType, "Outlook message", "save it as .eml, text or PDF"},
	{attachment.Other, "image/vnd.djvu", "DjVu document", "convert it to PDF"},
	{attachment.Other, "image/vnd.dwg", "AutoCAD drawing", export},
	{attachment.Other, "audio/midi", "MIDI file", "export it as WAV or MP3"},
	{attachment.Other, "application/x-7z-compressed", "7z archive", unpackIt},
	{attachment.Other, "application/vnd.rar", "RAR archive", unpackIt},
	{attachment.Other, "application/x-rar-compressed", "RAR archive", unpackIt},
	{attachment.Other, "application/x-bzip2", "bzip2 archive", unpackIt},
	{attachment.Other, "application/x-xz", "xz archive", unpackIt},
	{attachment.Other, "application/zstd", "Zstandard archive", unpackIt},
	{attachment.Other, "application/octet-stream", "binary file", "if it is text, save it as UTF-8; otherwise " + export},
}

// headSize is how much of a file is examined for text.
const headSize = 8 << 10

// Identify tells a file's type from its content, of which the first 8 KB are
// usually enough. The name, which may be empty, settles only what the content
// cannot.
func Identify(data []byte, filename string) attachment.Type {
	f := identify(data, filename)
	return attachment.Type{Kind: f.Kind, MediaType: f.MediaType, Name: f.Name, WayOut: f.WayOut}
}

// current corrects the stored type of a mail or notebook, which earlier versions took for text.
func current(t attachment.Type, data []byte) attachment.Type {
	if t.Kind == attachment.Text {
		if now := Identify(data[:min(len(data), headSize)], ""); now.Kind == attachment.Mail || now.Kind == attachment.Notebook {
			return now
		}
	}
	return t
}

func identify(data []byte, filename string) format {
	extension := strings.ToLower(path.Ext(filename))
	found := mimetype.Detect(data)
	mediaType, start := bareType(found), data[:min(len(data), headSize)]
	switch {
	case descends(found, zipType):
		mediaType = zippedType(data, mediaType, extension)
	case mediaType == oleType:
		mediaType = compoundType(data, extension)
	case mediaType == rtfType:
	case isText(start, found):
		return textType(start, extension)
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

func descends(m *mimetype.MIME, from string) bool {
	return m != nil && (m.Is(from) || descends(m.Parent(), from))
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
	if descends(found, "text/plain") || unmarkedUTF16(start) != "" {
		return true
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
	text, _ := decode(start, "")
	mediaType := bareType(mimetype.Detect([]byte(text)))
	lower := strings.ToLower(text)
	isMarkup := mediaType == htmlType || mediaType == "application/xhtml+xml"
	isPage := isMarkup && (strings.Contains(lower, "<html") || strings.Contains(lower, "<!doctype html"))
	switch {
	case extension == ".ipynb", isNotebook(text):
		t, _ := listed(notebookType)
		return t
	case slices.Contains([]string{".eml", ".mbox", ".mht", ".mhtml"}, extension), isMail(lower):
		t, _ := listed(mailType)
		return t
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

func isNotebook(start string) bool {
	opening := strings.Join(strings.Fields(start[:min(len(start), 100)]), "")
	return (strings.HasPrefix(opening, `{"cells":[{`) || strings.HasPrefix(opening, `{"nbformat":`)) && strings.Contains(start, `"cell_type"`)
}

// isMail knows a message by its headers, in lower case. A patch from git opens otherwise, and stays text.
func isMail(start string) bool {
	headers, _, _ := strings.Cut("\n"+start, "\n\n")
	name, _, _ := strings.Cut(start, ":")
	has := func(name string) bool { return strings.Contains(headers, "\n"+name+":") }
	return !strings.ContainsAny(name, " \n") && (has("from") && (has("mime-version") || has("message-id")) || has("received") && has("return-path"))
}
