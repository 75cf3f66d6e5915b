package picture_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/picture"
)

var (
	be, le = binary.BigEndian, binary.LittleEndian

	red   = color.RGBA{255, 0, 0, 255}
	green = color.RGBA{0, 255, 0, 255}
	blue  = color.RGBA{0, 0, 255, 255}
	black = color.RGBA{0, 0, 0, 255}
	white = color.RGBA{255, 255, 255, 255}
)

// workMemory is the budget that the engine has.
const workMemory = 320 << 20

func newProcessor() *picture.Processor { return picture.NewProcessor(budget.New(workMemory)) }

func fill(m draw.Image, r image.Rectangle, c color.Color) {
	draw.Draw(m, r, image.NewUniform(c), image.Point{}, draw.Src)
}

func plain(w, h int, c color.Color) *image.RGBA {
	m := image.NewRGBA(image.Rect(0, 0, w, h))
	fill(m, m.Rect, c)
	return m
}

// quadrants is red, green, blue and black in reading order.
func quadrants(w, h int) *image.RGBA {
	m := plain(w, h, black)
	fill(m, image.Rect(0, 0, w/2, h/2), red)
	fill(m, image.Rect(w/2, 0, w, h/2), green)
	fill(m, image.Rect(0, h/2, w/2, h), blue)
	return m
}

// photo has soft shapes under grain.
func photo(w, h int) *image.RGBA {
	m, rng := image.NewRGBA(image.Rect(0, 0, w, h)), rand.New(rand.NewPCG(1, 2))
	for y := range h {
		for x := range w {
			v := uint8(120+80*math.Sin(float64(x)/31)*math.Cos(float64(y)/47)) + uint8(rng.IntN(16))
			m.SetRGBA(x, y, color.RGBA{v, v/2 + uint8(100*y/h), v/2 + uint8(100*x/w), 255})
		}
	}
	return m
}

// page has lines of glyphs, 12 rows in every 20, beside a side bar.
func page(w, h int) *image.RGBA {
	m, rng := plain(w, h, white), rand.New(rand.NewPCG(3, 4))
	fill(m, image.Rect(0, 0, 8, h), blue)
	for top := 0; top < h; top += 20 {
		for left := 16; left < w; left += 8 {
			glyph := uint64(1+rng.IntN(40)) * 0x9e3779b97f4a7c15
			for bit := range 60 {
				if glyph>>bit&1 != 0 {
					m.SetRGBA(left+bit%5, top+bit/5, black)
				}
			}
		}
	}
	return m
}

func encode(t testing.TB, f picture.Format, m image.Image) []byte {
	t.Helper()
	var out bytes.Buffer
	check(t, map[picture.Format]func(io.Writer, image.Image) error{
		picture.PNG:  (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode,
		picture.JPEG: func(w io.Writer, m image.Image) error { return jpeg.Encode(w, m, &jpeg.Options{Quality: 90}) },
		picture.GIF:  func(w io.Writer, m image.Image) error { return gif.Encode(w, m, nil) },
		picture.BMP:  bmp.Encode,
		picture.TIFF: func(w io.Writer, m image.Image) error { return tiff.Encode(w, m, nil) },
	}[f](&out, m))
	return out.Bytes()
}

// withChunk puts a chunk after a PNG's header.
func withChunk(file []byte, name string, body []byte) []byte {
	return slices.Concat(file[:33], chunk(name, body), file[33:])
}

func chunk(name string, body []byte) []byte {
	named := append([]byte(name), body...)
	return slices.Concat(be.AppendUint32(nil, uint32(len(body))), named, be.AppendUint32(nil, crc32.ChecksumIEEE(named)))
}

// claiming is the start of a PNG of any size.
func claiming(w, h uint32) []byte {
	return slices.Concat([]byte("\x89PNG\r\n\x1a\n"), chunk("IHDR", append(be.AppendUint32(be.AppendUint32(nil, w), h), 8, 2, 0, 0, 0)))
}

// withSegment puts a segment at the start of a JPEG.
func withSegment(file []byte, marker byte, body string) []byte {
	return slices.Concat(file[:2], be.AppendUint16([]byte{0xff, marker}, uint16(len(body)+2)), []byte(body), file[2:])
}

const secret = "51.5007N 0.1246W"

// exif holds an orientation, and the secret.
func exif(orientation byte) string {
	return "MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(orientation) + "\x00\x00\x00\x00\x00\x00" + secret
}

func riff(name string, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return slices.Concat(le.AppendUint32([]byte(name), uint32(len(body))), body, make([]byte, len(body)%2))
}

func webpFile(chunks ...[]byte) []byte { return riff("RIFF", []byte("WEBP"), slices.Concat(chunks...)) }

func u24(ns ...int) (b []byte) {
	for _, n := range ns {
		b = append(b, byte(n), byte(n>>8), byte(n>>16))
	}
	return b
}

// losslessChunk is one colour throughout, so each code has a single symbol.
func losslessChunk(w, h int, c color.RGBA) []byte {
	out, n := make([]byte, 16), 0
	put := func(v, bits int) {
		for i := range bits {
			out[n/8] |= byte(v>>i&1) << (n % 8)
			n++
		}
	}
	put(0x2f, 8)
	put((w-1)|(h-1)<<14, 32+3)
	for _, symbol := range []uint8{c.G, c.R, c.B, c.A, 0} {
		put(0b101|int(symbol)<<3, 11)
	}
	return riff("VP8L", out)
}

func box(name string, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return slices.Concat(be.AppendUint32(nil, uint32(8+len(body))), []byte(name), body)
}

// heifHeader has a thumbnail, and then a primary picture turned so many times.
func heifHeader(brands string, w, h uint32, turns byte) []byte {
	size := func(w, h uint32) []byte { return box("ispe", be.AppendUint32(be.AppendUint32(make([]byte, 4), w), h)) }
	return slices.Concat(box("ftyp", []byte(brands)), box("meta", make([]byte, 4),
		box("pitm", []byte{0, 0, 0, 0, 0, 2}),
		box("iprp",
			box("ipco", size(32, 24), size(w, h), box("irot", []byte{turns})),
			box("ipma", []byte{0, 0, 0, 0, 0, 0, 0, 2, 0, 1, 1, 1, 0, 2, 2, 2, 0x83}))))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// shown decodes a result with the standard library, and holds its Info to it.
func shown(t testing.TB, p picture.Picture) image.Image {
	t.Helper()
	m, format, err := image.Decode(bytes.NewReader(p.Data))
	check(t, err)
	want := picture.Info{Format: picture.Format(format), Width: m.Bounds().Dx(), Height: m.Bounds().Dy(), Bytes: len(p.Data)}
	if p.Info != want {
		t.Fatalf("Info is %+v, but the file is %+v", p.Info, want)
	}
	return m
}

func pixels(t testing.TB, file []byte) (out *image.RGBA) {
	t.Helper()
	check(t, firstFrame(t.Context(), newProcessor(), file, func(m *image.RGBA) {
		out = image.NewRGBA(m.Bounds())
		draw.Draw(out, out.Rect, m, image.Point{}, draw.Src)
	}))
	return out
}

func firstFrame(ctx context.Context, p *picture.Processor, file []byte, use func(*image.RGBA)) error {
	_, err := p.Frames(ctx, file, func(_ int, m *image.RGBA) bool { use(m); return false })
	return err
}

func near(a, b color.Color, tolerance uint8) bool {
	p, q := color.RGBAModel.Convert(a).(color.RGBA), color.RGBAModel.Convert(b).(color.RGBA)
	apart := func(a, b uint8) uint8 { return max(a, b) - min(a, b) }
	return max(apart(p.R, q.R), apart(p.G, q.G), apart(p.B, q.B), apart(p.A, q.A)) <= tolerance
}

// wantQuadrants checks the middle of each quadrant, in reading order.
func wantQuadrants(t testing.TB, m image.Image, want ...color.RGBA) {
	t.Helper()
	size := m.Bounds().Size()
	for i, c := range want {
		if got := m.At((1+i%2*2)*size.X/4, (1+i/2*2)*size.Y/4); !near(got, c, 6) {
			t.Errorf("quadrant %d is %v, want %v", i, got, c)
		}
	}
}
