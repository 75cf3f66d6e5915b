package picture_test

import (
	"bytes"
	"errors"
	"image"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/picture"
)

func fit(t *testing.T, file []byte, l picture.Limits) picture.Picture {
	t.Helper()
	p, err := newProcessor().Fit(t.Context(), file, l)
	check(t, err)
	if shown(t, p); !l.Allows(p.Info) {
		t.Fatalf("%+v breaks %+v", p.Info, l)
	}
	return p
}

func TestFitChangesNoMoreThanItMust(t *testing.T) {
	screenshot, snap := encode(t, picture.PNG, page(400, 300)), encode(t, picture.PNG, photo(400, 300))
	for name, c := range map[string]struct {
		file   []byte
		limits picture.Limits
		format picture.Format
		w, h   int
		scale  float64
	}{
		"a screenshot stays PNG":      {screenshot, picture.Limits{MaxSide: 200}, picture.PNG, 200, 150, 0.5},
		"a photo becomes JPEG":        {snap, picture.Limits{MaxSide: 200}, picture.JPEG, 200, 150, 0.5},
		"unless only PNG is taken":    {snap, picture.Limits{MaxSide: 100, Formats: []picture.Format{picture.PNG}}, picture.PNG, 100, 75, 0.25},
		"patches are used up":         {snap, picture.Limits{MaxPatches: 20}, picture.JPEG, 140, 105, 0.35},
		"quality goes before size":    {snap, picture.Limits{MaxBytes: 9000}, picture.JPEG, 400, 300, 1},
		"a small picture is padded":   {samples(t)[picture.BMP], picture.Limits{MinSide: 40}, picture.PNG, 48, 40, 1},
		"the short side is padded":    {samples(t)[picture.GIF], picture.Limits{MinPixels: 1920}, picture.PNG, 48, 40, 1},
		"a strip shrinks and is held": {encode(t, picture.PNG, page(1000, 4)), picture.Limits{MaxSide: 100, MinSide: 8}, picture.PNG, 100, 8, 0.1},
	} {
		t.Run(name, func(t *testing.T) {
			if p := fit(t, c.file, c.limits); p.Format != c.format || p.Width != c.w || p.Height != c.h || p.Scale != c.scale {
				t.Errorf("got %+v at %v", p.Info, p.Scale)
			}
		})
	}
}

func TestFitUsesMostOfATightByteLimit(t *testing.T) {
	for _, formats := range [][]picture.Format{nil, {picture.PNG}} {
		if p := fit(t, encode(t, picture.PNG, photo(260, 260)), picture.Limits{MaxBytes: 3000, Formats: formats}); p.Bytes < 2700 {
			t.Errorf("got only %+v", p.Info)
		}
	}
}

func TestFitMeetsRandomLimits(t *testing.T) {
	rng := rand.New(rand.NewPCG(5, 6))
	for range 30 {
		format := []picture.Format{picture.PNG, picture.JPEG}[rng.IntN(2)]
		fit(t, encode(t, format, photo(1+rng.IntN(90), 1+rng.IntN(90))), picture.Limits{
			MaxSide: 30 + rng.IntN(60), MinSide: rng.IntN(20), MinPixels: rng.IntN(500), MaxPixels: 900 + rng.IntN(3000), MaxBytes: 900 + rng.IntN(3000),
		})
	}
}

func TestLimitsThatNothingMeetsAreAnError(t *testing.T) {
	for _, l := range []picture.Limits{{MaxBytes: 10}, {MinSide: 20, MaxSide: 10}, {Formats: []picture.Format{picture.WebP}}} {
		if _, err := newProcessor().Fit(t.Context(), samples(t)[picture.PNG], l); !errors.Is(err, picture.ErrUnsupported) {
			t.Errorf("%+v: %v", l, err)
		}
	}
}

func TestLargeResultsAreWholeAndTheSameOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, format := range []picture.Format{picture.PNG, picture.JPEG} {
		file, l := encode(t, format, quadrants(560, 560)), picture.Limits{MaxSide: 541}
		runtime.GOMAXPROCS(1)
		one := fit(t, file, l)
		runtime.GOMAXPROCS(3)
		if !bytes.Equal(one.Data, fit(t, file, l).Data) {
			t.Errorf("%s differs", format)
		}
		wantQuadrants(t, shown(t, one), red, green, blue, black)
	}
}

func TestPrepareKeepsTheCodedPixelsAndDropsTheRest(t *testing.T) {
	jpg, png := encode(t, picture.JPEG, photo(80, 70)), encode(t, picture.PNG, page(80, 70))
	for i, c := range [][2][]byte{
		{jpg, jpg},
		{jpg, withSegment(withSegment(jpg, 0xe1, "Exif\x00\x00"+exif(1)), 0xfe, secret)},
		{jpg, append(bytes.Clone(jpg), secret...)},
		{png, png},
		{png, withChunk(png, "iTXt", []byte(secret))},
		{png, append(bytes.Clone(png), secret...)},
	} {
		p, err := newProcessor().Prepare(t.Context(), c[1])
		check(t, err)
		if shown(t, p); !bytes.Equal(p.Data, c[0]) {
			t.Errorf("case %d: got %d bytes, want the original %d", i, len(p.Data), len(c[0]))
		}
	}
}

func TestPrepareBringsAPhonePhotoToModelSize(t *testing.T) {
	// A flat grey JPEG of 4032 by 3024, in which every block takes two zero bits.
	table := "\x01" + strings.Repeat("\x00", 16)
	file := "\xff\xd8\xff\xdb\x00\x43\x00" + strings.Repeat("\x01", 64) + "\xff\xc0\x00\x0b\x08\x0b\xd0\x0f\xc0\x01\x01\x11\x00" +
		"\xff\xc4\x00\x26\x00" + table + "\x10" + table + "\xff\xda\x00\x08\x01\x01\x00\x00\x3f\x00" + strings.Repeat("\x00", 504*378/4) + "\xff\xd9"
	p, err := newProcessor().Prepare(t.Context(), withSegment([]byte(file), 0xe1, "Exif\x00\x00"+exif(6)))
	check(t, err)
	if p.Width != 952 || p.Height != 1270 || p.Format != picture.JPEG || bytes.Contains(p.Data, []byte(secret)) {
		t.Errorf("got %+v", p.Info)
	}
}

func TestCropCutsExactPixelsFromTheUprightPicture(t *testing.T) {
	d, file := newProcessor(), withChunk(encode(t, picture.PNG, photo(60, 40)), "eXIf", []byte(exif(6)))
	p, err := d.Crop(t.Context(), file, image.Rect(10, 45, 99, 99))
	check(t, err)
	got, whole := shown(t, p), pixels(t, file)
	if p.Format != picture.PNG || p.Width != 30 || p.Height != 15 {
		t.Fatalf("got %+v", p.Info)
	}
	for i := range 30 * 15 {
		if x, y := i%30, i/30; !near(got.At(x, y), whole.At(10+x, 45+y), 0) {
			t.Fatalf("pixel %d,%d differs", x, y)
		}
	}
	if _, err := d.Crop(t.Context(), file, image.Rect(40, 0, 50, 10)); !errors.Is(err, picture.ErrRegion) || !strings.Contains(err.Error(), "40x60") {
		t.Errorf("got %v", err)
	}
}

func BenchmarkPhotoToModelSize(b *testing.B) {
	d, file := newProcessor(), encode(b, picture.JPEG, photo(4032, 3024))
	for b.Loop() {
		_, err := d.Prepare(b.Context(), file)
		check(b, err)
	}
}

func BenchmarkScreenshotTo1568(b *testing.B) {
	d, file := newProcessor(), encode(b, picture.PNG, page(2880, 1800))
	for b.Loop() {
		_, err := d.Fit(b.Context(), file, picture.Limits{MaxSide: 1568})
		check(b, err)
	}
}
