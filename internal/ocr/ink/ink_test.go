package ink

import (
	"bytes"
	"image"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAFineTextureIsNotHeldWhole(t *testing.T) {
	const side = 1400
	dots, comb := image.NewGray(image.Rect(0, 0, side, side)), newTones(side, side)
	for i := range dots.Pix {
		x, y := i%side, i/side
		dots.Pix[i], comb.mean[i] = uint8(255*(x%2)*(y%2)), uint8(255*(x%2)*min(y, 1))
	}
	if shapes, cut := shapesOf(dots); !cut || len(shapes) > maxPatches+side {
		t.Errorf("%d shapes, cut %v", len(shapes), cut)
	}
	if spans, _, _ := comb.flood(0, make([]bool, side*side)); len(spans) > maxSpans+side {
		t.Errorf("%d spans", len(spans))
	}
}

func noise(w, h int) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, w, h))
	_, _ = rand.NewChaCha8([32]byte{}).Read(img.Pix) // it cannot fail
	return img
}

func FuzzFind(f *testing.F) {
	f.Add(uint8(40), noise(40, 40).Pix)
	f.Add(uint8(5), bytes.Repeat([]byte{0, 0, 255}, 200))
	f.Add(uint8(60), slices.Concat(make([]byte, 900), bytes.Repeat([]byte{255}, 800), make([]byte, 900)))
	f.Fuzz(func(t *testing.T, width uint8, pixels []byte) {
		w, before := int(width)+1, bytes.Clone(pixels)
		Find(&image.Gray{Pix: pixels, Stride: w, Rect: image.Rect(0, 0, w, len(pixels)/w)})
		if !bytes.Equal(pixels, before) {
			t.Error("the picture was changed")
		}
	})
}
