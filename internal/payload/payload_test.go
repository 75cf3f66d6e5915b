package payload_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/payload"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

// noise is n bytes that differ by n and do not compress.
func noise(n int) []byte {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 8), byte(n >> 16)}).Read(data)
	return data
}

func encode(encoding string, data []byte) []byte {
	var out bytes.Buffer
	var w io.WriteCloser
	switch encoding {
	case "":
		return data
	case "gzip":
		w, _ = gzip.NewWriterLevel(&out, 1)
	case "zstd":
		w, _ = zstd.NewWriter(&out, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	case "deflate":
		w, _ = zlib.NewWriterLevel(&out, 1)
	case "bare deflate":
		w, _ = flate.NewWriter(&out, 1)
	case "br":
		w = brotli.NewWriterLevel(&out, 0)
	}
	_, _ = w.Write(data)
	w.Close()
	return out.Bytes()
}

func read(t testing.TB, b *payload.Budget, data []byte, encoding string) *payload.Body {
	t.Helper()
	body, err := b.Read(t.Context(), bytes.NewReader(data), int64(len(data)), encoding)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

// admits reports whether another caller's n bytes get in within a fake minute.
func admits(t *testing.T, b *payload.Budget, n int) bool {
	t.Helper()
	ctx, cancel := context.WithTimeout(budget.WithCaller(t.Context(), budget.Caller{Name: "another"}), time.Minute)
	defer cancel()
	body, err := b.Read(ctx, bytes.NewReader(make([]byte, n)), int64(n), "")
	if err == nil {
		body.Release()
	} else if !errors.Is(err, context.DeadlineExceeded) {
		t.Fatal(err)
	}
	return err == nil
}

// onAnyDisk runs a test with a temporary folder that works and one that does
// not, and checks that no file is left behind.
func onAnyDisk(t *testing.T, test func(*testing.T)) {
	for name, under := range map[string]string{"with a disk": "", "without a disk": "missing"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			t.Setenv("TMPDIR", filepath.Join(dir, under))
			t.Setenv("TMP", filepath.Join(dir, under))
			synctest.Test(t, test)
			if left, _ := os.ReadDir(dir); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}

func TestABodyArrivesWholeWhateverItsSizeAndDeclaredLength(t *testing.T) {
	b := payload.NewBudget(mib)
	for _, size := range []int{0, 1, kib - 1, kib, 64*kib - 1, 64 * kib, 64*kib + 1, mib, 17 * mib} {
		data := bytes.Repeat(noise(251), size/251+1)[:size]
		for _, length := range []int{size, -1, size / 2} {
			body, err := b.Read(t.Context(), bytes.NewReader(data), int64(length), "identity")
			if err != nil || body.Bytes() == nil || !bytes.Equal(body.Bytes(), data) || !bytes.Equal(body.Raw(), data) {
				t.Fatalf("%d bytes declared as %d did not arrive whole: %v", size, length, err)
			}
			body.Release()
		}
	}
}

func TestEveryEncodingIsUndoneAndTheRawBytesKept(t *testing.T) {
	b := payload.NewBudget(8 * mib)
	for _, data := range [][]byte{[]byte("{}"), noise(100 * kib), bytes.Repeat([]byte("again "), 50*kib)} {
		for header, raw := range map[string][]byte{
			"gzip": encode("gzip", data), " X-Gzip ": encode("gzip", data), "zstd": encode("zstd", data), "br": encode("br", data),
			"deflate": encode("deflate", data), "Deflate": encode("bare deflate", data), "gzip, br": encode("br", encode("gzip", data)),
		} {
			body := read(t, b, raw, header)
			if !bytes.Equal(body.Bytes(), data) || !bytes.Equal(body.Raw(), raw) {
				t.Errorf("%q: Read garbled %d bytes", header, len(data))
			}
			body.Release()
			if got, err := payload.Decode(bytes.NewReader(raw), header, int64(len(data))); err != nil || !bytes.Equal(got, data) {
				t.Errorf("%q: Decode garbled %d bytes: %v", header, len(data), err)
			}
		}
	}
}

func TestAnUnknownOrDamagedEncodingLeavesOnlyTheRawBytes(t *testing.T) {
	data := noise(kib)
	for header, raw := range map[string][]byte{
		"compress": data, "gzip": encode("gzip", data)[:500], "x-gzip": {}, "zstd": data, "br": encode("br", data)[:500],
		"deflate": encode("deflate", data)[:500], "gzip,gzip,gzip": encode("gzip", encode("gzip", encode("gzip", data))),
	} {
		if body := read(t, payload.NewBudget(mib), raw, header); body.Bytes() != nil || !bytes.Equal(body.Raw(), raw) {
			t.Errorf("%q: got %d decoded and %d raw bytes", header, len(body.Bytes()), len(body.Raw()))
		}
		if _, err := payload.Decode(bytes.NewReader(raw), header, mib); !errors.Is(err, payload.ErrEncoding) {
			t.Errorf("%q: Decode gave %v", header, err)
		}
	}
}

// endless never ends, and spends no time on filling.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestABodyPastTheLimitIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := payload.NewBudget(mib)
		if _, err := b.Read(t.Context(), iotest.ErrReader(errors.New("was read")), payload.MaxBytes+1, ""); !errors.Is(err, payload.ErrTooLarge) {
			t.Errorf("a declared length gave %v", err)
		}
		bomb := bytes.Repeat(encode("zstd", make([]byte, mib)), 1000)
		if _, err := b.Read(t.Context(), bytes.NewReader(bomb), -1, "zstd"); !errors.Is(err, payload.ErrTooLarge) {
			t.Errorf("a bomb gave %v", err)
		}
		if got, err := payload.Decode(bytes.NewReader(bomb), "zstd", kib); !errors.Is(err, payload.ErrTooLarge) || len(got) != kib {
			t.Errorf("Decode gave %d bytes of a bomb and %v", len(got), err)
		}
		b = payload.NewBudget(17 * mib)
		held := read(t, b, make([]byte, mib), "")
		another := budget.WithCaller(t.Context(), budget.Caller{Name: "another"})
		if _, err := b.Read(another, endless{}, -1, ""); !errors.Is(err, payload.ErrTooLarge) {
			t.Errorf("an endless body gave %v", err)
		}
		held.Release()
		if !admits(t, b, 16*mib+1) {
			t.Error("the budget did not come back")
		}
	})
}

func TestABodyThatIsCutOffFailsAndReturnsItsShare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := payload.NewBudget(mib)
		for _, size := range []int{kib, 200 * kib} {
			cut := io.MultiReader(bytes.NewReader(noise(size)), iotest.ErrReader(io.ErrUnexpectedEOF))
			for length, r := range map[int64]io.Reader{-1: cut, mib: bytes.NewReader(noise(size))} {
				if _, err := b.Read(t.Context(), r, length, ""); !errors.Is(err, io.ErrUnexpectedEOF) {
					t.Errorf("%d of %d bytes gave %v", size, length, err)
				}
			}
		}
		if !admits(t, b, mib) {
			t.Error("the budget did not come back")
		}
	})
}

func TestTheBudgetIsHeldUntilTheOwnerAndEveryReaderAreDone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b, data := payload.NewBudget(mib), noise(mib)
		body := read(t, b, data, "")
		segments := [][]byte{body.Bytes()[:5], nil, []byte("new"), body.Bytes()[9:100]}
		first, second := body.Open(segments), body.Open(segments)
		body.Release()
		body.Release()
		first.Close()
		first.Close()
		if admits(t, b, 100*kib) {
			t.Error("a large body got in past the budget")
		}
		if !admits(t, b, 64*kib) {
			t.Error("a small body had to wait")
		}
		if err := iotest.TestReader(second, bytes.Join(segments, nil)); err != nil {
			t.Error(err)
		}
		second.Close()
		if !admits(t, b, mib) {
			t.Error("the budget did not come back")
		}
		for _, r := range []io.Reader{first, body.Open(segments)} {
			if got, err := io.ReadAll(r); err == nil || len(got) > 0 {
				t.Errorf("a late reader gave %d bytes and %v", len(got), err)
			}
		}
	})
}

func TestADecodedBodyCountsAgainstTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := payload.NewBudget(mib)
		defer read(t, b, encode("gzip", make([]byte, 768*kib)), "gzip").Release()
		if !admits(t, b, 256*kib) || admits(t, b, 257*kib) {
			t.Error("want exactly 256 KiB left")
		}
	})
}

func TestAReaderClosedDuringAReadNeverShowsAnotherBody(t *testing.T) {
	b, mine, other := payload.NewBudget(mib), bytes.Repeat([]byte("a"), 8*kib), bytes.Repeat([]byte("b"), 8*kib)
	for range 100 {
		body := read(t, b, mine, "")
		r := body.Open([][]byte{body.Bytes()})
		body.Release()
		var wg sync.WaitGroup
		wg.Go(func() {
			if got, _ := io.ReadAll(r); bytes.Contains(got, other[:1]) {
				t.Error("read another body's bytes")
			}
		})
		r.Close()
		read(t, b, other, "").Release()
		wg.Wait()
	}
}

// slow gives at most step bytes after each pause.
type slow struct {
	io.Reader
	step  int
	pause time.Duration
}

func (s slow) Read(p []byte) (int, error) {
	time.Sleep(s.pause)
	return s.Reader.Read(p[:min(len(p), s.step)])
}

func TestASlowSenderKeepsNobodyWaitingAndStillSucceeds(t *testing.T) {
	onAnyDisk(t, func(t *testing.T) {
		b, data := payload.NewBudget(mib), noise(mib)
		var wg sync.WaitGroup
		for _, pace := range []slow{{step: mib, pause: 10 * time.Second}, {step: 2 * kib, pause: 200 * time.Millisecond}} {
			for _, length := range []int64{mib, -1} {
				pace.Reader = bytes.NewReader(data[100*kib:])
				r := io.MultiReader(bytes.NewReader(data[:100*kib]), pace)
				wg.Go(func() {
					body, err := b.Read(t.Context(), r, length, "")
					if err != nil || !bytes.Equal(body.Bytes(), data) {
						t.Errorf("the slow body did not arrive whole: %v", err)
						return
					}
					body.Release()
				})
			}
		}
		synctest.Wait()
		start := time.Now()
		if !admits(t, b, mib) || time.Since(start) > 2*time.Second {
			t.Errorf("a prompt sender waited %v", time.Since(start))
		}
		wg.Wait()
	})
}

func TestACrowdOfBodiesOfEveryKindGetsThroughASmallBudget(t *testing.T) {
	type kind struct {
		data, raw []byte
		encoding  string
	}
	var kinds []kind
	for _, data := range [][]byte{noise(70 * kib), noise(300 * kib), []byte(strings.Repeat("again ", 100*kib)), bytes.Repeat(noise(90*kib), 12)} {
		for _, encoding := range []string{"", "zstd"} {
			kinds = append(kinds, kind{data, encode(encoding, data), encoding})
		}
	}
	onAnyDisk(t, func(t *testing.T) {
		b, random := payload.NewBudget(mib), rand.New(rand.NewPCG(1, 2))
		var wg sync.WaitGroup
		for i := range 6 * len(kinds) {
			k := kinds[i%len(kinds)]
			length := []int64{-1, int64(len(k.raw))}[random.IntN(2)]
			pause := time.Duration(random.IntN(200)) * time.Millisecond
			wg.Go(func() {
				body, err := b.Read(t.Context(), slow{bytes.NewReader(k.raw), 40 * kib, pause}, length, k.encoding)
				if err != nil {
					t.Error(err)
					return
				}
				defer body.Release()
				time.Sleep(pause)
				if !bytes.Equal(body.Bytes(), k.data) || !bytes.Equal(body.Raw(), k.raw) {
					t.Errorf("body %d was garbled", i)
				}
			})
		}
		wg.Wait()
		defer read(t, b, make([]byte, mib), "").Release()
		if admits(t, b, 65*kib) {
			t.Error("the budget has grown")
		}
	})
}

func TestARewrittenBodyKeepsItsOriginalUntilItGoes(t *testing.T) {
	original, err := payload.NewBudget(1<<20).Read(t.Context(), strings.NewReader("as it came"), -1, "")
	if err != nil {
		t.Fatal(err)
	}
	rewritten, err := payload.NewBudget(1<<20).Rewrite(t.Context(), original, [][]byte{original.Raw()[:6], []byte("goes")})
	if err != nil {
		t.Fatal(err)
	}
	original.Release()
	got := string(rewritten.Bytes()) + ", " + string(original.Raw())
	if rewritten.Release(); got != "as it goes, as it came" || original.Raw() != nil {
		t.Errorf("%q, and then %q", got, original.Raw())
	}
}
