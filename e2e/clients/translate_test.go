package clients_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lendeye/lendeye/internal/fake"
)

// pin gives the user a provider called main with a key of its own, and some more settings for it.
func (u *user) pin(more string) {
	u.write(files{"lendeye/config.toml": u.settings + fmt.Sprintf(
		"[providers.main]\nbase_url = '<URL>'\napi_key = 'dummy'\nmodels.'org/chosen'.context_window = 200000\n%s\n", more)})
}

func TestWithAModelEveryClientNeedsNoKeyAndReachesOnlyThatModel(t *testing.T) {
	eachClient(t, func(t *testing.T, c client) {
		u := newUser(t, c.read)
		u.write(c.base)
		u.write(c.settings) // which lead elsewhere
		if u.pin(""); c.name == "gemini" {
			wantIn(t, u.sh("! lendeye run -m main/org/chosen -- "+c.ask), "Gemini CLI cannot use main/org/chosen")
			u.pin("wires = ['gemini']")
		} else {
			u.pin("wires = ['chat']")
			u.blind.ChatOnly = c.name != "qwen" // which sends a tool's schema with no properties, also without lendeye
		}
		u.sh("lendeye run -m main/org/chosen -- " + c.ask)
		wantIn(t, u.lastTurn().Text, u.reading(redSize), u.reading(blueSize))
		for _, call := range u.blind.Calls(fake.Turn) {
			if call.Model != "org/chosen" || strings.Contains(call.Path, "/mine/") {
				t.Errorf("%s was asked for %s", call.Path, call.Model)
			}
		}
	})
}

func TestAWholeSessionOnABlindChatOnlyModelThatWantsItsReasoningBack(t *testing.T) {
	const summary = "The notes were edited and the pictures were seen."
	for name, c := range map[string]struct {
		client
		run, edit    fake.ToolCall
		start, again string
		// overflowFails means that the turn which overflows fails, and the next one compacts.
		overflowFails bool
	}{
		"claude": {
			client: claude,
			run:    fake.ToolCall{Name: "Bash", Arguments: `{"command":"echo ran-$((6*7))"}`},
			edit:   fake.ToolCall{Name: "Write", Arguments: `{"file_path":"PROJECT/notes.txt","content":"edited\n"}`},
			start:  `claude -p "What is this? @red.png" --allowedTools=Bash,Write`, again: "claude -c -p",
		},
		"codex": {
			client: codex,
			run:    fake.ToolCall{Name: "exec_command", Arguments: `{"cmd":"echo ran-$((6*7))"}`},
			edit:   fake.ToolCall{Name: "exec_command", Arguments: `{"cmd":"apply_patch <<'END'\n*** Begin Patch\n*** Add File: notes.txt\n+edited\n*** End Patch\nEND"}`},
			start:  `codex exec --skip-git-repo-check -s danger-full-access "What is this?" -i red.png`,
			// After an overflow, Codex takes its context to be the window less all that the session
			// has spent. The limit is below that, and far above what this conversation holds.
			again: "codex exec --skip-git-repo-check -c model_auto_compact_token_limit=100000 resume --last",

			overflowFails: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			look := c.lookAgain()
			look.Name = "mcp__lendeye__understand_media"
			u := newUser(t, c.run, c.edit, c.read, look)
			var full atomic.Bool
			script := u.blind.Script
			u.blind.ChatOnly, u.blind.Models["*"] = true, fake.Model{Blind: true, WantsReasoning: true, MaxOutput: 8192}
			u.blind.Script = func(call fake.Call) *fake.Reply {
				switch {
				case call.Purpose != fake.Turn || strings.Contains(call.Text, summary):
					return nil
				case !full.Load():
					return script(call)
				case strings.Contains(strings.ToLower(tail(call.Text)), "summary"):
					return &fake.Reply{Text: "<summary>" + summary + "</summary>"}
				}
				return &fake.Reply{Status: http.StatusBadRequest, Body: `{"error":{"message":"This model's maximum context length is 200000 tokens. However, you requested 200100 tokens."}}`}
			}
			u.pin("")
			const run = "lendeye run -m main/org/chosen -- "
			latest := func() fake.Call {
				calls := slices.DeleteFunc(u.blind.Calls(fake.Turn), func(call fake.Call) bool { return call.Status != http.StatusOK || len(call.Tools) == 0 })
				return calls[len(calls)-1]
			}

			u.sh(run + c.start)
			wantIn(t, latest().Text, "ran-42", u.reading(redSize), u.reading(blueSize), u.reading(cornerSize), "call "+look.Name+" ")
			if notes, err := os.ReadFile(filepath.Join(u.home, "project", "notes.txt")); string(notes) != "edited\n" {
				t.Errorf("the file holds %q: %v", notes, err)
			}

			u.blind.Reset()
			u.sh(run + c.again + ` "And once more?"`)
			wantIn(t, u.lastTurn().Text, "ran-42", u.reading(redSize), "And once more?")

			if full.Store(true); c.overflowFails {
				u.sh("! " + run + c.again + ` "This is too much."`)
			}
			u.sh(run + c.again + ` "Go on."`)
			u.sh(run + c.again + ` "And at last?"`)
			if wantIn(t, latest().Text, summary, "And at last?"); strings.Contains(latest().Text, "ran-42") {
				t.Errorf("the conversation was not compacted:\n%s", tail(latest().Text))
			}
		})
	}
}
