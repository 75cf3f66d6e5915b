package lendeye

import (
	"cmp"
	"context"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/measure"
	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/reading"
)

// A Measurement is what a picture's pixels show. No model has a part in it.
type Measurement struct {
	// Background is the flat colour behind the rest, and empty for a photo.
	Background string `json:"background,omitzero"`
	// Elements are in order from top to bottom.
	Elements []Element `json:"elements,omitzero"`
}

// An Element is something at a place in a picture. Colours are written #rrggbb.
type Element struct {
	// Kind is "text", "box", "checkbox", "radio", "switch", "mark" or "connector", or a [Reader]'s own.
	Kind string `json:"kind"`
	// Box is x, y, width and height, in the upright picture's pixels.
	Box [4]int `json:"box"`
	// Text is a text's own, or what a mark encloses or points to.
	Text string `json:"text,omitzero"`
	// Color is that of a text or a mark. Fill and Border are a box's.
	Color  string `json:"color,omitzero"`
	Fill   string `json:"fill,omitzero"`
	Border string `json:"border,omitzero"`
	// Radius is that of a box's corners.
	Radius int `json:"radius,omitzero"`
	// On is the state of a checkbox, a radio or a switch.
	On *bool `json:"on,omitzero"`
	// Shape is "rectangle", "loop" or "arrow" for a mark, and "line" or "arrow" for a connector.
	Shape string `json:"shape,omitzero"`
	// From and To are the boxes at a connector's ends. An arrow points to To.
	From [4]int `json:"from,omitzero"`
	To   [4]int `json:"to,omitzero"`
}

// Measure finds the boxes, texts, controls, drawn marks and connectors in a picture, or in an
// animation's first frame. Texts are found only where local OCR is installed and allowed.
func (e *Engine) Measure(ctx context.Context, picture File) (Measurement, error) {
	ctx, job := e.directCall(ctx)
	opened, err := e.openPictures(ctx, job, picture)
	if err != nil {
		return Measurement{}, err
	}
	scene, err := e.readings.Measure(ctx, job, opened[0].File)
	m := Measurement{Background: colourText(scene.Background)}
	for _, from := range scene.Elements {
		to := Element{
			Kind: string(from.Kind), Box: from.Box.Numbers(), Text: from.Text, On: from.On, Radius: from.Radius, Shape: string(from.Shape),
			Color: colourText(from.Colour), Fill: colourText(from.Fill), Border: colourText(from.Border),
		}
		if from.Kind == measure.Connector {
			to.From, to.To = from.From.Numbers(), from.To.Numbers()
		}
		m.Elements = append(m.Elements, to)
	}
	return m, err
}

// openPictures fails unless every file is a sound picture.
func (e *Engine) openPictures(ctx context.Context, job reading.Job, files ...File) ([]prepare.Attachment, error) {
	opened, err := e.open(ctx, job, nil, files)
	for _, a := range opened {
		name := cmp.Or(a.Path, a.Name, a.File.ID(), "the data")
		if a.File.Trouble != "" {
			return nil, invalid("%s cannot be measured: %w", name, a.File.Trouble)
		}
		if a.File.Type.Kind != attachment.Picture {
			return nil, invalid("%s: only a picture can be measured; for one inside a document, give the id printed beside it", name)
		}
	}
	return opened, err
}

func colourText(c *measure.Colour) string {
	if c == nil {
		return ""
	}
	return c.String()
}
