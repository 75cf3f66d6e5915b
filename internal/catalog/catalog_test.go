package catalog_test

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lendeye/lendeye/internal/catalog"
)

const api = `{
"google": {"models": {"seer-1.5": {"reasoning": true, "modalities": {"input": ["text", "image", "audio"], "output": ["text"]},
	"limit": {"context": 1000, "output": 100}, "cost": {"input": 1, "output": 2, "cache_read": 0.1}}}},
"acme": {"api": "https://llm.acme.example/v1/", "models": {
	"seer-1.5": {"modalities": {"input": ["text"]}, "limit": {"context": 500, "output": 500}, "cost": {"input": 1, "output": 1}},
	"gift": {"cost": {"input": 0, "output": 0}},
	"painter": {"status": "deprecated", "reasoning": {"new": "shape"}, "modalities": {"input": ["image", "pdf"], "output": ["image"]}}}},
"acme-plan": {"api": "https://llm.acme.example/plan/v1", "models": {"seer-1.5": {"cost": {"input": 0, "output": 0}}}},
"azure": {"api": "https://shared.azure.example/v1", "models": {"seer-1.5": {}}},
"lmstudio": {"api": "http://127.0.0.1:1234/v1", "models": {"seer-1.5": {}}}
}`

// source stands in for models.dev.
type source struct {
	body   string
	status int
	delay  time.Duration
	calls  atomic.Int32
}

func (s *source) RoundTrip(r *http.Request) (*http.Response, error) {
	s.calls.Add(1)
	select {
	case <-time.After(s.delay):
		return &http.Response{StatusCode: max(s.status, 200), Body: io.NopCloser(strings.NewReader(s.body))}, nil
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

// freshened opens a catalog and lets its refresh get as far as it can.
func freshened(t *testing.T, dir string, s *source) *catalog.Catalog {
	c := catalog.Open(catalog.Options{Dir: dir, Transport: s})
	t.Cleanup(c.Close)
	c.Freshen()
	synctest.Wait()
	return c
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestADownloadIsReadBackAtAnyAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, start := t.TempDir(), time.Now()
		freshened(t, dir, &source{body: api})
		time.Sleep(1000 * time.Hour)
		c := catalog.Open(catalog.Options{Dir: dir, Offline: true})
		same(t, c.Updated(), start)
		same(t, c.Models("gemini"), []catalog.Model{{ID: "seer-1.5", Pictures: catalog.Yes, Audio: catalog.Yes, Video: catalog.No, Window: 1000, MaxOutput: 100,
			Reasons: true, Price: &catalog.Price{Input: 1, Output: 2, CachedInput: 0.1}}})
		same(t, c.Models("acme"), []catalog.Model{
			{ID: "gift", Free: true, Price: &catalog.Price{}},
			{ID: "painter", Pictures: catalog.Yes, PDF: catalog.Yes, Audio: catalog.No, Video: catalog.No, Generator: true, Retired: true},
			{ID: "seer-1.5", Pictures: catalog.No, PDF: catalog.No, Audio: catalog.No, Video: catalog.No, Window: 500, Price: &catalog.Price{Input: 1, Output: 1}},
		})
		same(t, c.Models("acme-plan"), []catalog.Model{{ID: "seer-1.5"}})
		for _, miss := range [][2]string{{"gemini", "seer-1-5"}, {"gemini", "painter"}, {"azure", "seer-1.5"}, {"lmstudio", "seer-1.5"}, {"", "seer-1.5"}} {
			if m, ok := c.Model(miss[0], miss[1]); ok {
				t.Errorf("%v found %+v", miss, m)
			}
		}
	})
}

func TestAProviderIsKnownByAnyOfItsURLsAndNoOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := freshened(t, "", &source{body: api})
		for url, want := range map[string]string{
			"https://API.OpenAI.com.:443/v1/":                                                               "openai",
			"https://api.deepseek.com/anthropic/v1":                                                         "deepseek",
			"https://generativelanguage.googleapis.com/v1beta/openai":                                       "gemini",
			"https://api.business.githubcopilot.com":                                                        "copilot",
			"https://api.z.ai/api/paas/v4":                                                                  "zai",
			"https://api.z.ai/api/coding/paas/v4":                                                           "zai-coding",
			"https://opencode.ai/zen/go/v1":                                                                 "opencode-go",
			"https://opencode.ai/inference/go/anthropic/v1":                                                 "opencode-go",
			"https://opencode.ai/inference/google/v1beta":                                                   "opencode",
			"https://chatgpt.com/backend-api/codex":                                                         "openai",
			"https://api.kimi.ai/coding/v1":                                                                 "kimi-coding",
			"https://api.minimax.cn/anthropic/v1":                                                           "minimax-cn",
			"https://dashscope-us.aliyuncs.com/compatible-mode/v1":                                          "dashscope",
			"https://bedrock-mantle.us-east-1.api.aws/v1":                                                   "bedrock",
			"https://us-east5-aiplatform.googleapis.com/v1/projects/p/locations/us-east5/publishers/google": "vertex",
			"https://llm.acme.example/anthropic":                                                            "acme",
			"https://llm.acme.example/plan/v2":                                                              "acme-plan",
			"https://llm.acme.example/other/v1":                                                             "",
			"https://api.openai.com:8443/v1":                                                                "",
			"https://api.openai.com.example.org/v1":                                                         "",
			"https://api.openai.com@example.org/v1":                                                         "",
			"https://example.org/api.openai.com":                                                            "",
			"https://team.openai.azure.com/openai/v1":                                                       "",
			"http://127.0.0.1:1234/v1":                                                                      "",
			"http://gpu-box/v1":                                                                             "",
			"":                                                                                              "",
		} {
			if got, ok := c.Provider(url); got != want || ok != (want != "") {
				t.Errorf("%s is %q, want %q", url, got, want)
			}
		}
	})
}

func TestOfflineTheBuiltInTableAnswersAndNeverSaysBlind(t *testing.T) {
	s := &source{body: api}
	c := catalog.Open(catalog.Options{Dir: t.TempDir(), Offline: true, Transport: s})
	c.Freshen()
	c.Close()
	same(t, s.calls.Load(), 0)
	same(t, c.Updated(), time.Time{})
	for id := range strings.FieldsSeq("openai anthropic gemini zai zai-coding zhipu moonshot dashscope xai openrouter opencode copilot fireworks") {
		if len(catalog.Readers(c.Models(id), "chat")) == 0 {
			t.Errorf("%s has no readers", id)
		}
	}
	for _, m := range c.Models("openrouter") {
		if m.Pictures == catalog.No {
			t.Errorf("%s is blind", m.ID)
		}
	}
}

func TestARefreshComesHourlyAndRestsAfterAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &source{body: api}
		c := freshened(t, t.TempDir(), s)
		callsAfter := func(d time.Duration) int32 {
			time.Sleep(d)
			c.Freshen()
			c.Freshen()
			synctest.Wait()
			return s.calls.Load()
		}
		same(t, callsAfter(59*time.Minute), 1)
		s.status = http.StatusBadGateway
		same(t, callsAfter(time.Minute), 2)
		same(t, callsAfter(4*time.Minute), 2)
		s.status, s.body = http.StatusOK, `{"error": "no"}`
		same(t, callsAfter(time.Minute), 3)
		same(t, len(c.Models("acme")), 3)
		s.body = api
		same(t, callsAfter(5*time.Minute), 4)
		same(t, c.Updated(), time.Now())
	})
}

func TestProcessesShareTheNewestDownload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		slow := freshened(t, dir, &source{body: api, delay: 30 * time.Second})
		same(t, slow.Updated(), time.Time{})
		time.Sleep(time.Second)
		newest := freshened(t, dir, &source{body: api}).Updated()
		time.Sleep(time.Minute)

		unused := &source{}
		same(t, freshened(t, dir, unused).Updated(), newest)
		same(t, unused.calls.Load(), 0)
	})
}

func TestAnUnusableCopyIsReplaced(t *testing.T) {
	for name, spoil := range map[string]func(string) string{
		"cut short":       func(file string) string { return file[:len(file)/2] },
		"another version": func(file string) string { return strings.Replace(file, "catalog 1", "catalog 2", 1) },
		"from the future": func(file string) string { return strings.Replace(file, "catalog 1 ", "catalog 1 9", 1) },
	} {
		synctest.Test(t, func(t *testing.T) {
			dir := t.TempDir()
			freshened(t, dir, &source{body: api})
			path := filepath.Join(dir, "catalog.tsv")
			file, err := os.ReadFile(path)
			if err != nil || os.WriteFile(path, []byte(spoil(string(file))), 0o600) != nil {
				t.Fatal("no copy to spoil:", err)
			}
			freshened(t, dir, &source{body: api})
			if got := catalog.Open(catalog.Options{Dir: dir}).Updated(); !got.Equal(time.Now()) {
				t.Errorf("%s: the copy is of %v", name, got)
			}
		})
	}
}

func TestADownloadServesEvenIfItCannotBeSaved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		same(t, len(freshened(t, filepath.Join(os.DevNull, "x\x00"), &source{body: api}).Models("acme")), 3)
	})
}

func TestCloseEndsADownloadAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		freshened(t, "", &source{delay: time.Hour}).Close()
		same(t, time.Now(), start)
	})
}

func BenchmarkFirstLookUp(b *testing.B) {
	var providers []string
	for p := range 150 {
		var rows []string
		for m := range 40 {
			rows = append(rows, fmt.Sprintf(`"vendor/model-%d":{"modalities":{"input":["image"]},"limit":{"context":128000,"output":8000},"cost":{"input":0.25,"output":1.5}}`, m))
		}
		providers = append(providers, fmt.Sprintf(`"p%d":{"models":{%s}}`, p, strings.Join(rows, ",")))
	}
	dir := b.TempDir()
	c := catalog.Open(catalog.Options{Dir: dir, Transport: &source{body: "{" + strings.Join(providers, ",") + "}"}})
	defer c.Close()
	for c.Freshen(); c.Updated().IsZero(); {
		time.Sleep(10 * time.Millisecond)
	}
	for name, dir := range map[string]string{"disk": dir, "built-in": ""} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				catalog.Open(catalog.Options{Dir: dir}).Model("p75", "vendor/model-20")
			}
		})
	}
}
