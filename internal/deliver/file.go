package deliver

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/eyes"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/wire"
	"github.com/lendeye/lendeye/internal/workspace"
)

// headBytes is as much of a file as tells what it is.
const headBytes = 8 << 10

// heldBytes is the size up to which an open file stays in memory.
const heldBytes = 256 << 10

// A File is something to attach, with its bytes as they were when it was
// opened. One that could not be opened becomes a note.
type File struct {
	eyes.Item
	// Name is its file name, and Path where it was found, if it was.
	Name, Path string
	Extent
}

// An Extent says how much of a file is wanted. Zero is what a conversation gets.
type Extent struct {
	// Pages picks some of a document's pages.
	Pages document.Pages
	// WholeReading lifts the limit on a reading's length, and Unbudgeted the
	// limit on a document's.
	WholeReading, Unbudgeted bool
}

// NewFile returns a file of the given bytes.
func (c *Courier) NewFile(name string, data []byte) File {
	return File{Item: c.Reader.Identify(data, name), Name: name}
}

// OpenFile reads the file at a pasted path and stores it. A large one is not held in
// memory if the store has it. Hopeless, if not nil, names the
// reason why a kind of file can only become a note. Of such a file, as of one
// past a limit or of a kind that nothing reads, only the header is read.
func (c *Courier) OpenFile(ctx context.Context, job eyes.Job, policy *workspace.Policy, pasted string, hopeless func(document.Kind) eyes.Reason) File {
	f, err := policy.Open(pasted)
	if err != nil {
		return File{Path: workspace.Display(pasted), Item: eyes.Item{Identity: eyes.Identity{Trouble: eyes.Reason(workspace.Reason(err))}}}
	}
	defer f.Close()
	file := File{Name: filepath.Base(f.Path), Path: f.Path}
	unreadable := eyes.Reason(workspace.Reason(workspace.ErrUnreadable))

	head, err := io.ReadAll(io.NewSectionReader(f, 0, headBytes))
	file.Trouble = eyes.Failed
	task.Run(c.Logger, func() {
		file.Identity = eyes.Identity{Type: document.Identify(head, file.Name), Size: int(f.Size)}.WithPicture(picture.InspectAt(f, f.Size))
	})
	switch kind := file.Type.Kind; {
	case err != nil:
		file.Trouble = unreadable
	case file.Trouble != "":
	case kind == document.Video && strings.EqualFold(filepath.Ext(file.Name), ".m4a"): // its end may show it to be sound
	case kind == document.Other || kind == document.Video:
		file.Trouble = eyes.Unsupported(file.Type)
	case hopeless != nil:
		file.Trouble = hopeless(kind)
	}
	if file.Trouble != "" {
		return file
	}
	share, err := c.Reader.ReserveFile(ctx, file.Size)
	defer share.Release()
	var data []byte
	if err == nil {
		data, err = readAll(f)
	}
	if err != nil {
		file.Trouble = unreadable
		return file
	}
	file.Item = c.Reader.Identify(data, file.Name)
	if c.Reader.KeepOriginal(ctx, job, file.Identity, data) && file.Size > heldBytes {
		file.Item = c.Reader.Unload(job.Owner, file.Identity, func(context.Context) ([]byte, error) {
			f, err := policy.Open(pasted)
			if err != nil {
				return nil, err
			}
			defer f.Close()
			return readAll(f)
		})
	}
	return file
}

func readAll(f *workspace.File) ([]byte, error) {
	data := make([]byte, min(f.Size, eyes.MaxBytes))
	_, err := io.ReadFull(io.NewSectionReader(f, 0, f.Size), data)
	return data, err
}

// Hold loads a file into memory, so that it outlasts its stored original.
func (f *File) Hold(ctx context.Context) {
	if f.Load == nil {
		return
	}
	if data, err := f.Load(ctx); err == nil {
		f.Load = func(context.Context) ([]byte, error) { return data, nil }
	}
}

func (f File) slot(message int) slot {
	kind := wire.Document
	if f.Type.Kind == document.Picture {
		kind = wire.Picture
	}
	return slot{
		Attachment: wire.Attachment{Kind: kind, Place: wire.InUser, Message: message, Filename: f.Name},
		item:       f.Item, own: true, path: f.Path, Extent: f.Extent,
	}
}
