package ocr_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	xdraw "golang.org/x/image/draw"

	"github.com/lendeye/lendeye/internal/ocr"
	"github.com/lendeye/lendeye/internal/sample"
)

func TestSamplesAreReadWithTheirLayout(t *testing.T) {
	withEachEngine(t, func(t *testing.T, r *ocr.Reader) {
		for kind, layout := range map[sample.Kind]string{
			sample.Terminal:   `\n {4}\w+_test\.go:\d+: dial tcp .*\n.*\n\ngoroutine`,
			sample.Code:       `\n\d+  ( +)for .*\n\d+ {7,}found, err := `,
			sample.Table:      `Service {2,}Commit {2,}Address {2,}Status {2,}Replicas {2,}Latency\n`,
			sample.Chart:      `^Requests per second, by service\n`,
			sample.SmallPrint: `^Terms of the \w+ plan\n\n\w`,
		} {
			t.Run(string(kind), func(t *testing.T) {
				s := sample.New(kind, 1)
				img := decode(t, s.PNG)
				if kind == sample.Table {
					var lossy bytes.Buffer
					check(t, jpeg.Encode(&lossy, img, nil))
					img = decode(t, lossy.Bytes())
				}
				text := read(t, r, img)
				if recall := sample.Recall(s.Text, text); recall < 0.8 || !regexp.MustCompile(layout).MatchString(text) {
					t.Errorf("recall is %.2f, and the layout should match %s:\n%s", recall, layout, text)
				}
			})
		}
	})
}

func TestTextIsFoundInAnyColourAndSize(t *testing.T) {
	withEachEngine(t, func(t *testing.T, r *ocr.Reader) {
		img := paper(900, 420, color.Transparent)
		write(t, img, image.Rect(10, 10, 800, 260), color.Black, "Launch")
		badge := image.Rect(40, 300, 140, 322)
		draw.Draw(img, badge, image.NewUniform(color.RGBA{200, 30, 40, 255}), image.Point{}, draw.Src)
		write(t, img, image.Rect(50, 300, 130, 322), color.White, "build failed")
		write(t, img, image.Rect(40, 360, 170, 386), color.Gray{160}, "two days ago")
		if got := strings.Fields(read(t, r, img)); strings.Join(got, " ") != "Launch build failed two days ago" {
			t.Errorf("read %q", got)
		}
	})
}

func TestAllOfATallPictureIsRead(t *testing.T) {
	withEachEngine(t, func(t *testing.T, r *ocr.Reader) {
		img := image.NewRGBA(image.Rect(7, -50, 47, 33_000))
		write(t, img, image.Rect(10, 0, 44, 26), color.Black, "top")
		write(t, img, image.Rect(10, 32_900, 44, 32_926), color.Black, "end")
		if got := strings.Fields(read(t, r, img)); strings.Join(got, " ") != "top end" {
			t.Errorf("read %q", got)
		}
	})
}

func TestAPictureWithNoTextReadsAsNothing(t *testing.T) {
	withEachEngine(t, func(t *testing.T, r *ocr.Reader) {
		texture := paper(300, 200, color.Black)
		xdraw.BiLinear.Scale(texture, texture.Rect, noise(50, 33), image.Rect(0, 0, 50, 33), draw.Src, nil)
		streaks := paper(400, 120, color.Black)
		xdraw.NearestNeighbor.Scale(streaks, streaks.Rect, noise(25, 60), image.Rect(0, 0, 25, 60), draw.Src, nil)
		for name, img := range map[string]image.Image{
			"one pixel": paper(1, 1, color.Black), "blank": paper(99, 99, color.White),
			"noise": noise(200, 200), "streaks": streaks, "texture": texture,
		} {
			if text := read(t, r, img); text != "" {
				t.Errorf("%s: read %q", name, text)
			}
		}
	})
}

func TestALoneTokenIsText(t *testing.T) {
	withEachEngine(t, func(t *testing.T, r *ocr.Reader) {
		for _, token := range []string{"7", "ZEBRA-4471"} {
			if got := read(t, r, decode(t, sample.Text(token))); got != token {
				t.Errorf("read %q, want %q", got, token)
			}
		}
	})
}

func TestChineseIsReadWithoutBeingTold(t *testing.T) {
	withEachEngine(t, func(t *testing.T, r *ocr.Reader) {
		if r.Engine() == ocr.Tesseract {
			needTesseract(t, r, "chi_sim")
		}
		file, err := os.ReadFile("testdata/chinese.png")
		check(t, err)
		if got, want := read(t, r, decode(t, file)), "磁盘空间不足，请清理缓存\nUpload failed after three attempts"; got != want {
			t.Errorf("read %q, want %q", got, want)
		}
	})
}

func TestIdentifiersAreReadExactly(t *testing.T) {
	t.Parallel()
	r, exact, all := neural(t), 0, 0
	for seed := range uint64(3) {
		for _, kind := range []sample.Kind{sample.Terminal, sample.Code, sample.Table} {
			s := sample.New(kind, seed+1)
			text := read(t, r, decode(t, s.PNG))
			for _, id := range s.Identifiers {
				if all++; strings.Contains(text, id) {
					exact++
				} else {
					t.Logf("%s %d: no %q in\n%s", kind, seed+1, id, text)
				}
			}
		}
	}
	if 100*exact < 97*all {
		t.Errorf("%d of %d", exact, all)
	}
}

func TestSignsInATerminalAreKept(t *testing.T) {
	t.Parallel()
	if got := read(t, neural(t), decode(t, sample.New(sample.Terminal, 1).PNG)); !strings.Contains(got, "\n$ go test ./...\n") {
		t.Errorf("read %q", got)
	}
}

func TestDigitsThatStandAloneAreRead(t *testing.T) {
	t.Parallel()
	r := neural(t)
	for _, text := range [][]string{{"0"}, {"Errors", "3", "8", "0", "6", "9", "1", "4"}, {"Open     Failed     Late", "12         0             7"}} {
		if got, want := strings.Fields(read(t, r, lines(t, text...))), strings.Fields(strings.Join(text, " ")); !slices.Equal(got, want) {
			t.Errorf("read %q, want %q", got, want)
		}
	}
}

func TestAFigureOfAnySizeIsReadWhole(t *testing.T) {
	t.Parallel()
	page := paper(1500, 500, color.White)
	write(t, page, image.Rect(40, 20, 180, 56), color.Black, "Net profit")
	write(t, page, image.Rect(40, 100, 1400, 440), color.Black, "-$1,204.50")
	if got := strings.Fields(read(t, neural(t), page)); strings.Join(got, " ") != "Net profit -$1,204.50" {
		t.Errorf("read %q", got)
	}
}

func TestAWordThatCannotBeReadLeavesItsMark(t *testing.T) {
	t.Parallel()
	r := neural(t)
	if r.Tesseract() != nil {
		if installed, _ := r.Tesseract().Languages(t.Context()); slices.Contains(installed, "rus") {
			t.Skip("this test needs a Tesseract without Russian")
		}
	}
	if got, want := read(t, r, lines(t, "Assigned to Людмила on Monday")), "Assigned to [illegible] on Monday"; got != want {
		t.Errorf("read %q, want %q", got, want)
	}
}

func TestTurnedAndTiltedPagesAreRead(t *testing.T) {
	t.Parallel()
	const text = "Invoice 20417 is overdue\nPlease pay within thirty days\nThank you for your order"
	r := neural(t)
	for degrees, note := range map[float64]string{90: "turned 270°", 180: "turned 180°", 270: "turned 90°", 4: "", -12: "", 140: "turned 220°"} {
		got := read(t, r, turned(lines(t, strings.Split(text, "\n")...), degrees))
		if !strings.HasSuffix(got, text) || !strings.Contains(got, note) || note == "" && got != text {
			t.Errorf("at %v°: read %q", degrees, got)
		}
	}
}

func TestAnUprightPageMayHaveALineOnItsSide(t *testing.T) {
	t.Parallel()
	page := paper(640, 440, color.White)
	draw.Draw(page, page.Rect.Add(image.Pt(90, 0)), lines(t, "Requests per second by service", "Measured over the last seven days"), image.Point{}, draw.Src)
	draw.Draw(page, page.Rect.Add(image.Pt(0, 90)), turned(lines(t, "Latency in seconds"), 270), image.Point{}, draw.Src)
	if got := read(t, neural(t), page); !strings.Contains(got, "Latency in seconds") || strings.Contains(got, "turned") {
		t.Errorf("read %q", got)
	}
}

func TestTextOnAPhotoIsRead(t *testing.T) {
	t.Parallel()
	photo := paper(600, 300, color.Black)
	xdraw.BiLinear.Scale(photo, photo.Rect, noise(30, 15), image.Rect(0, 0, 30, 15), draw.Src, nil)
	draw.Draw(photo, photo.Rect, image.NewUniform(color.NRGBA{40, 60, 90, 150}), image.Point{}, draw.Over)
	write(t, photo, image.Rect(60, 90, 540, 190), color.White, "Platform 9 closed")
	if got := read(t, neural(t), photo); !strings.HasPrefix(got, "Platform 9 closed") {
		t.Errorf("read %q", got)
	}
}

func TestALineOfAnyLengthIsReadWhole(t *testing.T) {
	t.Parallel()
	for _, joint := range []string{" ", "/"} {
		var words []string
		for i := range 30 {
			words = append(words, fmt.Sprint("part", 200+i*7))
		}
		if got, want := read(t, neural(t), lines(t, strings.Join(words, joint))), strings.Join(words, joint); got != want {
			t.Errorf("read %q\nwant %q", got, want)
		}
	}
}

func TestEachFrameAddsWhatIsNew(t *testing.T) {
	t.Parallel()
	frame := func(text ...string) image.Image {
		page := paper(400, 160, color.White)
		draw.Draw(page, page.Rect, lines(t, text...), image.Point{}, draw.Src)
		return page
	}
	got := read(t, neural(t), frame("Build log", "run ma"), frame("Build log", "run make te"), frame("Build log", "run make test"),
		frame("Build log", "run make test", "All 42 passed"), frame("run make test", "All 42 passed"), frame("Build log", "Errors: 1"), frame("Build log", "Errors: 12"))
	want := "[Frame 1]\nBuild log\n\n[Frame 3, the lines that are new]\nrun make test\n\n[Frame 4, the lines that are new]\nAll 42 passed" +
		"\n\n[Frame 6, the lines that are new]\nBuild log\nErrors: 1\n\n[Frame 7, the lines that are new]\nErrors: 12"
	if got != want {
		t.Errorf("read %q\nwant %q", got, want)
	}
}

func TestAScriptThatIsNotInstalledIsNamedAndNotGuessedAt(t *testing.T) {
	withEachEngine(t, func(t *testing.T, r *ocr.Reader) {
		needTesseract(t, r)
		if installed, _ := r.Tesseract().Languages(t.Context()); slices.Contains(installed, "rus") {
			t.Skip("this test needs a Tesseract without Russian")
		}
		got := read(t, r, lines(t, "Не удалось подключиться к службе", "Проверьте журнал ошибок", "Error from the gateway"))
		note, text, _ := strings.Cut(got, "\n\n")
		if !strings.Contains(note, "Cyrillic") || !strings.Contains(note, `"rus"`) || text != "[illegible]\n[illegible]\nError from the gateway" {
			t.Errorf("read %q", got)
		}
	})
}

func TestTesseractReadsTheScriptsThatTheNetworksLack(t *testing.T) {
	dir := t.TempDir()
	const standIn = `#!/bin/sh
case $1$4 in
--list-langs) printf 'List\neng\nrus\n' ;;
stdinrus*) printf '5\t1\t1\t1\t1\t1\t10\t0\t300\t20\t95\tПодключение\n' ;;
esac`
	check(t, os.WriteFile(filepath.Join(dir, "tesseract"), []byte(standIn), 0o700))
	t.Setenv("PATH", dir)
	if got := read(t, neural(t), lines(t, "Подключение журнала", "Error from the gateway")); got != "Подключение\nError from the gateway" {
		t.Errorf("read %q", got)
	}
}
