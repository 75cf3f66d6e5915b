// The race detector makes compiling the decoders take several times as long.
//go:build !race

package heif_test

import (
	"image"
	"image/color"
	"os"
	"testing"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/picture"
	_ "github.com/lendeye/lendeye/internal/picture/heif"
)

// Both files store the same 160 by 128 picture, turned and mirrored. Upright,
// its quadrants are red, green, blue and white.
func TestPhonePhotosComeOutUpright(t *testing.T) {
	for _, name := range []string{"testdata/turned.heic", "testdata/turned.avif"} {
		file, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		if info, err := picture.Inspect(file); err != nil || info.Width != 160 || info.Height != 128 {
			t.Errorf("%s: got %+v, %v", name, info, err)
		}
		_, err = picture.NewProcessor(budget.New(picture.MemoryLimit)).Frames(t.Context(), file, func(_ int, m *image.RGBA) bool {
			for i, want := range []color.RGBA{{255, 0, 0, 255}, {0, 255, 0, 255}, {0, 0, 255, 255}, {255, 255, 255, 255}} {
				got := m.RGBAAt(i%2*159, i/2*127)
				if got.R^want.R > 15 || got.G^want.G > 15 || got.B^want.B > 15 {
					t.Errorf("%s: corner %d is %v, want %v", name, i, got, want)
				}
			}
			return true
		})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
