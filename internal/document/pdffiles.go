package document

import (
	"context"
	"errors"
	"io"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/document/pdfium"
	"github.com/lendeye/lendeye/internal/wording"
)

// openPDF returns a PDF's text and the files inside it.
func (u *unpacker) openPDF(ctx context.Context, data []byte) (contents, error) {
	k, err := withEngine(ctx, u.Converter, data, func(ctx context.Context, f pdfFile) (contents, error) {
		pages, hasFiles, err := f.pages(ctx)
		if err != nil {
			return contents{}, err
		}
		var pinned []int
		for i, p := range pages {
			if p != nil && p.hasFiles {
				pinned = append(pinned, i+1)
			}
		}
		d, err := pdfDocument(pages)
		k := converted(d)
		if err == nil && (hasFiles || pinned != nil) {
			k.members, err = f.members(ctx, pinned, maxUnpacked-u.unpacked)
		}
		return k, err
	})
	for _, m := range k.members {
		if err == nil && m.size <= attachment.MaxBytes {
			err = u.memory.hold(m.size)
		}
	}
	return k, err
}

// members unpacks the embedded files that fit in room, and names the others. It has
// a sandbox of its own, so that a file which ends it does not take the text with it.
func (f pdfFile) members(ctx context.Context, pinned []int, room int64) (members []member, err error) {
	err = f.open(ctx, func(file *pdfium.File) error {
		files, err := file.EmbeddedFiles(pinned, maxMembers+1)
		for i := 0; i < len(files) && err == nil; i++ {
			var m member
			m, err = f.member(files[i], room)
			members, room = append(members, m), room-m.size
			if errors.Is(err, pdfium.ErrMemory) {
				for _, rest := range files[i+1:] {
					members = append(members, unreadMember(rest.Name, 0, wording.TooMuchUnpacked))
				}
			}
		}
		return err
	})
	if errors.Is(err, pdfium.ErrMemory) && members != nil {
		err = nil
	}
	return members, err
}

func (f pdfFile) member(e pdfium.EmbeddedFile, room int64) (member, error) {
	if room <= 0 {
		return unreadMember(e.Name, 0, wording.TooMuchUnpacked), nil
	}
	size, err := e.Size()
	switch {
	case errors.Is(err, pdfium.ErrNotEmbedded):
		return unreadMember(e.Name, 0, attachment.Damaged), nil
	case err != nil || size > attachment.MaxBytes:
		return unreadMember(e.Name, size, attachment.TooManyBytes), err
	}
	data, err := e.Bytes(size)
	if err != nil {
		return unreadMember(e.Name, size, attachment.TooLong), err
	}
	return memberOf(e.Name, data), f.memory.hold(size)
}

func unreadMember(name string, size int64, why attachment.Reason) member {
	return member{name: name, size: size, open: func() (io.Reader, error) { return nil, why }}
}
