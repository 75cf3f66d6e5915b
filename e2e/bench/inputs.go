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

// A load is the size of a request: turns of 5 KB, and pictures spread over them.
type load struct {
	turns, pictures int
	picture         func(seed uint64, i int) []byte
}

var (
	tiny    = load{}
	history = load{turns: 40}
	usual   = load{40, 10, noisy}
	loop    = load{40, 10, frame}
	icons   = load{40, 2000, icon}
)

func (l load) times(n float64) load {
	return load{int(n * float64(l.turns)), int(n * float64(l.pictures)), l.picture}
}

const screenshotBytes = 608_000

func noisy(seed uint64, i int) []byte { return fake.Noisy(600, 338, uint32(seed)+uint32(i)) }
func icon(seed uint64, i int) []byte  { return fake.Noisy(32, 8, uint32(seed)+uint32(i)) }

// frame returns one of a run of screenshots that each move a button, filled up to a usual file's size.
func frame(seed uint64, i int) []byte {
	page := sample.NewPage(seed)
	page.Lower = i
	file := page.PNG()
	return append(file, noisy(seed, i)[:screenshotBytes-len(file)]...)
}

// request returns a client's request.
func (b *bench) request(wire, model string, l load, turns ...fake.Option) (path string, body []byte) {
	r := newRandom(b.seed, 2)
	turns = append(turns, fake.User(fake.Text(prose(r, 900))))
	for turn, shown := 0, 0; turn < l.turns; turn++ {
		parts := []fake.Part{fake.Text(prose(r, 2400))}
		for ; shown*l.turns < (turn+1)*l.pictures; shown++ {
			parts = append(parts, fake.Image(l.picture(b.seed, shown)))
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
