//go:build linux

package proofs

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/picture/picturetest"
)

// underCap puts requests, all at once, to a new proxy that the kernel holds to
// 1 GiB, and wants the same fates for each.
func underCap(t *testing.T, bodies [][]byte, fates string) {
	t.Helper()
	// The longer deadline keeps a busy machine from deciding the outcome.
	p := serveCapped(t, settings(newSink(t, 0).url, newSink(t, 0).url)+`deadline = "4m"`)
	answers := make([]answer, len(bodies))
	together(len(bodies), func(i int) { answers[i] = post(p, bodies[i]) })
	wrong := slices.IndexFunc(answers, func(a answer) bool { return !a.is(fates) })
	if wrong >= 0 {
		t.Fatalf("request %d: want %q, got %v", wrong, fates, answers[wrong])
	}
	mustShow(t, p, 1)
}

func TestPicturesThatUnfoldStayUnderAMemoryCap(t *testing.T) {
	const side = 11_000
	for _, c := range []struct {
		name, mediaType string
		file            []byte
		blind, sighted  string
	}{
		{"GIF", "image/gif", picturetest.GIF(side, 16, 4), described, inlined},
		{"progressive JPEG", "image/jpeg", picturetest.ProgressiveJPEG(side, side, 3), noted, inlined},
		{"16-bit PNG", "image/png", picturetest.PNG(side, side, picturetest.RGBA, 16, false), noted, inlined},
		{"8-bit PNG", "image/png", picturetest.PNG(16_000, 8000, picturetest.RGB, 8, false), described, inlined},
		{"progressive JPEG of 30 MP", "image/jpeg", picturetest.ProgressiveJPEG(6000, 5000, 3), described, inlined},
		{"16-bit PNG of 16 MP", "image/png", picturetest.PNG(4000, 4000, picturetest.RGBA, 16, false), described, inlined},
	} {
		for _, model := range []struct{ name, fates string }{{"blind", c.blind}, {"sighted", c.sighted}} {
			for _, callers := range []int{1, 64} {
				t.Run(fmt.Sprintf("%s, %s, %d", c.name, model.name, callers), func(t *testing.T) {
					bodies := make([][]byte, callers)
					for i := range bodies {
						distinct := append(slices.Clip(c.file), byte(i))
						_, bodies[i] = fake.Request("chat", model.name, fake.User(fake.Text("What is this?"), fake.ImageAs(c.mediaType, distinct)))
					}
					underCap(t, bodies, model.fates)
				})
			}
		}
	}
}

func TestLargeWorkbooksInOneRequestStayUnderAMemoryCap(t *testing.T) {
	parts := []fake.Part{fake.Text("What are these?")}
	for i := range 8 {
		// A million cells, which unpack to 40 MB.
		row := "<row>" + strings.Repeat(fmt.Sprintf(`<c t="str"><v>Item %d of the stock</v></c>`, i), 10) + "</row>"
		file := doctest.SheetParts(strings.Repeat(row, 100_000)).Zip()
		parts = append(parts, fake.File(fmt.Sprint(i, ".xlsx"), "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", file))
	}
	_, body := fake.Request("chat", "blind", fake.User(parts...))
	underCap(t, [][]byte{body}, "inlined=0, described=8, noted=0")
}
