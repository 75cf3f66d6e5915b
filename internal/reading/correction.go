package reading

import (
	"context"
	"fmt"

	"github.com/lendeye/lendeye/internal/attachment"
)

// Correct stores the user's text for a picture or sound. It is a record of its own, so that no
// reader's write can race with it, and the reading is still there when it is taken back.
func (s *Service) Correct(ctx context.Context, job Job, f attachment.File, text string) (Record, error) {
	if err := s.store.Status(ctx).Err; err != nil {
		return Record{}, fmt.Errorf("the correction cannot be kept now: %w", err)
	}
	r := Record{Reading: attachment.Reading{Method: attachment.ByUser, By: string(attachment.ByUser), Text: text}}
	r = s.saveReading(ctx, job, replace, Subject{name: f.Digest + correctionSuffix, Files: []attachment.File{f}}, r)
	if r.Missing != "" {
		return Record{}, r.Missing
	}
	return r, nil
}

// Uncorrect deletes a file's correction, if it has one.
func (s *Service) Uncorrect(ctx context.Context, owner string, f attachment.File) error {
	_, err := s.store.Delete(ctx, readingsOf(owner), f.Digest+correctionSuffix)
	return err
}

// chosenByUser reports for each file whether the user has corrected it or had it read again.
func (s *Service) chosenByUser(ctx context.Context, owner string, files []attachment.File) []bool {
	records := s.stored(ctx, owner, append(namesOf(files, correctionSuffix), namesOf(files, readingSuffix)...)...)
	chosen := make([]bool, len(files))
	for i := range chosen {
		chosen[i] = records[i].rank() != rankAbsent || records[len(files)+i].Asked
	}
	return chosen
}

func namesOf(files []attachment.File, suffix string) []string {
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = f.Digest + suffix
	}
	return names
}
