package main

import (
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/lendeye/lendeye/e2e/rig"
	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/picture"
)

//go:embed pillow.py
var pillowScript string

func (b *bench) pictures() {
	heading("wall ms to shrink and encode", "lendeye", "its CPU", "Pillow", "as fast", "PSNR, lendeye / Pillow", "KB, lendeye / Pillow")
	processor := picture.NewProcessor(budget.New(picture.MemoryLimit))
	screen := func(width, height int) []byte {
		file, _ := screenshot(b.seed, width, height, true)
		return file
	}
	for _, input := range []struct {
		name string
		file []byte
		side int
	}{
		{"2 MP JPEG to 1270 px", photoJPEG(b.seed, 1600, 1200), 1270},
		{"12 MP JPEG to 1270 px", photoJPEG(b.seed, 4032, 3024), 1270},
		{"108 MP JPEG to 1270 px", photoJPEG(b.seed, 12000, 9000), 1270},
		{"1920x1080 PNG to 1568 px", screen(1920, 1080), 1568},
		{"2880x1800 PNG to 1568 px", screen(2880, 1800), 1568},
		{"9000x5760 PNG to 1568 px", screen(9000, 5760), 1568},
	} {
		var fitted picture.Picture
		fit := func() {
			fitted = must(processor.Fit(context.Background(), input.file, picture.Limits{MaxSide: input.side}))
		}
		got := compare(wallOf(fit), cpuOf(os.Getpid(), fit))
		out, err := exec.Command(b.python, "-c", pillowScript, b.file("input", input.file), b.file("ours", fitted.Data)).Output()
		var seconds, oursPSNR, theirPSNR float64
		var size int
		if _, scanErr := fmt.Sscan(string(out), &seconds, &oursPSNR, &theirPSNR, &size); err != nil || scanErr != nil {
			row(input.name, ms(got[0]), ms(got[1]), "not installed", "", "", "")
			continue
		}
		pillow := time.Duration(seconds * float64(time.Second))
		row(input.name, ms(got[0]), ms(got[1]), ms(pillow), ratio(pillow, got[0]),
			strings.ReplaceAll(fmt.Sprintf("%.1f / %.1f", oursPSNR, theirPSNR), "+Inf", "lossless"), fmt.Sprintf("%d / %d", fitted.Bytes/1000, size/1000))
	}
}

func (b *bench) readings() {
	heading("wall ms", "lendeye", "baseline", "ratio")
	for _, n := range []int{1, 10, 100} {
		// The limit is never reached, but each call is counted against it.
		proxy := b.binary.Serve(b, rig.Options{Config: settings(b.upstream, b.upstream+"/1s", "") + "daily_limit = 1000\n"})
		l := load{n, n, noisy}
		path, body := b.request("chat", "blind", l)
		began := time.Now()
		through(http.DefaultClient, proxy.URL+path, "blind", l, body)()
		took, least := time.Since(began), time.Duration((n+15)/16)*time.Second
		row(fmt.Sprintf("new pictures: %d; eyes that take 1 s, 16 at a time", n), ms(took), ms(least), ratio(took, least))
	}
}
