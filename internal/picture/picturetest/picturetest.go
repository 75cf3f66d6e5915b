// Package picturetest makes small files of plain pictures that take much memory
// to decode, in codings that Go cannot write or would need that memory to write.
package picturetest

import (
	"bytes"
	"compress/lzw"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"slices"
)

var be, le = binary.BigEndian, binary.LittleEndian

// A Kind is what a PNG's pixel holds.
type Kind byte

// The kinds, by their numbers in a PNG's header.
const (
	Grey     Kind = 0
	RGB      Kind = 2
	Paletted Kind = 3
	RGBA     Kind = 6
)

// PNG returns a picture of zeros, with 8 or 16 bits a sample. The sides of an
// interlaced one must be multiples of 8.
func PNG(width, height int, kind Kind, depth int, interlaced bool) []byte {
	header := append(be.AppendUint32(be.AppendUint32(nil, uint32(width)), uint32(height)), byte(depth), byte(kind), 0, 0, 0)
	passes := [][2]int{{1, 1}}
	if interlaced {
		header[12], passes = 1, [][2]int{{8, 8}, {8, 8}, {4, 8}, {4, 4}, {2, 4}, {2, 2}, {1, 2}}
	}
	samples := map[Kind]int{Grey: 1, RGB: 3, Paletted: 1, RGBA: 4}[kind]
	var pixels bytes.Buffer
	packer := zlib.NewWriter(&pixels)
	for _, step := range passes {
		row := make([]byte, 1+width/step[0]*samples*depth/8)
		for range height / step[1] {
			_, _ = packer.Write(row) // to memory
		}
	}
	_ = packer.Close()
	var palette []byte
	if kind == Paletted {
		palette = chunk("PLTE", []byte{0, 0, 255})
	}
	return slices.Concat([]byte("\x89PNG\r\n\x1a\n"), chunk("IHDR", header), palette, chunk("IDAT", pixels.Bytes()), chunk("IEND", nil))
}

func chunk(name string, body []byte) []byte {
	named := append([]byte(name), body...)
	return slices.Concat(be.AppendUint32(nil, uint32(len(body))), named, be.AppendUint32(nil, crc32.ChecksumIEEE(named)))
}

// ProgressiveJPEG returns a grey picture with 1, 3 or 4 components, none subsampled.
func ProgressiveJPEG(width, height, components int) []byte {
	segment := func(marker byte, body ...byte) []byte {
		return append(be.AppendUint16([]byte{0xff, marker}, uint16(2+len(body))), body...)
	}
	frame := append(be.AppendUint16(be.AppendUint16([]byte{8}, uint16(height)), uint16(width)), byte(components))
	scan := []byte{byte(components)}
	for id := range byte(components) {
		frame, scan = append(frame, 1+id, 0x11, 0), append(scan, 1+id, 0)
	}
	var adobe []byte
	if components == 4 {
		adobe = segment(0xee, []byte("Adobe\x00\x64\x00\x00\x00\x00\x00")...)
	}
	// The only code, of one bit, says that a block is like the one before.
	codes, blocks := append([]byte{0, 1}, make([]byte, 16)...), (width+7)/8*((height+7)/8)*components
	return slices.Concat([]byte{0xff, 0xd8}, adobe, segment(0xdb, append([]byte{0}, bytes.Repeat([]byte{1}, 64)...)...),
		segment(0xc2, frame...), segment(0xc4, codes...), segment(0xda, append(scan, 0, 0, 0)...),
		make([]byte, (blocks+7)/8), []byte{0xff, 0xd9})
}

// GIF returns a square canvas with frames of a side in its corner, each of which
// asks for the canvas to be put back afterwards.
func GIF(canvas, side, frames int) []byte {
	square := func(n int) []byte { return le.AppendUint16(le.AppendUint16(nil, uint16(n)), uint16(n)) }
	var pixels bytes.Buffer
	packer, row := lzw.NewWriter(&pixels, lzw.LSB, 2), make([]byte, side)
	for range side {
		_, _ = packer.Write(row) // to memory
	}
	_ = packer.Close()
	frame := slices.Concat([]byte("!\xf9\x04\x0c\x00\x00\x00\x00,\x00\x00\x00\x00"), square(side), []byte{0, 2})
	for block := range slices.Chunk(pixels.Bytes(), 255) {
		frame = append(append(frame, byte(len(block))), block...)
	}
	return slices.Concat([]byte("GIF89a"), square(canvas), []byte("\x80\x00\x00\xff\x00\x00\x00\x00\x00"),
		bytes.Repeat(append(frame, 0), frames), []byte(";"))
}
