package cli_test

import (
	"encoding/json"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
)

func TestDescribeReadsAPictureOnceByPathIDOrStandardInput(t *testing.T) {
	p := &fake.Provider{}
	operatorHome(t, p, "")
	picture := fake.PNG(96, 64, 5)
	file := writeFile(t, filepath.Join(t.TempDir(), "shot.png"), picture)
	got := printed[[]struct{ ID, Fate, By, Text string }](t, "describe", file, "--eyes", "main/eye")
	if len(got) != 1 || got[0].Fate != "described" || got[0].By != "main/eye" {
		t.Fatalf("%+v", got)
	}
	wantIn(t, got[0].Text, fake.Shows(picture), "shot.png")
	wantIn(t, exits(t, 0, "describe", got[0].ID), fake.Shows(picture))
	stdout, _, _ := lendeye(t, string(picture), "describe", "-", "--eyes", "main/eye")
	wantIn(t, stdout, fake.Shows(picture))
	if n := len(p.Calls(fake.Reading)); n != 1 {
		t.Errorf("%d readings", n)
	}
}

func TestDescribePutsAQuestionAboutARegionToTheEyes(t *testing.T) {
	p := &fake.Provider{}
	operatorHome(t, p, "")
	file := writeFile(t, filepath.Join(t.TempDir(), "shot.png"), fake.PNG(800, 800, 5))
	exits(t, 0, "describe", file, "--eyes", "main/eye", "-q", "Which bar is tallest?", "--region", "[0, 0, 600, 300]")
	calls := p.Calls(fake.Reading, fake.Turn)
	if len(calls) != 1 || calls[0].Pictures[0].Width != 2*calls[0].Pictures[0].Height {
		t.Fatalf("%d calls, or not the region", len(calls))
	}
	wantIn(t, calls[0].Text, "Which bar is tallest?")
}

func TestDescribeGoesOnPastAMissingFileAndKeepsTextFromTheTerminal(t *testing.T) {
	newHome(t, "")
	dir := t.TempDir()
	log := writeFile(t, filepath.Join(dir, "build.log"), []byte("all \x1b[31mtests passed\n"))
	told := exits(t, 1, "describe", filepath.Join(dir, "absent.png"), log)
	wantIn(t, told, "absent.png", "tests passed")
	if strings.Contains(told, "\x1b") {
		t.Errorf("an escape in %q", told)
	}
}

func TestDescribeSaysWhatIsWrongWithItsArguments(t *testing.T) {
	newHome(t, "")
	wantIn(t, exits(t, 1, "describe"), "name at least one file")
	wantIn(t, exits(t, 1, "describe", "a.png", "--eyes", "eye"), "PROVIDER/MODEL")
	for _, region := range []string{"1,2,3", "0,0,0,5", "0,0,-4,4", "a,b,c,d"} {
		wantIn(t, exits(t, 1, "describe", "a.png", "--region", region), "X,Y,WIDTH,HEIGHT")
	}
}

func TestVersionNamesTheBuildWhateverTheSettings(t *testing.T) {
	newHome(t, "[broken")
	long := exits(t, 0, "version")
	wantIn(t, long, "lendeye ", runtime.Version(), runtime.GOOS+"/"+runtime.GOARCH)
	wantIn(t, exits(t, 0, "--version"), strings.Fields(long)[1])
}

func TestWithEyesOCRNoModelLooks(t *testing.T) {
	p := &fake.Provider{}
	operatorHome(t, p, "vision = true\nmodels = { eye = {} }\n")
	dir := t.TempDir()
	if got := printed[[]struct{ By string }](t, "describe", writeFile(t, filepath.Join(dir, "a.png"), fake.PNG(96, 64, 5))); got[0].By != "main/eye" {
		t.Fatalf("left to choose: %+v", got)
	}
	p.Reset()
	lendeye(t, "", "describe", writeFile(t, filepath.Join(dir, "b.png"), fake.PNG(96, 64, 6)), "--eyes", "ocr")
	if calls := p.Calls(); len(calls) > 0 {
		t.Errorf("%d calls", len(calls))
	}
}

func TestDescribeAsJSONHasAPicturesElements(t *testing.T) {
	newHome(t, "")
	out, errs, _ := lendeye(t, string(sample.New(sample.Chart, 1).PNG), "describe", "--eyes", "ocr", "--json", "-")
	var got []struct {
		Background string
		Elements   []struct{ Kind, Fill string }
	}
	if err := json.Unmarshal([]byte(out), &got); err != nil || got[0].Background == "" ||
		!slices.ContainsFunc(got[0].Elements, func(e struct{ Kind, Fill string }) bool { return e.Kind == "box" && e.Fill != "" }) {
		t.Errorf("%v: %s%s", err, out, errs)
	}
}
