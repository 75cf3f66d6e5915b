package ocr

import (
	"context"
	"image"
	"slices"

	"github.com/lendeye/lendeye/internal/ocr/ink"
	"github.com/lendeye/lendeye/internal/ocr/layout"
	"github.com/lendeye/lendeye/internal/wording"
)

// illegible returns the cells of ink that stand where passages were not read, each as a line,
// or none if they are too few to be more than icons.
func illegible(page ink.Page, passages []layout.Passage) (lines []ink.Line) {
	const shortest, fewest = 6, 8 // letter heights, and shapes
	passages = slices.DeleteFunc(slices.Clone(passages), func(p layout.Passage) bool { return !p.Illegible })
	length, shapes := 0, 0
	for _, l := range page.Lines {
		for _, c := range l.Cells {
			if slices.ContainsFunc(passages, func(p layout.Passage) bool { return sameLine(p.Box, l.Place(c)) }) {
				lines = append(lines, ink.Line{Cells: []ink.Cell{c}, Size: l.Size, Scale: l.Scale})
				length, shapes = length+c.Ink.Rect.Dx()/l.Size, shapes+len(c.Shapes)
			}
		}
	}
	if length < shortest || shapes < fewest {
		return nil
	}
	return lines
}

// sameLine reports whether two boxes are of one height, and most of the smaller is in the other.
func sameLine(a, b image.Rectangle) bool {
	both := a.Intersect(b)
	return 2*both.Dy() > max(a.Dy(), b.Dy()) && 2*both.Dx() > min(a.Dx(), b.Dx())
}

// withForeign returns the passages with Tesseract's readings in place of the illegible ones, where it has any.
func (r *Reader) withForeign(ctx context.Context, passages []layout.Passage, lines []ink.Line) []layout.Passage {
	if r.tesseract == nil || len(lines) == 0 {
		return passages
	}
	found, err := r.tesseract.ReadForeign(ctx, lines)
	if err != nil && ctx.Err() == nil {
		r.log.Warn("text in another script could not be read", "error", err)
	}
	return append(slices.DeleteFunc(passages, func(p layout.Passage) bool {
		return slices.ContainsFunc(found, func(f layout.Passage) bool { return sameLine(p.Box, f.Box) })
	}), found...)
}

// missingScript returns a note if what is illegible seems to be in another script. If it can name
// that script, it takes out whatever was made of the letters.
func (r *Reader) missingScript(ctx context.Context, found ink.Page, rows [][]layout.Passage) (note []string) {
	unread := func(p layout.Passage) bool { return p.Illegible && len(p.Certain) == 0 }
	passages := slices.DeleteFunc(slices.Concat(rows...), func(p layout.Passage) bool { return !unread(p) })
	var script, language string
	if lines := illegible(found, passages); r.tesseract != nil && len(lines) > 0 {
		script, language = r.tesseract.Script(ctx, lines)
	}
	length := 0 // in line heights
	for _, row := range rows {
		for i, p := range row {
			if unread(p) && script != "" {
				row[i] = layout.Passage{Box: p.Box, Text: wording.Illegible, Illegible: true}
			}
			if row[i].Text == wording.Illegible || p.Illegible && len(p.Unsure) > 0 {
				length += p.Box.Dx() / max(p.Box.Dy(), 1)
			}
		}
	}
	// A row of icons, or a line that the picture's edge cuts through, is illegible too.
	if script == "" && length < 16 {
		return nil
	}
	return []string{wording.MissingScript(script, language)}
}
