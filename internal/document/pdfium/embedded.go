package pdfium

import (
	"bytes"
	"cmp"
	"errors"
)

// ErrNotEmbedded reports a file that a PDF names and does not hold.
var ErrNotEmbedded = errors.New("the file is not in the PDF")

// An EmbeddedFile is a file inside a PDF. It is valid as long as its [File].
type EmbeddedFile struct {
	Name   string
	file   *File
	handle uint64
}

// HasFiles reports whether the document has embedded files, other than those pinned to pages.
func (f *File) HasFiles() bool { return f.int("FPDFDoc_GetAttachmentCount", f.document) > 0 }

// EmbeddedFiles lists, up to most, the document's own files, and then those that are
// pinned to the given pages: see [Page.HasFiles]. Nothing is unpacked.
func (f *File) EmbeddedFiles(pages []int, most int) ([]EmbeddedFile, error) {
	var files []EmbeddedFile
	seen := map[uint64]bool{0: true}
	add := func(handle uint64) {
		if !seen[handle] && len(files) < most {
			seen[handle] = true
			files = append(files, EmbeddedFile{f.string("FPDFAttachment_GetName", handle), f, handle})
		}
	}
	for i := range min(f.int("FPDFDoc_GetAttachmentCount", f.document), most) {
		add(f.call("FPDFDoc_GetAttachment", f.document, uint64(i)))
	}
	for _, n := range pages {
		err := f.withPage(n, func(page uint64, _ Box) {
			for annotation := range f.annotations(page) {
				add(f.call("FPDFAnnot_GetFileAttachment", annotation))
			}
		})
		if err != nil {
			return nil, err
		}
	}
	return files, f.err
}

// Size unpacks the file inside the sandbox to measure it. One that does not fit
// there gives [ErrMemory], which ends the [File].
func (e EmbeddedFile) Size() (int64, error) {
	f := e.file
	if f.call("FPDFAttachment_GetFile", e.handle, 0, 0, f.scratch) == 0 {
		return 0, cmp.Or(f.err, ErrNotEmbedded)
	}
	return int64(f.whole(0)), nil
}

// Bytes returns the file, given its size.
func (e EmbeddedFile) Bytes(size int64) ([]byte, error) {
	f := e.file
	buffer := f.alloc(uint64(size) + 1)
	defer f.call("free", buffer)
	if f.call("FPDFAttachment_GetFile", e.handle, buffer, uint64(size), f.scratch); f.err != nil {
		return nil, f.err
	}
	data, _ := f.memory.Read(uint32(buffer), uint32(size))
	return bytes.Clone(data), nil
}
