package ocr_test

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	xdraw "golang.org/x/image/draw"

	"github.com/lendeye/lendeye/internal/ocr"
	"github.com/lendeye/lendeye/internal/sample"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var installed = sync.OnceValues(ocr.Find)

func find(t testing.TB) *ocr.Tesseract {
	tesseract, err := installed()
	if err != nil {
		t.Skip("this test needs Tesseract: " + ocr.InstallHint())
	}
	return tesseract
}

func decode(t testing.TB, file []byte) image.Image {
	img, _, err := image.Decode(bytes.NewReader(file))
	check(t, err)
	return img
}

func read(t testing.TB, img image.Image) string {
	t.Helper()
	result, err := find(t).Read(t.Context(), ocr.Prepare(img))
	check(t, err)
	return result.Text
}

func paper(w, h int, c color.Color) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, 0, w, h))
	draw.Draw(img, img.Rect, image.NewUniform(c), image.Point{}, draw.Src)
	return img
}

// write paints text into r in one colour.
func write(t testing.TB, img draw.Image, r image.Rectangle, ink color.Color, text string) {
	black, grey := decode(t, sample.Text(text)), image.NewGray(r)
	xdraw.BiLinear.Scale(grey, r, black, black.Bounds().Inset(20), draw.Src, nil)
	mask := image.NewAlpha(r)
	for i, v := range grey.Pix {
		mask.Pix[i] = 255 - v
	}
	draw.DrawMask(img, r, image.NewUniform(ink), image.Point{}, mask, r.Min, draw.Over)
}

func TestSamplesAreReadWithTheirLayout(t *testing.T) {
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
			text := read(t, img)
			if recall := sample.Recall(s.Text, text); recall < 0.8 || !regexp.MustCompile(layout).MatchString(text) {
				t.Errorf("recall is %.2f, and the layout should match %s:\n%s", recall, layout, text)
			}
		})
	}
}

func TestTextIsFoundInAnyColourAndSize(t *testing.T) {
	img := paper(900, 420, color.Transparent)
	write(t, img, image.Rect(10, 10, 800, 260), color.Black, "Launch")
	badge := image.Rect(40, 300, 140, 322)
	draw.Draw(img, badge, image.NewUniform(color.RGBA{200, 30, 40, 255}), image.Point{}, draw.Src)
	write(t, img, image.Rect(50, 300, 130, 322), color.White, "build failed")
	write(t, img, image.Rect(40, 360, 170, 386), color.Gray{160}, "two days ago")
	if got := strings.Fields(read(t, img)); strings.Join(got, " ") != "Launch build failed two days ago" {
		t.Errorf("read %q", got)
	}
}

func TestAPictureTallerThanTesseractTakesIsRead(t *testing.T) {
	img := image.NewRGBA(image.Rect(7, -50, 47, 33_000))
	write(t, img, image.Rect(10, 0, 44, 26), color.Black, "top")
	write(t, img, image.Rect(10, 32_900, 44, 32_926), color.Black, "end")
	if got := strings.Fields(read(t, img)); strings.Join(got, " ") != "top end" {
		t.Errorf("read %q", got)
	}
}

func noise(w, h int) *image.Gray {
	img := image.NewGray(image.Rect(0, 0, w, h))
	_, _ = rand.NewChaCha8([32]byte{}).Read(img.Pix) // it cannot fail
	return img
}

func TestAPictureWithNoTextReadsAsNothing(t *testing.T) {
	texture := paper(300, 200, color.Black)
	xdraw.BiLinear.Scale(texture, texture.Rect, noise(50, 33), image.Rect(0, 0, 50, 33), draw.Src, nil)
	streaks := paper(400, 120, color.Black)
	xdraw.NearestNeighbor.Scale(streaks, streaks.Rect, noise(25, 60), image.Rect(0, 0, 25, 60), draw.Src, nil)
	for name, img := range map[string]image.Image{
		"empty": paper(0, 0, color.White), "one pixel": paper(1, 1, color.Black), "blank": paper(99, 99, color.White),
		"noise": noise(200, 200), "streaks": streaks, "texture": texture,
	} {
		if text := read(t, img); text != "" {
			t.Errorf("%s: read %q", name, text)
		}
	}
}

func TestALoneTokenIsText(t *testing.T) {
	for _, token := range []string{"7", "ZEBRA-4471"} {
		if got := read(t, decode(t, sample.Text(token))); got != token {
			t.Errorf("read %q, want %q", got, token)
		}
	}
}

func TestChineseIsReadWithoutBeingTold(t *testing.T) {
	languages, err := find(t).Languages(t.Context())
	check(t, err)
	if !slices.Contains(languages, "chi_sim") {
		t.Skip("this test needs Tesseract's chi_sim data")
	}
	file, err := os.ReadFile("testdata/chinese.png")
	check(t, err)
	if got, want := read(t, decode(t, file)), "磁盘空间不足，请清理缓存\nUpload failed after three attempts"; got != want {
		t.Errorf("read %q, want %q", got, want)
	}
}

func TestVersionIsANumber(t *testing.T) {
	version, err := find(t).Version(t.Context())
	if err != nil || !regexp.MustCompile(`^\d+\.\d+`).MatchString(version) {
		t.Errorf("Version() = %q, %v", version, err)
	}
}

func TestAMissingProgramIsReported(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := ocr.Find(); !errors.Is(err, ocr.ErrMissing) {
		t.Errorf("Find() = %v", err)
	}
}

// standIn puts a script in Tesseract's place. It has the languages, and its working folder is returned.
func standIn(t *testing.T, languages, script string) (*ocr.Tesseract, string) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is a shell script")
	}
	dir := t.TempDir()
	script = "#!/bin/sh\ncd " + dir + "\n[ $1 = --list-langs ] && exec printf 'List\\n" + languages + "\\n'\n" + script
	check(t, os.WriteFile(filepath.Join(dir, "tesseract"), []byte(script), 0o700))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	tesseract, err := ocr.Find()
	check(t, err)
	return tesseract, dir
}

func oneWord(t *testing.T) ocr.Page { return ocr.Prepare(decode(t, sample.Text("something"))) }

func TestAFailureSaysWhatTesseractSaid(t *testing.T) {
	tesseract, _ := standIn(t, "eng", "echo 'Error opening data file' >&2; exit 1")
	if _, err := tesseract.Read(t.Context(), oneWord(t)); err == nil || !strings.Contains(err.Error(), "Error opening data file") {
		t.Errorf("Read() = %v", err)
	}
}

func TestTheEndOfTheContextEndsTheChild(t *testing.T) {
	tesseract, dir := standIn(t, "eng", "echo > started; exec sleep 3600")
	check(t, exec.Command("mkfifo", filepath.Join(dir, "started")).Run())
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = os.ReadFile(filepath.Join(dir, "started")) // returns once the child runs
		cancel()
	}()
	if _, err := tesseract.Read(ctx, oneWord(t)); !errors.Is(err, context.Canceled) {
		t.Errorf("Read() = %v", err)
	}
}

func TestChildrenAreFewHoweverManyCallsAndLanguagesThereAre(t *testing.T) {
	languages := "eng"
	for i := range 100 {
		languages += "\\nx" + strings.Repeat("x", i)
	}
	tesseract, dir := standIn(t, languages, "printf + >> log; sleep 0.01; printf %s - >> log")
	page := oneWord(t)
	var calls sync.WaitGroup
	for range 3 {
		calls.Go(func() {
			if _, err := tesseract.Read(t.Context(), page); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	log, err := os.ReadFile(filepath.Join(dir, "log"))
	check(t, err)
	if started := bytes.Count(log, []byte("+")); started != 3*13 {
		t.Errorf("%d children for 3 calls, want 13 each", started)
	}
	for i := range log {
		if running := 2*bytes.Count(log[:i], []byte("+")) - i; running > runtime.NumCPU() {
			t.Fatalf("%d children ran at once", running)
		}
	}
}

func TestALanguageWrittenInSquaresIsNotLoadedForSmallLetters(t *testing.T) {
	for text, want := range map[string]string{"summer": "eng rus", "SUMMER": "chi_sim eng rus"} {
		const badlyRead = `printf '5\t1\t1\t1\t1\t1\t10\t0\t90\t20\t5\tword\n'`
		tesseract, dir := standIn(t, `eng\nchi_sim\nrus`, "echo $4 >> log; "+badlyRead)
		_, err := tesseract.Read(t.Context(), ocr.Prepare(decode(t, sample.Text(text+" held"))))
		check(t, err)
		log, err := os.ReadFile(filepath.Join(dir, "log"))
		check(t, err)
		if got := strings.Join(slices.Sorted(strings.FieldsSeq(string(log))), " "); got != want {
			t.Errorf("%q was read in %s, want %s", text, got, want)
		}
	}
}

func FuzzPrepare(f *testing.F) {
	f.Add(uint8(40), noise(40, 40).Pix)
	f.Add(uint8(5), bytes.Repeat([]byte{0, 0, 255}, 200))
	f.Add(uint8(60), slices.Concat(make([]byte, 900), bytes.Repeat([]byte{255}, 800), make([]byte, 900)))
	f.Fuzz(func(t *testing.T, width uint8, pixels []byte) {
		w, before := int(width)+1, bytes.Clone(pixels)
		ocr.Prepare(&image.Gray{Pix: pixels, Stride: w, Rect: image.Rect(0, 0, w, len(pixels)/w)})
		if !bytes.Equal(pixels, before) {
			t.Error("the picture was changed")
		}
	})
}

// BenchmarkScreenshot reads a 1080p PNG file with this package, and with tesseract on its own.
func BenchmarkScreenshot(b *testing.B) {
	tesseract, screen, truth := find(b), paper(1920, 1080, color.White), ""
	for at, kind := range map[image.Point]sample.Kind{{40, 40}: sample.Terminal, {1020, 560}: sample.Code} {
		s := sample.New(kind, rand.Uint64())
		img := decode(b, s.PNG)
		draw.Draw(screen, img.Bounds().Add(at), img, image.Point{}, draw.Src)
		truth += s.Text + "\n"
	}
	var file bytes.Buffer
	check(b, png.Encode(&file, screen))

	b.Run("lendeye", func(b *testing.B) {
		for b.Loop() {
			result, err := tesseract.Read(b.Context(), ocr.Prepare(decode(b, file.Bytes())))
			check(b, err)
			b.ReportMetric(100*sample.Recall(truth, result.Text), "%recall")
		}
	})
	b.Run("tesseract", func(b *testing.B) {
		for b.Loop() {
			cmd := exec.Command("tesseract", "stdin", "stdout")
			cmd.Stdin, cmd.Env = bytes.NewReader(file.Bytes()), append(os.Environ(), "OMP_THREAD_LIMIT=1") // its faster setting
			text, err := cmd.Output()
			check(b, err)
			b.ReportMetric(100*sample.Recall(truth, string(text)), "%recall")
		}
	})
}

func BenchmarkPrepare(b *testing.B) {
	for name, img := range map[string]image.Image{
		"terminal":    decode(b, sample.New(sample.Terminal, 1).PNG),
		"12 MP noise": noise(4000, 3000),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				ocr.Prepare(img)
			}
		})
	}
}
