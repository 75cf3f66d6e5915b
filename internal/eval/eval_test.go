package eval_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/eval"
	drawn "github.com/lendeye/lendeye/internal/sample"
)

// panel answers for each eye from the picture's bytes, which are its name.
type panel map[string]func(picture string) (lendeye.Outcome, error)

func (p panel) ReadWith(_ context.Context, eye lendeye.Ref, picture []byte) (lendeye.Outcome, error) {
	return p[eye.Model](string(picture))
}

func sample(name, text string, identifiers ...string) eval.Sample {
	return eval.Sample{Name: name, Text: text, Identifiers: identifiers, Picture: func() ([]byte, error) { return []byte(name), nil }}
}

func says(text string) func(string) (lendeye.Outcome, error) {
	return func(string) (lendeye.Outcome, error) { return lendeye.Outcome{Told: text}, nil }
}

func quietly(int) func() { return func() {} }

func run(t *testing.T, p panel, eyes []string, samples ...eval.Sample) []eval.Score {
	t.Helper()
	scores, err := eval.Run(t.Context(), p, eyes, samples, quietly)
	if err != nil {
		t.Fatal(err)
	}
	return scores
}

func TestEyesAreRankedAndAFailureCountsAsMissed(t *testing.T) {
	scores := run(t, panel{
		"p/flaky": func(picture string) (lendeye.Outcome, error) {
			if picture == "b" {
				return lendeye.Outcome{}, errors.New("overloaded")
			}
			return lendeye.Outcome{Told: "commit 3fa9c1", Seconds: 3, Cost: new(0.25)}, nil
		},
		"p/unpriced": says("commit 3fa9c1 port 8080"),
		lendeye.OCR:  says("commit 3fa9cl port 8080"),
	}, []string{"p/flaky", lendeye.OCR, "p/unpriced"}, sample("a", "commit 3fa9c1", "3fa9c1"), sample("b", "port 8080", "8080"))
	for i := range scores {
		scores[i].Trials = nil
	}
	want := []eval.Score{
		{Eye: "p/unpriced", Overall: 1, Recall: 1, Exact: 2, Identifiers: 2, Seconds: new(0.0)},
		{Eye: lendeye.OCR, Overall: 0.75, Recall: 0.75, Exact: 1, Identifiers: 2, Seconds: new(0.0), Cost: new(0.0)},
		{Eye: "p/flaky", Overall: 0.5, Recall: 0.5, Exact: 1, Identifiers: 2, Seconds: new(3.0), Cost: new(0.25), Failures: 1},
	}
	if diff := cmp.Diff(want, scores); diff != "" {
		t.Error(diff)
	}
}

func TestAnIdentifierCountsOnlyWhenExact(t *testing.T) {
	for reading, want := range map[string]int{
		"`max_len:42`.": 1, `max\_len:42`: 1, "max_len:421, max_len:42": 1, "在max_len:42处": 1,
		"max_len:421": 0, "xmax_len:42": 0, "Max_len:42": 0, "max_len: 42": 0, "": 0,
	} {
		if got := run(t, panel{"p/m": says(reading)}, []string{"p/m"}, sample("a", "x", "max_len:42"))[0].Exact; got != want {
			t.Errorf("%q: %d exact, want %d", reading, got, want)
		}
	}
}

func TestAnEyeThatReadsNothingIsGivenUp(t *testing.T) {
	calls := 0
	dead := panel{"p/m": func(string) (lendeye.Outcome, error) {
		calls++
		return lendeye.Outcome{}, errors.New("no such model")
	}}
	s := run(t, dead, []string{"p/m"}, slices.Repeat([]eval.Sample{sample("a", "x", "x")}, 5)...)[0]
	if calls != 3 || s.Failures != 5 || s.Seconds != nil || s.Cost != nil || s.Identifiers != 5 {
		t.Errorf("%d calls, %+v", calls, s)
	}
}

func TestAnInterruptedRunGivesNoScores(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := eval.Run(ctx, panel{"p/m": says("x")}, []string{"p/m"}, []eval.Sample{sample("a", "x")}, quietly); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func folder(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestAFolderGivesItsPairsInAnyEncodingAndNamesTheRest(t *testing.T) {
	const text = "Größe of e.g. well-known getUser\r\nat src/main.go:42, 3fa9c1 (v2) in 2031.\r\n"
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	samples, skipped, err := eval.Folder(folder(t, map[string]string{
		"a.png": "a.png", "a.txt": text, "b.1.JPG": "b.1.JPG", "b.1.TXT": "\uFEFF" + text,
		"c.png": "c.png", "c.txt": little, "d.webp": "d.webp", "d.txt": big,
		"empty.png": "", "empty.txt": "\uFEFF --\r\n", "latin.png": "", "latin.txt": "Gr\xf6\xdfe",
		"lone.png": "", "orphan.txt": "x", "._a.png": "", "notes.md": "",
	}))
	if err != nil || len(samples) != 4 {
		t.Fatal(samples, err)
	}
	for _, s := range samples {
		if picture, err := s.Picture(); err != nil || string(picture) != s.Name || s.Text != strings.TrimSpace(text) {
			t.Errorf("%s: picture %q, text %q, %v", s.Name, picture, s.Text, err)
		}
		if diff := cmp.Diff([]string{"2031", "3fa9c1", "getUser", "src/main.go:42"}, s.Identifiers); diff != "" {
			t.Error(s.Name, diff)
		}
	}
	if diff := cmp.Diff([]string{
		"empty.png: empty.txt has no words to look for",
		"latin.png: latin.txt is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8",
		"lone.png: there is no lone.txt beside it",
		"orphan.txt: there is no picture such as orphan.png beside it",
	}, skipped); diff != "" {
		t.Error(diff)
	}
}

func TestAFolderWithoutAUsablePairIsAnError(t *testing.T) {
	_, skipped, err := eval.Folder(folder(t, map[string]string{"a.png": "", "a.txt": strings.Repeat("word ", 1<<18)}))
	if err == nil || len(skipped) != 1 || !strings.Contains(skipped[0], "at most 1.0 MiB") {
		t.Error(skipped, err)
	}
}

func TestAReaderOfWordsAloneScoresHalf(t *testing.T) {
	const words = "billing\nsearch\nAlerts\nDigest\nSave\n$40.10"
	page := sample("page", words)
	page.Facts = []drawn.Fact{
		{Kind: drawn.BarValue, Label: "billing", Value: "120"}, {Kind: drawn.BarValue, Label: "search", Value: "400"},
		{Kind: drawn.Ticked, Label: "Alerts", Value: "on"}, {Kind: drawn.Ticked, Label: "Digest", Value: "off"},
		{Kind: drawn.Colour, Label: "Save", Value: "green"}, {Kind: drawn.Marked, Label: "$40.10", Value: "red"},
	}
	for reading, want := range map[string]float64{
		words: 0.5,
		"| billing | about 125 |\n| search | 395 |\n- [x] Alerts\n- [ ] Digest\nA green Save button.\nA red box is round $40.10": 1,
		"billing 400, search 120\nAlerts (unchecked)\nDigest (checked)\nA blue Save button.\n$40.10 is centred":                  0.5,
	} {
		if got := run(t, panel{"p/eye": says(reading)}, []string{"p/eye"}, page)[0]; got.Overall != want {
			t.Errorf("%q scores %v, missing %q", reading, got.Overall, got.Trials[0].Unsaid)
		}
	}
}
