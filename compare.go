package lendeye

import (
	"context"
	"fmt"
	"image"

	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/wording"
)

// A Difference is how a picture differs from an earlier one, by measurement alone. Places and
// distances are in the later picture's pixels.
type Difference struct {
	// Changes are in order from top to bottom. What moves with the box around it has none of its own.
	Changes []Change `json:"changes"`
	// Scrolled is signed as in window.scrollBy.
	Scrolled [2]int `json:"scrolled,omitzero"`
	// Scale is what the earlier picture was multiplied by to match, as a mockup may have to be.
	Scale float64 `json:"scale"`
	// Told is the difference as a model is told it.
	Told string `json:"told"`
}

// A Change is one way in which an element differs.
type Change struct {
	// What is "added", "removed", "moved", "size", "fill", "border", "radius", "text", "color" or
	// "state", or else "pixels" for an area whose change no element explains.
	What string `json:"what"`
	// Kind is the [Element]'s or "background", and Label the text that it is, holds or stands beside.
	Kind  string `json:"kind,omitzero"`
	Label string `json:"label,omitzero"`
	// Box is where it is, or where it was if it was removed.
	Box [4]int `json:"box"`
	// Moved is how far it has gone to the right and down, beyond any scroll.
	Moved [2]int `json:"moved,omitzero"`
	// From and To are colours, texts, sizes, radii, or "on" and "off".
	From string `json:"from,omitzero"`
	To   string `json:"to,omitzero"`
}

// Compare tells what has changed between two pictures of up to 32 megapixels, with no model.
// Without local OCR, a changed text is only changed pixels.
func (e *Engine) Compare(ctx context.Context, before, after File) (Difference, error) {
	ctx, job := e.directCall(ctx)
	pictures, err := e.openPictures(ctx, job, before, after)
	if err != nil {
		return Difference{}, err
	}
	c, err := e.readings.Compare(ctx, job, pictures[0].File, pictures[1].File)
	if err != nil {
		return Difference{}, fmt.Errorf("one of the pictures cannot be compared: %w", err)
	}
	d := Difference{
		Changes: make([]Change, len(c.Changes)), Scrolled: [2]int{c.Scrolled.X, c.Scrolled.Y},
		Scale: c.Scale, Told: comparisonText(pictures, c, image.Rectangle{}),
	}
	for i, from := range c.Changes {
		d.Changes[i] = Change{
			What: string(from.What), Kind: string(from.Kind), Label: from.Label, Box: from.Box.Numbers(),
			Moved: [2]int{from.By.X, from.By.Y}, From: from.Was, To: from.Is,
		}
	}
	return d, nil
}

func comparisonText(pictures []prepare.Attachment, c reading.Comparison, region image.Rectangle) string {
	file := func(a prepare.Attachment) wording.File {
		return wording.File{Identity: a.File.Identity, Name: a.Name, Path: a.Path}
	}
	return file(pictures[1]).Compared(file(pictures[0]), c.Difference, c.Scale, region)
}
