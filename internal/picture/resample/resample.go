// Package resample scales planes of 8-bit samples with a Lanczos filter of
// three lobes. It uses AVX2 where the processor has it, and gives the same
// bytes where not.
package resample

import (
	"errors"
	"image"
	"math"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/lendeye/lendeye/internal/task"
)

// Plane is a grid of pixels.
type Plane struct {
	Pix           []byte
	Stride        int
	Width, Height int
	Channels      int // interleaved in each pixel: 1 or 4
	// spareX and spareY are the parts of the last column and row that lie
	// outside the picture, as when an odd size has been halved.
	spareX, spareY float64
}

// NewPlane returns a plane of zeros.
func NewPlane(width, height, channels int) Plane {
	return Plane{
		Pix: make([]byte, width*height*channels), Stride: width * channels,
		Width: width, Height: height, Channels: channels,
	}
}

// Subsampled views pix as one sample for each step of a picture's pixels.
func Subsampled(pix []byte, stride int, size, step image.Point) Plane {
	w, h := (size.X+step.X-1)/step.X, (size.Y+step.Y-1)/step.Y
	return Plane{
		Pix: pix, Stride: stride, Width: w, Height: h, Channels: 1,
		spareX: float64(w) - float64(size.X)/float64(step.X), spareY: float64(h) - float64(size.Y)/float64(step.Y),
	}
}

// Row returns the samples of one row.
func (p Plane) Row(y int) []byte { return p.Pix[y*p.Stride:][:p.Width*p.Channels] }

// Fill sets every sample to v.
func (p Plane) Fill(v byte) {
	for i := range p.Pix {
		p.Pix[i] = v
	}
}

// Resize returns src at another size, or src itself if it has that size.
func Resize(src Plane, width, height int) Plane {
	if width == src.Width && height == src.Height {
		return src
	}
	return resize(src, width, height, fastest())
}

// kernels are the inner loops. Each result is a weighted sum, rounded to the
// nearest and clamped to a byte.
type kernels struct {
	// down sums the rows of src that start at the offsets, an even number.
	down func(dst, src []byte, offsets []int, weights []int16)
	// across1 and across4 filter a row of pixels with so many channels.
	across1, across4 func(dst, src []byte, starts []int32, weights []int16, taps int)
}

func resize(src Plane, width, height int, k kernels) Plane {
	_ = src.Row(src.Height - 1) // the kernels rely on every row being there
	dst := NewPlane(width, height, src.Channels)
	across, group := k.across1, 8
	if src.Channels == 4 {
		across, group = k.across4, 4
	}
	columns := newFilter(src.Width, src.spareX, width, group)
	rows := newFilter(src.Height, src.spareY, height, 2)

	bands := min(runtime.GOMAXPROCS(0), 1+height/256)
	concurrently(bands, func(band int) {
		// Taps that run off the source have no weight. They read this
		// row's slack, or the last row again.
		line := make([]byte, (src.Width+columns.taps)*src.Channels)
		offsets := make([]int, rows.taps)
		for y := band * height / bands; y < (band+1)*height/bands; y++ {
			for i := range offsets {
				offsets[i] = min(int(rows.starts[y])+i, src.Height-1) * src.Stride
			}
			k.down(line[:src.Width*src.Channels], src.Pix, offsets, rows.weights[y*rows.taps:][:rows.taps])
			across(dst.Row(y), line, columns.starts, columns.weights, columns.taps)
		}
	})
	return dst
}

// concurrently calls f with each number below n. A panic in any call is raised
// again in the caller's goroutine, where it can be recovered.
func concurrently(n int, f func(int)) {
	var calls errgroup.Group
	for i := range n {
		calls.Go(func() error { return task.Guard(func() error { f(i); return nil }) })
	}
	if p, ok := errors.AsType[*task.PanicError](calls.Wait()); ok {
		panic(p.Value)
	}
}

// precision is the number of fractional bits in a weight.
const precision = 14

// filter holds, for each output, its first input and the weights from there.
type filter struct {
	starts  []int32
	weights []int16
	taps    int
}

// newFilter maps from inputs to outputs, with taps in whole groups.
func newFilter(inputs int, spare float64, outputs, group int) filter {
	step := (float64(inputs) - spare) / float64(outputs)
	stretch := max(step, 1)
	taps := min(int(math.Ceil(6*stretch)), inputs)
	padded := (taps + group - 1) / group * group
	f := filter{make([]int32, outputs), make([]int16, outputs*padded), padded}
	sums := make([]float64, taps)
	for i := range outputs {
		// The conversions keep a fused multiply-add from changing the rounding.
		centre := float64((float64(i)+0.5)*step) - 0.5
		start := min(max(int(math.Floor(centre-float64(3*stretch)))+1, 0), inputs-taps)
		total := 0.0
		for t := range sums {
			total += lanczos((float64(start+t) - centre) / stretch)
			sums[t] = total
		}
		// Rounding the running sum makes the weights add up to exactly one.
		given := 0
		for t, sum := range sums {
			due := int(math.Round(sum / total * (1 << precision)))
			f.weights[i*padded+t], given = int16(due-given), due
		}
		f.starts[i] = int32(start)
	}
	return f
}

func lanczos(x float64) float64 {
	if x = math.Abs(x) * math.Pi; x >= 3*math.Pi {
		return 0
	} else if x < 1e-9 {
		return 1
	}
	s := math.Sin(x / 3) // and sin x is 3s - 4s³
	return 3 * s * s * (3 - float64(4*s*s)) / (x * x)
}
