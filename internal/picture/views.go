package picture

import (
	"context"
	"image"
	"sort"
)

// Layout says how the pictures of [Views] relate to the original.
type Layout uint8

// The layouts.
const (
	Whole  Layout = iota // one picture
	Tiles                // a tall picture in parts, from top to bottom
	Frames               // moments of an animation, in order
)

// Views is a picture as the eyes are shown it.
type Views struct {
	Layout   Layout
	Pictures []Picture
	// Partial is set when the file goes on beyond what the views cover: more
	// pages, or frames that could not be reached.
	Partial bool
}

const (
	viewPixels = 4 << 20
	maxTiles   = 16
	tileHeight = 1500 // most models scale a longer side down
)

// Views returns a picture for the eyes, as upright PNG or JPEG files without
// metadata, each within l, at least 64 px a side and at most 4 megapixels. A
// tall picture is cut into at most 16 tiles, and an animation
// becomes at most 4 frames, or its first if playing it would pass [MemoryLimit].
func (pr *Processor) Views(ctx context.Context, data []byte, l Limits) (v Views, err error) {
	l = l.Tighten(Limits{Formats: []Format{PNG, JPEG}, MinSide: lower(64, l.MaxSide), MaxPixels: viewPixels})
	err = pr.run(ctx, data, func(e estimate) job {
		views, cost := e.stillViews, e.fit(l.largest(e.size()), l)
		if e.tall(l) {
			cost = e.tiles(l)
		}
		if e.playable() {
			if playing := e.animation(data, l); playing <= MemoryLimit {
				views, cost = e.frameViews, playing
			}
		}
		return job{cost, func() (err error) {
			v, err = views(ctx, data, l)
			return err
		}}
	})
	return v, err
}

// stillViews shows a picture's first frame or page.
func (h *header) stillViews(ctx context.Context, data []byte, l Limits) (Views, error) {
	size := l.largest(h.size())
	if h.tall(l) {
		size = h.size()
	}
	n, err := load(ctx, *h, data, size)
	if err != nil {
		return Views{}, err
	}
	if h.profile != nil {
		n.bare = nil // a profile can name a device
	}
	v, parts := Views{Partial: h.Animated || h.Paged}, []*decoded{n}
	if h.tall(l) {
		upright := n.rgba(n.size())
		v.Layout, parts = Tiles, nil
		for _, r := range tiles(upright, l.tileHeight(n.Width)) {
			parts = append(parts, n.part(upright, r))
		}
	}
	for _, part := range parts {
		p, err := part.keepOrFit(ctx, l)
		if err != nil {
			return Views{}, err
		}
		v.Pictures = append(v.Pictures, p)
	}
	return v, nil
}

// tall reports whether scaling the picture whole would cost its small print.
// A phone's screen is long too, but narrow and set in large pixels.
func (h *header) tall(l Limits) bool {
	ratio := float64(h.Height) / float64(h.Width)
	return h.Height > l.tileHeight(h.Width)*4/3 && (ratio > 2.4 || ratio > 1.8 && h.Width > 1500)
}

// tileHeight is the height up to which a tile is scaled no more than its
// width demands.
func (l Limits) tileHeight(width int) int {
	fits := sort.Search(tileHeight, func(i int) bool { return !l.holds(width, i+1) })
	return max(fits, width*3/4, 64)
}

// tiles cuts a picture at blank rows, and overlaps where there is none. Tiles
// are higher than asked only if there would be too many.
func tiles(m *image.RGBA, height int) []image.Rectangle {
	var out []image.Rectangle
	width, end := m.Rect.Dx(), m.Rect.Dy()
	for top := 0; ; {
		// Each tile but the last takes us at least four fifths of its reach on.
		rest, left := end-top, maxTiles-len(out)
		needed := ceilDiv(5*rest, 4*left+1)
		if rest <= max(height, needed) {
			return append(out, image.Rect(0, top, width, end))
		}
		reach := max(min(height, rest*2/3), needed) // no sliver is left for the last
		bottom, next := top+reach, top+reach-reach/16
		if y, ok := blankRow(m, bottom-reach/5, bottom); ok {
			bottom, next = y, y
		}
		out, top = append(out, image.Rect(0, top, width, bottom)), next
	}
}

// blankRow finds the middle of the best gap between two rows. A gap is a run
// of rows that are alike, so side bars and rules may cross it; the best has
// the fewest of those, and then the most rows.
func blankRow(m *image.RGBA, from, to int) (y int, ok bool) {
	row := func(y int) []byte { return m.Pix[y*m.Stride:][:4*m.Rect.Dx()] }
	fewest, longest := 8+m.Rect.Dx()/32, 0
	for start, end := from, from+1; end <= to; end++ {
		if end < to && differences(row(end), row(start)) == 0 {
			continue
		}
		if r, length := row(start), end-start; length >= 3 {
			if edges := differences(r[4:], r); edges < fewest || edges == fewest && length >= longest {
				y, ok, fewest, longest = start+length/2, true, edges, length
			}
		}
		start = end
	}
	return y, ok
}

// differences counts the pixels of a that differ from b's by more than the
// noise of compression.
func differences(a, b []byte) (n int) {
	for i := 0; i+4 <= len(a); i += 4 {
		for c := i; c < i+3; c++ {
			if max(a[c], b[c])-min(a[c], b[c]) > 24 {
				n++
				break
			}
		}
	}
	return n
}
