// Package measure tells what a screenshot shows from its pixels alone: boxes, colours,
// controls, drawn marks and connectors, and how two screenshots differ. It reports what is there, and guesses at no purpose.
// It does no I/O, and its results depend on its input alone.
package measure

import (
	"cmp"
	"image"
	"math"
	"slices"
)

// Version is raised whenever a picture may measure differently.
const Version = 2

// A Word is one that OCR has read, and its place.
type Word struct {
	Box  image.Rectangle
	Text string
}

// A Scene is what was measured in a picture.
type Scene struct {
	// Background is the flat colour behind the rest. A photo has none.
	Background *Colour `json:"background,omitzero"`
	// Lossy means that flat areas have the noise of compression, so that colours are less exact.
	Lossy bool `json:"lossy,omitzero"`
	// Elements are in order from top to bottom.
	Elements []Element `json:"elements,omitzero"`
}

// Scaled returns the scene with its places multiplied.
func (s Scene) Scaled(by float64) Scene {
	times := func(n int) int { return int(math.Round(float64(n) * by)) }
	scaled := func(b Box) *Box {
		return &Box{image.Rect(times(b.Min.X), times(b.Min.Y), times(b.Max.X), times(b.Max.Y))}
	}
	s.Elements = slices.Clone(s.Elements)
	for i := range s.Elements {
		e := &s.Elements[i]
		if e.Box, e.Radius = *scaled(e.Box), times(e.Radius); e.Kind == Connector {
			e.From, e.To = scaled(*e.From), scaled(*e.To)
		}
	}
	return s
}

// A screen is a picture that is being measured.
type screen struct {
	*image.RGBA
	// unit is the height of its usual text, which stands for its scale factor.
	unit int
	// lossy means that its flat areas have the noise of compression or dithering.
	lossy bool
}

// Picture measures an opaque picture whose top left is at 0, 0. Each line holds one or more words that
// stand side by side. Compressed means that it is known to have been a JPEG; that is often seen anyway.
func Picture(img *image.RGBA, lines [][]Word, compressed bool) Scene {
	s := screen{RGBA: img, unit: unitOf(lines), lossy: compressed || isLossy(img)}
	// A noisy picture is searched again for faint boxes, and for small ones that the noise breaks up.
	tolerance, further := 2, []int(nil)
	if s.lossy {
		tolerance, further = 9, []int{4, 26}
	}
	regions := s.regions(tolerance)
	ground, flat := s.ground(regions)
	outlines, arrows := s.marks(lines, flat)
	scene := Scene{Lossy: s.lossy}
	var blobs []region
	var boxes, controls []Element
	if flat {
		scene.Background, blobs, boxes = &ground.colour, s.blobs(regions), s.boxes(regions)
		for _, tolerance := range further {
			boxes = append(boxes, s.boxes(s.regions(tolerance))...)
		}
		controls = s.controls(blobs, lines)
		boxes = s.tidy(boxes, slices.Concat(controls, outlines), lines)
	}
	for i := range boxes {
		boxes[i].Radius = s.radius(boxes[i])
	}
	texts := s.texts(lines, boxes, controls)
	scene.Elements = slices.Concat(boxes, controls, texts, s.aim(outlines, arrows, texts, boxes), s.connectors(blobs, boxes, texts))
	slices.SortStableFunc(scene.Elements, func(a, b Element) int {
		return cmp.Or(a.Box.Min.Y-b.Box.Min.Y, a.Box.Min.X-b.Box.Min.X)
	})
	return scene
}

func unitOf(lines [][]Word) int {
	var heights []int
	for _, line := range lines {
		heights = append(heights, line[0].Box.Dy())
	}
	return usualHeight(heights)
}

func usualHeight(heights []int) int {
	if len(heights) == 0 {
		return 14
	}
	return max(median(heights), 9)
}

// isLossy reports whether faint noise lies beside the picture's edges, where a drawn picture is flat.
func isLossy(img *image.RGBA) bool {
	s, noisy, edges := screen{RGBA: img}, 0, 0
	for y := 1; y < img.Rect.Dy()-4; y += 1 + img.Rect.Dy()/200 {
		for x := range img.Rect.Dx() {
			if s.at(x, y-1) == s.at(x, y) || s.at(x, y-1).distance(s.at(x, y)) < 60 {
				continue
			}
			// Two pixels that are nearly the same, a little below an edge.
			switch a, b := s.at(x, y+3), s.at(x, y+4); {
			case a == b:
				edges++
			case a.distance(b) <= 6:
				noisy, edges = noisy+1, edges+1
			}
		}
	}
	return 4*noisy > edges
}

// at returns a pixel, or the nearest if it is outside the picture.
func (s screen) at(x, y int) Colour {
	p := s.Pix[min(max(y, 0), s.Rect.Max.Y-1)*s.Stride+4*min(max(x, 0), s.Rect.Max.X-1):]
	return Colour{p[0], p[1], p[2]}
}

func median(values []int) int { return slices.Sorted(slices.Values(values))[len(values)/2] }

func abs(n int) int { return max(n, -n) }

func area(r image.Rectangle) int { return r.Dx() * r.Dy() }

func centre(r image.Rectangle) image.Point { return r.Min.Add(r.Max).Div(2) }

// mostlyIn reports whether most of a lies in b.
func mostlyIn(a, b image.Rectangle) bool { return 10*area(a.Intersect(b)) >= 7*area(a) && !a.Empty() }

// alike reports whether each edge of two rectangles is within some pixels.
func alike(a, b image.Rectangle, within int) bool {
	return max(abs(a.Min.X-b.Min.X), abs(a.Min.Y-b.Min.Y), abs(a.Max.X-b.Max.X), abs(a.Max.Y-b.Max.Y)) <= within
}

// gap is the distance between two rectangles, along the axis on which it is greater. It is negative if they overlap.
func gap(a, b image.Rectangle) int {
	return max(a.Min.X-b.Max.X, b.Min.X-a.Max.X, a.Min.Y-b.Max.Y, b.Min.Y-a.Max.Y)
}
