// Package launch puts a coding client behind a proxy. It finds the upstream in
// the user's own settings, points the client at the proxy, makes it send
// pictures and adds the MCP tools. [Plan] does so for one run, and edits no file of
// the user's. [Records.Enable] writes the same settings into the client's own files.
//
// Each client is one file, and one row in clients.
package launch

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/wire"
)

// A client is a program whose settings lendeye knows.
type client struct {
	name, command, npm string
	recipe             func(*planner)
	// wires are those on which it can be given a [Model].
	wires []wire.Name
	// canEnable means that its recipe can make lasting settings.
	canEnable bool
	resume    resume
	folders   folderFlag
}

var clients = []client{{
	name: "Claude Code", command: "claude", npm: "@anthropic-ai/claude-code", recipe: claude, canEnable: true,
	wires:   []wire.Name{wire.Messages},
	resume:  resume{"X-Claude-Code-Session-Id", []string{"--resume"}, []string{"--continue"}, []string{"--model", "--settings"}},
	folders: folderFlag{names: []string{"--add-dir"}, several: true},
}, {
	name: "Codex", command: "codex", npm: "@openai/codex", recipe: codex, canEnable: true,
	wires:   []wire.Name{wire.Responses},
	resume:  resume{"Session-Id", []string{"resume"}, []string{"resume", "--last"}, []string{"-m", "--model", "-p", "--profile", "-c", "--config"}},
	folders: folderFlag{names: []string{"--add-dir"}},
}, {
	name: "opencode", command: "opencode", npm: "opencode-ai", recipe: opencode, canEnable: true,
	wires:  []wire.Name{wire.Chat, wire.Responses, wire.Messages, wire.Gemini},
	resume: resume{"X-Session-Id", []string{"--session"}, []string{"--continue"}, []string{"-m", "--model"}},
}, {
	name: "Qwen Code", command: "qwen", npm: "@qwen-code/qwen-code", recipe: qwen,
	wires:   []wire.Name{wire.Chat, wire.Responses, wire.Messages},
	resume:  resume{latest: []string{"--continue"}, flags: []string{"-m", "--model", "--auth-type", "--openai-base-url"}},
	folders: folderFlag{names: []string{"--include-directories", "--add-dir"}, several: true, commas: true},
}, {
	name: "pi", command: "pi", npm: "@mariozechner/pi-coding-agent", recipe: pi,
	wires:  []wire.Name{wire.Chat, wire.Responses, wire.Messages, wire.Gemini},
	resume: resume{latest: []string{"--continue"}, flags: []string{"--provider", "--model"}},
}, {
	name: "Gemini CLI", command: "gemini", npm: "@google/gemini-cli", recipe: gemini,
	wires:   []wire.Name{wire.Gemini},
	resume:  resume{latest: []string{"--resume", "latest"}, flags: []string{"-m", "--model"}},
	folders: folderFlag{names: []string{"--include-directories"}, commas: true},
}}

// Request is what the user asked to run.
type Request struct {
	Args     []string // the command and the user's flags
	Env      []string
	Dir      string
	Upstream string // replaces the one in the user's settings; may be empty
	Default  string // the upstream for a client that has neither a provider nor a login; may be empty
	Model    *Model // if set, it takes the place of both, and of the client's own model
	TempDir  string // private, for generated files
	// Records tell what an enabled client's base URL stands for, so that no request passes two proxies.
	Records Records
	// UserOnly leaves out a project's settings, for the clients that can be enabled.
	UserOnly bool

	// Route registers an upstream base URL with the proxy and returns the base URL
	// that takes its place. The client's request path is appended to the upstream
	// unchanged. Plan calls it once for each of the Setup's Upstreams, in order.
	Route func(upstream, wire string) string

	// MCPURL is a streamable HTTP server that takes MCPToken as a bearer token.
	// If it is empty no tools are added.
	MCPURL, MCPToken string
	// MCPCommand, if set, is a stdio server that takes MCPURL's place in every client
	// that can start one. MCPEnv names the variables that it needs.
	MCPCommand, MCPEnv []string
}

// Setup is a client's command, ready to print or to run.
type Setup struct {
	Client    string
	Args, Env []string           // both complete
	Dir       string             // where it runs
	Files     map[string][]byte  // to be written, by path under TempDir
	Links     map[string]string  // symbolic links to be made under TempDir, and their targets
	Folders   []string           // to be made if missing, because a link leads there
	Upstreams []Upstream         // the one that the client starts with comes first
	Bypassed  []Upstream         // those that the client's own settings do not send through an enabled route
	Routes    map[Upstream]Route // the enabled routes through which the others were found
	Warnings  []string

	client  client
	given   []string        // the user's command
	changed []string        // the variables that differ from the user's
	ours    map[string]bool // strings that hold nothing of the user's, so are safe to print
}

// Upstream is a base URL that the client's requests go on to.
type Upstream struct {
	URL, Wire string
	Default   bool // it stands for the Request's Default
}

// Plan works out how to run a client. It reads the user's settings and writes nothing.
func Plan(r Request) (Setup, error) { return plan(r, "") }

// plan looks for system-wide settings under root.
func plan(r Request, root string) (Setup, error) {
	if len(r.Args) == 0 {
		return Setup{}, errors.New("no command to run: name one, as in `lendeye run -- claude`")
	}
	c, n := identify(r.Args)
	p, err := newPlanner(r, root, r.Args[n:])
	if err != nil {
		return Setup{}, err
	}
	if err := p.follow(c); err != nil {
		return Setup{}, err
	}
	p.setenv("NO_PROXY", p.noProxy())
	p.setenv("no_proxy", p.noProxy())
	p.setup.Client, p.setup.Args = c.name, slices.Concat(r.Args[:n], p.added, p.args)
	p.setup.client, p.setup.given = c, r.Args
	return p.setup, nil
}

// follow chooses the upstream and carries out a client's recipe.
func (p *planner) follow(c client) (err error) {
	if p.Model != nil {
		if p.wire, err = p.Model.wireFor(c); err != nil {
			return err
		}
		p.Upstream = p.Model.URL
	} else if p.Upstream == "" && p.Default != "" && p.try(c, p.Request).unset {
		p.Upstream, p.defaulted = p.Default, true
	}
	if c.recipe(p); p.err != nil {
		return fmt.Errorf("%s: %w", c.name, p.err)
	}
	return nil
}

// identify returns the client that a command starts, and how many words name it.
func identify(args []string) (c client, words int) {
	command := strings.ToLower(filepath.Base(args[0]))
	if ext := filepath.Ext(command); ext == ".exe" || ext == ".cmd" {
		command = strings.TrimSuffix(command, ext)
	}
	npm := -1
	if command == "npx" || command == "bunx" || command == "pnpx" {
		npm = 1 + slices.IndexFunc(args[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
	}
	for _, c := range clients {
		if command == c.command {
			return c, 1
		}
		if npm > 0 && (args[npm] == c.command || strings.HasPrefix(args[npm]+"@", c.npm+"@")) {
			return c, npm + 1
		}
	}
	return client{name: command, recipe: other, wires: []wire.Name{wire.Chat, wire.Responses, wire.Messages}}, 1
}
