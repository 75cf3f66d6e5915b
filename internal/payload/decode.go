package payload

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// A decoder's own memory is outside the budget, so these bound it.
const (
	maxDecoders = 4
	maxWindow   = 32 << 20 // HTTP allows zstd 8 MiB
	maxCodings  = 2
)

// Decode reads a whole body in its Content-Encoding, outside any budget. Past
// limit decoded bytes, it returns those and [ErrTooLarge].
func Decode(r io.Reader, encoding string, limit int64) ([]byte, error) {
	var data []byte
	err := decoding(r, codings(encoding), func(r io.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(r, limit+1))
		return err
	})
	if int64(len(data)) > limit {
		return data[:limit], fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, limit)
	}
	return data, err
}

// likelySize guesses how large n encoded bytes are once decoded. Text shrinks a
// lot, but large bodies are mostly base64, which shrinks by a quarter.
func likelySize(n int64) int64 { return min(8*n, n+n/2+1<<20, MaxBytes) }

// decode fills b.decoded, unless the encoding is unknown or damaged. If the
// guess at the size is short, the rest is only counted and the job done again,
// so that a decompression bomb takes no memory.
func (b *Body) decode(ctx context.Context, codings []string) error {
	room := likelySize(b.size)
	if !b.share.TryGrow(cost(b.raw.cap()) + cost(room)) {
		room = free
	}
	size, err := b.decodeInto(ctx, codings, room)
	if err == nil && b.decoded == nil {
		if err = b.await(ctx, cost(b.raw.cap())+cost(size)); err == nil {
			_, err = b.decodeInto(ctx, codings, size)
		}
	}
	if errors.Is(err, ErrEncoding) {
		return nil
	}
	return err
}

// decodeInto returns the decoded size, and keeps the bytes if they fit in room.
func (b *Body) decodeInto(ctx context.Context, codings []string, room int64) (size int64, err error) {
	if err := b.budget.decoders.Acquire(ctx, 1); err != nil {
		return 0, err
	}
	defer b.budget.decoders.Release(1)
	out := b.budget.buffers.get(room)
	err = decoding(bytes.NewReader(b.raw.bytes), codings, func(r io.Reader) error {
		err := out.fill(r)
		if err == nil {
			size, err = io.CopyN(io.Discard, r, MaxBytes+1-out.cap())
		}
		size += int64(len(out.bytes))
		if err == io.EOF { //nolint:errorlint // readers must return EOF itself
			return nil
		}
		return err
	})
	if size > MaxBytes {
		err = errPastMax
	}
	if err == nil && size <= out.cap() {
		b.decoded = out
	} else {
		b.budget.buffers.put(out)
	}
	return size, err
}

// codings lists the steps of a Content-Encoding in the order to undo them.
func codings(encoding string) (list []string) {
	for name := range strings.SplitSeq(encoding, ",") {
		if name = strings.ToLower(strings.TrimSpace(name)); name != "" && name != "identity" {
			list = append(list, name)
		}
	}
	slices.Reverse(list)
	return list
}

// decoding calls use with the decoded stream. Any failure of a stream that has
// codings is an [ErrEncoding].
func decoding(r io.Reader, codings []string, use func(io.Reader) error) error {
	if len(codings) == 0 {
		return use(r)
	}
	if len(codings) > maxCodings {
		return fmt.Errorf("%w: it was encoded %d times", ErrEncoding, len(codings))
	}
	for _, name := range codings {
		decoder, err := newDecoder(r, name)
		if err != nil {
			return fmt.Errorf("%w: %w", ErrEncoding, err)
		}
		defer decoder.Close()
		// The bound keeps an inner layer from being a bomb that yields nothing.
		r = io.LimitReader(decoder, MaxBytes+1)
	}
	if err := use(r); err != nil {
		return fmt.Errorf("%w: %w", ErrEncoding, err)
	}
	return nil
}

func newDecoder(r io.Reader, name string) (io.ReadCloser, error) {
	switch name {
	case "gzip", "x-gzip":
		return gzip.NewReader(r)
	case "zstd":
		return newZstd(r)
	case "br":
		return io.NopCloser(brotli.NewReader(r)), nil
	case "deflate":
		// HTTP means zlib by this name, and some senders leave its header out.
		buffered := bufio.NewReader(r)
		if head, _ := buffered.Peek(2); len(head) == 2 && head[0]&0x0f == 8 && (int(head[0])<<8|int(head[1]))%31 == 0 {
			return zlib.NewReader(buffered)
		}
		return flate.NewReader(buffered), nil
	}
	return nil, fmt.Errorf("%q is none of gzip, zstd, deflate and br", name)
}

// idleZstd keeps decoders, as each has a window of some megabytes.
var idleZstd sync.Pool

type pooledZstd struct{ *zstd.Decoder }

func newZstd(r io.Reader) (io.ReadCloser, error) {
	if z, ok := idleZstd.Get().(*zstd.Decoder); ok {
		return pooledZstd{z}, z.Reset(r)
	}
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	return pooledZstd{decoder}, err
}

func (z pooledZstd) Close() error {
	defer idleZstd.Put(z.Decoder)
	return z.Reset(nil)
}
