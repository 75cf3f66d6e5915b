package lendeye

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/deliver"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/eyes"
	"github.com/lendeye/lendeye/internal/picture"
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

// A File is something to attach or to read: a picture, a document, text or audio.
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
	Pages string
}

// open reads files as they are now.
func (e *Engine) open(ctx context.Context, job eyes.Job, hopeless func(document.Kind) eyes.Reason, files []File) ([]deliver.File, error) {
	if len(files) > MaxFiles {
		return nil, invalid("%d files are too many: the limit is %d", len(files), MaxFiles)
	}
	opened := make([]deliver.File, len(files))
	for i, f := range files {
		pages, err := document.ParsePages(f.Pages)
		if err != nil {
			return nil, invalidError{err}
		}
		switch o := &opened[i]; {
		case f.Data != nil:
			*o = e.courier.NewFile(cmp.Or(f.Name, f.Path), f.Data)
			if f.Path != "" {
				o.Path = workspace.Display(f.Path)
			}
			e.reader.KeepOriginal(ctx, job, o.Identity, f.Data)
		case deliver.IsURL(f.Path):
			o.Item, o.Path = e.reader.Fetch(ctx, job, f.Path), workspace.Display(config.RedactURL(f.Path))
		case eyes.IsID(f.Path):
			if o.Item, err = e.reader.Find(ctx, job.Owner, f.Path); errors.Is(err, eyes.ErrUnknownID) {
				o.Path, o.Trouble = f.Path, eyes.UnknownID
			} else if err != nil {
				o.Path, o.Trouble = f.Path, eyes.StoreAway
			}
			o.WholeReading = true
		default:
			*o = e.courier.OpenFile(ctx, job, e.current.Load().paths, f.Path, hopeless)
		}
		opened[i].Pages = pages
	}
	return opened, nil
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
	opened, err := e.open(ctx, e.job(ctx, e.current.Load().fleet), nil, []File{f})
	if err != nil {
		return Staged{}, err
	}
	o := opened[0]
	var info picture.Info
	if o.Trouble == "" && o.Type.Kind != document.Picture {
		o.Trouble = "it is not a picture"
	}
	if o.Trouble == "" {
		info, o.Trouble = e.courier.Prepared(ctx, o.Item)
	}
	if o.Trouble != "" {
		return Staged{}, invalid("%s cannot be attached: %s", cmp.Or(o.Path, o.Name, "the data"), o.Trouble)
	}
	data, err := o.Load(ctx)
	return Staged{
		File:  File{Path: o.Path, Name: filepath.Base(cmp.Or(o.Name, o.ID())), Data: data},
		Width: info.Width, Height: info.Height, Tokens: picture.Tokens(info.Width, info.Height),
	}, err
}
