package reading

import (
	"context"
	"image"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/measure"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/store"
)

// A sceneRecord is what was measured in a picture.
type sceneRecord struct {
	Of attachment.Identity `json:"of"`
	// Engine is the OCR that found its texts, and Version that of package measure.
	Engine  string `json:"engine"`
	Version int    `json:"version"`
	measure.Scene
}

// Measure returns what a picture's pixels show. It has texts if local OCR is installed and allowed.
func (s *Service) Measure(ctx context.Context, job Job, f attachment.File) (measure.Scene, error) {
	space, name, engine := readingsOf(job.Owner), f.Digest+sceneSuffix, s.OCR(job.Registry)
	var r sceneRecord
	if s.get(ctx, space, name, &r) && r.Version == measure.Version && (r.Engine == engine || engine == "") {
		return r.Scene, nil
	}
	t := &Task{Subject: Subject{Files: []attachment.File{f}}, service: s}
	var found words
	if engine != "" {
		var err error
		if found, err = s.local.wordsOf(ctx, t); err != nil {
			return measure.Scene{}, err
		}
	}
	r = sceneRecord{Of: f.Identity, Engine: found.engine, Version: measure.Version}
	err := s.WithFile(ctx, f, func(data []byte) error {
		_, err := s.processor.Frames(ctx, data, func(_ int, img *image.RGBA) bool {
			r.Scene = measure.Picture(img, found.lines, f.Picture.Format == picture.JPEG)
			r.Scale(float64(f.Picture.Width) / float64(img.Rect.Dx()))
			return false
		})
		return err
	})
	if err == nil {
		s.save(ctx, job, replace, space, store.Record{Name: name, Value: encode(r)}, f.Identity)
	}
	return r.Scene, err
}
