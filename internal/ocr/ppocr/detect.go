package ppocr

import (
	"context"
	"image"
	"slices"

	"github.com/lendeye/lendeye/internal/ocr/worker"
	"github.com/lendeye/lendeye/internal/picture/resample"
)

const (
	// tileSide bounds the worker's memory. Each tile is seen with a margin of its neighbours.
	tileSide, tileMargin = 512, 24
	// inCore is the least likelihood of a core's pixels, out of 255. It is the makers' own, as
	// are leastLikelihood and unclip.
	inCore = 51
)

// A run is a stretch of one row of pixels that the detector takes for text.
type run struct {
	y, start, end int
	likelihood    int // summed
}

// detect returns the cores of the lines in a picture. It skips the parts that are plain or known.
func (r *reader) detect(ctx context.Context, page resample.Plane, known func(x, y int) bool) ([]core, error) {
	var tiles []image.Rectangle
	across, down := ceilDiv(page.Width, tileSide), ceilDiv(page.Height, tileSide)
	for y := range down {
		for x := range across {
			tiles = append(tiles, image.Rect(x*page.Width/across, y*page.Height/down, (x+1)*page.Width/across, (y+1)*page.Height/down))
		}
	}
	runs := make([][]run, len(tiles))
	err := r.each(ctx, len(tiles), func(ctx context.Context, i int) (err error) {
		runs[i], err = r.detectIn(ctx, page, content(page, tiles[i], known))
		return err
	})
	return coresOf(slices.Concat(runs...)), err
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// content returns the part of a tile that is neither plain nor known, with a margin.
func content(page resample.Plane, tile image.Rectangle, known func(x, y int) bool) (found image.Rectangle) {
	const contrast, margin = 12, 20
	n := page.Channels
	for y := max(tile.Min.Y, 1); y < tile.Max.Y; y++ {
		row, above := page.Row(y), page.Row(y-1)
		from, to := max(tile.Min.X, 1)*n, tile.Max.X*n
		// Letters have corners, which rules and the edges of panes lack along their length.
		corner := func(i int) bool {
			return abs(int(row[i])-int(row[i-n])-int(above[i])+int(above[i-n])) > contrast && !known(i/n, y)
		}
		if string(row[from-n:to]) == string(above[from-n:to]) {
			continue
		}
		for from < to && !corner(from) {
			from++
		}
		for from < to && !corner(to-1) {
			to--
		}
		if from < to {
			found = found.Union(image.Rect(from/n, y, (to-1)/n+1, y+1))
		}
	}
	if found.Empty() {
		return found
	}
	return found.Inset(-margin).Intersect(tile)
}

func abs(n int) int { return max(n, -n) }

// detectIn returns the runs in a part of the picture. The detector also sees what is around it.
func (r *reader) detectIn(ctx context.Context, page resample.Plane, part image.Rectangle) (runs []run, _ error) {
	if part.Empty() {
		return nil, nil
	}
	seen := part.Inset(-tileMargin).Intersect(image.Rect(0, 0, page.Width, page.Height).Inset(-8))
	size := image.Pt(ceilDiv(seen.Dx(), worker.TileStep), ceilDiv(seen.Dy(), worker.TileStep)).Mul(worker.TileStep)
	likelihood, err := r.networks.Detect(ctx, padded(page, image.Rectangle{seen.Min, seen.Min.Add(size)}))
	if err != nil {
		return nil, err
	}
	for y := part.Min.Y; y < part.Max.Y; y++ {
		row := likelihood[(y-seen.Min.Y)*size.X+part.Min.X-seen.Min.X:][:part.Dx()]
		for x := 0; x < len(row); x++ {
			found := run{y: y, start: part.Min.X + x}
			for ; x < len(row) && row[x] > inCore; x++ {
				found.likelihood += int(row[x])
			}
			if found.end = part.Min.X + x; found.end > found.start {
				runs = append(runs, found)
			}
		}
	}
	return runs, nil
}

// padded copies a rectangle of a picture, whose edge stands in for what lies beyond it.
func padded(page resample.Plane, r image.Rectangle) resample.Plane {
	out, n := resample.NewPlane(r.Dx(), r.Dy(), page.Channels), page.Channels
	left, right := max(r.Min.X, 0), min(r.Max.X, page.Width)
	for y := range out.Height {
		from, to := page.Row(min(max(r.Min.Y+y, 0), page.Height-1)), out.Row(y)
		copy(to[(left-r.Min.X)*n:], from[left*n:right*n])
		for x := r.Min.X; x < left; x++ {
			copy(to[(x-r.Min.X)*n:], from[:n])
		}
		for x := right; x < r.Max.X; x++ {
			copy(to[(x-r.Min.X)*n:], from[len(from)-n:])
		}
	}
	return out
}
