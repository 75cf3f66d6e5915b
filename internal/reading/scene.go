package reading

import (
	"context"
	"image"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/measure"
	"github.com/lendeye/lendeye/internal/ocr"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/wording"
)

// A sceneRecord is all that this machine found in a picture: what was measured, and OCR's reading
// if there was one. It is kept apart from the picture's reading, so that a replay need not decode it.
type sceneRecord struct {
	Record
	Words []string      `json:"certain,omitzero"`
	Scene measure.Scene `json:"scene"`
}

// storedScene reports whether a picture has a scene, and whether making it again could not better it.
func (s *Service) storedScene(ctx context.Context, job Job, f attachment.File) (r sceneRecord, usable, best bool) {
	usable = s.get(ctx, readingsOf(job.Owner), f.Digest+sceneSuffix, &r) && r.Measures > 0
	engine := ocr.Engine(s.OCR(job.Registry))
	return r, usable, usable && r.Measures >= measure.Version && (engine == "" || r.By != "" && r.Version >= ocrVersion(engine))
}

// readLocally has the local reader do a task. It reads a whole picture only once.
func (s *Service) readLocally(ctx context.Context, job Job, local Reader, t *Task) (Record, error) {
	if !t.measurable() {
		return read(ctx, local, t)
	}
	if r, _, best := s.storedScene(ctx, job, t.Files[0]); best && r.By != "" {
		r.Certain, r.Record.Scene = r.Words, &r.Scene
		return r.Record, nil
	}
	r, err := read(ctx, local, t)
	if err == nil {
		s.saveScene(ctx, job, t.Files[0].Identity, r)
	}
	return r, err
}

func (s *Service) saveScene(ctx context.Context, job Job, of attachment.Identity, r Record) {
	r.Of, r.Measures = of, measure.Version
	value := encode(sceneRecord{r, r.Certain, *r.Scene})
	s.save(ctx, job, replace, readingsOf(job.Owner), store.Record{Name: of.Digest + sceneSuffix, Value: value}, of)
}

// Measure returns what a picture's pixels show. It has texts if local OCR is installed and allowed.
func (s *Service) Measure(ctx context.Context, job Job, f attachment.File) (measure.Scene, error) {
	var r sceneRecord
	found := func() (usable, best bool) {
		r, usable, best = s.storedScene(ctx, job, f)
		return usable, best
	}
	_, why := s.derive(ctx, job, f.Digest+sceneSuffix, f, found, func(ctx context.Context, job Job, f attachment.File) error {
		if s.OCR(job.Registry) != "" {
			_, err := s.readLocally(ctx, job, s.local, &Task{Subject: Subject{Files: []attachment.File{f}}, service: s})
			return err
		}
		scene, err := s.measure(ctx, f, nil)
		if err == nil {
			s.saveScene(ctx, job, f.Identity, Record{Scene: scene})
		}
		return err
	})
	switch why {
	case "":
		return r.Scene, nil
	case attachment.Unread:
		if _, err := f.Load(ctx); err != nil {
			return measure.Scene{}, err
		}
		return measure.Scene{}, attachment.Unmeasured
	}
	return measure.Scene{}, why
}

// measure measures a picture's first frame. If that panics, the scene is empty, so that the text is not lost with it.
func (s *Service) measure(ctx context.Context, f attachment.File, words [][]measure.Word) (*measure.Scene, error) {
	var scene measure.Scene
	err := s.firstFrame(ctx, f, func(img *image.RGBA) {
		task.Run(s.log, func() {
			scene = measure.Picture(img, words, f.Picture.Format == picture.JPEG).Scaled(float64(f.Picture.Width) / float64(img.Rect.Dx()))
		})
	})
	return &scene, err
}

// firstFrame shows a picture's pixels, which use must not keep.
func (s *Service) firstFrame(ctx context.Context, f attachment.File, use func(*image.RGBA)) error {
	return s.WithFile(ctx, f, func(data []byte) error {
		_, err := s.processor.Frames(ctx, data, func(_ int, img *image.RGBA) bool { use(img); return false })
		return err
	})
}

// unmeasured reports whether a reading of a whole picture lacks today's measurements.
func (r Record) unmeasured() bool {
	return (r.Method == attachment.ByOCR || r.Method == attachment.ByModel) && r.Measures < measure.Version
}

// with returns a reading with as much of a scene as fits after its text.
func (r Record) with(scene *measure.Scene) Record {
	if scene != nil {
		r.Measured, r.Measures = wording.Measured(*scene, r.Text), measure.Version
	}
	return r
}
