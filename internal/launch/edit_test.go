package launch

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func ourSettings(name string) tree {
	if name == "a.toml" {
		return tree{"top": "ours", "env": tree{"URL": "ours"}, "servers": tree{server: tree{"command": `C:\a "b"`, "args": []string{"mcp"}}}}
	}
	return tree{"env": tree{"URL": "ours"}, "allow": []string{"ours"}, "servers": tree{server: tree{"command": `C:\a "b"`}}}
}

// savedFiles are settings as people save them. Each has the text MINE, for the user to edit.
var savedFiles = map[string][]string{
	"a.json": {
		`{"x":"MINE"}`,
		`{"x":"MINE","env":{},"allow":[],"servers":{"other":{}}}`,
		"{\n  \"x\": \"MINE\",\n  \"env\": {\n    \"URL\": \"th\\u0065irs\"\n  },\n  \"allow\": [\n    \"a\"\n  ]\n}\n",
		"\ufeff{\r\n\t\"x\": \"MINE\", // why\r\n\t\"env\": { \"KEY\": \"k\" }, /* } */\r\n\t\"allow\": [\"a\", \"ours\",],\r\n}",
		"// mine\n{\n    \"env\": null,\n    \"n\": 12345678901234567890.0,\n    \"x\": \"MINE\" // last\n}\n// end",
		"{\"env\":{\"URL\":\"first\"},\"x\":\"MINE\",\"env\":{ // none\n}}",
	},
	"a.toml": {
		"x = 'MINE'\n",
		"#:schema x\n# mine\n\n[other]\nx = 'MINE'\n",
		"\ufefftop = 'theirs' # why\r\nx = 'MINE'\r\n\r\n[env]\r\n  URL = '''theirs'''\r\n\r\n[servers.other]\r\ncommand = 'x'\r\n",
		"x = 'MINE'\nenv = { URL = 'theirs', KEY = 'k' }\nservers = { other = { command = 'x' } }\n",
		"x = 'MINE'\nenv.KEY = 'k'\nservers.other.command = 'x'\nwhen = 2020-01-01T00:00:00+02:00\nodd = nan\n[[list]]\na = 1\n",
		"x = 'MINE'\n[env]\n[servers]\n",
	},
}

func mustAdd(t *testing.T, name, content string) string {
	t.Helper()
	after, err := addSettings(name, []byte(content), ourSettings(name))
	if err != nil {
		t.Fatalf("%q: %v", content, err)
	}
	return string(after)
}

func mustRevert(t *testing.T, name, before, after, now string) string {
	t.Helper()
	got, err := revertSettings(name, []byte(before), []byte(after), []byte(now))
	if err != nil {
		t.Fatalf("%q: %v", now, err)
	}
	return string(got)
}

func TestOurPartComesOutOfAnEditedFileAndEveryOtherByteStays(t *testing.T) {
	edit := strings.NewReplacer("MINE", "edited").Replace
	for name, contents := range savedFiles {
		for _, before := range contents {
			after := mustAdd(t, name, before)
			if got, _ := decode(name, []byte(after)); got.string("env", "URL") != "ours" || got.string("servers", server, "command") != `C:\a "b"` {
				t.Errorf("%q became %q", before, after)
			}
			if strings.Contains(before, "\r\n") && strings.Count(after, "\n") != strings.Count(after, "\r\n") || mustAdd(t, name, after) != after {
				t.Errorf("%q has mixed line ends, or changes again", after)
			}
			if got := mustRevert(t, name, before, after, edit(after)); got != edit(before) {
				t.Errorf("of\n%q there is left\n%q, not\n%q", edit(after), got, edit(before))
			}
		}
	}
}

func TestWhatIsAddedLooksLikeTheRestOfTheFile(t *testing.T) {
	for _, c := range []struct{ name, before, want string }{
		{"a.json", "{\n\t\"allow\": [\n\t\t\"a\" // why\n\t],\n\t\"servers\": {}\n}\n",
			"{\n\t\"allow\": [\n\t\t\"a\", // why\n\t\t\"ours\"\n\t],\n\t\"servers\": {\n\t\t\"lendeye\": {\n\t\t\t\"command\": \"C:\\\\a \\\"b\\\"\"\n\t\t}\n\t},\n\t\"env\": {\n\t\t\"URL\": \"ours\"\n\t}\n}\n"},
		{"a.toml", "#:schema x\n\n[env]\nURL = 'theirs' # why",
			"#:schema x\n\ntop = \"ours\"\n\n[env]\nURL = \"ours\" # why\n\n[servers.lendeye]\nargs = [\"mcp\"]\ncommand = \"C:\\\\a \\\"b\\\"\"\n"},
	} {
		if got := mustAdd(t, c.name, c.before); got != c.want {
			t.Errorf("got\n%s\nwant\n%s", got, c.want)
		}
	}
}

func TestWhatTheUserPutInOrBesideOurPartIsTheirs(t *testing.T) {
	const before = `{"env":{"URL":"theirs"}}`
	after := mustAdd(t, "a.json", before)
	for now, want := range map[string]string{
		`{"env":{"URL":"new"},"allow":["mine","ours"]}`:                          `{"env":{"URL":"new"},"allow":["mine"]}`,
		`{"allow":["ours"],"env":{"URL":"ours","KEY":"k"}}`:                      `{"env":{"URL":"theirs","KEY":"k"}}`,
		`{"servers":{"lendeye":{"command":"C:\\a \"b\"","timeout":9},"mine":1}}`: `{"servers":{"mine":1}}`,
		`{"servers":{"lendeye":{"command":"mine"}},"env":7}`:                     `{"servers":{"lendeye":{"command":"mine"}},"env":7}`,
		"{\"a\":1, // why\n\"allow\":[\"ours\"]}":                                "{\"a\":1 // why\n}",
		"": "",
	} {
		if got := mustRevert(t, "a.json", before, after, now); got != want {
			t.Errorf("of %s there is left %s, not %s", now, got, want)
		}
	}
}

func TestOurPartComesOutOfAFileThatAClientHasRewritten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var value func(depth int) any
	value = func(depth int) any {
		keys := []string{"env", "URL", "allow", "servers", "x"}
		if n := random.IntN(6); depth > 0 && n < 3 || depth > 2 {
			return []any{"theirs", []any{"a", "ours"}, []any{}, nil}[random.IntN(4)]
		}
		t := tree{}
		for range random.IntN(5) {
			t[keys[random.IntN(len(keys))]] = value(depth + 1)
		}
		return t
	}
	for range 300 {
		before := string(encodeJSON(value(0)))
		after := mustAdd(t, "a.json", before)
		rewritten, _ := decodeJSON([]byte(after))
		want, _ := decodeJSON([]byte(before))
		rewritten["since"], want["since"] = true, true
		if got, _ := decodeJSON([]byte(mustRevert(t, "a.json", before, after, string(rewritten.json())))); !reflect.DeepEqual(got, want) {
			t.Fatalf("of %s there is left %s", before, got.json())
		}
	}
}

func FuzzAnyFileIsEditedAndRevertedOrRefused(f *testing.F) {
	for _, content := range slices.Concat(savedFiles["a.json"], savedFiles["a.toml"]) {
		f.Add(content, content)
	}
	f.Fuzz(func(t *testing.T, before, other string) {
		for name := range savedFiles {
			after, err := addSettings(name, []byte(before), ourSettings(name))
			if err != nil {
				continue
			}
			_, _ = revertSettings(name, []byte(before), after, []byte(other))
			got, err := revertSettings(name, []byte(before), after, append(slices.Clip(after), '\n'))
			want, _ := decode(name, []byte(before))
			if left, _ := decode(name, got); err == nil && !sameSettings(left, want) {
				t.Errorf("of %q there is left %q", before, got)
			}
		}
	})
}
