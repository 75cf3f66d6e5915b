package cli_test

import (
	"path/filepath"
	"testing"

	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/sample"
)

func TestEvalScoresEyesOnAFolderAndStoresNothing(t *testing.T) {
	operatorHome(t, &fake.Provider{
		Models: map[string]fake.Model{"good": {}, "poor": {}, "blind": {Blind: true}},
		Script: func(c fake.Call) *fake.Reply {
			if c.Purpose != fake.Reading {
				return nil
			}
			return &fake.Reply{Text: map[string]string{"good": "build 3fa9c1 failed twice", "poor": "build 3fa9cl"}[c.Model]}
		},
	}, "")
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "a.png"), fake.PNG(64, 64, 1))
	writeFile(t, filepath.Join(dir, "a.txt"), []byte("\uFEFFbuild 3fa9c1\r\nfailed twice\r\n"))
	writeFile(t, filepath.Join(dir, "lone.png"), nil)

	table := exits(t, 1, "eval", dir, "--eyes", "main/poor,main/blind,main/good")
	wantRow(t, table, "main/good", "100.0%", "100.0%", "0 of 0", "1 of 1")
	wantRow(t, table, "main/poor", "25.0%", "25.0%", "0 of 0", "0 of 1")
	wantRow(t, table, "main/blind", "0.0%", "0.0%", "0 of 0", "0 of 1", "unknown", "unknown", "1 of 1")
	wantIn(t, table, "skipped lone.png: there is no lone.txt", "main/blind first failed on a.png")
	wantIn(t, exits(t, 0, "cache"), "0 attachments")
}

func TestEvalGeneratesItsSamplesFromTheSeed(t *testing.T) {
	chart := sample.New(sample.Chart, 7).Text
	operatorHome(t, &fake.Provider{Script: func(c fake.Call) *fake.Reply {
		if c.Purpose != fake.Reading {
			return nil
		}
		return &fake.Reply{Text: chart}
	}}, "models.eye.vision = true")
	got := printed[struct {
		Scores []struct {
			Eye      string
			Pictures []struct {
				Name   string
				Recall float64
			}
		}
	}](t, "eval", "--seed", "7").Scores
	if len(got) != 1 || got[0].Eye != "main/eye" || len(got[0].Pictures) != len(sample.Kinds()) {
		t.Fatalf("%+v", got)
	}
	for _, p := range got[0].Pictures {
		if (p.Recall == 1) != (p.Name == "chart") {
			t.Errorf("%+v", p)
		}
	}
}

func TestEvalWithNoEyesSaysHowToGetSome(t *testing.T) {
	newHome(t, "eyes.ocr = false")
	wantIn(t, exits(t, 1, "eval"), "--eyes PROVIDER/MODEL")
}
