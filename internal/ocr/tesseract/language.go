package tesseract

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lendeye/lendeye/internal/ocr/ink"
	"github.com/lendeye/lendeye/internal/ocr/layout"
)

const (
	// maxLanguages is how many languages are tried beside the first, however many are installed.
	maxLanguages = 12
	// leastDoubt is the shortest stretch, in letter heights, for which they are.
	leastDoubt = 1.5
)

// languageOrder returns the language to read in first, and those to try where it
// fails: a widely used one for each script, and then any other.
func languageOrder(installed []string) (first string, others []string) {
	preferred := []string{"eng", "chi_sim", "jpn", "kor", "rus", "chi_tra", "ara", "hin", "tha", "ell", "heb", "deu", "fra"}
	order := slices.DeleteFunc(preferred, func(name string) bool { return !slices.Contains(installed, name) })
	for _, name := range installed {
		if len(order) <= maxLanguages && !slices.Contains(order, name) {
			order = append(order, name)
		}
	}
	return order[0], order[1:]
}

// inSquares reports whether a language is written in characters that each fill a square.
func inSquares(language string) bool {
	name, _, _ := strings.Cut(language, "_")
	return name == "chi" || name == "jpn" || name == "kor"
}

// doubt is how much of p, in letter heights, may be in another language, or only in one written in squares.
func (p passage) doubt(squares bool) float64 {
	width, words := 0, p.words
	if len(words) == 0 {
		words = []word{{right: p.Ink.Rect.Dx()}}
	}
	for _, w := range words {
		if p.misread(w, squares) {
			width += w.right - w.left
		}
	}
	return float64(width) / float64(p.line.Size)
}

// misread reports whether w was read badly, and is neither a hash nor code, which always are.
// The less it looks like Latin letters, the less badly it need have been read.
func (p passage) misread(w word, squares bool) bool {
	spelt := func(text string) bool { return strings.TrimFunc(text, unicode.IsLetter) == "" }
	return w.confidence < 75 && p.intricate(w) ||
		w.confidence < 70 && spelt(w.text) && p.rise(w) >= 0.45 ||
		w.confidence < 50 && spelt(strings.TrimFunc(w.text, unicode.IsPunct)) && (!squares || p.rise(w) >= 0.15)
}

// rise is the share of a word's width in which it is higher than small letters are.
func (p passage) rise(w word) float64 {
	high := 0
	for x := max(w.left, 0); x < min(w.right, p.Ink.Rect.Dx()); x++ {
		if top := p.FirstInk(x, x+1); top >= 0 && 100*(p.Baseline-top) > 85*p.line.Size {
			high++
		}
	}
	return float64(high) / float64(max(w.right-w.left, 1))
}

// intricate reports whether a word has more strokes above each other than Latin letters do.
func (p passage) intricate(w word) bool {
	var found []int // the columns that cross four strokes
	for x := max(w.left, 0); x < min(w.right, p.Ink.Rect.Dx()); x++ {
		strokes, inside := 0, false
		for i := x; i < len(p.Ink.Pix); i += p.Ink.Stride {
			if !inside && p.Ink.Pix[i] >= 110 {
				strokes++
			}
			inside = p.Ink.Pix[i] >= 110
		}
		if strokes < 4 {
			continue
		}
		found = append(found, x)
		if n := p.line.Size * 2 / 3; len(found) > n && x-found[len(found)-1-n] <= 2*p.line.Size {
			return true
		}
	}
	return false
}

func foreign(r rune) bool { return r > unicode.MaxASCII && alphanumeric(r) }

// foreignLetters counts the letters that were read with confidence, in words of which most are
// foreign or one is an accented Latin letter. A character that fills a square counts as four.
func (p passage) foreignLetters() (n int) {
	for _, w := range p.words {
		letters := 0
		for _, r := range w.text {
			switch {
			case !foreign(r) || w.confidence < 80:
			case layout.Columns(string(r)) == 2 || unicode.Is(unicode.Latin, r):
				letters += 4
			default:
				letters++
			}
		}
		if 3*letters >= 2*utf8.RuneCountInString(w.text) || strings.ContainsFunc(w.text, accented) {
			n += letters
		}
	}
	return n
}

func accented(r rune) bool { return foreign(r) && unicode.Is(unicode.Latin, r) }

// blend returns the reading of p in another language, with the first reading of
// each word that both found and the first read better, and how much that gains.
func blend(p, other passage) (words []word, gain float64) {
	for _, w := range other.words {
		for _, own := range p.words {
			same := max(abs(own.left-w.left), abs(own.right-w.right)) <= p.line.Size/4 && abs(layout.Columns(own.text)-layout.Columns(w.text)) <= 1
			if same && (own.confidence > max(w.confidence, 85) || !strings.ContainsFunc(w.text, foreign)) {
				w = own
			}
		}
		words = append(words, w)
	}
	if other.words = words; other.count(75, foreign) == 0 || other.foreignLetters() < 2 && !strings.ContainsFunc(other.spell(), layout.Unspaced) {
		return nil, 0
	}
	return words, max(other.confidence()-max(p.confidence(), 40), 0) * float64(p.Ink.Rect.Dx())
}

// alone returns each passage as a line of its own.
func alone(passages []*passage) []ink.Line {
	lines := make([]ink.Line, len(passages))
	for i, p := range passages {
		lines[i] = ink.Line{Cells: []ink.Cell{p.Cell}, Size: p.line.Size, Scale: p.line.Scale}
	}
	return lines
}

// reconsider has the language that does best on the most doubtful passages, if
// any does, read all that is not certain. The better reading of each stays.
func (t *Tesseract) reconsider(ctx context.Context, passages []passage, languages []string) error {
	// A language takes as long to load as a small screenshot does to read, so it needs a cause.
	if !slices.ContainsFunc(passages, func(p passage) bool { return p.doubt(true) >= leastDoubt }) {
		languages = slices.DeleteFunc(languages, inSquares)
	}
	var uncertain, doubtful []*passage
	weight := map[*passage]float64{}
	for i := range passages {
		p := &passages[i]
		doubt := p.doubt(false)
		if doubt > 0 || p.confidence() < 92 {
			uncertain = append(uncertain, p)
		}
		if doubt >= leastDoubt {
			doubtful, weight[p] = append(doubtful, p), doubt*(100-p.confidence())
		}
	}
	if len(doubtful) == 0 || len(languages) == 0 {
		return nil
	}
	language := languages[0]
	if len(languages) > 1 || 2*len(doubtful) < len(uncertain) || !inSquares(language) { // or a trial would save nothing
		slices.SortStableFunc(doubtful, func(a, b *passage) int { return cmp.Compare(weight[b], weight[a]) })
		var err error
		if language, err = t.try(ctx, doubtful[:min(len(doubtful), trialSize)], languages); language == "" {
			return err
		}
	}
	again, err := t.recognise(ctx, language, alone(uncertain))
	for i, other := range again {
		if words, gain := blend(*uncertain[i], other); gain > 0 {
			uncertain[i].words = words
		}
	}
	return err
}

func abs(n int) int { return max(n, -n) }
