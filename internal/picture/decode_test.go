package picture_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/task"
)

func TestEveryOrientationComesOutUpright(t *testing.T) {
	jpg, png := encode(t, picture.JPEG, quadrants(201, 121)), encode(t, picture.PNG, quadrants(201, 121))
	for i, want := range [][]color.RGBA{
		{red, green, blue, black}, {green, red, black, blue}, {black, blue, green, red}, {blue, black, red, green},
		{red, blue, green, black}, {blue, red, black, green}, {black, green, blue, red}, {green, black, red, blue},
	} {
		t.Run(fmt.Sprint(i+1), func(t *testing.T) {
			block := exif(byte(i + 1))
			for _, file := range [][]byte{withSegment(jpg, 0xe1, "Exif\x00\x00"+block), withChunk(png, "eXIf", []byte(block))} {
				small, err := newProcessor().Fit(t.Context(), file, picture.Limits{MaxSide: 67})
				check(t, err)
				for _, m := range []image.Image{pixels(t, file), shown(t, small)} {
					wantQuadrants(t, m, want...)
					if size := m.Bounds().Size(); size.Y > size.X != (i >= 4) {
						t.Errorf("size %v", size)
					}
				}
			}
		})
	}
}

func TestTransparentContentStaysVisible(t *testing.T) {
	grey := color.RGBA{128, 128, 128, 255}
	for _, c := range [][3]color.RGBA{{black, black, white}, {red, blue, white}, {white, white, black}, {white, black, grey}} {
		m := image.NewNRGBA(image.Rect(0, 0, 80, 80))
		fill(m, image.Rect(10, 10, 30, 30), c[0])
		fill(m, image.Rect(50, 10, 70, 30), c[1])
		p, err := newProcessor().Prepare(t.Context(), encode(t, picture.PNG, m))
		check(t, err)
		wantQuadrants(t, shown(t, p), c[0], c[1], c[2], c[2])
	}
}

func TestSixteenBitsBecomeEight(t *testing.T) {
	m := image.NewGray16(image.Rect(0, 0, 8, 8))
	fill(m, m.Rect, color.Gray16{0x80ff})
	p, err := newProcessor().Prepare(t.Context(), encode(t, picture.PNG, m))
	check(t, err)
	if got := shown(t, p).At(3, 3); got != (color.RGBA{128, 128, 128, 255}) {
		t.Errorf("got %#v", got)
	}
}

// displayP3 is an ICC profile with those primaries and sRGB's curve.
func displayP3() string {
	tag := func(kind string, numbers ...float64) []byte {
		out := []byte(kind)
		for _, n := range numbers {
			out = be.AppendUint32(out, uint32(int32(n*65536)))
		}
		return out
	}
	curve := tag("para", 0, 3, 2.4, 1/1.055, 0.055/1.055, 1/12.92, 0.04045)
	tags := [][]byte{tag("XYZ ", 0, 0.5151, 0.2412, -0.0011), tag("XYZ ", 0, 0.2920, 0.6922, 0.0419), tag("XYZ ", 0, 0.1571, 0.0666, 0.7841), curve, curve, curve}
	head := be.AppendUint32(slices.Concat(make([]byte, 16), []byte("RGB XYZ "), make([]byte, 104)), 6)
	var body []byte
	for i, name := range strings.Fields("rXYZ gXYZ bXYZ rTRC gTRC bTRC") {
		head = be.AppendUint32(be.AppendUint32(append(head, name...), uint32(132+6*12+len(body))), uint32(len(tags[i])))
		body = append(body, tags[i]...)
	}
	return string(head) + string(body)
}

func TestDisplayP3BecomesSRGB(t *testing.T) {
	m := plain(16, 16, color.RGBA{234, 51, 35, 255}) // sRGB's red, in Display P3
	wantQuadrants(t, pixels(t, withChunk(encode(t, picture.PNG, m), "cICP", []byte{12, 13, 0, 1})), red)
	m = plain(16, 16, color.RGBA{200, 100, 80, 255})
	jpg := encode(t, picture.JPEG, m)
	wantQuadrants(t, pixels(t, withSegment(jpg, 0xe2, "ICC_PROFILE\x00\x01\x01"+displayP3())), color.RGBA{215, 93, 73, 255})
	wantQuadrants(t, pixels(t, withSegment(jpg, 0xe2, "ICC_PROFILE\x00\x01\x01"+displayP3()[:150])), m.RGBAAt(0, 0))
}

func TestFlawsThatViewersForgiveAreForgiven(t *testing.T) {
	m := quadrants(48, 32)
	jpg, png, gif := encode(t, picture.JPEG, m), encode(t, picture.PNG, m), encode(t, picture.GIF, m)
	badText := withChunk(png, "tEXt", []byte("a\x00b"))
	badText[42]++
	clipboard := slices.Concat([]byte("BM\x00\x00\x00\x00\x00\x00\x00\x00\x42\x00\x00\x00\x28\x00\x00\x00\x01\x00\x00\x00\x01\x00\x00\x00\x01\x00\x20\x00\x03"),
		make([]byte, 23), []byte("\x00\x00\xff\x00\x00\xff\x00\x00\xff\x00\x00\x00\x00\x00\xff\x00"))
	for name, file := range map[string][]byte{
		"JPEG without its closing marker": jpg[:len(jpg)-2],
		"JPEG with a broken EXIF block":   withSegment(jpg, 0xe1, "Exif\x00\x00MM\x00*\xff\xff"),
		"PNG without its closing chunk":   png[:len(png)-12],
		"PNG with a damaged comment":      badText,
		"GIF without its trailer":         gif[:len(gif)-1],
		"GIF on too small a canvas":       slices.Concat(gif[:6], []byte{1, 0, 1, 0}, gif[10:]),
		"BMP with channel masks":          clipboard,
	} {
		t.Run(name, func(t *testing.T) { wantQuadrants(t, pixels(t, file), red) })
	}
}

func TestDamageIsToldFromWhatWeLack(t *testing.T) {
	verify := func(file []byte) error { return newProcessor().Verify(t.Context(), file) }
	for _, f := range []picture.Format{picture.PNG, picture.JPEG, picture.GIF, picture.BMP, picture.TIFF} {
		file := encode(t, f, photo(96, 64))
		check(t, verify(file))
		if err := verify(file[:len(file)*2/3]); !errors.Is(err, picture.ErrCorrupt) {
			t.Errorf("%s cut short: %v", f, err)
		}
	}
	files := samples(t)
	flipped := slices.Clone(files[picture.PNG])
	flipped[len(flipped)-17]++ // in the checksum of the pixels
	scan := []byte("\xff\xda\x00\x02")
	for name, c := range map[string]struct {
		file []byte
		want error
	}{
		"altered PNG":             {flipped, picture.ErrCorrupt},
		"WebP larger than stated": {webpFile(riff("VP8X", make([]byte, 10)), losslessChunk(16000, 16000, red)), picture.ErrCorrupt},
		"arithmetic JPEG":         {bytes.Replace(files[picture.JPEG], []byte("\xff\xc0"), []byte("\xff\xc9"), 1), picture.ErrUnsupported},
		"HEIC with no decoder":    {files[picture.HEIC], picture.ErrUnsupported},
		"JPEG of endless scans":   {bytes.Replace(files[picture.JPEG], []byte("\xff\xd9"), bytes.Repeat(scan, 200), 1), picture.ErrTooLarge},
	} {
		if err := verify(c.file); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}
}

func TestADecoderThatPanicsIsNotBlamedOnTheFile(t *testing.T) {
	const minorVersion = "oops"
	image.RegisterFormat("faulty", "????ftypavif"+minorVersion, func(io.Reader) (image.Image, error) { panic("out of range") }, nil)
	d := newProcessor()
	for range 2 { // the first must give its turn back
		if err := d.Verify(t.Context(), heifHeader("avif"+minorVersion, 8, 8, 0)); !task.Panicked(err) || errors.Is(err, picture.ErrCorrupt) {
			t.Errorf("got %v", err)
		}
	}
}

func TestCallersPastTheBudgetWaitAndCanLeave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, small, large := newProcessor(), samples(t)[picture.PNG], encode(t, picture.BMP, plain(1000, 1000, red))
		release, huge := make(chan struct{}), make(chan error, 1)
		go func() { _ = firstFrame(t.Context(), d, large, func(*image.RGBA) { <-release }) }()
		synctest.Wait()
		check(t, d.Verify(t.Context(), small))

		ctx, leave := context.WithCancel(t.Context())
		for _, c := range []struct {
			ctx  context.Context
			end  func()
			want error
		}{{ctx, leave, context.Canceled}, {t.Context(), func() { close(release) }, picture.ErrCorrupt}} {
			go func() { huge <- d.Verify(c.ctx, claiming(10000, 10000)[:29]) }()
			if synctest.Wait(); len(huge) > 0 {
				t.Fatal("a picture larger than the budget did not wait to run alone")
			}
			c.end()
			if err := <-huge; !errors.Is(err, c.want) {
				t.Errorf("got %v, want %v", err, c.want)
			}
		}
	})
}

// The files are the quadrants, in codings that Go cannot write.
func TestOtherCodingsShowTheirTrueColours(t *testing.T) {
	for name, last := range map[string]color.RGBA{"cmyk.jpg": black, "progressive.jpg": black, "lossy.webp": black, "alpha.webp": white} {
		t.Run(name, func(t *testing.T) {
			file, err := os.ReadFile("testdata/" + name)
			check(t, err)
			wantQuadrants(t, pixels(t, file), red, green, blue, last)
		})
	}
}
