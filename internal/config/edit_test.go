package config_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lendeye/lendeye/internal/config"
)

type change func(path string) error

func addProvider(name string, p config.Provider) change {
	return func(path string) error { return config.AddProvider(path, name, p) }
}

func removeProvider(name string) change {
	return func(path string) error { return config.RemoveProvider(path, name) }
}

func addEndpoint(provider string, e config.Endpoint) change {
	return func(path string) error { return config.AddEndpoint(path, provider, e) }
}

func removeEndpoint(provider, label string) change {
	return func(path string) error { return config.RemoveEndpoint(path, provider, label) }
}

func text(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

func TestAnEditChangesOnlyWhatItMust(t *testing.T) {
	addB := addEndpoint("groq", config.Endpoint{Label: "b", APIKey: "${B}"})
	// Each case is a diff: "-" lines are there before, and "+" lines after.
	for name, tt := range map[string]struct {
		change change
		diff   string
	}{
		"a second provider keeps the implied default": {addProvider("ollama", config.Provider{BaseURL: "http://gpu:11434"}), `
 store_size = "${UNSET}" # mine
+default_provider = "groq"
 [providers.groq]
 base_url = "${UNSET}"
+
+[providers.ollama]
+base_url = "http://gpu:11434"`},
		"a flat key becomes an endpoint": {addB, `
 [providers.groq]
-api_key = '${A}' # work
+endpoints = [
+  { label = "default", api_key = '${A}' },
+  { label = "b", api_key = "${B}" },
+] # work
 vision = false`},
		"listed keys become endpoints beside their comments": {addB, `
 [providers.groq]
-api_keys = [
-	"1", # work
-	"2" # home
+endpoints = [
+	{ label = "key-1", api_key = "1" }, # work
+	{ label = "key-2", api_key = "2" }, # home
+	{ label = "b", api_key = "${B}" },
 ]`},
		"a first key takes the place of the caller's": {addB, `
 [providers.groq] # mine
+endpoints = [
+  { label = "b", api_key = "${B}" },
+]`},
		"a keyless runtime keeps its first address": {addEndpoint("vllm", config.Endpoint{BaseURL: "http://b"}), `
 [providers.vllm]
+endpoints = [
+  { label = "default" },
+  { label = "endpoint-2", base_url = "http://b" },
+]`},
		"an inline list grows inline": {addB, `
-providers.groq.endpoints = [{ api_key = "1" }] # ]
+providers.groq.endpoints = [{ api_key = "1" }, { label = "b", api_key = "${B}" }] # ]`},
		"a list of headers grows by a header": {addB, `
 [[providers.groq.endpoints]]
 api_key = "1"
 [providers.groq.endpoints.headers]
 A = "1"
+
+[[providers.groq.endpoints]]
+label = "b"
+api_key = "${B}"
 
 # Eyes
 [eyes]`},
		"an endpoint goes with its line": {removeEndpoint("groq", "b"), `
 providers.groq.endpoints = [
   { label = "a", api_key = "1" }, # stays
-  { label = "b", api_key = "2" }, # goes
 ]`},
		"a key goes with its comma": {removeEndpoint("groq", "key-2"), `
-providers.groq.api_keys = ["1", "2"]
+providers.groq.api_keys = ["1"]`},
		"a provider goes with all of its tables": {removeProvider("groq"), `
 [providers.vllm]
-
-[providers.groq]
-api_key = """
-[eyes]"""
 
 # Eyes
 [eyes]
-
-[providers.groq.models.m]
-fallbacks = ["groq/other"]`},
		"the last provider takes the default with it": {removeProvider("groq"), `
 # Mine
-default_provider = "groq"
-[providers.groq]`},
	} {
		for _, lineEnd := range []string{"\n", "\r\n"} {
			t.Run(name, func(t *testing.T) {
				var before, after string
				for line := range strings.SplitSeq(tt.diff[1:], "\n") {
					if line[0] != '+' {
						before += line[1:] + lineEnd
					}
					if line[0] != '-' {
						after += line[1:] + lineEnd
					}
				}
				path := file(t, before)
				must(t, tt.change(path))
				same(t, text(t, path), after)
			})
		}
	}
}

func TestARefusedEditSaysWhyAndLeavesTheFile(t *testing.T) {
	const settings = "default_provider = 'groq'\neyes.models = ['vllm/m']\nproviders = { groq.api_key = 'SECRET', vllm = {}, openai = {} }"
	keyed := config.Provider{APIKey: "SECRET"}
	for _, tt := range []struct {
		text   string
		change change
		want   string
	}{
		{"[providers", addProvider("xai", keyed), "fix the file first"},
		{"canry = true", addProvider("xai", keyed), `did you mean "canary"?`},
		{settings, addProvider("groq", keyed), "is already in"},
		{settings, addProvider("xai", config.Provider{}), "xai needs a key"},
		{settings, addProvider("mine", config.Provider{BaseURL: "https://api.x.ai/v1"}), "xai needs a key"},
		{settings, addProvider("mine", keyed), "needs a base_url"},
		{settings, addProvider("azure", keyed), "the base URL of your resource"},
		{settings, addProvider("copilot", keyed), "a GitHub login"},
		{settings, addProvider("vertex", config.Provider{APIKey: "SECRET", BaseURL: "https://aiplatform.googleapis.com"}), "a Google Cloud login"},
		{settings, addProvider("xai", config.Provider{APIKey: "$XAI_KEY"}), `write "${XAI_KEY}"`},
		{settings, addProvider("xai", config.Provider{APIKey: "SECRET\"\n[eyes]"}), "holds a line break"},
		{settings, addEndpoint("groq", config.Endpoint{BaseURL: "http://h"}), "give this one its own"},
		{settings, addEndpoint("openai", config.Endpoint{Label: "b"}), "openai needs a key"},
		{settings, addEndpoint("groq", config.Endpoint{Label: "default", APIKey: "SECRET"}), `the label "default" is taken`},
		{settings, addEndpoint("grog", config.Endpoint{APIKey: "SECRET"}), `did you mean "groq"?`},
		{settings, removeEndpoint("groq", "b"), "it has default"},
		{settings, removeEndpoint("groq", "default"), "the only endpoint"},
		{settings, removeProvider("groq"), `:1: default_provider still names "groq"`},
		{settings, removeProvider("vllm"), `:2: eyes.models[0] still names "vllm"`},
		{"", removeProvider("groq"), "has no providers"},
	} {
		path := file(t, tt.text)
		says(t, tt.change(path), tt.want)
		same(t, text(t, path), tt.text)
	}
}

func TestAProviderLoadsAsItWasAdded(t *testing.T) {
	p := config.Provider{
		BaseURL: "https://team.openai.azure.com/openai/v1", Wire: "responses", Headers: headers{"X.Y": `"\é`},
		Endpoints: []config.Endpoint{{Label: "a", APIKey: "k", Headers: headers{}}}, Abilities: config.Abilities{Vision: new(false)},
		Models: map[string]config.Model{"gpt-4.1": {Price: &config.Price{Input: 0.5}, Body: []byte(`{"a":[1,{"b c":true}]}`)}},
	}
	path := filepath.Join(t.TempDir(), "new", "config.toml")
	must(t, config.AddProvider(path, "azure", p))
	c, err := config.Load(path, env())
	must(t, err)
	same(t, c.Providers["azure"], p)
}

func TestEditsThroughALinkAreOwnerOnlyAndNeverLost(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs links and Unix modes")
	}
	path, link := file(t, "\ufeff[providers.groq]\napi_key = 'k'"), filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(path, link))
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			if err := config.AddEndpoint([]string{path, link}[i%2], "groq", config.Endpoint{APIKey: "k"}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	c, err := config.Load(path, env())
	must(t, err)
	same(t, len(c.Providers["groq"].Credentials()), 9)
	info, err := os.Stat(path)
	must(t, err)
	same(t, info.Mode(), 0o600)
}

// shapes are ways to write a provider, all with the comment "# keep".
var shapes = []string{
	"# keep\n[providers.vllm]",
	"# keep\n[providers]\nvllm.api_key = 'k'\nvllm.vision = true\n[eyes]",
	"# keep\nproviders.vllm.models.m.pdf = true\ncanary = true\n",
	"# keep\nproviders = { vllm = { api_keys = ['1', \"2\",], endpoints = [] } }",
	"# keep\nproviders = { vllm.api_key = 'k', vllm.vision = true }",
	"# keep\nproviders = {\n  vllm = {} # }\n}\n",
	"# keep\n[providers.vllm.models.m]\nbody = { at = 1979-05-27 07:32:00Z, n = [[1], []] }\n",
	"# keep\n[ providers . 'vllm' ]\n\"api_keys\"\t= [ '1' # a, b\n , '2'\n , '3'\n]\n",
	"# keep\n[providers.vllm]\napi_keys = [\n  '1' # a\n  ,\n  '2'\n  ,\n]",
	"[[providers.vllm.endpoints]]\n[eyes]\n# keep\n[[providers.vllm.endpoints]]\nheaders.A = '1'\n[providers.vllm]\nwire = 'chat'",
	"[[providers.vllm.endpoints]]\r\nlabel = 'a' # a\r\n# keep\r\n",
}

// churn makes random edits to a file that loads, and checks each against what
// then loads.
func churn(t *testing.T, start string, seed uint64) {
	path, random := file(t, start), rand.New(rand.NewPCG(seed, 0))
	keys := func() map[string][]string {
		t.Helper()
		c, err := config.Load(path, func(string) string { return "set" })
		must(t, err)
		all := map[string][]string{}
		for name, p := range c.Providers {
			for _, e := range p.Credentials() {
				all[name] = append(all[name], e.APIKey)
			}
		}
		return all
	}
	for step := range 8 {
		want, before := keys(), text(t, path)
		name, key := []string{"vllm", "vllm", "ollama"}[random.IntN(3)], fmt.Sprint("key", step)
		c, _ := config.Load(path, func(string) string { return "set" })
		var err error
		switch i := random.IntN(max(len(want[name]), 1)); {
		case want[name] == nil:
			want[name], err = []string{key}, config.AddProvider(path, name, config.Provider{APIKey: key})
		case random.IntN(4) == 0 && (c.DefaultProvider != name || len(want) == 1):
			delete(want, name)
			err = config.RemoveProvider(path, name)
		case random.IntN(2) == 0 && len(want[name]) > 1:
			want[name] = slices.Delete(want[name], i, i+1)
			err = config.RemoveEndpoint(path, name, c.Providers[name].Credentials()[i].Label)
		default:
			want[name] = append(want[name], key)
			err = config.AddEndpoint(path, name, config.Endpoint{APIKey: key, BaseURL: "http://b"})
		}
		if err != nil {
			t.Fatalf("step %d on %s: %v\n%s", step, name, err, before)
		}
		same(t, keys(), want)
	}
	if !strings.Contains(text(t, path), "# keep") {
		t.Errorf("a comment was lost from\n%s", start)
	}
}

func TestEditsWorkHoweverAProviderIsWritten(t *testing.T) {
	for i, shape := range shapes {
		for seed := range 3 {
			churn(t, shape, uint64(3*i+seed))
		}
	}
}

func FuzzAnEditKeepsAFileLoading(f *testing.F) {
	for _, shape := range append(shapes, everySetting) {
		f.Add(shape)
	}
	f.Fuzz(func(t *testing.T, start string) {
		getenv := func(string) string { return "set" }
		for _, change := range []change{
			addProvider("ollama", config.Provider{}), removeProvider("vllm"),
			addEndpoint("vllm", config.Endpoint{APIKey: "k"}), removeEndpoint("vllm", "key-1"), removeEndpoint("vllm", "endpoint-2"),
		} {
			path := file(t, start)
			if _, err := config.Load(path, getenv); err != nil {
				return
			}
			if err := change(path); err != nil && strings.Contains(err.Error(), "by hand") {
				t.Error(err)
			}
			_, err := config.Load(path, getenv)
			must(t, err)
		}
	})
}
