package sample_test

import (
	"bytes"
	"image/png"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/sample"
)

func TestASeedDecidesTheSample(t *testing.T) {
	for _, kind := range sample.Kinds() {
		t.Run(string(kind), func(t *testing.T) {
			s, again, other := sample.New(kind, 1), sample.New(kind, 1), sample.New(kind, 2)
			if !bytes.Equal(s.PNG, again.PNG) || s.Text != again.Text {
				t.Error("one seed gave two samples")
			}
			if bytes.Equal(s.PNG, other.PNG) || s.Text == other.Text {
				t.Error("two seeds gave one sample")
			}
			if len(s.Identifiers)+len(s.Facts) == 0 {
				t.Error("it has neither identifiers nor facts")
			}
			for _, id := range s.Identifiers {
				if !strings.Contains(s.Text, id) {
					t.Errorf("identifier %q is not in the text:\n%s", id, s.Text)
				}
			}
		})
	}
}

func TestTextGrowsToFitItsLines(t *testing.T) {
	short, err := png.DecodeConfig(bytes.NewReader(sample.Text("one")))
	if err != nil {
		t.Fatal(err)
	}
	long, err := png.DecodeConfig(bytes.NewReader(sample.Text("one", "a much longer line")))
	if err != nil || long.Width <= short.Width || long.Height <= short.Height {
		t.Errorf("one line is %dx%d and two are %dx%d (%v)", short.Width, short.Height, long.Width, long.Height, err)
	}
}

func TestRecall(t *testing.T) {
	for _, c := range []struct {
		name, truth, reading string
		want                 float64
	}{
		{"order and extra words do not matter", "exit status 2", "The status is 2 on exit", 1},
		{"a word counts as often as it is read", "ok ok ok ok", "ok", 0.25},
		{"Markdown is forgiven", "Service main_test.go:12: failed", "|**Service**|`main\\_test.go:12`:<br>_failed_|", 1},
		{"a wrong character loses the word", "0x1f 10.0.0.1:80", "0xlf 10.0.0.1:80", 0.5},
		{"case matters", "FAIL", "fail", 0},
		{"Chinese counts characters", "保存文件", "保 存 文 仵", 0.75},
		{"nothing was there to miss", "", "anything", 1},
		{"nothing was read", "word", "", 0},
	} {
		if got := sample.Recall(c.truth, c.reading); got != c.want {
			t.Errorf("%s: Recall(%q, %q) = %v, want %v", c.name, c.truth, c.reading, got, c.want)
		}
	}
}
