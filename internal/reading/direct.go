package reading

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"strings"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wording"
)

// Look answers a question about some pictures, or about the same region of each, cut from
// the original pixels. The answer is stored like a reading.
func (s *Service) Look(ctx context.Context, job Job, subject Subject) (Record, error) {
	if len(subject.Files) == 1 && subject.Question == "" && subject.Region.Empty() {
		return s.Read(ctx, job, subject.Files...)[0], nil
	}
	key := fmt.Appendf(nil, "%q %v", subject.Question, subject.Region)
	var digests []string
	for _, f := range subject.Files {
		key, digests = append(key, f.Digest...), append(digests, f.Digest)
		if size := f.Picture; !subject.Region.Empty() && !subject.Region.Overlaps(image.Rect(0, 0, size.Width, size.Height)) {
			return Record{}, fmt.Errorf("the region lies outside %s, which is %dx%d: give [x, y, width, height] in its pixels",
				f.ID(), size.Width, size.Height)
		}
	}
	subject.name = strings.Join(digests, ",") + lookInfix + attachment.Digest(key)
	if len(digests) > 1 {
		subject.name = severalPrefix + subject.name
	}
	r := s.read(ctx, job, []Subject{subject})[0]
	for i := 0; i < len(digests) && r.Missing == attachment.Unread; i++ {
		if _, err := subject.Files[i].Load(ctx); err != nil {
			return Record{}, fmt.Errorf("%s: %w", subject.Files[i].ID(), err)
		}
	}
	// OCR would only repeat what the user has corrected.
	if len(digests) == 1 && r.Method == attachment.ByOCR && subject.Region.Empty() {
		if c := s.stored(ctx, job.Owner, digests[0]+correctionSuffix)[0]; c.rank() != rankAbsent {
			r = c
		}
	}
	// Where OCR could not take a question, the answer may be among the measurements.
	if len(digests) == 1 && r.Missing == "" && (r.Method == attachment.ByOCR || !subject.Region.Empty() && s.OCR(job.Registry) != "") {
		if scene, err := s.Measure(ctx, job, subject.Files[0]); err == nil { // the text is of use without them
			r.Measured = wording.InDetail(scene, subject.Region)
		}
	}
	return r, nil
}

// ReadWith has one eye read a picture, or the local reader if eye is nil. Nothing is taken from
// the store or put there, and a failure starts no pause.
func (s *Service) ReadWith(ctx context.Context, job Job, eye upstream.Targets, f attachment.File) (r Record, err error) {
	if f.Picture.Format == "" || f.Trouble != "" {
		return r, fmt.Errorf("this is not a picture that can be read: %w", cmp.Or(f.Trouble, attachment.Undecodable))
	}
	ctx, cancel := context.WithTimeout(ctx, job.Timeout())
	defer cancel()
	t := &Task{Subject: Subject{Files: []attachment.File{f}}, service: s}
	if eye == nil {
		r, err = read(ctx, s.local, t)
		return r.with(r.Scene), err
	}
	share := s.transfers.Share(ctx)
	defer share.Release()
	for target := range eye.InTurn() {
		r, err = s.look(ctx, target, t, share)
		if !upstream.RefusalIn(err).Rotates() {
			break
		}
	}
	return r, err
}
