// Package doctest makes small documents and recordings for tests. The same
// arguments always give the same bytes.
package doctest

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"time"
)

// CacheDir returns a folder for document.NewConverter that tests share, so that
// the PDF engine is compiled once on a machine rather than once per test.
func CacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		dir = os.TempDir()
	}
	return filepath.Join(dir, "lendeye-test")
}

// WAV returns a recording of a steady tone.
func WAV(length time.Duration) []byte {
	const rate = 8000
	samples := uint32(length * rate / time.Second)
	le := binary.LittleEndian
	wav := le.AppendUint32([]byte("RIFF"), 36+2*samples)
	wav = append(wav, "WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00"...) // PCM, mono
	wav = le.AppendUint32(le.AppendUint32(wav, rate), 2*rate)
	wav = le.AppendUint32(append(wav, "\x02\x00\x10\x00data"...), 2*samples) // 16 bits
	for i := range samples {
		wav = le.AppendUint16(wav, uint16(int16(8000*math.Sin(2*math.Pi*440*float64(i)/rate))))
	}
	return wav
}

// TIFF returns a file with a square page of one shade of grey for each that is given.
func TIFF(side uint32, shades ...byte) []byte {
	const long = 4
	le := binary.LittleEndian
	file := []byte("II*\x00")
	for _, shade := range shades {
		pixels := uint32(len(file)) + 4
		file = append(le.AppendUint32(file, pixels+side*side), bytes.Repeat([]byte{shade}, int(side*side))...)
		// Width, height, bits, no compression, black is zero, and the one strip.
		tags := [][2]uint32{{256, side}, {257, side}, {258, 8}, {259, 1}, {262, 1}, {273, pixels}, {278, side}, {279, side * side}}
		file = le.AppendUint16(file, uint16(len(tags)))
		for _, tag := range tags {
			file = le.AppendUint32(le.AppendUint32(le.AppendUint16(le.AppendUint16(file, uint16(tag[0])), long), 1), tag[1])
		}
	}
	return le.AppendUint32(file, 0)
}
