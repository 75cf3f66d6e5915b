package picture_test

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"slices"
	"testing"

	"github.com/lendeye/lendeye/internal/picture"
)

func views(t testing.TB, file []byte, l picture.Limits, layout picture.Layout) picture.Views {
	t.Helper()
	v, err := newProcessor().Views(t.Context(), file, l)
	check(t, err)
	if v.Layout != layout {
		t.Fatalf("got layout %d with %d pictures, want %d", v.Layout, len(v.Pictures), layout)
	}
	for _, p := range v.Pictures {
		if !l.Allows(p.Info) || bytes.Contains(p.Data, []byte(secret)) {
			t.Fatalf("%+v breaks the limits or holds metadata", p.Info)
		}
	}
	return v
}

func TestATinyPictureIsPaddedAndStripped(t *testing.T) {
	file := withChunk(encode(t, picture.PNG, plain(20, 20, red)), "tEXt", []byte(secret))
	p := views(t, file, picture.Limits{}, picture.Whole).Pictures[0]
	if wantQuadrants(t, shown(t, p), red, white, white, white); p.Width != 64 || p.Height != 64 {
		t.Errorf("got %+v", p.Info)
	}
}

func TestATallScreenshotIsCutBetweenItsLines(t *testing.T) {
	file, top := withChunk(encode(t, picture.PNG, page(80, 4000)), "tEXt", []byte(secret)), 0
	for _, p := range views(t, file, picture.Limits{}, picture.Tiles).Pictures {
		if top > 0 && top%20 < 12 || p.Scale != 1 || p.Height < 400 || p.Height > 1500 {
			t.Errorf("a tile of %+v at scale %v starts in row %d", p.Info, p.Scale, top)
		}
		top += p.Height
	}
	if top != 4000 {
		t.Errorf("the tiles cover %d rows", top)
	}
}

func TestTilesOverlapWhereNoRowIsBlank(t *testing.T) {
	m, rows := plain(64, 900, white), 0
	for y := 0; y < 900; y += 2 {
		fill(m, image.Rect(0, y, 64, y+1), black)
	}
	for _, p := range views(t, encode(t, picture.PNG, m), picture.Limits{MaxSide: 400}, picture.Tiles).Pictures {
		rows += p.Height
	}
	if rows <= 900 || rows > 1000 {
		t.Errorf("the tiles cover %d rows", rows)
	}
}

func TestSixteenTilesReachTheEndOfAnyPicture(t *testing.T) {
	m := page(64, 4000)
	fill(m, image.Rect(0, 3990, 64, 4000), red)
	v := views(t, encode(t, picture.PNG, m), picture.Limits{MaxSide: 100}, picture.Tiles)
	last := v.Pictures[len(v.Pictures)-1]
	if end := shown(t, last).At(5, last.Height-1); len(v.Pictures) > 16 || !near(end, red, 30) {
		t.Errorf("got %d tiles, ending in %v", len(v.Pictures), end)
	}
}

// animatedGIF lays a square on red: green for one frame, blue until it is
// cleared, and then green to stay.
func animatedGIF(t testing.TB) []byte {
	patch := func(x, y, side int, c color.Color) *image.Paletted {
		return image.NewPaletted(image.Rect(x, y, x+side, y+side), color.Palette{c, black})
	}
	var out bytes.Buffer
	check(t, gif.EncodeAll(&out, &gif.GIF{
		Image:    []*image.Paletted{patch(0, 0, 64, red), patch(32, 0, 32, green), patch(0, 32, 32, blue), patch(32, 32, 32, green)},
		Disposal: []byte{gif.DisposalNone, gif.DisposalPrevious, gif.DisposalBackground, gif.DisposalNone},
		Delay:    make([]int, 4),
	}))
	return out.Bytes()
}

// animatedWebP looks the same. It cannot restore, so it has frames between.
func animatedWebP() []byte {
	patch := func(x, y, side int, c color.RGBA, flags byte) []byte {
		return riff("ANMF", u24(x/2, y/2, side-1, side-1, 100), []byte{flags}, losslessChunk(side, side, c))
	}
	const clearAfter = 1
	none := patch(0, 0, 64, color.RGBA{}, 0)
	return webpFile(riff("VP8X", []byte{2, 0, 0, 0}, u24(63, 63)), riff("ANIM", make([]byte, 6)),
		patch(0, 0, 64, red, 0), none, patch(32, 0, 32, green, 0), patch(32, 0, 32, red, 0),
		patch(0, 32, 32, blue, clearAfter), none, patch(32, 32, 32, green, 0))
}

func TestAnAnimationBecomesComposedFrames(t *testing.T) {
	for _, file := range [][]byte{animatedGIF(t), animatedWebP()} {
		v := views(t, file, picture.Limits{}, picture.Frames)
		if info, _ := picture.Inspect(file); !info.Animated || len(v.Pictures) != 4 || v.Partial {
			t.Fatalf("%+v gave %d frames, partial %v", info, len(v.Pictures), v.Partial)
		}
		for i, want := range [][]color.RGBA{{red, red, red, red}, {red, green, red, red}, {red, red, blue, red}, {red, red, white, green}} {
			wantQuadrants(t, shown(t, v.Pictures[i]), want...)
		}
		wantQuadrants(t, pixels(t, file), red, red, red, red)
	}
}

// endless repeats a frame of one colour on a canvas of its size.
func endless(side, frames int) []byte {
	frame := riff("ANMF", u24(0, 0, side-1, side-1, 0), []byte{2}, losslessChunk(side, side, red))
	return webpFile(riff("VP8X", []byte{2, 0, 0, 0}, u24(side-1, side-1)), slices.Repeat(frame, frames))
}

func TestAnAnimationThatCannotBeFollowedToItsEndSaysSo(t *testing.T) {
	whole := animatedGIF(t)
	for name, file := range map[string][]byte{"endless": endless(1, 6000), "cut short": whole[:len(whole)-10]} {
		if !views(t, file, picture.Limits{}, picture.Frames).Partial {
			t.Errorf("%s: not marked as partial", name)
		}
	}
}

func BenchmarkEndlessAnimation(b *testing.B) {
	file := endless(4000, 100_000)
	for b.Loop() {
		views(b, file, picture.Limits{}, picture.Frames)
	}
}
