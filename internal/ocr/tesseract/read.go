package tesseract

import (
	"cmp"
	"context"
	"image"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/lendeye/lendeye/internal/ocr/ink"
	"github.com/lendeye/lendeye/internal/ocr/layout"
	"github.com/lendeye/lendeye/internal/task"
)

// The work for one child, in letter heights of line: enough to be worth its start, and bounded in memory.
const leastBatch, largestBatch = 75, 8000

// A word is what Tesseract made of a part of a strip.
type word struct {
	text        string
	left, right int
	confidence  float64 // 0 to 100
}

// A passage is a cell and what it says.
type passage struct {
	ink.Cell
	line  *ink.Line
	words []word
}

// certainty is the least confidence of a certain word. Its passage may have 10 less.
const certainty = 88

// Read reads a page, and returns its passages by row. Each line is read on its own, so the
// result does not depend on how the work is shared among the cores.
func (t *Tesseract) Read(ctx context.Context, p ink.Page) ([][]layout.Passage, error) {
	if len(p.Lines) == 0 {
		return nil, nil
	}
	installed, err := t.Languages(ctx)
	if err != nil {
		return nil, err
	}
	first, others := languageOrder(installed)
	passages, err := t.recognise(ctx, first, p.Lines)
	if err != nil {
		return nil, err
	}
	if err := t.reconsider(ctx, passages, others); err != nil {
		return nil, err
	}
	return rows(distinct(believable(passages))), nil
}

// recognise reads lines in one language, on as many cores as pay, and returns a passage for each cell.
func (t *Tesseract) recognise(ctx context.Context, language string, lines []ink.Line) ([]passage, error) {
	work := 0
	for _, l := range lines {
		work += length(l)
	}
	children := max(min(work/leastBatch, cap(t.cores)), work/largestBatch+1)

	results := make([][]passage, children)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(cap(t.cores))
	for child, start, end, done := 0, 0, 0, 0; end < len(lines); child, start = child+1, end {
		for ; end < len(lines) && (end == start || done*children < work*(child+1)); end++ {
			done += length(lines[end])
		}
		batch := lines[start:end]
		read := func() (err error) {
			results[child], err = t.recogniseBatch(ctx, language, batch)
			return err
		}
		group.Go(func() error { return task.Guard(read) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(results...), nil
}

// length is the work of reading l, in letter heights.
func length(l ink.Line) (n int) {
	for _, c := range l.Cells {
		n += 2 + c.Ink.Rect.Dx()/l.Size
	}
	return n
}

func (t *Tesseract) recogniseBatch(ctx context.Context, language string, lines []ink.Line) (passages []passage, err error) {
	strips, firstCell := make([]strip, len(lines)), make([]int, len(lines))
	for i := range lines {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		strips[i], firstCell[i] = newStrip(lines[i]), len(passages)
		for _, c := range lines[i].Cells {
			passages = append(passages, passage{Cell: c, line: &lines[i]})
		}
	}
	// Mode 7 takes each page as one line.
	table, err := t.run(ctx, multipage(strips), "stdin", "stdout", "-l", language, "--psm", "7", "--dpi", "300",
		"-c", "tessedit_do_invert=0", "-c", "tessedit_create_tsv=1")
	if err != nil {
		return nil, err
	}
	for row := range strings.Lines(table) {
		if page, w, ok := parseWord(row); ok && page >= 0 && page < len(strips) {
			n, w := strips[page].locate(w, lines[page].Size)
			p := &passages[firstCell[page]+n]
			p.words = append(p.words, w)
		}
	}
	return passages, nil
}

// parseWord reads a row of Tesseract's table, if it is that of a word. Pages count from 0.
func parseWord(row string) (page int, w word, ok bool) {
	f := strings.Split(row, "\t")
	if len(f) != 12 || f[0] != "5" {
		return 0, w, false
	}
	page, pageErr := strconv.Atoi(f[1])
	left, leftErr := strconv.Atoi(f[6])
	width, widthErr := strconv.Atoi(f[8])
	confidence, confidenceErr := strconv.ParseFloat(f[10], 64)
	w = word{strings.TrimSpace(f[11]), left, left + width, confidence}
	return page - 1, w, w.text != "" && cmp.Or(pageErr, leftErr, widthErr, confidenceErr) == nil
}

// place is where p is in the picture.
func (p passage) place() image.Rectangle { return p.line.Place(p.Cell) }

// confidence is that of p's words, weighted by their widths.
func (p passage) confidence() float64 {
	sum, width := 0.0, 0.0
	for _, w := range p.words {
		share := float64(max(w.right-w.left, 1))
		sum, width = sum+share*w.confidence, width+share
	}
	return sum / max(width, 1)
}

// count returns how many of p's characters pass a test, in words of at least some confidence.
func (p passage) count(confidence float64, test func(rune) bool) (n int) {
	for _, w := range p.words {
		for _, r := range w.text {
			if w.confidence >= confidence && test(r) {
				n++
			}
		}
	}
	return n
}
