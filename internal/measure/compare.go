package measure

import (
	"cmp"
	"image"
	"math"
	"slices"
	"strings"
)

// mostChanged bounds the elements that are paired one by one. With more, the pictures are simply different.
const mostChanged = 600

// A Screenshot is a picture as [Picture] takes it, and what was measured in it.
type Screenshot struct {
	Pixels *image.RGBA
	Scene
	// Rescaled means that both were scaled to match another picture.
	Rescaled bool
}

// A comparison holds two pictures while they are compared. Elements say what may have changed, and pixels whether it has.
type comparison struct {
	before, after screen
	noise         noise
	// shifts are how far parts of the picture have moved. The first is zero.
	shifts []image.Point
	scroll scroll
}

// Compare tells how a picture differs from an earlier one at the same scale.
func Compare(before, after Screenshot) (d Difference) {
	unit := after.Unit()
	c := &comparison{
		before: screen{RGBA: before.Pixels, unit: unit}, after: screen{RGBA: after.Pixels, unit: unit},
		noise: noiseOf(before, after), shifts: []image.Point{{}},
	}
	changed := c.changedAreas(nil)
	if len(changed) == 0 && before.Pixels.Rect == after.Pixels.Rect && c.noise.exact() {
		return d
	}
	olds, news := c.touched(before.Scene, -1), c.touched(after.Scene, 1)
	if c.findScroll(after.Scene, olds, news, changed) {
		d.Scrolled = c.scroll.by.Mul(-1)
		olds, news = c.touched(before.Scene, -1), c.touched(after.Scene, 1)
		olds = slices.DeleteFunc(olds, func(o *item) bool { return o.Kind != Panel && o.Box.Overlaps(c.scroll.hidden) })
	}
	var explained []image.Rectangle
	if len(olds)+len(news) <= 2*mostChanged {
		label(olds, before.Scene)
		label(news, after.Scene)
		d.Changes, explained = c.explain(olds, news, before.Scene, after.Scene)
	}
	pixels := 0
	for _, r := range c.changedAreas(explained) {
		d.Changes, pixels = append(d.Changes, Change{What: Pixels, Element: Element{Box: Box{r}}}), pixels+area(r)
		d.Unexplained = d.Unexplained || min(r.Dx(), r.Dy()) > 3*unit
	}
	slices.SortStableFunc(d.Changes, func(a, b Change) int { return cmp.Or(a.Box.Min.Y-b.Box.Min.Y, a.Box.Min.X-b.Box.Min.X) })
	// A dialog that dims the page behind it changes every colour.
	if was, is := before.Background, after.Background; was != nil && is != nil && !was.Near(*is) {
		background := Change{What: Fill, Element: Element{Kind: Background, Box: Box{after.Pixels.Rect}}, Was: was.String(), Is: is.String()}
		d.Changes, pixels = slices.Insert(d.Changes, 0, background), area(after.Pixels.Rect)
	}
	d.Large = 3*pixels > area(after.Pixels.Rect) || before.Likeness(after.Scene) < MostlyAlike
	return d
}

// touched returns the elements whose pixels are not in the other picture under any shift so far.
// The side is 1 for the later picture's, and -1 for the earlier one's.
func (c *comparison) touched(s Scene, side int) (items []*item) {
	for _, e := range s.Elements {
		if c.noise.rescaled || !c.kept(e, side, 1) {
			items = append(items, &item{Element: e})
		}
	}
	return items
}

// kept reports whether an element's pixels are in both pictures. A box's are unless its fill or some of its sides differ.
func (c *comparison) kept(e Element, side, sides int) bool {
	return slices.ContainsFunc(c.shifts, func(by image.Point) bool {
		r := e.Box.Rectangle
		if side < 0 {
			r = r.Add(by)
		}
		if e.Kind != Panel {
			return !c.differ(r, by)
		}
		return c.sidesChanged(r, by) < sides && !c.refilled(r, by)
	})
}

func label(items []*item, s Scene) {
	for _, it := range items {
		switch {
		case it.Kind == Panel:
			it.label = s.TextIn(it.Box.Rectangle)
		case it.On != nil:
			it.label = s.LabelOf(it.Element).Text
		case it.Kind == Connector:
			it.label = s.TextIn(it.From.Rectangle) + " to " + s.TextIn(it.To.Rectangle)
		default:
			it.label = it.Text
		}
	}
}

// explain returns the changes of some elements, and the areas that those account for.
func (c *comparison) explain(olds, news []*item, before, after Scene) (changes []Change, areas []image.Rectangle) {
	pairs := c.pairs(olds, news)
	for _, p := range pairs {
		if p.is.Kind == Text && p.was.Text != p.is.Text {
			// One line may be in other pieces in each picture.
			line := p.is.Box.Union(p.was.Box.Add(p.by))
			p.was.widen(line.Sub(p.by), before, olds)
			p.is.widen(line, after, news)
		}
		own := c.changes(p)
		by := c.ownMove(p, pairs)
		if len(own) == 0 && by != (image.Point{}) {
			own = []Change{{What: Moved, Element: p.is.Element, Label: p.is.label}}
		}
		for i := range own {
			own[i].By = by
		}
		if changes = append(changes, own...); len(own) > 0 || p.by != (image.Point{}) && p.by != c.scroll.by || c.noise.rescaled && p.is.Kind != Panel {
			areas = append(areas, p.was.Box.Rectangle, p.is.Box.Rectangle)
		}
	}
	removed, added := c.unpaired(olds, -1, after), c.unpaired(news, 1, before)
	for _, it := range slices.Concat(removed, added) {
		areas = append(areas, it.Box.Rectangle)
	}
	for _, it := range outermost(removed) {
		changes = append(changes, Change{What: Removed, Element: it.Element, Label: it.label, Was: it.label})
	}
	for _, it := range outermost(added) {
		changes = append(changes, Change{What: Added, Element: it.Element, Label: it.label, Is: it.label})
	}
	return changes, areas
}

// widen makes a text stand for all that are in an area of its scene.
func (it *item) widen(r image.Rectangle, s Scene, others []*item) {
	for _, t := range s.Of(Text) {
		if mostlyIn(t.Box.Rectangle, r) {
			it.Box = Box{it.Box.Union(t.Box.Rectangle)}
		}
	}
	it.Text = s.TextIn(r)
	it.label = it.Text
	for _, o := range others {
		o.paired = o.paired || o.Kind == Text && mostlyIn(o.Box.Rectangle, r)
	}
}

// ownMove returns how far a pair has moved, unless a scroll or the box around it took it there.
func (c *comparison) ownMove(p pair, all []pair) image.Point {
	same := func(a, b image.Point) bool { return max(abs(a.X-b.X), abs(a.Y-b.Y)) <= 1 }
	carried := slices.ContainsFunc(all, func(o pair) bool {
		around := o.is != p.is && o.is.Kind == Panel && area(o.is.Box.Rectangle) > area(p.is.Box.Rectangle) && mostlyIn(p.is.Box.Rectangle, o.is.Box.Rectangle)
		return around && o.by != (image.Point{}) && o.by != c.scroll.by && same(o.by, p.by)
	})
	switch {
	case carried || p.by == (image.Point{}) || c.cutByScroll(p):
		return image.Point{}
	case length(p.by.Sub(c.scroll.by)) < length(p.by):
		if p.is.Kind == Text && same(p.by, c.scroll.by) {
			return image.Point{}
		}
		return p.by.Sub(c.scroll.by)
	}
	return p.by
}

// unpaired returns the items that really are in one picture only.
func (c *comparison) unpaired(items []*item, side int, other Scene) (alone []*item) {
	for _, it := range items {
		same := func(e Element) bool {
			return e.Kind == Text && e.Text == it.Text && overlap(e.Box.Rectangle, it.Box.Rectangle) > 0.3
		}
		if it.paired || it.Kind == Text && slices.ContainsFunc(other.Elements, same) || c.kept(it.Element, side, 2+min(c.noise.edge, 1)) || it.Kind == Panel && c.scroll.cuts(it.Box.Rectangle, side) {
			continue
		}
		if seen := it.Box.Intersect(c.scroll.revealed); side > 0 && !seen.Empty() {
			it.Box = Box{seen}
		}
		alone = append(alone, it)
	}
	return alone
}

// ShortLabel is the length up to which a box's label stands for the texts in it.
const ShortLabel = 32

// outermost leaves out the texts in those boxes among the items that have a short label.
func outermost(items []*item) []*item {
	return slices.DeleteFunc(slices.Clone(items), func(it *item) bool {
		return it.Kind == Text && slices.ContainsFunc(items, func(b *item) bool {
			return b.Kind == Panel && len(b.label) <= ShortLabel && mostlyIn(it.Box.Rectangle, b.Box.Rectangle)
		})
	})
}

// MostlyAlike is the least [Scene.Likeness] of two pictures of one screen.
const MostlyAlike = 0.5

// Likeness is the share of their words that two scenes have in common, and 1 if they have none at all.
func (s Scene) Likeness(other Scene) float64 {
	counts, all, common := map[string]int{}, 0, 0
	for i, scene := range [...]Scene{s, other} {
		for _, t := range scene.Of(Text) {
			for word := range strings.FieldsSeq(t.Text) {
				if all++; i == 0 {
					counts[word]++
				} else if counts[word]--; counts[word] >= 0 {
					common += 2
				}
			}
		}
	}
	if all == 0 {
		return 1
	}
	return float64(common) / float64(all)
}

// ScaleTo returns how many of another picture's pixels stand for one of this one's. Their
// widths differ by some ratio, which may come from the window and not from the scale factor.
func (s Scene) ScaleTo(other Scene, ratio float64) float64 {
	widths := map[string]int{}
	for _, t := range s.Of(Text) {
		widths[t.Text] = t.Box.Dx()
	}
	var ratios []float64
	for _, t := range other.Of(Text) {
		if width := widths[t.Text]; width > 3*s.Unit() {
			ratios = append(ratios, float64(t.Box.Dx())/float64(width))
		}
	}
	if len(ratios) < 3 || ratio == 1 {
		return ratio
	}
	usual := slices.Sorted(slices.Values(ratios))[len(ratios)/2]
	for _, likely := range [...]float64{1, ratio} {
		if math.Abs(usual/likely-1) < 0.05 {
			return likely
		}
	}
	return math.Round(usual*20) / 20
}

func length(p image.Point) int { return abs(p.X) + abs(p.Y) }
