// The race detector allocates more than the program does.
//go:build !race

package picture_test

import (
	"bytes"
	"image"
	"math/rand/v2"
	"runtime"
	"testing"

	"golang.org/x/image/tiff"

	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/picture/picturetest"
)

func allocated(f func()) int64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return int64(after.TotalAlloc - before.TotalAlloc)
}

// lossyChunk is a key frame whose coded data is all zeros.
func lossyChunk(side int) []byte {
	size := le.AppendUint16(le.AppendUint16(nil, uint16(side)), uint16(side))
	return riff("VP8 ", u24(side*side/16<<5|0x10), []byte("\x9d\x01\x2a"), size, make([]byte, side*side/8))
}

func TestEstimatesCoverWhatIsAllocated(t *testing.T) {
	const side = 1024
	noise := plain(side, side, white)
	random := rand.New(rand.NewPCG(5, 6))
	for i := range noise.Pix[:len(noise.Pix)*7/8] { // the rest is flat, so it is no photo
		if i%4 < 3 {
			noise.Pix[i] = byte(random.Int())
		}
	}
	var deflated bytes.Buffer
	check(t, tiff.Encode(&deflated, image.NewRGBA64(noise.Rect), &tiff.Options{Compression: tiff.Deflate}))
	jpg := encode(t, picture.JPEG, photo(side, side))
	l, region := picture.Limits{MaxSide: 900}, image.Rect(0, 0, 600, 600)
	for name, file := range map[string][]byte{
		"PNG of noise":      encode(t, picture.PNG, noise),
		"PNG of text":       encode(t, picture.PNG, page(side, side)),
		"grey PNG":          picturetest.PNG(side, side, picturetest.Grey, 8, false),
		"16-bit grey PNG":   picturetest.PNG(side, side, picturetest.Grey, 16, false),
		"paletted PNG":      picturetest.PNG(side, side, picturetest.Paletted, 8, false),
		"16-bit PNG":        picturetest.PNG(side, side, picturetest.RGBA, 16, false),
		"interlaced PNG":    picturetest.PNG(side, side, picturetest.RGB, 8, true),
		"JPEG":              jpg,
		"turned JPEG in P3": withSegment(withSegment(jpg, 0xe1, "Exif\x00\x00"+exif(6)), 0xe2, "ICC_PROFILE\x00\x01\x01"+displayP3()),
		"progressive JPEG":  picturetest.ProgressiveJPEG(side, side, 3),
		"CMYK JPEG":         picturetest.ProgressiveJPEG(side, side, 4),
		"GIF":               picturetest.GIF(side, side, 1),
		"animated GIF":      picturetest.GIF(side, side/2, 2),
		"lossless WebP":     webpFile(losslessChunk(side, side, red)),
		"lossy WebP":        webpFile(lossyChunk(side)),
		"BMP":               encode(t, picture.BMP, plain(side, side, red)),
		"paletted BMP":      encode(t, picture.BMP, image.NewGray(noise.Rect)),
		"TIFF":              encode(t, picture.TIFF, plain(side, side, red)),
		"16-bit TIFF":       deflated.Bytes(),
	} {
		d, ctx := newProcessor(), t.Context()
		estimates := picture.Estimates(file, l, region)
		for operation, run := range map[string]func() error{
			"Verify": func() error { return d.Verify(ctx, file) },
			"Frames": func() error { return firstFrame(ctx, d, file, func(*image.RGBA) {}) },
			"Fit":    func() error { _, err := d.Fit(ctx, file, l); return err },
			"Views":  func() error { _, err := d.Views(ctx, file, l); return err },
			"Crop":   func() error { _, err := d.Crop(ctx, file, region); return err },
		} {
			got := allocated(func() { check(t, run()) })
			if got > estimates[operation] {
				t.Errorf("%s, %s: allocated %d bytes, and estimated %d", name, operation, got, estimates[operation])
			}
		}
	}
}
