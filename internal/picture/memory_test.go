package picture_test

import (
	"errors"
	"image"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/picture/picturetest"
	"github.com/lendeye/lendeye/internal/task"
)

func TestAPictureThatNeedsTooMuchMemoryFailsAtOnce(t *testing.T) {
	deep := claiming(11000, 11000)
	deep[24] = 16
	for name, file := range map[string][]byte{
		"16-bit PNG":       deep,
		"progressive JPEG": picturetest.ProgressiveJPEG(11000, 11000, 3)[:200],
	} {
		_, err := newProcessor().Views(t.Context(), file, picture.Limits{})
		if !errors.Is(err, picture.ErrMemory) || errors.Is(err, picture.ErrTooLarge) || !strings.Contains(err.Error(), "560 MiB") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// The file ends after its header, so only work that is admitted finds it corrupt.
func TestTheLargestPlainPictureIsAdmitted(t *testing.T) {
	d, file := newProcessor(), claiming(16000, 8000)
	_, views := d.Views(t.Context(), file, picture.Limits{})
	_, fit := d.Fit(t.Context(), file, picture.Limits{MaxSide: 8000})
	for _, err := range []error{views, fit, firstFrame(t.Context(), d, file, nil)} {
		if !errors.Is(err, picture.ErrCorrupt) {
			t.Errorf("got %v", err)
		}
	}
}

func TestASmallPictureDoesNotWaitForLargeWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		work := budget.New(workMemory)
		large, err := work.Acquire(t.Context(), picture.MemoryLimit)
		check(t, err)
		defer large.Release()
		d, file := picture.NewProcessor(work), encode(t, picture.PNG, page(400, 300))
		_, err = d.Views(t.Context(), file, picture.Limits{})
		check(t, err)
		check(t, firstFrame(t.Context(), d, file, func(*image.RGBA) {}))
		check(t, d.Verify(t.Context(), encode(t, picture.PNG, page(1280, 720))))
	})
}

type faultyFile struct{ io.ReaderAt }

func TestAPanicComesBackAsAnErrorOfOurs(t *testing.T) {
	_, header := picture.InspectAt(faultyFile{}, 100)
	_, band := picture.InBands(image.Rect(0, 0, 1, 2), 1, func(image.Rectangle) (int, error) { panic("in a band") })
	use := firstFrame(t.Context(), newProcessor(), samples(t)[picture.PNG], func(*image.RGBA) { panic("in use") })
	errs := []error{header, band, use}
	if slices.ContainsFunc(errs, func(err error) bool { return !task.Panicked(err) }) {
		t.Errorf("got %v", errs)
	}
}
