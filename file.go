package lendeye

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wording"
	"github.com/lendeye/lendeye/internal/workspace"
)

// MaxFiles is the most files that one call takes.
const MaxFiles = 64

// ErrInvalid marks an error in a call's arguments.
var ErrInvalid = errors.New("invalid argument")

type invalidError struct{ error }

func (invalidError) Is(target error) bool { return target == ErrInvalid }
func (e invalidError) Unwrap() error      { return e.error }

func invalid(format string, args ...any) error { return invalidError{fmt.Errorf(format, args...)} }

func asInvalid(err error) error {
	if err == nil {
		return nil
	}
	return invalidError{err}
}

// A File is something to attach or to read: a picture, a document, text, audio or video.
// One that cannot be opened or read is no error. It becomes a note.
type File struct {
	// Path is a path as people paste it (quoted, escaped, file://, ~), an http or
	// https URL, or the id printed in a reading.
	Path string
	// Data, if not nil, is the content, and then nothing is opened. It must not be
	// changed afterwards.
	Data []byte
	// Name is a file name for Data.
	Name string
	// Pages picks some of a document's pages, as in "1-5,9". Empty means all that fit.
	// For a video it picks moments and stretches, as in "1:05" or "0:10-0:30".
	Pages string
}

// open reads files as they are now, for a target that may be nil.
func (e *Engine) open(ctx context.Context, job reading.Job, to *upstream.Target, files []File) ([]prepare.Attachment, error) {
	if len(files) > MaxFiles {
		return nil, invalid("%d files are too many: the limit is %d", len(files), MaxFiles)
	}
	opened := make([]prepare.Attachment, len(files))
	for i, f := range files {
		switch {
		case f.Data != nil:
			name := cmp.Or(f.Name, f.Path)
			opened[i] = prepare.Direct(e.readings.Identify(f.Data, name), name, "")
			if f.Path != "" {
				opened[i].Path = workspace.Display(f.Path)
			}
			e.readings.KeepOriginal(ctx, job, opened[i].File.Identity, f.Data)
		case attachment.IsURL(f.Path):
			opened[i] = prepare.Direct(e.readings.Fetch(ctx, job, f.Path), "", workspace.Display(config.RedactURL(f.Path)))
		case attachment.IsID(f.Path):
			stored, err := e.readings.Find(ctx, job.Owner, f.Path)
			opened[i] = prepare.Direct(stored, "", "")
			if err != nil {
				opened[i] = prepare.Direct(attachment.Missing(attachment.ReasonFor(err, attachment.StoreAway)), "", f.Path)
			}
			opened[i].WholeReading = true
		default:
			opened[i] = e.preparer.Open(ctx, job, e.current.Load().paths, f.Path, to)
		}
		if err := opened[i].Pick(f.Pages); err != nil {
			return nil, invalidError{err}
		}
	}
	return opened, nil
}

// prepare returns what a model gets for some files, when no request is sent. Without a target, the
// model is one of which only the verdict is known.
func (e *Engine) prepare(ctx context.Context, job reading.Job, files []prepare.Attachment, to *upstream.Target, verdict sight.Verdict, tools Tools) prepare.Prepared {
	policy := prepare.Policy{Profile: sight.Profile{Verdict: verdict, Audio: catalog.No, Video: catalog.No}, Effort: job.Effort}
	for i := 0; i < len(files) && verdict == sight.Blind; i++ {
		files[i].Part.Message = i // they go to no one message, so each has a document's whole share
	}
	preparation := e.preparer.NewRequest(job, files, 0, func() wording.Tools { return wording.Tools(tools) }).For(to)
	if to != nil {
		policy = preparation.Policy(ctx)
	}
	return preparation.Run(ctx, policy)
}

// A Staged picture has been read and found sound, ahead of the turn that takes it.
type Staged struct {
	// File holds the bytes as they were.
	File File
	// Width, Height and Tokens are those of the picture as a model would get it.
	Width, Height, Tokens int
}

// Stage reads a picture now, for a front end that shows it before it is sent.
// Unlike a turn, it fails for a file that is no usable picture.
func (e *Engine) Stage(ctx context.Context, f File) (Staged, error) {
	ctx, job := e.directCall(ctx)
	opened, err := e.open(ctx, job, nil, []File{f})
	if err != nil {
		return Staged{}, err
	}
	o, trouble := opened[0], opened[0].File.Trouble
	var info picture.Info
	if trouble == "" && o.File.Type.Kind != attachment.Picture {
		trouble = "it is not a picture"
	}
	if trouble == "" {
		info, trouble = e.preparer.Normalised(ctx, o.File)
	}
	if trouble != "" {
		return Staged{}, invalid("%s cannot be attached: %s", cmp.Or(o.Path, o.Name, "the data"), trouble)
	}
	data, err := o.File.Load(ctx)
	return Staged{
		File:  File{Path: o.Path, Name: filepath.Base(cmp.Or(o.Name, o.File.ID())), Data: data},
		Width: info.Width, Height: info.Height, Tokens: picture.Tokens(info.Width, info.Height),
	}, err
}
