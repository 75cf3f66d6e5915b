package main

import (
	"bytes"
	"encoding/json"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math/rand/v2"
	"net/http"
	"os"
	"strings"

	"github.com/lendeye/lendeye/e2e/rig"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/measure"
	"github.com/lendeye/lendeye/internal/sample"
	"github.com/lendeye/lendeye/internal/wording"
)

func (b *bench) measuring() {
	if !b.hasOCR() {
		return
	}
	heading("CPU ms", "lendeye", "baseline", "which is", "ratio")
	usual, _ := screenshot(b.seed, 1920, 1080, false)
	turn, _, _ := b.warmReading(usual)
	random := rand.New(rand.NewPCG(b.seed, 0))
	anyColour := func() color.Color {
		return color.RGBA{uint8(random.Uint32()), uint8(random.Uint32()), uint8(random.Uint32()), 255}
	}
	noise, boxes := image.NewRGBA(image.Rect(0, 0, 1920, 1080)), image.NewRGBA(image.Rect(0, 0, 3000, 3000))
	for i := range 1920 * 1080 {
		noise.Set(i%1920, i/1920, anyColour())
	}
	draw.Draw(boxes, boxes.Rect, image.White, image.Point{}, draw.Src)
	for i := range 1_000_000 {
		draw.Draw(boxes, image.Rect(0, 0, 2, 2).Add(image.Pt(i%1000*3, i/1000*3)), image.NewUniform(anyColour()), image.Point{}, draw.Src)
	}
	lines := b.wordsIn(usual)
	got := compare(measuringOf(usual, lines), measuringOf(pngOf(noise), nil), measuringOf(pngOf(boxes), nil))
	row("decode, measure and word a 1080p screenshot", ms(got[0]), ms(turn-got[0]), "the rest of its turn, with OCR", ratio(got[0], turn-got[0]))
	row("the same for 1080p of noise", ms(got[1]), ms(got[0]), "the screenshot", ratio(got[1], got[0]))
	row("the same for a million boxes, 9 MP", ms(got[2]), ms(got[0]), "the screenshot", ratio(got[2], got[0]))

	page := sample.NewPage(b.seed)
	var turns []fake.Option
	for page.Lower = range 32 {
		turns = append(turns, fake.Assistant(fake.Text("Again.")), fake.User(fake.Image(page.PNG())))
	}
	path, body := fake.Request("chat", "blind", turns[1:]...)
	replay := func(o rig.Options) subject {
		proxy := b.binary.Serve(b, o)
		send := func() { post(http.DefaultClient, proxy.URL+path, body) }
		send()
		return cpuOf(proxy.PID(), send)
	}
	got = compare(replay(b.readingLocally(b.upstream)), replay(b.options(b.upstream, "")))
	row("replay 32 frames as differences", ms(got[0]), ms(got[1]), "as whole readings", ratio(got[0], got[1]))
}

func pngOf(img image.Image) []byte {
	var file bytes.Buffer
	check(png.Encode(&file, img))
	return file.Bytes()
}

// wordsIn returns the texts that OCR finds in a picture, each as one word.
func (b *bench) wordsIn(file []byte) (lines [][]measure.Word) {
	cmd := b.program(b.freshHome(), "describe", "--json", b.file("screen.png", file))
	var scenes []measure.Scene
	check(json.Unmarshal(must(cmd.Output()), &scenes))
	for _, t := range scenes[0].Of(measure.Text) {
		lines = append(lines, []measure.Word{{Box: t.Box.Rectangle, Text: t.Text}})
	}
	return lines
}

func measuringOf(file []byte, lines [][]measure.Word) subject {
	return cpuOf(os.Getpid(), func() {
		img := must(png.Decode(bytes.NewReader(file))).(*image.RGBA)
		wording.Measured(measure.Picture(img, lines, false), strings.Repeat(" ", 2000))
	})
}
