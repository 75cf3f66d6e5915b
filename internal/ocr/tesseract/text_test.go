package tesseract

import (
	"image"
	"testing"

	"github.com/lendeye/lendeye/internal/ocr/ink"
	"github.com/lendeye/lendeye/internal/task"
)

func FuzzParseWord(f *testing.F) {
	f.Add("5\t2\t1\t1\t1\t1\t12\t8\t40\t20\t91.5\tword\n")
	f.Add("4\t1\t1\t1\t1\t0\t12\t8\t40\t20\t-1\t\n")
	f.Fuzz(func(t *testing.T, row string) {
		if _, w, ok := parseWord(row); ok && w.text == "" {
			t.Errorf("%q gave an empty word, which layout cannot take", row)
		}
	})
}

func TestDigitsAreRestoredOnlyInHashesAndAddresses(t *testing.T) {
	if got, want := correct("f(0xc@0l83a2b@) 63ble0O root@0ab1cde (@.84s) +@x321 me@x1 @xface"), "f(0xc00183a2b0) 63b1e00 root@0ab1cde (0.84s) +0x321 me@x1 @xface"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPanicInABatchIsAnError(t *testing.T) {
	tesseract, hollow := &Tesseract{cores: make(chan struct{}, 1)}, &image.Gray{Rect: image.Rect(0, 0, 9, 9)} // with no pixels
	broken := ink.Line{Cells: []ink.Cell{{Ink: hollow}}, Size: 9}
	_, batch := tesseract.recognise(t.Context(), "eng", []ink.Line{broken})
	_, trial := tesseract.try(t.Context(), []*passage{{Cell: broken.Cells[0], line: &broken}}, []string{"eng"})
	if !task.Panicked(batch) || !task.Panicked(trial) {
		t.Errorf("got %v and %v", batch, trial)
	}
}
