package picture_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"image"
	"io"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/task"
)

// samples holds a picture of 48 by 32 pixels in each format.
func samples(t testing.TB) map[picture.Format][]byte {
	files := map[picture.Format][]byte{
		picture.WebP: webpFile(losslessChunk(48, 32, red)),
		picture.HEIC: heifHeader("mif1\x00\x00\x00\x00heic", 48, 32, 0),
		picture.AVIF: heifHeader("avif\x00\x00\x00\x00mif1", 32, 48, 1),
	}
	for _, f := range []picture.Format{picture.PNG, picture.JPEG, picture.GIF, picture.BMP, picture.TIFF} {
		files[f] = encode(t, f, quadrants(48, 32))
	}
	return files
}

func TestEveryFormatIsToldByItsContent(t *testing.T) {
	for format, file := range samples(t) {
		got, err := picture.Inspect(file)
		if want := (picture.Info{Format: format, Width: 48, Height: 32, Bytes: len(file)}); got != want || err != nil {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
}

func TestWhatOnlyBeginsLikeAPictureIsNotOne(t *testing.T) {
	for _, file := range []string{"", "BMW sales rose in the third quarter", "GIF files", "RIFF\x00\x00\x00\x00WAVE", string(box("ftyp", []byte("isom\x00\x00\x00\x00mp41")))} {
		if _, err := picture.Inspect([]byte(file)); !errors.Is(err, picture.ErrNotPicture) {
			t.Errorf("%q: %v", file, err)
		}
	}
}

func TestSizeIsJudgedFromTheHeaderAndStillReported(t *testing.T) {
	for _, c := range []struct {
		file  []byte
		width int
		want  error
	}{
		{claiming(16000, 8000), 16000, nil},
		{claiming(16000, 8001), 16000, picture.ErrTooLarge},
		{claiming(1<<32-1, 1<<32-1), 1<<32 - 1, picture.ErrTooLarge},
		{claiming(100e6, 1), 100e6, picture.ErrTooLarge},
		{claiming(0, 5), 0, picture.ErrCorrupt},
		{heifHeader("heic", 5000, 5000, 0), 5000, nil},
		{heifHeader("heic", 5001, 5000, 0), 5001, picture.ErrTooLarge},
	} {
		if info, err := picture.Inspect(c.file); !errors.Is(err, c.want) || info.Width != c.width {
			t.Errorf("got %+v, %v; want width %d, %v", info, err, c.width, c.want)
		}
	}
}

type meter struct {
	io.ReaderAt
	read int
}

func (m *meter) ReadAt(p []byte, off int64) (int, error) {
	m.read += len(p)
	return m.ReaderAt.ReadAt(p, off)
}

func TestInspectAtSkipsThePixels(t *testing.T) {
	for _, f := range []picture.Format{picture.PNG, picture.JPEG, picture.BMP, picture.TIFF} {
		file := encode(t, f, photo(400, 300))
		m := &meter{ReaderAt: bytes.NewReader(file)}
		if info, err := picture.InspectAt(m, int64(len(file))); err != nil || info.Width != 400 || m.read > min(len(file)/2, 20_000) {
			t.Errorf("%s: got %+v, %v, after reading %d of %d bytes", f, info, err, m.read, len(file))
		}
	}
}

func TestAFailedReadIsNotBlamedOnThePicture(t *testing.T) {
	if _, err := picture.InspectAt(bytes.NewReader(nil), 100); !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}

func TestEachLimitAllowsItsEdgeAndNoMore(t *testing.T) {
	info := picture.Info{Format: picture.GIF, Width: 100, Height: 50, Animated: true, Bytes: 900}
	for _, c := range [][2]picture.Limits{
		{{Formats: []picture.Format{picture.GIF}}, {Formats: []picture.Format{picture.PNG}}},
		{{}, {StillOnly: true}},
		{{MaxBytes: 900}, {MaxBytes: 899}},
		{{MaxSide: 100}, {MaxSide: 99}},
		{{MinSide: 50}, {MinSide: 51}},
		{{MaxPixels: 5000}, {MaxPixels: 4999}},
		{{MinPixels: 5000}, {MinPixels: 5001}},
		{{MaxPatches: 8}, {MaxPatches: 7}},
		{{MaxPatches32: 8}, {MaxPatches32: 7}},
	} {
		loose, strict := c[0], c[1]
		if !loose.Allows(info) || !loose.Tighten(picture.Limits{}).Allows(info) {
			t.Errorf("%+v refuses", loose)
		}
		for _, l := range []picture.Limits{strict, loose.Tighten(strict), strict.Tighten(loose), strict.Tighten(picture.Limits{})} {
			stored, err := json.Marshal(l)
			check(t, err)
			var back picture.Limits
			check(t, json.Unmarshal(stored, &back))
			if l.Allows(info) || !cmp.Equal(l, back) {
				t.Errorf("%+v allows, or came back from JSON as %+v", l, back)
			}
		}
	}
}

func FuzzPicture(f *testing.F) {
	files := samples(f)
	for _, file := range files {
		f.Add(file)
	}
	f.Add(withSegment(withSegment(files[picture.JPEG], 0xe1, "Exif\x00\x00"+exif(6)), 0xe2, "ICC_PROFILE\x00\x01\x01"+displayP3()))
	f.Add(animatedWebP())
	f.Add(animatedGIF(f))
	f.Add(animatedPNG(red, green))
	d := newProcessor()
	f.Fuzz(func(t *testing.T, file []byte) {
		info, err := picture.Inspect(file)
		at, errAt := picture.InspectAt(bytes.NewReader(file), int64(len(file)))
		if at != info || (err == nil) != (errAt == nil) {
			t.Fatalf("Inspect gave %+v, %v; InspectAt %+v, %v", info, err, at, errAt)
		}
		if task.Panicked(err) {
			t.Fatal(err)
		}
		if err != nil || info.Width*info.Height > 1<<16 {
			return
		}
		_, err = d.Frames(t.Context(), file, func(_ int, m *image.RGBA) bool {
			if m.Bounds() != image.Rect(0, 0, info.Width, info.Height) {
				t.Errorf("decoded %v from %+v", m.Bounds(), info)
			}
			return true
		})
		known := []error{nil, picture.ErrCorrupt, picture.ErrUnsupported, picture.ErrTooLarge, picture.ErrMemory}
		if !slices.ContainsFunc(known, func(e error) bool { return errors.Is(err, e) }) {
			t.Errorf("unclassified error: %v", err)
		}
		views, err := d.Views(t.Context(), file, picture.Limits{MaxSide: 100})
		if task.Panicked(err) {
			t.Fatal(err)
		}
		for _, p := range views.Pictures {
			if got, err := picture.Inspect(p.Data); got != p.Info || err != nil {
				t.Errorf("a view claims %+v, and is %+v, %v", p.Info, got, err)
			}
		}
	})
}
