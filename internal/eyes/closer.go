package eyes

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"strings"

	"github.com/lendeye/lendeye/internal/fleet"
	"github.com/lendeye/lendeye/internal/ocr"
)

// Look answers a question about some pictures, or about the same region of
// each, cut from the original pixels. The answer is stored like a reading.
func (r *Reader) Look(ctx context.Context, job Job, items []Item, question string, region image.Rectangle) (Reading, error) {
	if len(items) == 1 && question == "" && region.Empty() {
		return r.Read(ctx, job, items...)[0], nil
	}
	s := subject{items: items, question: question, region: region}
	key := fmt.Appendf(nil, "%q %v", question, region)
	var digests []string
	for _, item := range items {
		key, digests = append(key, item.Digest...), append(digests, item.Digest)
		if size := item.Picture; !region.Empty() && !region.Overlaps(image.Rect(0, 0, size.Width, size.Height)) {
			return Reading{}, fmt.Errorf("the region lies outside %s, which is %dx%d: give [x, y, width, height] in its pixels", item.ID(), size.Width, size.Height)
		}
	}
	if s.name = strings.Join(digests, ",") + "/look/" + digest(key); len(items) > 1 {
		s.name = severalPrefix + s.name
	}
	reading := r.read(ctx, job, []subject{s})[0]
	if reading.Missing == Unread {
		for _, item := range items {
			if _, err := item.Load(ctx); err != nil {
				return Reading{}, fmt.Errorf("%s: %w", item.ID(), err)
			}
		}
	}
	return reading, nil
}

// Audition has one eye read a picture, or OCR when eye is nil. Nothing is
// taken from the store or put there, and nothing rests.
func (r *Reader) Audition(ctx context.Context, f *fleet.Fleet, eye fleet.Hop, item Item) (Reading, error) {
	if item.Picture.Format == "" || item.Trouble != "" {
		return Reading{}, fmt.Errorf("this is not a picture that can be read: %s", cmp.Or(item.Trouble, Undecodable))
	}
	ctx, cancel := context.WithTimeout(ctx, Deadline(f.Settings))
	defer cancel()
	s := subject{items: []Item{item}}
	share := r.transfers.Share(ctx)
	defer share.Release()
	for i, t := range eye {
		reading, err := r.consult(ctx, t, s, share)
		if i == len(eye)-1 || err == nil || !fleet.RefusalIn(err).Rotates() {
			return reading, err
		}
	}
	if r.Tesseract == nil {
		return Reading{}, ocr.ErrMissing
	}
	reading, _, err := r.recognise(ctx, s)
	return reading, err
}
