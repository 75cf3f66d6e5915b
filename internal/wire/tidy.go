package wire

import (
	"bytes"

	"github.com/lendeye/lendeye/internal/jsonspan"
)

// Tidy says which faults beside attachments are put right. Most providers overlook them.
type Tidy struct {
	// Blanks removes empty text from a list that holds an attachment.
	Blanks bool `json:"blanks,omitzero"`
	// Detail turns a picture's detail into "high" unless it is "low" or "auto", and NoDetail removes it.
	Detail   bool `json:"detail,omitzero"`
	NoDetail bool `json:"no_detail,omitzero"`
	// Order puts a line of the assistant's between tool results and the user's message that moved files make.
	Order bool `json:"order,omitzero"`
}

// Add returns both together.
func (t Tidy) Add(u Tidy) Tidy {
	return Tidy{t.Blanks || u.Blanks, t.Detail || u.Detail, t.NoDetail || u.NoDetail, t.Order || u.Order}
}

// detail returns what is sent for the detail that a client asked for.
func (t Tidy) detail(asked string) string {
	switch {
	case t.NoDetail:
		return ""
	case t.Detail && asked != "" && asked != "low" && asked != "auto":
		return "high"
	}
	return asked
}

func (w *rewrite) dropBlanks() {
	done := map[value]bool{}
	for i := range w.Attachments {
		if list := w.Attachments[i].list; !done[list] {
			done[list] = true
			for _, part := range list.Elements() {
				typ, text := part.Pair("type", "text")
				signed := either(part, "thoughtSignature", "thought_signature").Exists()
				if text.IsString() && isTextType(typ.Bytes()) && len(text.Escaped()) < 64 && len(bytes.TrimSpace(text.Bytes())) == 0 && !signed {
					w.Replace(part)
				}
			}
		}
	}
}

// retouches reports whether an attachment's own part has to change although its file does not.
func (w *rewrite) retouches(a *Attachment) bool { return w.tidy.detail(a.detail) != a.detail }

// original returns an attachment's own part, without some members.
func (w *rewrite) original(a *Attachment, without ...string) built {
	if !w.retouches(a) && without == nil {
		return a.part.JSON()
	} else if !w.retouches(a) {
		return a.part.Without(without...)
	}
	detail := w.tidy.detail(a.detail)
	added := jsonspan.Object("detail", when(detail != "", detail))
	if source := a.part.Get("image_url"); source.Get("detail").Exists() {
		return jsonspan.Object("image_url", added.WithRest(source, "detail")).WithRest(a.part, append([]string{"image_url"}, without...)...)
	}
	return added.WithRest(a.part, append([]string{"detail"}, without...)...)
}
