package ppocr

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/ocr/worker"
	"github.com/lendeye/lendeye/internal/picture/resample"
)

const (
	// squeeze narrows a line, which is then read as well and sooner.
	squeeze = 0.85
	// unquestioned is the confidence below which the accurate recogniser reads a word again.
	unquestioned = 0.9
)

// longestPiece is the most of a line that is read at once, in line heights. It bounds the worker's memory.
const longestPiece = 20

// read reads a strip, and returns nil if it has no text.
func (r *reader) read(ctx context.Context, s strip) (*line, error) {
	s = s.restored(r.page)
	pixels, start := s.pixels(r.page), 0
	if s.lead != nil {
		pixels, start = s.withLead(pixels)
	}
	glyphs, err := r.recognise(ctx, pixels, worker.Fast, 0, pixels.Width)
	if err == nil && s.cell == nil && math.Abs(imag(s.box.direction)) > 0.5 {
		s.box, glyphs, err = r.eitherWay(ctx, s.box, glyphs)
		pixels = s.pixels(r.page)
	}
	if err != nil {
		return nil, err
	}
	again := doubts(glyphs, s, start, pixels)
	if len(again) > 0 && s.lead == nil {
		pixels = s.box.cut(r.page) // the picture itself may show what the ink does not
	}
	for _, d := range slices.Backward(again) {
		better, err := r.recognise(ctx, pixels, worker.Accurate, d.from, d.to)
		if err != nil {
			return nil, err
		}
		glyphs = slices.Replace(glyphs, d.first, d.end, trim(better)...)
	}
	glyphs = slices.DeleteFunc(glyphs, func(g glyph) bool { return start > 0 && g.X < float64(start-s.size/4) })
	for i := range glyphs {
		glyphs[i].X -= float64(start)
	}
	switch glyphs = trim(glyphs); {
	case len(glyphs) == 0 && s.cell != nil && len(s.cell.Shapes) <= fewShapes, s.cell == nil && isColumn(s.box, glyphs):
		return nil, nil
	case len(glyphs) == 1 && among(glyphs[0], "0OoＯ〇○。θØ日口") && s.hasDigitShape():
		// With no word around it, the recognisers cannot choose among these.
		glyphs[0].Text, glyphs[0].Confidence = "0", 1
	}
	return &line{strip: s, glyphs: glyphs}, nil
}

// isColumn reports whether a steep box holds upright letters or digits, one below the other. The
// recognisers read those as a line, as is right for Chinese, but they stand too far apart for one.
func isColumn(b box, glyphs []glyph) bool {
	if math.Abs(imag(b.direction)) < 0.9 || len(glyphs) < 2 || strings.ContainsFunc(spell(glyphs), isCJK) {
		return false
	}
	var steps []float64
	for i := 1; i < len(glyphs); i++ {
		steps = append(steps, math.Abs(glyphs[i].X-glyphs[i-1].X))
	}
	slices.Sort(steps)
	return steps[len(steps)/2] > 0.68*b.height
}

// eitherWay returns the better of a steep box's reading and that of the box upside down.
func (r *reader) eitherWay(ctx context.Context, b box, glyphs []glyph) (box, []glyph, error) {
	pixels := b.reversed().cut(r.page)
	other, err := r.recognise(ctx, pixels, worker.Fast, 0, pixels.Width)
	if evidence(other) > evidence(glyphs) {
		return b.reversed(), other, err
	}
	return b, glyphs, err
}

// recognise reads some columns of a line, in pieces that end at spaces where there are any.
func (r *reader) recognise(ctx context.Context, pixels resample.Plane, by worker.Recogniser, from, to int) (glyphs []glyph, _ error) {
	for from < to {
		end := min(to, from+longestPiece*pixels.Height)
		piece := columns(pixels, from, end)
		found, err := r.recognisePiece(ctx, piece, by)
		if err != nil {
			return nil, err
		}
		first := len(glyphs)
		for _, g := range found {
			g.X += float64(from)
			glyphs = append(glyphs, g)
		}
		if end < to {
			keep, next := lastBreak(glyphs[first:], from+piece.Width/2, end-pixels.Height)
			glyphs, end = glyphs[:first+keep], next
		}
		from = end
	}
	return glyphs, nil
}

// recognisePiece reads a piece at a width that leaves each letter its room. The recognisers look at
// eight pixels at a time, and skip letters that are too close.
func (r *reader) recognisePiece(ctx context.Context, piece resample.Plane, by worker.Recogniser) ([]glyph, error) {
	const crowded, roomy = 13.5, 17
	at := func(width int) ([]glyph, error) {
		return r.networks.Recognise(ctx, worker.Line{Pixels: resample.Resize(piece, width, worker.LineHeight), By: by})
	}
	width := max(int(squeeze*float64(piece.Width*worker.LineHeight)/float64(piece.Height)), worker.LineHeight/2)
	found, err := at(width)
	if n := len(found); err == nil && n >= 4 {
		if step := (found[n-1].X - found[0].X) / float64(n-1); step < crowded {
			width = int(float64(width) * min(roomy/step, 1.6))
			found, err = at(width)
		}
	}
	glyphs := slices.Clone(found) // the networks may remember theirs
	for i := range glyphs {
		glyphs[i].X *= float64(piece.Width) / float64(width)
	}
	return glyphs, err
}

// lastBreak finds where to go on reading between two columns: at the last space, or else in the
// widest gap. It also returns how many glyphs come before that.
func lastBreak(glyphs []glyph, from, to int) (keep, next int) {
	widest := 0.0
	keep, next = len(glyphs), to
	for i, g := range slices.Backward(glyphs) {
		switch {
		case g.X >= float64(to):
			keep = i
		case g.X < float64(from) || i == 0:
			return keep, next
		case isSpace(g):
			return i + 1, int(between(glyphs, i))
		case g.X-glyphs[i-1].X > widest:
			widest, keep, next = g.X-glyphs[i-1].X, i, int((g.X+glyphs[i-1].X)/2)
		}
	}
	return keep, next
}

// between returns the middle of the space at i.
func between(glyphs []glyph, i int) float64 {
	if i == 0 || i == len(glyphs)-1 {
		return glyphs[i].X
	}
	return (glyphs[i-1].X + glyphs[i+1].X) / 2
}
