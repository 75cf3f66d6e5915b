package doctor_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/doctor"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/ocrtest"
)

const goodKey, badKey = "sk-good-0123456789", "sk-bad-0123456789"

type providers = map[string]config.Provider

var models = ocrtest.Detach()

// isolate gives the test an empty, offline home, no keys and no Tesseract.
func isolate(t *testing.T) {
	t.Setenv("LENDEYE_HOME", t.TempDir())
	t.Setenv("LENDEYE_OFFLINE", "1")
	t.Setenv("PATH", "")
	for _, known := range config.KnownProviders() {
		if known.KeyVar != "" {
			t.Setenv(known.KeyVar, "")
		}
	}
}

// reader is a provider whose model "eye" reads well, while "dim" makes things up.
func reader(t *testing.T) (*fake.Provider, string) {
	p := &fake.Provider{
		Keys:   []string{goodKey},
		Models: map[string]fake.Model{"eye": {}, "dim": {}, "blind": {Blind: true}},
		Script: func(c fake.Call) *fake.Reply {
			if c.Purpose == fake.Reading && c.Model == "eye" {
				return &fake.Reply{Text: doctor.Legend}
			}
			return nil
		},
	}
	return p, fake.Start(t, p) + "/v1"
}

func answering(t *testing.T, status int, body string) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}))
	t.Cleanup(server.Close)
	return server.URL + "/v1"
}

type findings []doctor.Finding

func examine(t *testing.T, s doctor.Setup) findings {
	t.Helper()
	found, err := doctor.Examine(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	if all := fmt.Sprint(found); strings.Contains(all, goodKey) || strings.Contains(all, badKey) {
		t.Errorf("a key is shown: %s", all)
	}
	return found
}

// want returns the finding of a level that has all the words in its text or fix.
func (fs findings) want(t *testing.T, level doctor.Level, words ...string) doctor.Finding {
	t.Helper()
	for _, f := range fs {
		text := f.Topic + ": " + f.Text + "; " + f.Fix
		if f.Level == level && !slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(text, w) }) {
			return f
		}
	}
	t.Errorf("no %s with %q in %+v", level, words, fs)
	return doctor.Finding{}
}

func (fs findings) wantHealthy(t *testing.T) {
	t.Helper()
	if slices.ContainsFunc(fs, func(f doctor.Finding) bool { return f.Level == doctor.Fault }) {
		t.Errorf("a fault in %+v", fs)
	}
}

func TestASoundSetupHasNoFaultAndEachEyeReadsOnce(t *testing.T) {
	isolate(t)
	p, url := reader(t)
	found := examine(t, doctor.Setup{Settings: config.Config{Providers: providers{"main": {
		BaseURL: url, APIKey: goodKey,
		Models: map[string]config.Model{"eye": {Abilities: config.Abilities{Vision: new(true)}, Price: &config.Price{Input: 1, Output: 2}}},
	}}}})
	found.wantHealthy(t)
	found.want(t, doctor.OK, "store: sqlite")
	found.want(t, doctor.Warning, "no OCR to fall back on", "lendeye setup")
	found.want(t, doctor.Info, "catalog: the built-in table")
	found.want(t, doctor.Info, "pictures", "main/eye ("+url+")")
	if f := found.want(t, doctor.OK, "main/eye read 100%"); f.Seconds == 0 || f.Cost == nil || *f.Cost == 0 {
		t.Errorf("no time or cost: %+v", f)
	}
	if n := len(p.Calls(fake.Reading)); n != 1 {
		t.Errorf("%d readings", n)
	}
}

func TestEachEndpointIsJudgedByItsAnswer(t *testing.T) {
	isolate(t)
	_, url := reader(t)
	gone := httptest.NewServer(nil)
	gone.Close()
	found := examine(t, doctor.Setup{Settings: config.Config{Eyes: config.Eyes{Models: []string{"gone/eye"}}, Providers: providers{
		"two":     {BaseURL: url, APIKeys: []string{goodKey, badKey}},
		"keyless": {BaseURL: url},
		"gone":    {BaseURL: gone.URL + "?key=" + badKey},
		"plain":   {BaseURL: strings.Replace(url, "http:", "https:", 1)},
		"echo":    {BaseURL: answering(t, 401, "bad key "+badKey), APIKey: badKey},
		"bare":    {BaseURL: answering(t, 404, ""), APIKey: goodKey},
		"page":    {BaseURL: answering(t, 200, "<html>")},
		"broke":   {BaseURL: answering(t, 402, "")},
		"busy":    {BaseURL: answering(t, 429, "")},
		"down":    {BaseURL: answering(t, 502, "")},
	}}})
	found.want(t, doctor.OK, "two (key-1)", "did not refuse the key")
	found.want(t, doctor.Fault, "two (key-2)", "refuses the key", "replace")
	found.want(t, doctor.OK, "keyless at", "the caller's")
	found.want(t, doctor.Fault, "gone at", "cannot be reached")
	found.want(t, doctor.Warning, "gone/eye was not tested")
	found.want(t, doctor.Fault, "plain at", "cannot be reached")
	found.want(t, doctor.Fault, "echo at", "refuses the key")
	found.want(t, doctor.OK, "bare at", "no list of models")
	found.want(t, doctor.OK, "page at", "no list of models")
	found.want(t, doctor.Fault, "broke at", "top up")
	found.want(t, doctor.Warning, "busy at")
	found.want(t, doctor.Fault, "down at", "is failing")
}

func TestANamedEyeThatCannotReadIsAFault(t *testing.T) {
	isolate(t)
	_, url := reader(t)
	found := examine(t, doctor.Setup{Settings: config.Config{
		Eyes:      config.Eyes{Models: []string{"main/dim", "main/blind", "main/absent", "main/barred"}},
		Providers: providers{"main": {BaseURL: url, APIKey: goodKey, Models: map[string]config.Model{"barred": {Abilities: config.Abilities{Vision: new(false)}}}}},
	}})
	found.want(t, doctor.Fault, "main/dim answered, but", "does not seem to see")
	found.want(t, doctor.Fault, "main/blind could not", "does not seem to see")
	found.want(t, doctor.Fault, "main/absent could not", "check the model's name")
	found.want(t, doctor.Fault, "main/barred is passed over")
	found.want(t, doctor.Fault, "nothing here can read", "lendeye setup")
}

func TestAnUpstreamsEyeIsTestedWithItsKeyAndExcusedWithoutOne(t *testing.T) {
	isolate(t)
	_, url := reader(t)
	s := doctor.Setup{
		Settings: config.Config{Providers: providers{"main": {BaseURL: url}}, Eyes: config.Eyes{Models: []string{"main/eye"}}},
		Upstream: lendeye.Ref{BaseURL: url, Wire: lendeye.Chat},
	}
	found := examine(t, s)
	found.wantHealthy(t)
	found.want(t, doctor.Info, "main/eye was not tested", "--key-env")
	s.Upstream.Key = goodKey
	found = examine(t, s)
	found.want(t, doctor.OK, "upstream: "+url, "did not refuse the key")
	found.want(t, doctor.OK, "main/eye read")
	s.Upstream.Key = badKey
	examine(t, s).want(t, doctor.Fault, "upstream", "refuses the key", "--key-env")
}

func TestKeysAndRuntimesAreOfferedAndGetNoPicture(t *testing.T) {
	isolate(t)
	t.Setenv("OPENAI_API_KEY", goodKey)
	runtime := &fake.Provider{Script: func(fake.Call) *fake.Reply {
		return &fake.Reply{Body: `{"models":[{"name":"seer","model":"seer"}],"capabilities":["completion","vision"]}`}
	}}
	gone := httptest.NewServer(nil)
	gone.Close()
	found := examine(t, doctor.Setup{Runtimes: map[string]string{"ollama": fake.Start(t, runtime), "lmstudio": gone.URL}})
	found.want(t, doctor.Info, "offer", "lendeye provider add openai --key-env OPENAI_API_KEY")
	found.want(t, doctor.Info, "offer", "to let it read pictures: lendeye provider add ollama")
	found.want(t, doctor.Fault, "nothing here can read")
	if strings.Contains(fmt.Sprint(found), "lmstudio") || len(runtime.Calls()) != len(runtime.Calls(fake.Listing)) {
		t.Errorf("findings %+v after calls %+v", found, runtime.Calls())
	}
}

func TestItSaysWhoseReadingABlindModelGets(t *testing.T) {
	isolate(t)
	t.Setenv("LENDEYE_MODELS", string(models.Folder(t)))
	_, url := reader(t)
	with := func(eye string) findings {
		return examine(t, doctor.Setup{
			Upstream: lendeye.Ref{BaseURL: url, Key: goodKey}, Settings: config.Config{Eyes: config.Eyes{Models: []string{eye}}},
		})
	}
	with("upstream/eye").want(t, doctor.Info, "gets a model's reading", "/eye")
	found := with("upstream/missing")
	found.want(t, doctor.Fault, "/missing could not read", "check the model's name")
	found.want(t, doctor.Warning, "only local OCR's reading")
}

func TestEyesThatAreTurnedOffAreNoFaultAndGetNoPicture(t *testing.T) {
	isolate(t)
	p, url := reader(t)
	found := examine(t, doctor.Setup{Settings: config.Config{
		Providers: providers{"main": {BaseURL: url, APIKey: goodKey}}, Eyes: config.Eyes{Enabled: new(false), Models: []string{"main/eye"}},
	}})
	found.wantHealthy(t)
	found.want(t, doctor.Info, "eyes: turned off")
	if n := len(p.Calls(fake.Reading)); n != 0 {
		t.Errorf("%d readings", n)
	}
}

func TestInvalidSettingsAndABrokenStoreAreFindings(t *testing.T) {
	isolate(t)
	found := examine(t, doctor.Setup{Invalid: errors.New("config.toml:1: first\nconfig.toml:2: second")})
	found.want(t, doctor.Fault, "settings: config.toml:1: first")
	found.want(t, doctor.Fault, "settings: config.toml:2: second", "again")

	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("LENDEYE_HOME", file)
	examine(t, doctor.Setup{}).want(t, doctor.Fault, "store", "LENDEYE_HOME")
}

func TestTesseractAloneIsEnough(t *testing.T) {
	program, err := exec.LookPath("tesseract")
	if err != nil {
		t.Skip("needs tesseract")
	}
	isolate(t)
	t.Setenv("PATH", filepath.Dir(program))
	found := examine(t, doctor.Setup{})
	found.wantHealthy(t)
	found.want(t, doctor.OK, "tesseract: version", "eng")
	found.want(t, doctor.OK, "ocr read 100%")
	found.want(t, doctor.Warning, "Tesseract reads", "lendeye setup")
}

func TestPPOCRAloneIsEnough(t *testing.T) {
	isolate(t)
	t.Setenv("LENDEYE_MODELS", string(models.Folder(t)))
	found := examine(t, doctor.Setup{})
	found.wantHealthy(t)
	found.want(t, doctor.OK, "PP-OCRv6 reads")
	found.want(t, doctor.Info, "tesseract: not on the PATH", "install it")
}

func TestAFallbackThatCouldNeverServeIsAFault(t *testing.T) {
	isolate(t)
	_, url := reader(t)
	found := examine(t, doctor.Setup{Settings: config.Config{Eyes: config.Eyes{Models: []string{}}, Providers: providers{
		"main":   {BaseURL: url, APIKey: goodKey, Wire: "messages", Models: map[string]config.Model{"m": {Fallbacks: []string{"chat/a", "google/b"}}}},
		"chat":   {BaseURL: url, APIKey: goodKey},
		"google": {BaseURL: url, APIKey: goodKey, Wires: []string{"gemini"}},
	}}})
	found.want(t, doctor.Fault, "fallback: google/b could never stand in for main/m", "it speaks gemini")
	if all := fmt.Sprint(found); strings.Contains(all, "chat/a") {
		t.Errorf("a fallback that takes a translation is named: %s", all)
	}
}

func TestTheProgramsForVideoAndOldFormatsAreLookedFor(t *testing.T) {
	isolate(t)
	examine(t, doctor.Setup{}).want(t, doctor.Info, "ffmpeg: not on the PATH", "install ffmpeg")

	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for _, name := range []string{"ffmpeg", "soffice"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	found := examine(t, doctor.Setup{})
	found.want(t, doctor.OK, "ffmpeg: on the PATH")
	found.want(t, doctor.OK, "libreoffice: "+dir)
}
