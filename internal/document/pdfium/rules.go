package pdfium

import "github.com/lendeye/lendeye/internal/document/pagelayout"

// thin is the most, in points, that a line is thick.
const thin = 2.5

// addRules adds the lines and shading of a path, which may draw a box, a shaded
// cell or a whole grid.
func (f *File) addRules(p *Page, path uint64, segments int, m matrix) {
	const mostSegments, mostShapes, mostRules = 2000, 3000, 20_000 // more are a drawing, and slow to read
	if segments > mostSegments || len(p.Shapes) > mostShapes || len(p.Rules)+len(p.Shades) > mostRules {
		return
	}
	outlines := f.outlines(path, segments, f.matrixOf(path).then(m))
	f.call("FPDFPath_GetDrawMode", path, f.scratch, f.scratch+4)
	isStroked := f.whole(1) != 0
	f.call("FPDFPageObj_GetFillColor", path, f.scratch, f.scratch+4, f.scratch+8, f.scratch+12)
	color := f.whole(0)<<16 | f.whole(1)<<8 | f.whole(2)
	for _, edges := range outlines {
		var box Box
		for _, edge := range edges {
			box = box.Union(edge)
		}
		switch {
		case isStroked:
			p.Rules = append(p.Rules, edges...)
		case min(box.Width(), box.Height()) <= thin:
			p.Rules = append(p.Rules, box)
		case color != 0xFFFFFF:
			p.Shades = append(p.Shades, pagelayout.Shade{Box: box, Color: color})
		}
	}
}

// outlines returns the upright and level edges of each part of a path, or nothing
// if it bends more than a box with round corners.
func (f *File) outlines(path uint64, segments int, m matrix) (outlines [][]Box) {
	const line, move, mostBends = 0, 2, 4 * 3
	var lastX, lastY float64
	bends, isNew := 0, true
	for i := range segments {
		segment := f.call("FPDFPath_GetPathSegment", path, uint64(i))
		f.call("FPDFPathSegment_GetPoint", segment, f.scratch, f.scratch+4)
		x, y := f.result(0), f.result(1)
		edge := m.box(lastX, lastY, x, y)
		switch kind := f.call("FPDFPathSegment_GetType", segment); {
		case kind == move:
			isNew = true
		case kind != line || min(edge.Width(), edge.Height()) > 0.5:
			if bends++; bends > mostBends {
				return nil
			}
		case isNew:
			outlines, isNew = append(outlines, []Box{edge}), false
		default:
			outlines[len(outlines)-1] = append(outlines[len(outlines)-1], edge)
		}
		lastX, lastY = x, y
	}
	return outlines
}
