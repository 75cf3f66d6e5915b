package picture_test

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"slices"
	"testing"
)

// animatedPNG has a frame of 40x40 pixels for each colour. All but the first cover only the right half.
func animatedPNG(colours ...color.RGBA) []byte {
	u32 := func(ns ...int) (b []byte) {
		for _, n := range ns {
			b = binary.BigEndian.AppendUint32(b, uint32(n))
		}
		return b
	}
	file := slices.Concat([]byte("\x89PNG\r\n\x1a\n"), chunk("IHDR", append(u32(40, 40), 8, 2, 0, 0, 0)), chunk("acTL", u32(len(colours), 0)))
	for i, c := range colours {
		width, name, lead := 20, "fdAT", u32(2*i)
		if i == 0 {
			width, name, lead = 40, "IDAT", nil
		}
		packed := bytes.NewBuffer(lead)
		w := zlib.NewWriter(packed)
		_, _ = w.Write(bytes.Repeat(append([]byte{0}, bytes.Repeat([]byte{c.R, c.G, c.B}, width)...), 40))
		w.Close()
		file = slices.Concat(file, chunk("fcTL", append(u32(max(2*i-1, 0), width, 40, 40-width, 0), 0, 1, 0, 10, 0, 0)), chunk(name, packed.Bytes()))
	}
	return append(file, chunk("IEND", nil)...)
}

func TestEveryFrameThatDiffersFromTheLastIsShown(t *testing.T) {
	var got []string
	all, err := newProcessor().Frames(t.Context(), animatedPNG(red, red, green, red, blue), func(number int, m *image.RGBA) bool {
		got = append(got, fmt.Sprint(number, m.RGBAAt(0, 0), m.RGBAAt(39, 39)))
		return true
	})
	if want := []string{fmt.Sprint(0, red, red), fmt.Sprint(2, red, green), fmt.Sprint(3, red, red), fmt.Sprint(4, red, blue)}; !all || err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v and %v, want %v", got, all, err, want)
	}
}

func TestFramesThatAreLeftOutAreReported(t *testing.T) {
	var many []color.RGBA
	for i := range 1200 {
		many = append(many, color.RGBA{uint8(i), uint8(i >> 8), 0, 255})
	}
	whole := animatedPNG(red, green, blue)
	for name, c := range map[string]struct {
		file        []byte
		count, last int
	}{"too many": {animatedPNG(many...), 401, 1199}, "cut short": {whole[:len(whole)-30], 2, 1}} {
		count, last := 0, 0
		all, err := newProcessor().Frames(t.Context(), c.file, func(number int, _ *image.RGBA) bool {
			count, last = count+1, number
			return true
		})
		if all || err != nil || count != c.count || last != c.last {
			t.Errorf("%s: %d frames up to %d, %v, %v", name, count, last, all, err)
		}
	}
}
