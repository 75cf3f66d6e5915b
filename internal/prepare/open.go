package prepare

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
	"github.com/lendeye/lendeye/internal/wording"
	"github.com/lendeye/lendeye/internal/workspace"
)

const (
	// headBytes is as much of a file as tells what it is.
	headBytes = 8 << 10
	// heldBytes is the size up to which an open file stays in memory although the store has it.
	heldBytes = 256 << 10
)

// Direct returns the attachment for a file that was named to lendeye. Having no part yet, it is
// like one whose part has to be written anew.
func Direct(f attachment.File, name, path string) Attachment {
	part := Part{Kind: wire.Document, Place: wire.InUser, Irregular: true}
	if f.Type.Kind == attachment.Picture {
		part.Kind = wire.Picture
	}
	return Attachment{File: f, Name: name, Path: path, Part: part, Direct: true}
}

// Open reads and stores the file at a pasted path, for a target that may be nil. One that cannot
// be read has its Trouble set. Of a file that can only become a note, only the header is read.
func (p *Preparer) Open(ctx context.Context, job reading.Job, paths *workspace.Policy, pasted string, to *upstream.Target) Attachment {
	opened, err := paths.Open(pasted)
	if err != nil {
		return Direct(attachment.Missing(attachment.ReasonFor(err, attachment.Unreadable)), "", workspace.Display(pasted))
	}
	defer opened.Close()
	name := filepath.Base(opened.Path)
	f := attachment.Missing(attachment.Failed)
	task.Run(p.log, func() { f.Identity = inspect(opened, name) })
	if f.Trouble == "" {
		f.Trouble = p.noteOnly(job, f.Type, name, to)
	}
	if f.Trouble != "" {
		return Direct(f, name, opened.Path)
	}

	share, err := p.readings.ReserveFile(ctx, f.Size)
	defer share.Release()
	var data []byte
	if err == nil {
		data, err = readAll(opened)
	}
	if err != nil {
		f.Trouble = attachment.Unreadable
		return Direct(f, name, opened.Path)
	}
	f = p.readings.Identify(data, name)
	if p.readings.KeepOriginal(ctx, job, f.Identity, data) && f.Size > heldBytes {
		f = p.readings.FromStore(job.Owner, f.Identity, func(context.Context) ([]byte, error) {
			again, err := paths.Open(pasted)
			if err != nil {
				return nil, err
			}
			defer again.Close()
			return readAll(again)
		})
	}
	return Direct(f, name, opened.Path)
}

// inspect identifies a file by its headers alone.
func inspect(f *workspace.File, name string) attachment.Identity {
	head, err := io.ReadAll(io.NewSectionReader(f, 0, headBytes))
	id := attachment.Identity{Type: document.Identify(head, name), Size: int(f.Size)}.WithPicture(picture.InspectAt(f, f.Size))
	if err != nil {
		id.Trouble = attachment.Unreadable
	}
	return id
}

// noteOnly says why a type of file can only become a note, for a target and all its fallbacks, or is empty.
func (p *Preparer) noteOnly(job reading.Job, t attachment.Type, name string, to *upstream.Target) attachment.Reason {
	switch {
	case p.readings.Takes(t), p.readings.Watches(t):
		return ""
	case t.Kind == attachment.Video && strings.EqualFold(filepath.Ext(name), ".m4a"): // its end may show it to be sound
		return ""
	case t.Kind == attachment.Other:
		return attachment.Unsupported(t)
	case t.Kind == attachment.Video && to == nil:
		return wording.NoFFmpeg
	case to == nil || len(to.Settings().Fallbacks) > 0:
		return ""
	}
	profile := p.profiles.Profile(*to)
	if t.Kind == attachment.Picture && profile.Verdict == sight.Blind || t.Kind == attachment.Audio && profile.Audio == catalog.No {
		job.Origin = to
		return p.readings.Lacks(job, t)
	}
	return ""
}

func readAll(f *workspace.File) ([]byte, error) {
	data := make([]byte, min(f.Size, attachment.MaxBytes))
	_, err := io.ReadFull(io.NewSectionReader(f, 0, f.Size), data)
	return data, err
}
