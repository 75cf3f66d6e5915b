package picture

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"image"
	"image/png"
	"io"
	"iter"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/lendeye/lendeye/internal/task"
)

const pngMagic = "\x89PNG\r\n\x1a\n"

// pngFrame is the size of a chunk's length, name and checksum.
const pngFrame = 12

// pngChunks yields each chunk's name and body, up to the closing chunk.
func pngChunks(s *source) iter.Seq2[string, span] {
	return func(yield func(string, span) bool) {
		for off := len(pngMagic); off+8 <= s.size && s.err == nil; {
			name, body := string(s.at(off+4, 4)), span{off + 8, off + 8 + s.be32(off)}
			if name == "IEND" || !yield(name, body) {
				return
			}
			off = body.end + 4
		}
	}
}

func (h *header) readPNG(s *source) {
	h.Format = PNG
	for name, body := range pngChunks(s) {
		if name == "IDAT" || body.end > s.size {
			return
		}
		switch name {
		case "IHDR":
			if h.stored == (image.Point{}) { // decoders go by the first
				h.stored = image.Pt(s.be32(body.start), s.be32(body.start+4))
			}
		case "acTL":
			h.Animated = s.be32(body.start) > 1
		case "eXIf":
			h.readEXIF(s, body)
		case "cICP":
			h.coding.primaries = s.u8(body.start)
		case "iCCP": // a name, a zero, a method, then the deflated profile
			h.profile = []span{{body.start + bytes.IndexByte(s.at(body.start, 80), 0) + 2, body.end}}
		}
	}
}

// barePNG returns the file with only the chunks that bear on how it looks.
// That sheds its metadata, and the flaws that browsers forgive.
func barePNG(data []byte) []byte {
	s := inMemory(data)
	out := append(make([]byte, 0, len(data)+2*pngFrame), pngMagic...)
	hasAlpha := s.u8(25)&4 != 0
	for name, body := range pngChunks(s) {
		chunk := cut(data, span{body.start - 8, body.end + 4})
		switch name {
		case "IHDR", "PLTE":
			out = append(out, chunk...)
		case "IDAT": // the stream's own checksum is the one that counts
			out = appendPNGChunk(out, name, cut(data, body))
		case "tRNS", "gAMA", "cHRM", "sRGB", "iCCP", "cICP", "sBIT", "bKGD", "pHYs":
			sound := int(crc32.ChecksumIEEE(cut(data, span{body.start - 4, body.end}))) == s.be32(body.end)
			if sound && (name != "tRNS" || !hasAlpha) {
				out = append(out, chunk...)
			}
		}
	}
	return appendPNGChunk(out, "IEND")
}

// appendPNGChunk adds a chunk whose body is the parts, and leaves room to close the file.
func appendPNGChunk(out []byte, name string, parts ...[]byte) []byte {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	out = be.AppendUint32(slices.Grow(out, size+2*pngFrame), uint32(size))
	start := len(out)
	out = append(out, name...)
	for _, part := range parts {
		out = append(out, part...)
	}
	return be.AppendUint32(out, crc32.ChecksumIEEE(out[start:]))
}

// decodePNG takes a bare file. The standard decoder reads the pixels while
// a faster inflater runs ahead of it.
func decodePNG(ctx context.Context, bare []byte) (image.Image, error) {
	r, w := io.Pipe()
	var wg sync.WaitGroup
	wg.Go(func() { w.CloseWithError(task.Guard(func() error { return inflatePNG(ctx, w, bare) })) })
	defer wg.Wait()
	defer r.CloseWithError(nil)

	img, err := png.Decode(bufio.NewReaderSize(r, 2*storedBlock))
	if err == nil || task.Panicked(err) {
		return img, err
	}
	// Other decoders overlook spare pixel data and an odd transparency chunk.
	if flaw, ok := errors.AsType[png.FormatError](err); ok &&
		(flaw == "too much pixel data" || strings.Contains(string(flaw), "tRNS")) {
		return nil, unsupported(PNG, err)
	}
	if strings.HasSuffix(err.Error(), "not enough pixel data") {
		err = errCutShort
	}
	return nil, corrupt(PNG, err)
}

// storedBlock is the most that an uncompressed deflate block holds.
const storedBlock = math.MaxUint16

// inflatePNG writes the same picture with its pixel data uncompressed. The
// stream keeps its header and its checksum, for the decoder to check.
func inflatePNG(ctx context.Context, w io.Writer, bare []byte) error {
	out, stream := []byte(pngMagic), bytes.NewBuffer(make([]byte, 0, len(bare)))
	for name, body := range pngChunks(inMemory(bare)) {
		if name == "IDAT" {
			stream.Write(cut(bare, body))
		} else if stream.Len() == 0 {
			out = append(out, cut(bare, span{body.start - 8, body.end + 4})...)
		}
	}
	out = appendPNGChunk(out, "IDAT", stream.Next(2))
	const head = 5 // whether the block is the last, its length, and that inverted
	pixels, block := interruptible{flate.NewReader(stream), ctx.Err}, bytes.NewBuffer(make([]byte, head, head+storedBlock+bytes.MinRead))
	for last := false; !last; out = out[:0] {
		block.Truncate(head)
		n, err := io.CopyN(block, pixels, storedBlock)
		if last = errors.Is(err, io.EOF); err != nil && !last {
			return err
		}
		le.PutUint32(block.Bytes()[1:], uint32(n)|^uint32(n)<<16)
		if last {
			block.Bytes()[0] = 1
		}
		if out = appendPNGChunk(out, "IDAT", block.Bytes()); last {
			out = appendPNGChunk(appendPNGChunk(out, "IDAT", stream.Next(4)), "IEND")
		}
		if _, err := w.Write(out); err != nil {
			return err
		}
	}
	return nil
}
