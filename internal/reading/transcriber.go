package reading

import (
	"context"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/upstream"
)

// A transcriber is the model of eyes.transcriber as the reader of one readJob.
type transcriber struct {
	job *readJob
	eye sight.Eye
}

// transcriberOf returns an eye that has no targets if eyes.transcriber is not set.
func transcriberOf(job Job) sight.Eye {
	targets, _ := job.Registry.Lookup(job.Registry.Settings.Eyes.Transcriber)
	return sight.Eye{Targets: targets}
}

func (transcriber) Info() Info { return Info{Method: attachment.ByTranscript, Takes: isSound} }

func (r transcriber) Read(ctx context.Context, t *Task) (Record, error) {
	record, _, err := r.job.callEye(ctx, r.eye, t, t.service.transcribe)
	return record, err
}

func (s *Service) transcribe(ctx context.Context, target upstream.Target, t *Task, share *budget.Share) (Record, error) {
	share.Set(2 * int64(t.Files[0].Size))
	sound, err := t.Files[0].Load(ctx)
	if err != nil {
		return Record{}, unsentError{err}
	}
	s.logSending(target, t.Subject)
	text, call := s.profiles.Transcribe(ctx, target, sound, soundName(sound))
	return Record{Reading: attachment.Reading{By: target.String(), Text: strings.TrimSpace(text)}, Took: call.Took}, call.Err
}

// soundName gives a sound the extension by which servers know its format. They refuse Ogg's .oga.
func soundName(sound []byte) string {
	extension := mimetype.Detect(sound).Extension()
	if strings.HasPrefix(extension, ".og") {
		extension = ".ogg"
	}
	return "audio" + extension
}
