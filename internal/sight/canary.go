package sight

import (
	"bytes"
	"context"
	"encoding/base64"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

const (
	canarySide     = 256
	canaryQuestion = "The picture has four quadrants, each in one plain colour: red, green, blue, yellow, black or white. " +
		"Name the four colours in English in reading order: top left, top right, bottom left, bottom right. " +
		"Answer with those four words only."
	// canaryTokens leaves room for models that cannot help reasoning.
	canaryTokens = 1024
)

type colour struct {
	name string
	rgb  color.RGBA
}

func palette() []colour {
	return []colour{
		{"red", color.RGBA{255, 0, 0, 255}}, {"green", color.RGBA{0, 255, 0, 255}}, {"blue", color.RGBA{0, 0, 255, 255}},
		{"yellow", color.RGBA{255, 255, 0, 255}}, {"black", color.RGBA{0, 0, 0, 255}}, {"white", color.RGBA{255, 255, 255, 255}},
	}
}

// A round is the canary's question, asked with a picture and without.
type round struct {
	colours       []colour
	with, without reply
}

type reply struct {
	wire.Answer
	err error
}

// runCanary asks until the rounds settle the matter. Each round shows the colours of
// the one before in reverse.
func (ps *Profiles) runCanary(ctx context.Context, t upstream.Target) finding {
	var rounds []round
	for colours := pickColours(); ; colours = reversed(colours) {
		r := round{colours: colours}
		var control sync.WaitGroup
		control.Go(func() { r.without = ps.askCanary(ctx, t, nil) })
		r.with = ps.askCanary(ctx, t, colours)
		control.Wait()
		rounds = append(rounds, r)
		if f, settled := judge(rounds); settled {
			return f
		}
	}
}

// askCanary asks the question about a picture of some colours, or about none.
func (ps *Profiles) askCanary(ctx context.Context, t upstream.Target, colours []colour) reply {
	var parts []wire.Part
	if colours != nil {
		parts = append(parts, wire.Part{MediaType: "image/png", Base64: base64.StdEncoding.AppendEncode(nil, quadrants(colours))})
	}
	parts = append(parts, wire.Part{Text: canaryQuestion})
	answer, call := ps.Ask(ctx, t, ForCanary, wire.Prompt{
		Messages: []wire.Message{{Role: "user", Parts: parts}}, MaxTokens: canaryTokens, Quick: true,
	})
	return reply{answer, call.Err}
}

// pickColours avoids what a blind model guesses: the order of the question, also in
// reverse, and the four brightest colours.
func pickColours() []colour {
	all := palette()
	var order []int
	for order == nil || slices.IsSorted(order) || slices.IsSorted(reversed(order)) || slices.Max(order) < 4 {
		order = rand.Perm(len(all))[:4]
	}
	return []colour{all[order[0]], all[order[1]], all[order[2]], all[order[3]]}
}

func reversed[T any](list []T) []T {
	list = slices.Clone(list)
	slices.Reverse(list)
	return list
}

// quadrants draws the canary's picture as a PNG.
func quadrants(colours []colour) []byte {
	const half = canarySide / 2
	canvas := image.NewRGBA(image.Rect(0, 0, canarySide, canarySide))
	for i, c := range colours {
		quadrant := image.Rect(0, 0, half, half).Add(image.Pt(i%2*half, i/2*half))
		draw.Draw(canvas, quadrant, image.NewUniform(c.rgb), image.Point{}, draw.Src)
	}
	var buf bytes.Buffer
	_ = png.Encode(&buf, canvas) // a buffer takes any write
	return buf.Bytes()
}
