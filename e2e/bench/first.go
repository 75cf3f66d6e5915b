package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
)

// firstTimes times, once each, the work that is never repeated for a machine or a file.
func (b *bench) firstTimes() {
	heading("wall ms", "lendeye")
	once := func(name string, do func()) {
		began := time.Now()
		do()
		row(name, ms(time.Since(began)))
	}
	pdf := doctest.PDF(fmt.Sprint("Order ", b.seed))
	once("the first PDF on a machine, by `describe` with no `setup`", func() {
		b.command(must(os.MkdirTemp(b.dir, "")), "describe", b.file("first.pdf", pdf))
	})
	options := b.options(b.upstream, "")
	options.Home = must(os.MkdirTemp(b.dir, ""))
	proxy := b.binary.Serve(b, options)
	time.Sleep(10 * time.Second)
	path, body := fake.Request("chat", "blind", fake.User(fake.File("first.pdf", "application/pdf", pdf)))
	once("the same through a proxy that started 10 s before", through(http.DefaultClient, proxy.URL+path, "blind", load{pictures: 1}, body))

	if _, err := exec.LookPath("ffmpeg"); err != nil || !b.hasOCR() {
		return
	}
	for _, seconds := range []int{6, 60, 600} {
		path := b.file("screen.mp4", b.recording(seconds))
		once(fmt.Sprintf("a 1080p recording of %d s, by `describe` with local OCR", seconds), func() {
			if told := b.command(b.freshHome(), "describe", path); !strings.Contains(told, "Save changes") {
				panic(told)
			}
		})
	}
}

// recording returns a 1080p video, at 5 frames a second, of a page that changes every 5 s.
func (b *bench) recording(seconds int) []byte {
	var frames strings.Builder
	page := sample.NewPage(b.seed)
	for i := 0; i < seconds; i += 5 {
		page.Lower = i % 30
		frames.Write(page.PNG())
	}
	path := b.file("recording.mp4", nil)
	cmd := exec.Command("ffmpeg", "-y", "-framerate", "1/5", "-f", "image2pipe", "-i", "-", "-t", fmt.Sprint(seconds),
		"-vf", "scale=1920:1080,fps=5", "-pix_fmt", "yuv420p", "-c:v", "libx264", "-preset", "ultrafast", path)
	cmd.Stdin = strings.NewReader(frames.String())
	check(cmd.Run())
	return must(os.ReadFile(path))
}
