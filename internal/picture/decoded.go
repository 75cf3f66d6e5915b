package picture

import (
	"context"
	"image"
	"image/color"
	"image/draw"
	"slices"

	"github.com/lendeye/lendeye/internal/picture/resample"
)

// decoded is a decoded picture, opaque and in 8 bits but otherwise as stored.
// Turning it and correcting its colours wait until it has been made small.
type decoded struct {
	header
	planes  []resample.Plane // one of RGBA, or Y, Cb and Cr
	colours *gamut           // nil for sRGB
	lossy   bool             // its flat areas need not be exactly flat
	bare    []byte           // the file without metadata, if that shows the same everywhere
}

func (h *header) size() image.Point { return image.Pt(h.Width, h.Height) }

// load decodes a picture with enough detail to show it at a size.
func load(ctx context.Context, h header, data []byte, size image.Point) (*decoded, error) {
	n := &decoded{header: h}
	img, err := n.decode(ctx, data, h.orientation.size(size))
	if err != nil {
		return nil, err
	}
	if img != nil {
		n.load(img)
	}
	n.colours = h.gamut(data)
	return n, nil
}

// verify decodes as little as proves a picture sound.
func (h *header) verify(ctx context.Context, data []byte) error {
	if !h.framed() {
		_, err := (&decoded{header: *h}).decode(ctx, data, image.Pt(1, 1))
		return err
	}
	frames, _, err := h.frames(data, 1)
	if err == nil {
		_, err = frames[0].decode()
	}
	return err
}

// decode returns the stored pixels, or nil if it has set n.planes itself.
func (n *decoded) decode(ctx context.Context, data []byte, want image.Point) (img image.Image, err error) {
	switch {
	case n.framed():
		img, err = n.firstFrame(ctx, data)
	case n.isHEIF():
		n.lossy = true
		img, err = n.decodeHEIF(data)
	case n.Format == PNG:
		n.bare = barePNG(data)
		img, err = decodePNG(ctx, n.bare)
	case n.Format == JPEG:
		img, err = n.decodeJPEG(ctx, data, want)
	case n.Format == WebP:
		for name := range riffChunks(inMemory(data), span{12, len(data)}) {
			n.lossy = n.lossy || name == "VP8 "
		}
		img, err = decodeWebP(data, span{12, len(data)}, n.stored)
	case n.Format == TIFF:
		img, err = decodeTIFF(data, n.stored)
	default:
		img, err = decodeBMP(data)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return img, err
}

// load takes over a decoder's pixels.
func (n *decoded) load(img image.Image) {
	var rgba *image.RGBA
	switch m := img.(type) {
	case *image.YCbCr, *image.Gray:
		n.planes = planesOf(m)
		return
	case *image.RGBA:
		rgba = m
	case *image.NRGBA:
		rgba = premultiply(m, n.Format == BMP)
	case *image.Paletted:
		rgba = image.NewRGBA(m.Rect)
		drawFrame(rgba, m.Rect, m, draw.Src)
	default: // 16 bits and CMYK, which not every reader of files gets right
		n.bare, rgba = nil, narrow(m)
	}
	if !opaque(rgba) {
		n.bare = nil
		flatten(rgba)
	}
	n.planes = planesOf(rgba)
}

// narrow converts a picture to RGBA, in its own memory where that is large enough.
func narrow(img image.Image) *image.RGBA {
	size := img.Bounds().Size()
	out := &image.RGBA{Stride: 4 * size.X, Rect: image.Rectangle{Max: size}}
	switch m := img.(type) {
	case *image.RGBA64:
		out.Pix = m.Pix
	case *image.NRGBA64:
		out.Pix = m.Pix
	case *image.CMYK:
		out.Pix = m.Pix
	default:
		out.Pix = make([]byte, 4*area(size))
	}
	out.Pix = out.Pix[:4*area(size)]
	// A row is written no further on than where it was read.
	row := image.NewRGBA(image.Rect(0, 0, size.X, 1))
	for y := range size.Y {
		draw.Draw(row, row.Rect, img, image.Pt(0, y), draw.Src)
		copy(out.Pix[y*out.Stride:], row.Pix)
	}
	return out
}

// part returns a region of the upright pixels that n.rgba gave.
func (n *decoded) part(upright *image.RGBA, r image.Rectangle) *decoded {
	sub := upright.SubImage(r)
	size := sub.Bounds().Size()
	info := Info{Format: n.Format, Width: size.X, Height: size.Y}
	return &decoded{header: header{Info: info, stored: size}, planes: planesOf(sub), lossy: n.lossy}
}

// rgba returns the upright picture at a size. It may share n's pixels.
func (n *decoded) rgba(size image.Point) *image.RGBA {
	stored := n.orientation.size(size)
	var p resample.Plane
	if len(n.planes) == 1 {
		p = resample.Resize(n.planes[0], stored.X, stored.Y)
	} else {
		p = planesOf(coding{}.toRGBA(n.planes, stored))[0]
	}
	if n.colours != nil {
		if &p.Pix[0] == &n.planes[0].Pix[0] {
			p.Pix = slices.Clone(p.Pix)
		}
		n.colours.toSRGB(p)
	}
	p = n.orientation.apply(p)
	return &image.RGBA{Pix: p.Pix, Stride: p.Stride, Rect: image.Rectangle{Max: size}}
}

// forJPEG is like rgba, but spares a JPEG the way through RGB and back.
func (n *decoded) forJPEG(size image.Point) image.Image {
	if len(n.planes) == 1 || n.colours != nil {
		return n.rgba(size)
	}
	stored := n.orientation.size(size)
	plane := func(i, step int) resample.Plane {
		return n.orientation.apply(resample.Resize(n.planes[i], ceilDiv(stored.X, step), ceilDiv(stored.Y, step)))
	}
	y, cb, cr := plane(0, 1), plane(1, 2), plane(2, 2)
	return &image.YCbCr{
		Y: y.Pix, Cb: cb.Pix, Cr: cr.Pix, YStride: y.Stride, CStride: cb.Stride,
		SubsampleRatio: image.YCbCrSubsampleRatio420, Rect: image.Rectangle{Max: size},
	}
}

// isPhoto tells photos from screenshots and drawings, which have flat areas.
func (n *decoded) isPhoto() bool {
	p := n.planes[0]
	if n.Format == JPEG || p.Width*p.Height < 256*256 || p.Width < 8 {
		return n.Format == JPEG
	}
	var flat, all int
	for y := 0; y < p.Height; y += 1 + p.Height/64 {
		for x := 0; x+8 <= p.Width; x += 8 + p.Width/64 {
			run := p.Pix[y*p.Stride+x*p.Channels:][:8*p.Channels]
			if all++; string(run[p.Channels:]) == string(run[:7*p.Channels]) {
				flat++
			}
		}
	}
	if n.lossy { // compression flattens a photo's sky too
		return flat*10 < all*6
	}
	return flat*10 < all
}

// planesOf views an RGBA, grey or YCbCr picture as planes.
func planesOf(img image.Image) []resample.Plane {
	w, h := img.Bounds().Dx(), img.Bounds().Dy()
	switch m := img.(type) {
	case *image.Gray:
		return withChroma([]resample.Plane{{Pix: m.Pix, Stride: m.Stride, Width: w, Height: h, Channels: 1}})
	case *image.YCbCr:
		step := [...]image.Point{
			image.YCbCrSubsampleRatio444: {1, 1}, image.YCbCrSubsampleRatio422: {2, 1},
			image.YCbCrSubsampleRatio420: {2, 2}, image.YCbCrSubsampleRatio440: {1, 2},
			image.YCbCrSubsampleRatio411: {4, 1}, image.YCbCrSubsampleRatio410: {4, 2},
		}[m.SubsampleRatio]
		return []resample.Plane{
			{Pix: m.Y, Stride: m.YStride, Width: w, Height: h, Channels: 1},
			resample.Subsampled(m.Cb, m.CStride, m.Rect.Size(), step),
			resample.Subsampled(m.Cr, m.CStride, m.Rect.Size(), step),
		}
	}
	m := img.(*image.RGBA)
	return []resample.Plane{{Pix: m.Pix, Stride: m.Stride, Width: w, Height: h, Channels: 4}}
}

// withChroma gives a lone Y plane the Cb and Cr of grey.
func withChroma(planes []resample.Plane) []resample.Plane {
	neutral := resample.Plane{Pix: []byte{128}, Stride: 1, Width: 1, Height: 1, Channels: 1}
	return append(planes, neutral, neutral)[:3]
}

// packPalette returns each colour as the four bytes of an RGBA pixel.
func packPalette(palette color.Palette) (packed [256]uint32) {
	for i, c := range palette[:min(len(palette), len(packed))] {
		r, g, b, a := c.RGBA()
		packed[i] = r>>8 | g>>8<<8 | b>>8<<16 | a>>8<<24
	}
	return packed
}
