package document_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/document/doctest"
)

// converter is shared, as loading the PDF engine is the slowest thing here.
var converter = document.NewConverter(doctest.CacheDir(), budget.New(320<<20))

func convert(t testing.TB, data []byte, name string) *document.Document {
	t.Helper()
	d, err := converter.Convert(t.Context(), data, document.Identify(data, name))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// written joins blocks, with each figure as <its label>.
func written(blocks []document.Block) string {
	var out strings.Builder
	for _, b := range blocks {
		if b.Figure != "" {
			b.Text = "<" + b.Text + ">\n"
		}
		out.WriteString(b.Text)
	}
	return out.String()
}

func wantIn(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%.3000s", want, got)
		}
	}
}

// textOf returns what a file gives when no pages are asked for.
func textOf(t *testing.T, data []byte, name string) string {
	t.Helper()
	return written(excerpt(t, convert(t, data, name), "", 1<<20).Blocks)
}

func blocksOf(d *document.Document) (blocks []document.Block) {
	for _, s := range d.Sections {
		blocks = append(blocks, s.Blocks...)
	}
	return blocks
}

func wantText(t *testing.T, data []byte, name, want string) {
	t.Helper()
	got := strings.TrimSpace(written(blocksOf(convert(t, data, name))))
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("text differs (-want +got):\n%s\ngot:\n%s", diff, got)
	}
}

func firstFigure(t *testing.T, data []byte, name string) []byte {
	t.Helper()
	for _, b := range blocksOf(convert(t, data, name)) {
		if b.Figure != "" {
			file, err := converter.Figure(t.Context(), data, document.Identify(data, name), b.Figure)
			if err != nil {
				t.Fatal(err)
			}
			return file
		}
	}
	t.Fatal("the document has no figure")
	return nil
}

var red = color.RGBA{255, 0, 0, 255}

func redPicture(width, height int) image.Image {
	picture := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(picture, picture.Rect, image.NewUniform(red), image.Point{}, draw.Src)
	return picture
}

func redPNG(t testing.TB) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := png.Encode(&file, redPicture(4, 4)); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}
