package sample

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"maps"
	"slices"
	"strings"
	"sync"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

var (
	mono    = sync.OnceValue(func() *opentype.Font { return must(opentype.Parse(gomono.TTF)) })
	regular = sync.OnceValue(func() *opentype.Font { return must(opentype.Parse(goregular.TTF)) })
)

// must is for calls that depend on nothing but the embedded fonts.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func rgb(hex uint32) color.Color {
	return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 255}
}

type pen struct {
	face font.Face
	ink  color.Color
}

func newPen(typeface func() *opentype.Font, pixels float64, ink color.Color) pen {
	options := &opentype.FaceOptions{Size: pixels, DPI: 72, Hinting: font.HintingFull}
	return pen{must(opentype.NewFace(typeface(), options)), ink}
}

func (p pen) in(ink color.Color) pen { return pen{p.face, ink} }

func (p pen) width(text string) int { return font.MeasureString(p.face, text).Ceil() }

// A canvas is a picture that keeps a transcript of what is written on it.
type canvas struct {
	*image.RGBA
	lines map[int]*line // by baseline
}

type line struct {
	text string
	end  int // where its last piece ended
}

func newCanvas(width, height int, paper color.Color) *canvas {
	c := &canvas{image.NewRGBA(image.Rect(0, 0, width, height)), map[int]*line{}}
	c.fill(0, 0, width, height, paper)
	return c
}

func (c *canvas) fill(x, y, width, height int, paint color.Color) {
	draw.Draw(c.RGBA, image.Rect(x, y, x+width, y+height), image.NewUniform(paint), image.Point{}, draw.Src)
}

// write draws text and returns where it ends. The pieces of a line are written from left to right.
func (c *canvas) write(p pen, x, baseline int, text string) int {
	d := font.Drawer{Dst: c.RGBA, Src: image.NewUniform(p.ink), Face: p.face, Dot: fixed.P(x, baseline)}
	d.DrawString(text)
	l := c.lines[baseline]
	if l == nil {
		l = &line{end: x}
		c.lines[baseline] = l
	}
	if x > l.end {
		l.text += "  "
	}
	l.text, l.end = l.text+text, d.Dot.X.Ceil()
	return l.end
}

func (c *canvas) text() string {
	var lines []string
	for _, baseline := range slices.Sorted(maps.Keys(c.lines)) {
		lines = append(lines, strings.TrimRight(c.lines[baseline].text, " "))
	}
	return strings.Join(lines, "\n")
}

func (c *canvas) png() []byte {
	var b bytes.Buffer
	encoder := png.Encoder{CompressionLevel: png.BestSpeed}
	return must(&b, encoder.Encode(&b, c.RGBA)).Bytes()
}
