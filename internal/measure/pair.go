package measure

import (
	"cmp"
	"image"
	"slices"
)

// A pair is one element as it was and as it is, and how far it has moved.
type pair struct {
	was, is *item
	by      image.Point
}

// manyVotes is how many elements must have moved alike for that to be no chance.
const manyVotes = 3

// pairs finds what became of the earlier elements: first those that are where they were, then
// those that have only moved, and then those that have changed. It adds to the shifts.
func (c *comparison) pairs(olds, news []*item) (pairs []pair) {
	take := func(candidates []pair, fits func(pair) bool, place func(pair) image.Point) {
		for _, p := range candidates {
			if !p.was.paired && !p.is.paired && fits(p) {
				p.was.paired, p.is.paired, p.by = true, true, place(p)
				pairs = append(pairs, p)
			}
		}
	}
	var all []pair
	for _, is := range news {
		for _, was := range olds {
			if was.Kind == is.Kind || was.On != nil && is.On != nil {
				all = append(all, pair{was, is, is.Box.Min.Sub(was.Box.Min)})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b pair) int { return length(a.by) - length(b.by) })
	take(all, func(p pair) bool {
		return p.is.Kind != Text && p.was.label == p.is.label && alike(p.was.Box.Rectangle, p.is.Box.Rectangle, c.noise.edge)
	}, c.exactMove)

	twins := slices.DeleteFunc(slices.Clone(all), func(p pair) bool { return !c.twins(p) })
	votes := map[image.Point]int{}
	for _, p := range twins {
		votes[p.by]++
	}
	// A few pixels are nearer than a row of a table, however many rows look alike.
	weight := func(p pair) int {
		if length(p.by) < c.after.unit {
			return len(twins) + 1
		}
		return votes[p.by]
	}
	slices.SortStableFunc(twins, func(a, b pair) int { return weight(b) - weight(a) })
	take(twins, func(p pair) bool {
		replaces := func(o *item) bool {
			return !o.paired && o != p.was && o.Kind == p.is.Kind && overlap(o.Box.Rectangle, p.is.Box.Rectangle) > 0.5
		}
		return weight(p) >= manyVotes || !slices.ContainsFunc(olds, replaces)
	}, c.exactMove)

	for _, by := range c.shifts {
		shared := func(p pair) float64 { return overlap(p.was.Box.Add(by), p.is.Box.Rectangle) }
		near := slices.DeleteFunc(slices.Clone(all), func(p pair) bool { return p.was.paired || p.is.paired || shared(p) == 0 })
		slices.SortStableFunc(near, func(a, b pair) int { return cmp.Compare(shared(b), shared(a)) })
		take(near, func(p pair) bool {
			if p.is.Kind == Text {
				return level(p.was.Box.Add(by), p.is.Box.Rectangle) && !p.is.Box.Overlaps(c.scroll.revealed)
			}
			return shared(p) > 0.5 || p.was.label == p.is.label && (p.is.label != "" || *cmp.Or(p.was.Fill, new(Colour)) == *cmp.Or(p.is.Fill, new(Colour)))
		}, func(p pair) image.Point { return c.grownMove(p, by) })
	}
	return pairs
}

// overlap is the share of their joint bounds that two rectangles have in common.
func overlap(a, b image.Rectangle) float64 {
	return float64(area(a.Intersect(b))) / float64(max(area(a.Union(b)), 1))
}

// twins reports whether two items have one label and one size.
func (c *comparison) twins(p pair) bool {
	was, is, slack := p.was, p.is, c.noise.edge+1
	if is.Kind == Text {
		slack += 1 + is.Box.Dx()/30
	}
	sameFill := is.Kind != Panel || is.label != "" || was.Fill.Near(*is.Fill)
	return was.label == is.label && sameFill && alike(was.Box.Add(p.by), is.Box.Rectangle, slack)
}

// exactMove returns the shift near a pair's own under which their pixels agree best, and adds it to the shifts.
func (c *comparison) exactMove(p pair) image.Point {
	r := p.is.Box.Inset(-1)
	if c.noise.rescaled {
		off := centre(p.is.Box.Rectangle).Sub(centre(p.was.Box.Rectangle))
		if slack := c.noise.edge; abs(p.by.Y) <= slack && min(abs(p.by.X), abs(off.X), abs(p.is.Box.Max.X-p.was.Box.Max.X)) <= slack {
			return image.Point{}
		}
	}
	by := p.by
	// The edges of a box that has a new colour are a better guide than its pixels.
	if p.is.Kind != Panel && (p.is.Colour == nil || sameInks(*p.was.Colour, *p.is.Colour)) && p.is.On == nil || p.is.Kind == Panel && !c.noise.exact() && p.was.Fill.Near(*p.is.Fill) {
		by = c.bestShift([]image.Rectangle{r}, p.by)
	} else if length(by) <= 2*c.noise.edge+2 && p.is.Kind != Panel || length(by) <= c.noise.edge {
		by = image.Point{}
	}
	const mostShifts = 12
	if !slices.Contains(c.shifts, by) && len(c.shifts) < mostShifts {
		c.shifts = append(c.shifts, by)
	}
	return by
}

// grownMove returns how far something has moved whose size may have changed too. A text keeps to
// the shift around it if its start, middle or end does.
func (c *comparison) grownMove(p pair, around image.Point) image.Point {
	if p.is.Kind == Text && p.was.Text != p.is.Text {
		return around
	}
	was, is := p.was.Box.Add(around), p.is.Box.Rectangle
	along := func(start, end int) int {
		if abs(start) <= c.noise.edge || p.is.Kind != Panel && min(abs(start), abs(end), abs(start+end)/2) <= c.after.unit/2 {
			return 0
		}
		return start
	}
	return around.Add(image.Pt(along(is.Min.X-was.Min.X, is.Max.X-was.Max.X), along(is.Min.Y-was.Min.Y, is.Max.Y-was.Max.Y)))
}
