package picture

import (
	"bytes"
	"image"
	"image/png"
	"iter"
	"slices"
)

// apngFrames yields the frames of an animated PNG. Its still picture is one of them only if
// a frame control chunk comes before it.
func apngFrames(data []byte) iter.Seq[frame] {
	return func(yield func(frame) bool) {
		s := inMemory(data)
		var f apngFrame
		for name, body := range pngChunks(s) {
			switch name {
			case "IHDR":
				f.depth = cut(data, span{body.start + 8, body.end})
			case "PLTE":
				f.palette = cut(data, span{body.start - 8, body.end + 4})
			case "tRNS":
				f.transparency = cut(data, span{body.start - 8, body.end + 4})
			case "fcTL":
				if f.pixels != nil && !yield(f.frame(s)) {
					return
				}
				f.control, f.pixels = body, nil
			case "fdAT":
				body.start += 4 // a sequence number
				fallthrough
			case "IDAT":
				if f.control.len() > 0 {
					f.pixels = append(f.pixels, cut(data, body))
				}
			}
		}
		if f.pixels != nil {
			yield(f.frame(s))
		}
	}
}

// An apngFrame is the parts of the file that make one frame.
type apngFrame struct {
	depth                 []byte // the header after the size
	palette, transparency []byte // whole chunks
	control               span
	pixels                [][]byte
}

// frame hands the parts to the standard decoder as a file of their own.
func (f apngFrame) frame(s *source) frame {
	at := f.control.start
	size, corner := image.Pt(s.be32(at+4), s.be32(at+8)), image.Pt(s.be32(at+12), s.be32(at+16))
	size = image.Pt(min(size.X, 1<<30), min(size.Y, 1<<30)) // so that its area is no negative number
	header := slices.Clone(s.at(at+4, 8))
	cost := 8 * pixels(size)
	for _, part := range f.pixels {
		cost += 2 * int64(len(part))
	}
	return frame{
		bounds: image.Rectangle{corner, corner.Add(size)}, cost: cost,
		clear: s.u8(at+24) == 1, restore: s.u8(at+24) == 2, blend: s.u8(at+25) == 1,
		decode: func() (image.Image, error) {
			file := slices.Concat(appendPNGChunk([]byte(pngMagic), "IHDR", header, f.depth), f.palette, f.transparency)
			img, err := png.Decode(bytes.NewReader(appendPNGChunk(appendPNGChunk(file, "IDAT", f.pixels...), "IEND")))
			if err != nil {
				return nil, corrupt(PNG, err)
			}
			return struct{ image.Image }{img}, nil // a palette here may have any alpha, unlike a GIF's
		},
	}
}
