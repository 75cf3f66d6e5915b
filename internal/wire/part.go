package wire

import (
	"net/http"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/wording"
)

// A Part is text, or media, or the attachment that it replaces.
type Part struct {
	Text string

	MediaType string // told from the data if empty
	Base64    []byte // written without being copied
	Filename  string

	Original bool // the attachment exactly as it came
}

func (p Part) isText() bool { return !p.Original && len(p.Base64) == 0 }

// paragraph separates texts that become one string.
const paragraph = "\n\n"

func allText(parts []Part) bool {
	return !slices.ContainsFunc(parts, func(p Part) bool { return !p.isText() })
}

func joinText(parts []Part) string {
	var texts []string
	for _, p := range parts {
		if p.isText() {
			texts = append(texts, p.Text)
		}
	}
	return strings.Join(texts, paragraph)
}

// usable returns the parts that the wire can carry: no blank text, every media
// type known, and a note for media that it has no part for.
func (a *adapter) usable(parts []Part) []Part {
	out := make([]Part, 0, len(parts))
	for _, p := range parts {
		switch {
		case p.Original:
		case p.isText():
			if strings.TrimSpace(p.Text) == "" {
				continue
			}
		default:
			if p.MediaType == "" {
				p.MediaType = sniff(p.Base64)
			}
			if !slices.Contains(a.kinds, kindOf(p.MediaType)) {
				p = Part{Text: wording.Uncarried(p.MediaType)}
			}
		}
		out = append(out, p)
	}
	return out
}

// sniff tells a media type from the start of a payload.
func sniff(payload []byte) string {
	head, err := Attachment{Base64: payload[:min(len(payload), 64)]}.Bytes()
	if err != nil {
		return "application/octet-stream"
	}
	mediaType, _, _ := strings.Cut(http.DetectContentType(head), ";")
	return mediaType
}

// A media is a Part on its way into a wire's shape.
type media struct {
	Part
	kind   Kind
	detail string // empty for none
}

func mediaOf(p Part, detail string) media { return media{p, kindOf(p.MediaType), detail} }

func (m media) data() built { return jsonspan.Quote(standard(m.Base64)) }

func (m media) dataURL() built {
	return jsonspan.Quote(jsonspan.Escape("data:"+m.MediaType+";base64,"), standard(m.Base64))
}

// name returns the file name that OpenAI's wires require.
func (m media) name() string {
	if m.Filename != "" {
		return m.Filename
	}
	if m.MediaType == "application/pdf" {
		return "document.pdf"
	}
	return "document"
}

func typedText(text string, _ Place) built { return jsonspan.Object("type", "text", "text", text) }

// contentMessage writes a message whose content is a string or a list of parts.
func contentMessage(role string, parts []Part, written []built) built {
	if allText(parts) {
		return jsonspan.Object("role", role, "content", joinText(parts))
	}
	return jsonspan.Object("role", role, "content", jsonspan.Array(written...))
}

func each(parts []Part, write func(Part) built) []built {
	out := make([]built, len(parts))
	for i, p := range parts {
		out[i] = write(p)
	}
	return out
}
