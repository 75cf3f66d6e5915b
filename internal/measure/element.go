package measure

import (
	"encoding/json"
	"image"
	"strconv"
)

// A Kind is what an element is.
type Kind string

// The kinds.
const (
	Text Kind = "text"
	// Panel is any rectangle of one colour: a card, a button, an input, a badge, a bar, a selected row.
	Panel    Kind = "box"
	Checkbox Kind = "checkbox"
	Radio    Kind = "radio"
	Switch   Kind = "switch"
	// Mark is an outline or an arrow that was drawn in a vivid colour.
	Mark Kind = "mark"
	// Connector is a line between two boxes.
	Connector Kind = "connector"
	// Background is no element, but can be what has changed.
	Background Kind = "background"
)

// A Shape is that of a mark or a connector.
type Shape string

// The shapes.
const (
	Rectangle Shape = "rectangle"
	Loop      Shape = "loop"
	Arrow     Shape = "arrow"
	Line      Shape = "line"
)

// An Element is something at a place in a picture.
type Element struct {
	Kind Kind `json:"kind"`
	Box  Box  `json:"box"`
	// Text is a text's own, or what a mark encloses or points to.
	Text string `json:"text,omitzero"`
	// Colour is that of a text or a mark.
	Colour *Colour `json:"color,omitzero"`
	Fill   *Colour `json:"fill,omitzero"`
	Border *Colour `json:"border,omitzero"`
	// Radius is that of a box's corners.
	Radius int `json:"radius,omitzero"`
	// On is a control's state.
	On    *bool `json:"on,omitzero"`
	Shape Shape `json:"shape,omitzero"`
	// From and To are the boxes at a connector's ends. An arrow points to To.
	From *Box `json:"from,omitzero"`
	To   *Box `json:"to,omitzero"`
}

// A Box is a rectangle whose JSON is [x, y, width, height].
type Box struct{ image.Rectangle }

// Numbers returns x, y, width and height.
func (b Box) Numbers() [4]int { return [4]int{b.Min.X, b.Min.Y, b.Dx(), b.Dy()} }

// Dimensions returns WIDTHxHEIGHT.
func (b Box) Dimensions() string { return strconv.Itoa(b.Dx()) + "x" + strconv.Itoa(b.Dy()) }

// BoxOf is the inverse of [Box.Numbers].
func BoxOf(n [4]int) Box { return Box{image.Rect(n[0], n[1], n[0]+n[2], n[1]+n[3])} }

// MarshalJSON implements [json.Marshaler].
func (b Box) MarshalJSON() ([]byte, error) { return json.Marshal(b.Numbers()) }

// UnmarshalJSON implements [json.Unmarshaler].
func (b *Box) UnmarshalJSON(text []byte) error {
	var n [4]int
	err := json.Unmarshal(text, &n)
	*b = BoxOf(n)
	return err
}
