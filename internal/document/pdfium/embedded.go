package pdfium

import (
	"bytes"
	"cmp"
	"errors"
)

// Why an embedded file's bytes cannot be had. The rest of the PDF is unharmed.
var (
	ErrEmbeddedSize    = errors.New("the embedded file is too large")
	ErrEmbeddedMissing = errors.New("the PDF names the file and does not hold it")
)

// An EmbeddedFile is a file inside a PDF. It is valid as long as its [File].
type EmbeddedFile struct {
	Name   string
	file   *File
	handle uint64
}

// EmbeddedFiles lists the document's own files, and then those that are pinned to
// the given pages: see [Page.HasFiles]. Nothing is unpacked.
func (f *File) EmbeddedFiles(pages []int) ([]EmbeddedFile, error) {
	var files []EmbeddedFile
	seen := map[uint64]bool{0: true}
	add := func(handle uint64) {
		if !seen[handle] {
			seen[handle] = true
			files = append(files, EmbeddedFile{f.string("FPDFAttachment_GetName", handle), f, handle})
		}
	}
	for i := range f.int("FPDFDoc_GetAttachmentCount", f.document) {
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

// Bytes unpacks the file, unless it has more than limit bytes. PDFium unpacks it
// to tell its size, so one past [MemoryLimit] gives [ErrMemory], which ends the [File].
func (e EmbeddedFile) Bytes(limit int) ([]byte, error) {
	f := e.file
	if f.call("FPDFAttachment_GetFile", e.handle, 0, 0, f.scratch) == 0 {
		return nil, cmp.Or(f.err, ErrEmbeddedMissing)
	}
	size := f.whole(0)
	if int64(size) > int64(limit) {
		return nil, ErrEmbeddedSize
	}
	buffer := f.alloc(uint64(size) + 1)
	defer f.call("free", buffer)
	f.call("FPDFAttachment_GetFile", e.handle, buffer, uint64(size), f.scratch)
	if f.err != nil {
		return nil, f.err
	}
	data, _ := f.memory.Read(uint32(buffer), size)
	return bytes.Clone(data), nil
}
