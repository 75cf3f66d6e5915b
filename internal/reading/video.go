package reading

import (
	"context"
	"fmt"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/store"
	"github.com/lendeye/lendeye/internal/video"
	"github.com/lendeye/lendeye/internal/wording"
)

// soundFigure is the reference of a video's sound. That of a frame is its time.
const soundFigure = "sound"

// A surveyRecord is a video's reading as it is stored. Its frames and its sound are figures.
type surveyRecord struct {
	Record
	Survey video.Survey `json:"survey"`
}

// Watches reports whether a type is a video that [Service.Watch] is to read: ffmpeg is installed,
// and no program's reader takes it.
func (s *Service) Watches(t attachment.Type) bool {
	return t.Kind == attachment.Video && !s.Takes(t) && s.ffmpeg.Installed()
}

// Watch is [Service.Excerpt] for a video. Its figures are at most so many frames from some times,
// and then the sound, if all of it was asked for and it can be transcribed.
func (s *Service) Watch(ctx context.Context, job Job, f attachment.File, times video.Times, frames int) (Text, wording.Clip) {
	var r surveyRecord
	found := func() (usable, best bool) {
		r = surveyRecord{}
		return s.get(ctx, readingsOf(job.Owner), f.Digest+surveySuffix, &r), r.Version >= video.Version
	}
	fresh, why := s.derive(ctx, job, f.Digest+surveySuffix, f, found, s.survey)
	if why != "" {
		return Text{Record: missing(why)}, wording.Clip{}
	}
	noTranscript := s.Lacks(job, attachment.Type{Kind: attachment.Audio, MediaType: "audio/mpeg"})
	if len(r.Survey.Moments) == 0 { // all of its sound is given, whatever times were asked for
		times = nil
		if !r.Survey.Sound {
			return Text{Record: missing(wording.OnlySilence)}, wording.Clip{}
		} else if noTranscript != "" {
			return Text{Record: missing(noTranscript)}, wording.Clip{}
		}
	}
	moments, err := r.Survey.Within(times)
	if err != nil {
		return Text{Record: missing(attachment.ReasonFor(err, attachment.Unread))}, wording.Clip{}
	}
	var blocks []document.Block
	for _, at := range video.Spread(moments, min(frames, video.MostFrames)) {
		blocks = append(blocks, document.Block{Text: wording.VideoFrame(at), Figure: at.String()})
	}
	clip := wording.Clip{
		Length: r.Survey.Length, Step: r.Survey.Step, Shown: len(blocks), Found: len(moments), Asked: times != nil, Sound: r.Survey.Sound,
	}
	if clip.Sound && !clip.Asked && noTranscript == "" {
		blocks, clip.Transcribed = append(blocks, document.Block{Text: wording.VideoSound, Figure: soundFigure}), true
	}
	return Text{Record: Record{Reading: r.Reading, Fresh: fresh}, Excerpt: document.Excerpt{Blocks: blocks}}, clip
}

func (s *Service) survey(ctx context.Context, job Job, f attachment.File) error {
	return s.WithFile(ctx, f, func(data []byte) error {
		survey, err := s.ffmpeg.Survey(ctx, data)
		if err != nil {
			return err
		}
		r := Record{Of: f.Identity, Reading: attachment.Reading{Method: attachment.ByConversion, By: converterName}, Version: video.Version, At: s.now()}
		record := store.Record{Name: f.Digest + surveySuffix, Value: encode(surveyRecord{r, survey}), Rank: r.rank()}
		s.save(ctx, job, replace, readingsOf(job.Owner), record, f.Identity)
		return nil
	})
}

func kindInVideo(ref string) attachment.Kind {
	if ref == soundFigure {
		return attachment.Audio
	}
	return attachment.Picture
}

// takeOut returns the file that a figure's reference stands for, in a document or a video.
func (s *Service) takeOut(ctx context.Context, data []byte, t attachment.Type, ref string) ([]byte, error) {
	if t.Kind != attachment.Video {
		return s.documents.Figure(ctx, data, t, ref)
	}
	if ref == soundFigure {
		return s.ffmpeg.Sound(ctx, data)
	}
	at, err := time.ParseDuration(ref)
	if err != nil {
		return nil, fmt.Errorf("the video has no figure %q: %w", ref, err)
	}
	return s.ffmpeg.Frame(ctx, data, at)
}
