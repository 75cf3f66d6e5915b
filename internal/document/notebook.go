package document

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	json "github.com/go-json-experiment/json/v1" // as encoding/json, and quicker on long strings

	"github.com/lendeye/lendeye/internal/attachment"
)

// What a notebook takes to convert, in bytes: copies of the file, and each of its JSON values.
const notebookCopies, notebookValueCost = 6, 200

// A notebook is a Jupyter file of format 4.
type notebook struct {
	Metadata struct {
		Language struct{ Name string } `json:"language_info"`
	}
	Cells []struct {
		Type        string `json:"cell_type"`
		Source      notebookText
		Attachments map[string]bundle
		Outputs     []struct {
			Text, Ename, Evalue notebookText
			Traceback           []notebookText
			Data                bundle
		}
	}
}

// A bundle is one value in several media types.
type bundle map[string]notebookText

// A notebookText is a string, a list of its lines, or any other value as JSON.
type notebookText string

func (t *notebookText) UnmarshalJSON(data []byte) error {
	var text string
	var lines []string
	if data[0] == '[' && json.Unmarshal(data, &lines) == nil {
		text = strings.Join(lines, "")
	} else if json.Unmarshal(data, &text) != nil {
		text = string(data)
	}
	*t = notebookText(strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), pin, ""))
	return nil
}

var (
	terminalColour = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;]*[A-Za-z]") })
	pastedPicture  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`data:image/[a-z+]+;base64,[A-Za-z0-9+/=]+`) })
)

// A notebookWriter writes cells as Markdown, and collects their pictures as members.
type notebookWriter struct {
	*manuscript
	members []member
	// html converts an output, and gives "" if it shows nothing.
	html func(string) string
}

func (u *unpacker) openNotebook(ctx context.Context, data []byte) (contents, error) {
	cost := int64(notebookCopies*len(data) + notebookValueCost*bytes.Count(data, []byte(",")))
	if err := u.memory.hold(cost); err != nil {
		return contents{}, err
	}
	text, _ := decode(data, "")
	var n notebook
	if json.Unmarshal([]byte(text), &n) != nil || n.Cells == nil {
		return u.open(ctx, data, attachment.Type{Kind: attachment.Text}) // whoever asks may want it mended
	}
	var failure error
	w := &notebookWriter{manuscript: newManuscript("part"), html: func(source string) (text string) {
		if source != "" && failure == nil {
			text, failure = withPage(ctx, u.work, []byte(source), "utf-8", fragmentText)
		}
		return text
	}}
	language := oneLine(head(strings.ReplaceAll(n.Metadata.Language.Name, pin, ""), 8*token))
	var out prose
	for i, c := range n.Cells {
		source := string(c.Source)
		if c.Type == "code" {
			source = fenced(language, source)
		} else {
			source = pastedPicture().ReplaceAllStringFunc(source, func(address string) string {
				_, encoded, _ := strings.Cut(address, ",")
				return w.embed(encoded, "")
			})
		}
		out.add(fmt.Sprintf("[Cell %d]\n%s", i+1, source))
		for _, name := range slices.Sorted(maps.Keys(c.Attachments)) {
			out.add(w.bundle(c.Attachments[name], strings.ReplaceAll(name, pin, "")))
		}
		for _, o := range c.Outputs {
			lines := []string{string(o.Text)}
			for _, line := range o.Traceback {
				lines = append(lines, string(line))
			}
			if len(o.Traceback) == 0 && o.Ename != "" {
				lines = append(lines, string(o.Ename+": "+o.Evalue))
			}
			out.add(enclose("Output:\n", fenced("", terminalColour().ReplaceAllString(strings.Join(lines, "\n"), ""))+w.bundle(o.Data, ""), ""))
		}
	}
	if failure != nil {
		return contents{}, failure
	}
	w.addDivided(out.String()+"\n", "")
	d, err := w.finish()
	return converted(d, w.members...), err
}

// fragmentText writes a piece of HTML as Markdown, in which its pictures are only named.
func fragmentText(ctx context.Context, p page) (string, error) {
	simplify(p.root, 0)
	text, err := p.markdown(ctx, nil)
	return strings.TrimSpace(text), err
}

func fenced(language, code string) string {
	fence := "```"
	if strings.Contains(code, fence) {
		fence = "``````"
	}
	return enclose(fence+language+"\n", strings.Trim(code, "\n"), "\n"+fence)
}

// bundle writes a value as a picture or as text, and names the richer forms that it leaves out.
func (w *notebookWriter) bundle(b bundle, name string) string {
	for _, mediaType := range []string{"image/png", "image/jpeg", "image/gif", "image/webp"} {
		if encoded, ok := b[mediaType]; ok {
			return "\n" + w.embed(string(encoded), name)
		}
	}
	if text := cmp.Or(string(b["text/markdown"]), string(b["text/latex"]), w.html(string(b["text/html"]))); text != "" {
		return text
	}
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(b)), func(mediaType string) bool { return mediaType == "text/plain" })
	return fenced("", string(b["text/plain"])) + enclose("\n[Not shown: its form as ", strings.ReplaceAll(strings.Join(others, ", "), pin, ""), ".]")
}

// embed returns the pin for a picture in base64.
func (w *notebookWriter) embed(encoded, name string) string {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return "[" + labelled("picture that is badly encoded", name) + "]"
	}
	m := memberOf(name, data)
	m.shown = true
	w.members = append(w.members, m)
	return w.picture(memberRef(len(w.members)-1), name)
}
