package video

import (
	"bufio"
	"fmt"
	"image"
	"io"
)

// A sample is a frame as planes of brightness, and of two colours at half the size.
type sample struct {
	size image.Point
	pix  []byte
}

func (s *sample) set(to *sample) { s.size, s.pix = to.size, append(s.pix[:0], to.pix...) }

// row returns a part of a row from each plane. It starts at an even pixel.
func (s *sample) row(n, from, to int) (y, u, v []byte) {
	colours := s.pix[s.size.X*s.size.Y:]
	at := n / 2 * ((s.size.X + 1) / 2)
	return s.pix[n*s.size.X:][from:to], colours[at:][from/2 : (to+1)/2], colours[len(colours)/2+at:][from/2 : (to+1)/2]
}

// brightness is that of a pixel inside the sample.
func (s *sample) brightness(p image.Point) byte { return s.pix[p.Y*s.size.X+p.X] }

// readSamples shows each whole frame of a YUV4MPEG2 stream to see, which must not keep it.
func readSamples(r *bufio.Reader, see func(*sample)) error {
	header, err := r.ReadSlice('\n')
	if err != nil {
		return nil // ffmpeg's exit status says why there is none
	}
	var s sample
	_, err = fmt.Sscanf(string(header), "YUV4MPEG2 W%d H%d", &s.size.X, &s.size.Y)
	if err != nil || min(s.size.X, s.size.Y) < 1 || max(s.size.X, s.size.Y) > maxSide {
		return fmt.Errorf("ffmpeg's frames have the header %q", header)
	}
	s.pix = make([]byte, s.size.X*s.size.Y+2*((s.size.X+1)/2)*((s.size.Y+1)/2))
	for {
		if _, err = r.Discard(len("FRAME\n")); err == nil {
			_, err = io.ReadFull(r, s.pix)
		}
		if err != nil {
			return nil
		}
		see(&s)
	}
}
