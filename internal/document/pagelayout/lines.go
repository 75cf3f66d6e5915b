package pagelayout

import (
	"cmp"
	"iter"
	"slices"
)

// A line is the phrases that stand at one height, from the left.
type line struct {
	Box
	phrases []phrase
}

// lines are sorted from the top.
type lines []line

func linesOf(all []phrase) (ls lines) {
	all = slices.Clone(all)
	slices.SortStableFunc(all, func(a, b phrase) int { return cmp.Compare(a.middle(), b.middle()) })
	for len(all) > 0 {
		n, box := 1, all[0].Box
		for ; n < len(all) && all[n].middle()-all[0].middle() < 0.35*min(all[0].Height(), all[n].Height()); n++ {
			box = box.Union(all[n].Box)
		}
		slices.SortStableFunc(all[:n], func(a, b phrase) int { return cmp.Compare(a.Left, b.Left) })
		ls, all = append(ls, line{box, all[:n:n]}), all[n:]
	}
	return ls
}

func (ls lines) box() (b Box) {
	for _, l := range ls {
		b = b.Union(l.Box)
	}
	return b
}

func (ls lines) phrases() iter.Seq[phrase] {
	return func(yield func(phrase) bool) {
		for _, l := range ls {
			for _, p := range l.phrases {
				if !yield(p) {
					return
				}
			}
		}
	}
}

// gap is the space between two lines, as a share of the lesser one's height.
func gap(above, below Box) float64 {
	return (below.Top - above.Bottom) / max(min(above.Height(), below.Height()), 1)
}

// pieces divides a line wherever a column may end.
func (l line) pieces() (all []phrase) {
	for _, p := range l.phrases {
		if isDashes(p.Text) {
			continue
		}
		words, start := withoutLeaders(p.words), 0
		for i := range words {
			if i+1 < len(words) && !standApart(words[i], words[i+1], p.pitch) {
				continue
			}
			piece := words[start : i+1]
			if last := len(all) - 1; last >= 0 && isPrefix(all[last].Text, piece[0].Text) {
				all, piece = all[:last], slices.Concat(all[last].words, piece)
			}
			all, start = append(all, newPhrase(piece, p.order)), i+1
		}
	}
	return all
}

// standApart reports whether more than an ordinary space is between two words of a phrase.
func standApart(a, b Word, pitch float64) bool {
	space := b.Left - a.Right
	if space < 0.4*min(a.Height(), b.Height()) || isBullet(a.Text) && !isNumber(b.Text) {
		return false
	}
	return space > 1.5*pitch || isNumber(a.Text) && isNumber(b.Text)
}
