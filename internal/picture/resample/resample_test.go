package resample

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
)

// noise is black and white at random, which overshoots most. Its rows have
// gaps between them, but the last ends with the slice.
func noise(rng *rand.Rand, w, h, channels int) Plane {
	stride := w*channels + rng.IntN(5)
	p := Plane{Pix: make([]byte, (h-1)*stride+w*channels), Stride: stride, Width: w, Height: h, Channels: channels}
	for i := range p.Pix {
		p.Pix[i] = byte(255 * rng.IntN(2))
	}
	return p
}

func TestEveryKernelGivesTheSameBytes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		src, w, h := noise(rng, 1+rng.IntN(100), 1+rng.IntN(20), 1+3*rng.IntN(2)), 1+rng.IntN(70), 1+rng.IntN(20)
		if !bytes.Equal(resize(src, w, h, fastest()).Pix, resize(src, w, h, portable()).Pix) {
			t.Fatalf("%dx%dx%d to %dx%d differs", src.Width, src.Height, src.Channels, w, h)
		}
	}
}

// textbook filters one line of samples in floating point.
func textbook(in []float64, n int) []float64 {
	out, step := make([]float64, n), float64(len(in))/float64(n)
	for i := range out {
		var sum, total float64
		for j, v := range in {
			if x := math.Pi * (float64(j) + 0.5 - (float64(i)+0.5)*step + 1e-9) / max(step, 1); math.Abs(x) < 3*math.Pi {
				w := math.Sin(x) * math.Sin(x/3) / (x * x)
				sum, total = sum+w*v, total+w
			}
		}
		out[i] = min(max(sum/total, 0), 255)
	}
	return out
}

func TestResizeIsLanczos(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 40 {
		src, w, h := noise(rng, 1+rng.IntN(70), 1+rng.IntN(30), 1+3*rng.IntN(2)), 1+rng.IntN(50), 1+rng.IntN(30)
		got, channel := Resize(src, w, h), rng.IntN(src.Channels)
		rows := make([][]float64, h)
		for x := range src.Width {
			column := make([]float64, src.Height)
			for y := range column {
				column[y] = float64(src.Row(y)[x*src.Channels+channel])
			}
			for y, v := range textbook(column, h) {
				rows[y] = append(rows[y], v)
			}
		}
		for y, row := range rows {
			for x, want := range textbook(row, w) {
				if v := got.Row(y)[x*src.Channels+channel]; math.Abs(float64(v)-want) > 1.5 {
					t.Fatalf("%dx%d to %dx%d: %d,%d is %d, want %.1f", src.Width, src.Height, w, h, x, y, v, want)
				}
			}
		}
	}
}

func TestAFlatPlaneStaysFlatAtAnyRatio(t *testing.T) {
	src := Plane{Pix: bytes.Repeat([]byte{201}, 50_000), Stride: 50_000, Width: 50_000, Height: 1, Channels: 1}
	if got := Resize(src, 5, 3).Pix; !bytes.Equal(got, src.Pix[:15]) {
		t.Errorf("got %v", got)
	}
}

func BenchmarkResize(b *testing.B) {
	for _, channels := range []int{1, 4} {
		src := noise(rand.New(rand.NewPCG(5, 6)), 2880, 1800, channels)
		for name, k := range map[string]kernels{"fastest": fastest(), "portable": portable()} {
			b.Run(fmt.Sprintf("%s/channels=%d", name, channels), func(b *testing.B) {
				for b.Loop() {
					resize(src, 1568, 980, k)
				}
			})
		}
	}
}

func TestAPanicInABandReachesTheCaller(t *testing.T) {
	defer func() {
		if got := recover(); got != "in a kernel" {
			t.Errorf("got %v", got)
		}
	}()
	k := fastest()
	k.down = func(_, _ []byte, _ []int, _ []int16) { panic("in a kernel") }
	resize(NewPlane(8, 8, 1), 4, 4, k)
}
