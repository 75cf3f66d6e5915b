package main

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	xdraw "golang.org/x/image/draw"

	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
)

func newRandom(seed, stream uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, stream)) }

// prose returns text with the line breaks and quotes of a coding conversation.
func prose(r *rand.Rand, size int) string {
	words := strings.Fields(`the handler returns an error when its config is missing so we "retry" it with func(ctx) { x := 1 } and log that`)
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(words[r.IntN(len(words))])
		text.WriteByte("         \n"[r.IntN(10)])
	}
	return text.String()
}

// A load is the size of a request.
type load struct{ turns, pictures int }

var (
	tiny    = load{}
	history = load{turns: 40}
	usual   = load{turns: 40, pictures: 10}
)

// request returns a client's request: 5 KB a turn, and screenshots of 608 KB.
func (b *bench) request(wire, model string, l load, turns ...fake.Option) (path string, body []byte) {
	r := newRandom(b.seed, 2)
	turns = append(turns, fake.User(fake.Text(prose(r, 900))))
	for i := range l.turns {
		parts := []fake.Part{fake.Text(prose(r, 2400))}
		if i%(l.turns/max(l.pictures, 1)) == 0 && l.pictures > 0 {
			parts = append(parts, fake.Image(fake.Noisy(600, 338, uint32(b.seed)+uint32(i))))
		}
		turns = append(turns, fake.Assistant(fake.Text(prose(r, 2400))), fake.User(parts...))
	}
	return fake.Request(wire, model, turns...)
}

// photo returns layers of smooth noise, which compress about as a photograph does.
func photo(seed uint64, width, height int) *image.RGBA {
	r := newRandom(seed, 3)
	var img *image.RGBA
	for _, shrink := range []int{256, 64, 16, 4, 1} {
		next := image.NewRGBA(image.Rect(0, 0, max(width/shrink, 1), max(height/shrink, 1)))
		if img == nil {
			for i := range next.Pix {
				next.Pix[i] = uint8(40+r.IntN(176)) | uint8(i%4/3*255)
			}
		} else {
			xdraw.ApproxBiLinear.Scale(next, next.Rect, img, img.Rect, draw.Src, nil)
		}
		for i, amount := 0, min(4+4*shrink, 30); i < len(next.Pix); i += 4 {
			grain := r.IntN(2*amount+1) - amount
			for c := range 3 {
				next.Pix[i+c] = uint8(min(max(int(next.Pix[i+c])+grain, 0), 255))
			}
		}
		img = next
	}
	return img
}

func photoJPEG(seed uint64, width, height int) []byte {
	var file bytes.Buffer
	check(jpeg.Encode(&file, photo(seed, width, height), &jpeg.Options{Quality: 90}))
	return file.Bytes()
}

// screenshot fills a screen with samples side by side, and returns their text.
// With a photograph in its corner it compresses as real screens do.
func screenshot(seed uint64, width, height int, withPhoto bool) (file []byte, text string) {
	screen := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(screen, screen.Rect, image.White, image.Point{}, draw.Src)
	kinds := sample.Kinds()
	for at, rowHeight, i := (image.Point{}), 0, 0; ; i++ {
		s := sample.New(kinds[i%len(kinds)], seed+uint64(i))
		window := must(png.Decode(bytes.NewReader(s.PNG)))
		size := window.Bounds().Size()
		if at.X+size.X > width {
			at, rowHeight = image.Pt(0, at.Y+rowHeight), 0
		}
		if at.Y+size.Y > height {
			break
		}
		draw.Draw(screen, window.Bounds().Add(at), window, image.Point{}, draw.Src)
		at.X, rowHeight, text = at.X+size.X, max(rowHeight, size.Y), text+s.Text+"\n"
	}
	if withPhoto {
		corner := photo(seed, width/4, height/4)
		draw.Draw(screen, corner.Rect.Add(image.Pt(width*3/4, height*3/4)), corner, image.Point{}, draw.Src)
	}
	var out bytes.Buffer
	check(png.Encode(&out, screen))
	return out.Bytes(), text
}

func (b *bench) file(name string, data []byte) string {
	path := filepath.Join(b.dir, name)
	check(os.WriteFile(path, data, 0o600))
	return path
}

// settings returns a file with a blind and a sighted model at an upstream, and
// eyes at another address. OCR is off, since it would reject what those eyes make up.
func settings(upstream, eyes, first string) string {
	return fmt.Sprintf(`%s
default_provider = "main"
[providers.main]
base_url = %q
api_key = "bench-key"
models.blind.vision = false
models.sighted.vision = true
[providers.eyes]
base_url = %q
api_key = "bench-key"
vision = true
[eyes]
models = ["eyes/looker"]
ocr = false
`, first, upstream, eyes)
}
