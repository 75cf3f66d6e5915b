package sample

import (
	"fmt"
	"image"
	"image/color"
	"math/rand/v2"
	"strconv"
)

// A FactKind is a sort of thing that a picture shows and its words do not say.
type FactKind string

// The kinds of fact, and what the Value of each is.
const (
	BarValue FactKind = "value"  // a number
	Ticked   FactKind = "state"  // "on" or "off"
	Colour   FactKind = "colour" // the everyday word for a button's
	Marked   FactKind = "mark"   // the same for an outline's
)

// A Fact is true of the thing that has some label.
type Fact struct {
	Kind         FactKind
	Label, Value string
}

// A Page is the state of a settings page, so that it can be drawn again with one thing changed.
type Page struct {
	Options []Option
	// Total is the text at the right, and Marked says that a red box is drawn round it.
	Total  string
	Marked bool
	// Button is the main button's colour: "blue", "green" or "purple". Lower is how far it is below its neighbour.
	Button string
	Lower  int
	// Logo is the seed of a patch with no text or shape in it, or 0 for none.
	Logo uint64
}

// An Option is a checkbox and its label.
type Option struct {
	Label string
	On    bool
}

// NewPage returns the page for a seed.
func NewPage(seed uint64) Page { return newAuthor(seed).page() }

func (a *author) page() Page {
	p := Page{Total: fmt.Sprintf("$%d.%02d", a.between(100, 999), a.IntN(100)), Button: a.pick("blue green purple")}
	for i, name := range a.shuffled(services)[:4] {
		p.Options = append(p.Options, Option{"Alerts from " + name, i%2 == 0})
	}
	a.Shuffle(len(p.Options), func(i, j int) { p.Options[i], p.Options[j] = p.Options[j], p.Options[i] })
	return p
}

// PNG draws the page.
func (p Page) PNG() []byte { return p.draw().png() }

func (p Page) draw() *canvas {
	c := newCanvas(720, 400, rgb(0xf1f5f9))
	plain, accent := newPen(regular, 16, rgb(0x0f172a)), rgb(0x2563eb)
	c.write(newPen(regular, 24, plain.ink), 30, 48, "Plan and alerts")
	c.framed(30, 72, 660, 230, 1, rgb(0xcbd5e1), color.White)
	for i, o := range p.Options {
		y := 100 + 48*i
		if c.framed(54, y, 20, 20, 2, rgb(0x64748b), color.White); o.On {
			c.fill(54, y, 20, 20, accent)
			for x := range 11 {
				c.fill(58+x, y+13-max(3-x, x-3), 2, 2, color.White)
			}
		}
		c.write(plain, 88, y+16, o.Label)
	}
	c.write(plain.in(rgb(0x64748b)), 520, 116, "Monthly total")
	if p.Marked {
		c.framed(506, 138, plain.width(p.Total)+28, 40, 3, rgb(0xff0000), color.White)
	}
	c.write(plain, 520, 164, p.Total)
	if p.Logo != 0 {
		random := rand.New(rand.NewPCG(p.Logo, 0))
		for i := range 80 * 80 {
			c.Set(520+i%80, 204+i/80, color.Gray{uint8(100 + random.IntN(40))})
		}
	}
	c.framed(430, 326, 100, 40, 1, rgb(0x94a3b8), color.White)
	c.write(plain, 480-plain.width("Cancel")/2, 352, "Cancel")
	c.fill(546, 326+p.Lower, 144, 40, rgb(map[string]uint32{"blue": 0x2563eb, "green": 0x15803d, "purple": 0x7e22ce}[p.Button]))
	c.write(plain.in(color.White), 618-plain.width("Save changes")/2, 352+p.Lower, "Save changes")
	return c
}

// form is a page with checkboxes, a coloured button and a drawn mark.
func (a *author) form() *canvas {
	p := a.page()
	p.Marked = true
	a.facts = append(a.facts, Fact{Marked, p.Total, "red"}, Fact{Colour, "Save changes", p.Button})
	for _, o := range p.Options {
		a.facts = append(a.facts, Fact{Ticked, o.Label, map[bool]string{true: "on", false: "off"}[o.On]})
	}
	return p.draw()
}

// bars is a bar chart whose values can only be read off its axis.
func (a *author) bars() *canvas {
	const floor = 440
	c := newCanvas(880, 500, color.White)
	plain := newPen(regular, 16, rgb(0x1f2328))
	c.write(newPen(regular, 24, plain.ink), 40, 48, "Open tickets, by service")
	for value := 500; value >= 0; value -= 100 {
		y, label := floor-value*7/10, strconv.Itoa(value)
		c.write(plain, 70-plain.width(label), y+6, label)
		c.fill(84, y, 760, 1, rgb(0xe5e7eb))
	}
	for i, name := range a.shuffled(services)[:6] {
		x, value := 150+124*i, 10*a.between(6, 49)
		c.fill(x-36, floor-value*7/10, 72, value*7/10, rgb(0x4c78a8))
		c.write(plain, x-plain.width(name)/2, floor+32, name)
		a.facts = append(a.facts, Fact{BarValue, name, strconv.Itoa(value)})
	}
	return c
}

func (c *canvas) framed(x, y, width, height, stroke int, border, fill color.Color) {
	c.fill(x, y, width, height, border)
	inner := image.Rect(x, y, x+width, y+height).Inset(stroke)
	c.fill(inner.Min.X, inner.Min.Y, inner.Dx(), inner.Dy(), fill)
}
