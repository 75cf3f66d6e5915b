package document

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/wording"
)

// textCost is the most that [decode] allocates: a byte can become three.
func textCost(data []byte) int64 {
	size := int64(len(data))
	if !utf8.Valid(data) || isISO2022JP(data) {
		size *= 3
	}
	return size + size/16 // and the list of parts
}

func convertText(ctx context.Context, work *budget.Budget, data []byte, charset string) (*Document, error) {
	return withinBudget(ctx, work, textCost(data), func(context.Context, *allowance) (*Document, error) {
		text, guessed := decode(data, charset)
		d := FromText(text)
		d.Caveat, d.KeepsTail = caveat(guessed), true
		return d, nil
	})
}

// caveat tells of an encoding that was guessed, if one was.
func caveat(guessed string) string {
	if guessed == "" {
		return ""
	}
	return wording.EncodingGuessed(guessed)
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
	for line := 1; text != "" || d.Sections == nil; {
		part := head(text, sectionWeight)
		d.add(Block{Text: part, Line: line})
		text, line = text[len(part):], line+strings.Count(part, "\n")
	}
	return d
}

// add appends a section.
func (d *Document) add(blocks ...Block) {
	d.Sections = append(d.Sections, Section{Number: len(d.Sections) + 1, Blocks: blocks})
}
