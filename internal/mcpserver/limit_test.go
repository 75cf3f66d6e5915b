package mcpserver_test

import (
	"strings"
	"testing"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/ocr/tesseract"
	"github.com/lendeye/lendeye/internal/sample"
)

func TestPastTheDailyLimitAnAnswerSaysThatNoModelLooked(t *testing.T) {
	if _, err := tesseract.Find(); err != nil {
		t.Skip(err)
	}
	r := newRig(t)
	err := r.engine.Reconfigure(lendeye.Config{
		Workspace: r.workspace,
		Providers: map[string]lendeye.Provider{"p": {BaseURL: fake.Start(t, r.eyes) + "/v1", APIKey: "k"}},
		Eyes:      lendeye.Eyes{Models: []string{"p/eye"}, DailyLimit: new(0.0)},
	})
	if err != nil {
		t.Fatal(err)
	}
	r.write("a.png", sample.Text("Parcel 48213"))
	got := r.call("understand_media", `{"source": "a.png", "question": "Which parcel?"}`)
	if got.failed || !strings.Contains(got.text, "48213") || !strings.Contains(got.text, "eyes.daily_limit") || !got.report[0].OverLimit {
		t.Errorf("got %+v", got)
	}
}
