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
		for _, e := range files {
			members = append(members, unreadMember(e.Name, 0, wording.TooMuchUnpacked))
		}
		for i := 0; i < len(files) && err == nil && room > 0; i++ {
			room, err = f.unpack(files[i], &members[i], room)
		}
		return err
	})
	if members != nil && (errors.Is(err, pdfium.ErrMemory) || errors.Is(err, errMemory)) {
		err = nil
	}
	return members, err
}

// unpack puts a file, or the reason why it is not read, in m. It returns the room that is left.
func (f pdfFile) unpack(e pdfium.EmbeddedFile, m *member, room int64) (int64, error) {
	size, err := e.Size()
	switch {
	case errors.Is(err, pdfium.ErrNotEmbedded):
		*m, err = unreadMember(e.Name, 0, attachment.Damaged), nil
	case err != nil || size > attachment.MaxBytes:
		*m = unreadMember(e.Name, size, attachment.TooManyBytes)
	case size <= room:
		if err := f.memory.hold(size); err != nil {
			return 0, err
		}
		data, err := e.Bytes(size)
		if err != nil {
			return 0, err
		}
		*m = memberOf(e.Name, data)
	}
	return room - size, err
}

func unreadMember(name string, size int64, why attachment.Reason) member {
	return member{name: name, size: size, open: func() (io.Reader, error) { return nil, why }}
}
