package reading

import (
	"context"
	"image"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/wording"
)

// A Reader makes readings: a model, local OCR, a transcriber, the document converter or a
// program's own. The Service sees to sharing, order, time limits and storing.
type Reader interface {
	Info() Info
	Read(context.Context, *Task) (Record, error)
}

// Info says what a reader is.
type Info struct {
	Name   string
	Method attachment.Method
	// Version is raised to have stored readings made again. lendeye's own readers of one
	// Method share one series, so that a new engine replaces the readings of the old.
	Version int
	Takes   func(attachment.Type) bool
	// Seats is how many tasks it works on at once, unless it sees to that itself.
	Seats int
}

// betters reports whether the reader's reading would take the place of a stored one.
func (i Info) betters(old Record) bool {
	sameSeries := i.Method == old.Method && (i.Method != attachment.ByProgram || i.Name == old.By)
	return methodRank(i.Method) > old.rank() || sameSeries && i.Version > old.Version && old.Displaced == 0
}

// read has a reader do a task, and signs the result unless the reader has.
func read(ctx context.Context, r Reader, t *Task) (Record, error) {
	info, started := r.Info(), time.Now()
	record, err := r.Read(ctx, t)
	record.Method = info.Method
	if record.By == "" {
		record.By, record.Version, record.Took = info.Name, info.Version, time.Since(started)
	}
	return record, err
}

func isPicture(t attachment.Type) bool { return t.Kind == attachment.Picture }
func isSound(t attachment.Type) bool   { return t.Kind == attachment.Audio }

// A Subject is what one reading is about: a file, or the same region of some pictures,
// and perhaps a question.
type Subject struct {
	Files    []attachment.File
	Region   image.Rectangle
	Question string

	name string // in the store
}

// Type returns the type of the subject's first file.
func (s Subject) Type() attachment.Type { return s.Files[0].Type }

// checkable reports whether a reading of the subject has to hold the text in it.
func (s Subject) checkable() bool { return isPicture(s.Type()) && s.Question == "" }

// measurable reports whether the subject is all of one picture.
func (s Subject) measurable() bool {
	return isPicture(s.Type()) && len(s.Files) == 1 && s.Region.Empty()
}

// takesMeasurements reports whether the subject's reading is stored with measurements.
func (s Subject) takesMeasurements() bool { return s.measurable() && s.Question == "" }

func (s Subject) about() []attachment.Identity {
	about := make([]attachment.Identity, len(s.Files))
	for i, f := range s.Files {
		about[i] = f.Identity
	}
	return about
}

// A Task is one reader's try at a subject.
type Task struct {
	Subject
	service *Service
	// waitUntil is when a reader that has not begun gives way to the next. It is zero for the last.
	waitUntil time.Time
}

// withFile calls use with the bytes of one of the files, cut to the region.
func (t *Task) withFile(ctx context.Context, f attachment.File, use func(data []byte) error) error {
	return t.service.WithFile(ctx, f, func(data []byte) error {
		if t.Region.Empty() {
			return use(data)
		}
		part, err := t.service.processor.Crop(ctx, data, t.Region)
		if err != nil {
			return err
		}
		return use(part.Data)
	})
}

// ReadEach reads the files one at a time, and joins the readings of several.
func (t *Task) ReadEach(ctx context.Context, read func(data []byte) (Record, error)) (Record, error) {
	return t.readEach(func(f attachment.File) (one Record, err error) {
		err = t.withFile(ctx, f, func(data []byte) (err error) {
			one, err = read(data)
			return err
		})
		return one, err
	})
}

func (t *Task) readEach(read func(attachment.File) (Record, error)) (Record, error) {
	var all Record
	var texts []string
	for i, f := range t.Files {
		one, err := read(f)
		if err != nil || len(t.Files) == 1 {
			return one, err
		}
		texts = append(texts, wording.Ordinal(i)+"\n"+one.Text)
		all.Certain = append(all.Certain, one.Certain...)
	}
	all.Text = strings.Join(texts, "\n\n")
	return all, nil
}
