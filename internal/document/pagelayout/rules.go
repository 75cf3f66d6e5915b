package pagelayout

import (
	"cmp"
	"slices"
	"strings"
)

// rules are a page's straight lines, without thickness. The level ones are sorted
// from the top, and the upright ones from the left.
type rules struct{ level, upright []Box }

// touch is how far apart, in points, lines may be and still meet.
const touch = 3.5

func newRules(c Content) rules {
	const most = 1500 // more are hatching, and slow to search
	all := slices.Clone(c.Rules)
	if len(c.Shades) <= most {
		all = append(all, edges(c.Shades)...)
	}
	var r rules
	for _, w := range c.Words {
		if isDashes(w.Text) {
			r.level = append(r.level, w.Box)
		}
	}
	for _, b := range all {
		if b.Width() > b.Height() {
			r.level = append(r.level, b)
		} else {
			r.upright = append(r.upright, b)
		}
	}
	r = rules{joined(r.level), flipped(joined(flipped(r.upright)))}
	if len(r.level)+len(r.upright) > most {
		return rules{}
	}
	return r
}

// isDashes spots a rule that was typed.
func isDashes(text string) bool { return len(text) >= 8 && strings.Trim(text, "-=_─ ") == "" }

// edges returns the sides of shades at which the colour changes. One cell is often
// shaded in several pieces.
func edges(shades []Shade) (all []Box) {
	const beyond = 0.3
	for _, s := range shades {
		add := func(edge Box, x, y float64) {
			if !slices.ContainsFunc(shades, func(t Shade) bool { return t.Color == s.Color && t.holds(x, y) }) {
				all = append(all, edge)
			}
		}
		add(Box{s.Left, s.Top, s.Right, s.Top}, s.centre(), s.Top-beyond)
		add(Box{s.Left, s.Bottom, s.Right, s.Bottom}, s.centre(), s.Bottom+beyond)
		add(Box{s.Left, s.Top, s.Left, s.Bottom}, s.Left-beyond, s.middle())
		add(Box{s.Right, s.Top, s.Right, s.Bottom}, s.Right+beyond, s.middle())
	}
	return all
}

// joined makes one line of level pieces that meet.
func joined(pieces []Box) (all []Box) {
	slices.SortFunc(pieces, func(a, b Box) int { return cmp.Compare(a.middle(), b.middle()) })
	for len(pieces) > 0 {
		n, y := 1, pieces[0].middle()
		for n < len(pieces) && pieces[n].middle()-y < touch/2 {
			n++
		}
		slices.SortFunc(pieces[:n], func(a, b Box) int { return cmp.Compare(a.Left, b.Left) })
		for i, p := range pieces[:n] {
			if last := len(all) - 1; i > 0 && p.Left-all[last].Right < touch {
				all[last].Right = max(all[last].Right, p.Right)
			} else {
				all = append(all, Box{p.Left, y, p.Right, y})
			}
		}
		pieces = pieces[n:]
	}
	return slices.DeleteFunc(all, func(b Box) bool { return b.Width() < 2*touch })
}

func flipped(all []Box) []Box {
	for i, b := range all {
		all[i] = Box{b.Top, b.Left, b.Bottom, b.Right}
	}
	return all
}

// divides returns a test for an upright rule between a and b, which are on a line.
func divides(a, b Box) func(Box) bool {
	return func(r Box) bool { return a.Right-1 <= r.Left && r.Left <= b.Left+1 && passes(r, b) }
}

// passes reports whether an upright rule goes through the line that b is on.
func passes(rule, b Box) bool { return rule.Top <= b.middle() && b.middle() <= rule.Bottom }

func anyPasses(upright []Box, b Box) bool {
	return slices.ContainsFunc(upright, func(rule Box) bool { return passes(rule, b) })
}

// between returns the level rules from the middle of one box down to that of another.
func (r rules) between(above, below Box) []Box {
	at := func(b Box) int {
		i, _ := slices.BinarySearchFunc(r.level, b.middle(), func(rule Box, y float64) int { return cmp.Compare(rule.Top, y) })
		return i
	}
	return r.level[at(above):max(at(above), at(below))]
}

// across reports whether rules between two lines run nearly all the way across a table.
func (r rules) across(above, below, table Box) bool {
	return slices.ContainsFunc(r.between(above, below), func(rule Box) bool {
		return rule.Left < table.Left+above.Height() && rule.Overlap(table).Width() > 0.9*table.Width()
	})
}

// within returns the rules that bear on some lines, which underlining does not.
func (r rules) within(all lines) (inside rules) {
	box := all.box()
	for i := 1; i < len(all); i++ {
		for _, rule := range r.between(all[i-1].Box, all[i].Box) {
			underlines := func(p phrase) bool {
				return rule.Top < p.Bottom+1 && rule.Left > p.Left-1 && rule.Right < p.Right+p.Height()/3
			}
			if rule.Overlap(box).Width() > 0 && !slices.ContainsFunc(all[i-1].phrases, underlines) {
				inside.level = append(inside.level, rule)
			}
		}
	}
	for _, rule := range r.upright {
		if box.Left+touch < rule.Left && rule.Left < box.Right-touch && rule.Overlap(box).Height() > 2*touch {
			inside.upright = append(inside.upright, rule)
		}
	}
	return inside
}
