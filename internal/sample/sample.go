// Package sample generates screenshots whose text is known, and scores readings of them.
package sample

import (
	"fmt"
	"image/color"
	"math/rand/v2"
	"strings"
)

// A Kind is a sort of screenshot.
type Kind string

// The kinds of screenshot that people most often hand to a model.
const (
	Terminal   Kind = "terminal"
	Code       Kind = "code"
	Table      Kind = "table"
	Chart      Kind = "chart"
	SmallPrint Kind = "small-print"
	Form       Kind = "form"
	Bars       Kind = "bars"
)

// Kinds returns every kind.
func Kinds() []Kind { return []Kind{Terminal, Code, Table, Chart, SmallPrint, Form, Bars} }

// A Sample is a screenshot and what it says.
type Sample struct {
	Kind        Kind
	PNG         []byte
	Text        string   // all of its text, in reading order
	Identifiers []string // what is of use only when exact: hashes, addresses, file:line
	Facts       []Fact   // what it shows and its text does not say
}

// New returns the sample of a kind for a seed. It panics on a kind that is not one of Kinds.
func New(kind Kind, seed uint64) Sample {
	a := newAuthor(seed)
	var c *canvas
	switch kind {
	case Terminal:
		c = a.terminal()
	case Code:
		c = a.code()
	case Table:
		c = a.table()
	case Chart:
		c = a.chart()
	case SmallPrint:
		c = a.smallPrint()
	case Form:
		c = a.form()
	case Bars:
		c = a.bars()
	default:
		panic(fmt.Sprintf("sample: unknown kind %q", kind))
	}
	return Sample{kind, c.png(), c.text(), a.identifiers, a.facts}
}

// Text returns a small PNG of lines in black on white. Its font has Latin, Greek and Cyrillic letters.
func Text(lines ...string) []byte {
	const margin, leading = 24, 40
	pen := newPen(regular, 28, color.Black)
	width := 0
	for _, line := range lines {
		width = max(width, pen.width(line))
	}
	c := newCanvas(width+2*margin, len(lines)*leading+2*margin, color.White)
	for i, line := range lines {
		c.write(pen, margin, margin+30+i*leading, line)
	}
	return c.png()
}

// An author invents the content of one sample.
type author struct {
	*rand.Rand
	identifiers []string
	facts       []Fact
}

func newAuthor(seed uint64) *author { return &author{Rand: rand.New(rand.NewPCG(seed, 0))} }

// identifier formats a text and records it as one that must be read exactly.
func (a *author) identifier(format string, args ...any) string {
	id := fmt.Sprintf(format, args...)
	a.identifiers = append(a.identifiers, id)
	return id
}

func (a *author) hash() string { return a.identifier("%07x", a.between(1<<24, 1<<28-1)) }

func (a *author) address() string {
	return a.identifier("10.%d.%d.%d:%d", a.IntN(256), a.IntN(256), a.between(2, 254), a.between(3000, 9999))
}

func (a *author) between(low, high int) int { return low + a.IntN(high-low+1) }

// shuffled returns the space-separated words in a random order.
func (a *author) shuffled(words string) []string {
	list := strings.Fields(words)
	a.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list
}

func (a *author) pick(words string) string { return a.shuffled(words)[0] }
