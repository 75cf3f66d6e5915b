package document

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
)

// textCost is the most that [decode] allocates: a byte can become three.
func textCost(data []byte) int64 {
	size := int64(len(data))
	if !utf8.Valid(data) {
		size *= 3
	}
	return size + size/16 // and the list of parts
}

// decode returns text or HTML as a browser would read it, with Unix line ends
// and no NULs. It makes one copy.
func decode(data []byte) string {
	var out unixText
	if utf8.Valid(data) {
		out.text.Grow(len(data))
		_, _ = out.Write(data) // to memory
	} else {
		encoding, _, _ := charset.DetermineEncoding(data, declaredType(data))
		// Decoders replace bad bytes and do not fail.
		size, _ := io.Copy(io.Discard, encoding.NewDecoder().Reader(bytes.NewReader(data)))
		out.text.Grow(int(size))
		_, _ = io.Copy(&out, encoding.NewDecoder().Reader(bytes.NewReader(data)))
	}
	return strings.TrimPrefix(out.text.String(), "\uFEFF")
}

// declaredType says that text is UTF-8 unless its stray bytes outnumber those that
// continue a character. The library looks at the first kilobyte only, and gives
// up at one stray byte.
func declaredType(data []byte) string {
	stray, continuing := 0, 0
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if r == utf8.RuneError && size == 1 {
			stray++
		}
		data, continuing = data[size:], continuing+size-1
	}
	if stray > continuing {
		return ""
	}
	return "text/plain; charset=utf-8"
}

// unixText collects text with Unix line ends and no NULs.
type unixText struct {
	text    strings.Builder
	afterCR bool
}

func (u *unixText) Write(p []byte) (int, error) {
	start := 0
	for i, c := range p {
		if c == 0 || c == '\r' || c == '\n' && u.afterCR {
			u.text.Write(p[start:i])
			start = i + 1
		}
		u.afterCR = c == '\r'
		if u.afterCR {
			u.text.WriteByte('\n')
		}
	}
	u.text.Write(p[start:])
	return len(p), nil
}

// FromText divides text into parts that, put together, are the whole of it.
func FromText(text string) *Document {
	d := &Document{Unit: "part"}
	for text != "" || d.Sections == nil {
		part := head(text, sectionWeight)
		d.add(Block{Text: part})
		text = text[len(part):]
	}
	return d
}

// add appends a section.
func (d *Document) add(blocks ...Block) {
	d.Sections = append(d.Sections, Section{len(d.Sections) + 1, blocks})
}
