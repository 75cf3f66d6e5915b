package ocr

import (
	"image"
	"testing"

	"github.com/lendeye/lendeye/internal/task"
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

func TestAPanicInABatchIsAnError(t *testing.T) {
	tesseract, ink := &Tesseract{cores: make(chan struct{}, 1)}, &image.Gray{Rect: image.Rect(0, 0, 9, 9)} // with no pixels
	broken := line{cells: []cell{{ink: ink}}, size: 9}
	_, batch := tesseract.recognise(t.Context(), "eng", []line{broken})
	_, trial := tesseract.try(t.Context(), []*passage{{cell: broken.cells[0], line: &broken}}, []string{"eng"})
	if !task.Panicked(batch) || !task.Panicked(trial) {
		t.Errorf("got %v and %v", batch, trial)
	}
}
