package main

import (
	"crypto/sha256"
	_ "embed"
	"fmt"
	"image"
	"net/http"
	"os/exec"
	"strings"
	"time"

	"github.com/lendeye/lendeye/e2e/rig"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
)

//go:embed rapid.py
var rapidScript string

// hasOCR says why rows are missing if PP-OCR is.
func (b *bench) hasOCR() bool {
	_, err := b.models.Find()
	if err != nil {
		fmt.Println("PP-OCR is not set up:", err)
	}
	return err == nil
}

func (b *bench) ocr() {
	if !b.hasOCR() {
		return
	}
	heading("a new screenshot", "CPU ms", "RapidOCR, small", "ratio", "RapidOCR, tiny", "ratio", "words read, %: lendeye / small / tiny / Tesseract",
		"wall ms, proxy", "`describe`", "`describe` by Tesseract", "worker's peak")
	for _, size := range []image.Point{{1280, 720}, {1920, 1080}, {3840, 2160}, {1920, 10800}} {
		file, truth := screenshot(b.seed, size.X, size.Y, false)
		path, recall := b.file("screen.png", file), func(text string) string { return fmt.Sprintf("%.0f", 100*sample.Recall(truth, text)) }
		cpu, wall, peak := b.warmReading(file)
		var homes [2]string
		describe := func(i int, models string) subject {
			return wallOf(func() {
				homes[i] = b.freshHome()
				cmd := b.program(homes[i], "describe", path)
				cmd.Env = append(cmd.Env, "LENDEYE_MODELS="+models)
				check(cmd.Run())
			})
		}
		cold := compare(describe(0, string(b.models)), describe(1, b.dir))
		stored := func(i int) string {
			return b.command(homes[i], "describe", fmt.Sprintf("att_%.6x", sha256.Sum256(file)))
		} // by id, it is not cut
		cells, recalls := []string{fmt.Sprintf("%dx%d", size.X, size.Y), ms(cpu)}, []string{recall(stored(0))}
		for _, recogniser := range []string{"small", "tiny"} {
			theirs, text, ok := b.rapidOCR(recogniser, path)
			if !ok {
				cells, recalls = append(cells, "not installed", ""), append(recalls, "none")
				continue
			}
			cells, recalls = append(cells, ms(theirs), ratio(cpu, theirs)), append(recalls, recall(text))
		}
		row(append(cells, strings.Join(append(recalls, recall(stored(1))), " / "), ms(wall), ms(cold[0]), ms(cold[1]), peak.String())...)
	}
}

// readingLocally returns the options of a proxy that has PP-OCR and no eyes.
func (b *bench) readingLocally(upstream string) rig.Options {
	o := b.options(upstream, "")
	return rig.Options{
		Config: strings.Replace(o.Config, "ocr = false", "", 1),
		Args:   []string{"--eyes", "ocr"}, Env: append([]string{"LENDEYE_MODELS=" + string(b.models)}, o.Env...),
	}
}

// warmReading measures a turn with a new picture, in a proxy whose worker runs. The CPU is that of both.
func (b *bench) warmReading(file []byte) (used, wall time.Duration, peak rig.Bytes) {
	defer b.cleanUp(len(b.cleanups))
	proxy := b.binary.Serve(b, b.readingLocally(b.upstream))
	turn := func() {
		file = append(file, 0) // the same pixels in another file
		path, body := fake.Request("chat", "blind", fake.User(fake.Image(file)))
		if fates := post(http.DefaultClient, proxy.URL+path, body); !strings.Contains(fates, "described=1") {
			panic("the picture was not read: " + fates)
		}
	}
	turn()
	worker := proxy.Child()
	got := compare(subject{func() time.Duration { return cpu(proxy.PID()) + cpu(worker.PID()) }, turn}, wallOf(turn))
	return got[0], got[1], worker.PeakRSS()
}

func (b *bench) rapidOCR(recogniser, path string) (used time.Duration, text string, ok bool) {
	out, err := exec.Command(b.python, "-c", rapidScript, string(b.models), recogniser, path).Output()
	first, text, _ := strings.Cut(string(out), "\n")
	used, parseErr := time.ParseDuration(first + "s")
	return used, text, err == nil && parseErr == nil
}
