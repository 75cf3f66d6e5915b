package lendeye

import (
	"context"
	"path"
	"slices"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/reading"
)

// A Reader is a program's own way to read attachments for a model that cannot take them. It is
// tried before lendeye's readers, which take over if it fails. It must be safe for concurrent use.
type Reader interface {
	Info() ReaderInfo
	Read(context.Context, Content) (Reading, error)
}

// ReaderInfo says what a [Reader] is.
type ReaderInfo struct {
	// Name is what the model is told, and what an Outcome's By says.
	Name string
	// Version is raised to have what the reader has stored read again, in the background.
	Version int
	// MediaTypes are those that it takes, such as "application/zip" or "image/*".
	MediaTypes []string
}

// Content is a file for a [Reader]. Data must not be kept or changed.
type Content struct {
	Data []byte
	// Question, if not empty, is to be answered in place of a full reading of a picture.
	Question string
}

// A Reading is what a [Reader] makes of a file.
type Reading struct {
	// Text is what the model is told.
	Text string
	// Elements are stored with a picture's reading.
	Elements []Element
}

// A programReader puts a Reader behind the interface of lendeye's own.
type programReader struct {
	reader Reader
	info   ReaderInfo
}

func (p programReader) Info() reading.Info {
	const seats = 16
	return reading.Info{Name: p.info.Name, Method: attachment.ByProgram, Version: p.info.Version, Takes: p.takes, Seats: seats}
}

func (p programReader) takes(t attachment.Type) bool {
	return slices.ContainsFunc(p.info.MediaTypes, func(pattern string) bool {
		matches, _ := path.Match(pattern, t.MediaType) // a bad pattern matches nothing
		return matches
	})
}

func (p programReader) Read(ctx context.Context, t *reading.Task) (reading.Record, error) {
	return t.ReadEach(ctx, func(data []byte) (record reading.Record, _ error) {
		r, err := p.reader.Read(ctx, Content{Data: data, Question: t.Question})
		record.Text = r.Text
		for _, e := range r.Elements {
			record.Elements = append(record.Elements, attachment.Element(e))
		}
		return record, err
	})
}
