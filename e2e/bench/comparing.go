package main

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"

	"github.com/lendeye/lendeye"
)

// comparing times two screenshots that differ in one place through each interface. The first
// column reads both afresh; the others find their scenes in the store.
func (b *bench) comparing() {
	if !b.hasOCR() {
		return
	}
	heading("wall ms to compare", "`diff`, first time", "`diff`", "`Compare`", "MCP `understand_media`")
	home := b.freshHome()
	engine := must(lendeye.New(lendeye.Options{Home: home, Offline: true, Reach: lendeye.Anywhere}))
	defer engine.Close()
	mcp := b.mcp(home)
	for _, size := range []image.Point{{1280, 720}, {1920, 1080}, {3840, 2160}} {
		file, _ := screenshot(b.seed, size.X, size.Y, false)
		changed := must(png.Decode(bytes.NewReader(file))).(*image.RGBA)
		draw.Draw(changed, image.Rect(600, 20, 700, 50), image.NewUniform(color.RGBA{22, 163, 74, 255}), image.Point{}, draw.Src)
		before, after := b.file("before.png", file), b.file("after.png", pngOf(changed))
		got := compare(
			wallOf(func() { b.command(b.freshHome(), "diff", before, after) }),
			wallOf(func() { b.command(home, "diff", before, after) }),
			wallOf(func() {
				if len(must(engine.Compare(context.Background(), lendeye.File{Path: before}, lendeye.File{Path: after})).Changes) == 0 {
					panic("no change was found")
				}
			}),
			wallOf(func() {
				mcp("tools/call", fmt.Sprintf(`{"name":"understand_media","arguments":{"source":[%q,%q]}}`, before, after))
			}))
		row(fmt.Sprintf("%dx%d", size.X, size.Y), ms(got[0]), ms(got[1]), ms(got[2]), ms(got[3]))
	}
}
