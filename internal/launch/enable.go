package launch

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/config"
)

// A Result says what enabling or disabling a client did.
type Result struct {
	Client    string
	Files     []FileChange
	Upstreams []Upstream // the one that the client starts with comes first
	Warnings  []string
}

// A FileChange is what became of one of a client's files.
type FileChange struct {
	Path string
	Kind ChangeKind
}

// ChangeKind says what became of a file.
type ChangeKind int

// The kinds of change.
const (
	Unchanged ChangeKind = iota
	Created
	Edited
	Restored // byte for byte
	Reverted // the user's edits since have been kept
	Removed
)

// ClientsToEnable lists the commands of the clients that can be enabled.
func ClientsToEnable() (commands []string) {
	for _, c := range clients {
		if c.canEnable {
			commands = append(commands, c.command)
		}
	}
	return commands
}

func clientToEnable(command string) (client, error) {
	if c, _ := identify([]string{command}); c.canEnable {
		return c, nil
	}
	return client{}, fmt.Errorf("only %s can be enabled, and not %q: start that with `lendeye run`", strings.Join(ClientsToEnable(), ", "), command)
}

// Enable edits the files of the client in r.Args so that it goes through the proxy at a base URL,
// and starts r.MCPCommand, with --client and its command, for its tools. A second call takes the
// place of the first.
//
// ready is called when the edits are known to be possible, and before any is made. Its error
// ends the call. After any error the client's files are as they were.
func (s Records) Enable(r Request, proxyURL string, ready func() error) (Result, error) {
	return s.enable(r, proxyURL, ready, "")
}

func (s Records) enable(r Request, proxyURL string, ready func() error, root string) (Result, error) {
	c, err := clientToEnable(r.Args[0])
	if err != nil {
		return Result{}, err
	}
	unlock, err := s.lock()
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	old, err := s.read(c.command)
	if err != nil {
		return Result{}, err
	}
	files, err := old.undo()
	if err != nil {
		return Result{}, err
	}
	next := old.successor(r, files)
	r.Upstream, r.Env = next.Upstream, slices.Concat(r.Env, next.Env)
	r.Records, r.UserOnly, r.TempDir = s, true, s.folder(c.command)
	r.MCPCommand = slices.Concat(r.MCPCommand, []string{"--client", c.command})
	r.Route = func(string, string) string { return proxyURL + RoutePrefix + c.command + "/" + rand.Text() }
	p, err := newPlanner(r, root, nil)
	if err != nil {
		return Result{}, err
	}
	p.enabling, p.files = true, files
	for _, route := range old.Routes { // a session that is running keeps working
		if strings.HasPrefix(route.URL, proxyURL+"/") {
			p.routes[route.To] = route.URL
		}
	}
	if err := p.follow(c); err != nil {
		return Result{}, err
	}
	for _, to := range p.setup.Upstreams {
		if isProxy(to.URL, proxyURL) {
			return Result{}, fmt.Errorf("%s already points at a lendeye proxy, and would go through two: give its provider's base URL with --upstream", c.name)
		}
		next.Routes = append(next.Routes, Route{URL: p.routes[to], To: to, TakesLogin: p.takesLogin(c, to)})
	}
	if next.edits, err = p.edits(files); err != nil {
		return Result{}, err
	}
	if err := ready(); err != nil {
		return Result{}, err
	}
	result := Result{Client: c.name, Upstreams: p.setup.Upstreams, Warnings: p.setup.Warnings}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		result.Files = append(result.Files, FileChange{path, files[path].kind()})
	}
	return result, commit(slices.Concat(s.writes(c.command, next, p.setup.Files), files.writes()))
}

// successor starts the next record, with the upstream that was given last time if none is now.
// One that the user has since put in our route's place is theirs to keep.
func (old record) successor(r Request, files pendingFiles) record {
	next := record{Upstream: r.Upstream}
	for _, f := range files {
		if len(old.Routes) > 0 && bytes.Contains(f.was, []byte(old.Routes[0].URL)) {
			next.Upstream = cmp.Or(r.Upstream, old.Upstream)
		}
	}
	for _, name := range []string{anthropicBaseURL, openAIBaseURL} {
		value := lookup(r.Env, name)
		if _, _, ours := parseRoute(value); value == "" || ours {
			value = lookup(old.Env, name)
		}
		next.Env = append(next.Env, name+"="+value)
	}
	return next
}

// keep adds settings that are to last in one of the user's files.
func (p *planner) keep(path string, settings tree) {
	p.lasting[path] = merge(p.lasting[path], settings)
}

// warnOfOwnServer says what a `lendeye mcp` that the user has added lacks.
func (p *planner) warnOfOwnServer(command string, entry tree) {
	if bytes.Contains(entry.json(), []byte("--client")) {
		return
	}
	p.warn("your own MCP server %q is left as it is: start it as `lendeye mcp --client %s`, or files that a local model names may be read by remote eyes", server, command)
}

// edits merges the lasting settings into their files, and returns what undoes that.
func (p *planner) edits(files pendingFiles) (edits []fileEdit, err error) {
	for _, path := range slices.Sorted(maps.Keys(p.lasting)) {
		if files[path] == nil {
			if files[path], err = readPending(path); err != nil {
				return nil, err
			}
		}
		f := files[path]
		edit := fileEdit{Path: path, Existed: f.content != nil, Before: f.content, Folders: f.folders}
		if edit.After, err = addSettings(path, f.content, p.lasting[path]); err != nil {
			return nil, err
		}
		for _, dir := range upward(filepath.Dir(config.FollowLinks(path))) {
			if !exists(dir) {
				edit.Folders = append(edit.Folders, dir)
			}
		}
		f.content, edits = edit.After, append(edits, edit)
	}
	return edits, nil
}

// ErrNotEnabled is the error of disabling a client of which there is no record.
var ErrNotEnabled = errors.New("it is not enabled")

// Disable takes our part out of a client's files.
func (s Records) Disable(command string) (Result, error) {
	c, err := clientToEnable(command)
	if err != nil {
		return Result{}, err
	}
	result := Result{Client: c.name}
	if !s.has(c.command) {
		return result, ErrNotEnabled
	}
	unlock, err := s.lock()
	if err != nil {
		return result, err
	}
	defer unlock()
	old, err := s.read(c.command)
	if err != nil {
		return result, err
	}
	files, err := old.undo()
	if err != nil {
		return result, err
	}
	for _, edit := range old.edits {
		f := files[edit.Path]
		if bytes.Contains(f.content, []byte(RoutePrefix+c.command+"/")) && !bytes.Contains(edit.Before, []byte(RoutePrefix)) {
			result.Warnings = append(result.Warnings, edit.Path+" has a copy of lendeye's address, which now leads nowhere: put your provider's in its place")
		}
		result.Warnings = append(result.Warnings, codexLosesProvider(edit)...)
		kind := f.kind()
		if kind == Edited && bytes.Equal(f.content, edit.Before) {
			kind = Restored
		} else if kind == Edited {
			kind = Reverted
		}
		result.Files = append(result.Files, FileChange{edit.Path, kind})
	}
	if err := commit(files.writes()); err != nil {
		return result, err
	}
	for _, edit := range old.edits {
		for _, dir := range edit.Folders {
			_ = os.Remove(dir) // one that the client has put files in stays
		}
	}
	return result, os.RemoveAll(s.folder(c.command))
}

// undo returns the edited files as they would be without our part.
func (old record) undo() (pendingFiles, error) {
	files := pendingFiles{}
	for _, edit := range old.edits {
		f, err := readPending(edit.Path)
		if err != nil {
			return nil, err
		}
		if files[edit.Path], f.folders = f, edit.Folders; f.was == nil {
			continue
		}
		content, err := revertSettings(edit.Path, edit.Before, edit.After, f.was)
		if err != nil {
			return nil, err
		}
		f.content = append([]byte{}, content...)
		if left := strings.TrimSpace(string(content)); !edit.Existed && (left == "" || left == "{}") {
			f.content = nil
		}
	}
	return files, nil
}
