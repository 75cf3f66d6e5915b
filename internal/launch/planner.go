package launch

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/wire"
)

// server is the name under which clients list the MCP tools.
const server = "lendeye"

// serverName steers clear of a `lendeye mcp` in the user's settings, for clients that
// would merge the two entries into one that is neither.
func serverName(theirs tree) string {
	if theirs[server] != nil {
		return server + "_run"
	}
	return server
}

// mcpTools names the MCP tools as a client does.
func mcpTools(prefix string) []any {
	return []any{prefix + "read_file", prefix + "understand_media"}
}

// A planner is what a recipe works on. The first failure sticks, so that a
// recipe reads straight through.
type planner struct {
	Request
	root   string
	args   flags    // the user's, after the command
	added  []string // ours, which go before them
	routes map[Upstream]string
	setup  Setup
	err    error

	unset     bool      // the user's settings name no provider
	defaulted bool      // so Upstream is the Default
	wire      wire.Name // on which the client is to reach the Model

	enabling bool            // the settings go into the user's files, and not to one run
	lasting  map[string]tree // those settings, by the path of their file
	files    pendingFiles    // read in place of those on the disk
}

func newPlanner(r Request, root string, args []string) (*planner, error) {
	var err error
	if r.Dir, err = filepath.Abs(r.Dir); err != nil {
		return nil, fmt.Errorf("find the working folder: %w", err)
	}
	ours := map[string]bool{r.MCPURL: true, r.MCPToken: true, "Bearer " + r.MCPToken: true}
	for _, word := range r.MCPCommand {
		ours[word] = true
	}
	return &planner{Request: r, root: root, args: slices.Clone(args), routes: map[Upstream]string{}, lasting: map[string]tree{}, setup: Setup{
		Env: slices.Clone(r.Env), Dir: r.Dir, Files: map[string][]byte{}, Links: map[string]string{}, Routes: map[Upstream]Route{}, ours: ours,
	}}, nil
}

// try returns what a recipe makes of a request, and registers no route.
func (p *planner) try(c client, r Request) *planner {
	r.Route = func(upstream, _ string) string { return upstream }
	trial, _ := newPlanner(r, p.root, p.args) // the folder is absolute by now
	trial.enabling, trial.files = p.enabling, p.files
	c.recipe(trial)
	return trial
}

// orVendor returns the user's upstream, or else the one that the client has built in.
func (p *planner) orVendor(theirs, vendor string, loggedIn bool) string {
	p.unset = theirs == "" && !loggedIn
	return cmp.Or(theirs, vendor)
}

// standInKey lets a client that has no key start, since the Default or the Model has
// its own or needs none.
func (p *planner) standInKey(variable string, theirs ...string) {
	if p.Model != nil || p.defaulted && cmp.Or(append(theirs, p.getenv(variable))...) == "" {
		p.setenv(variable, server)
	}
}

func (p *planner) fail(format string, args ...any) {
	p.err = cmp.Or(p.err, fmt.Errorf(format, args...))
}

func (p *planner) warn(format string, args ...any) {
	p.setup.Warnings = append(p.setup.Warnings, fmt.Sprintf(format, args...))
}

func (p *planner) add(args ...string) { p.added = append(p.added, args...) }

// route sends an upstream through the proxy and returns the client's new base URL.
func (p *planner) route(upstream string, w wire.Name) string {
	if u, err := url.Parse(upstream); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		p.fail("the base URL %q does not start with http:// or https:// and a host: fix it, or pass --upstream", config.RedactURL(upstream))
	}
	to := Upstream{URL: strings.TrimRight(upstream, "/"), Wire: string(w), Default: p.defaulted && sameHost(upstream, p.Default)}
	if right, _ := addressFor(upstream, w); to.Default && right != "" {
		to.URL = right
	}
	if _, _, enabled := parseRoute(upstream); enabled {
		to = p.behind(upstream)
	} else {
		p.setup.Bypassed = append(p.setup.Bypassed, to)
	}
	if p.err != nil {
		return ""
	}
	if p.routes[to] == "" {
		p.routes[to] = p.Route(to.URL, to.Wire)
	}
	if !slices.Contains(p.setup.Upstreams, to) {
		p.setup.Upstreams = append(p.setup.Upstreams, to)
		p.setup.ours[p.routes[to]] = true
	}
	return p.routes[to]
}

// ErrUnknownRoute is the error for a client whose base URL came from a `lendeye enable` of which
// there is no record.
var ErrUnknownRoute = errors.New("its settings point at an address from `lendeye enable` that this state folder has no record of: " +
	"set LENDEYE_HOME as it was then, or put your provider's base URL in place of the one with " + RoutePrefix)

// behind returns the upstream that an enabled client's base URL leads to.
func (p *planner) behind(route string) Upstream {
	found, _, err := p.Records.Find(route)
	if err != nil {
		p.fail("%w", ErrUnknownRoute)
	}
	p.setup.Routes[found.To] = found
	return found.To
}

// refuseHTTPProxy fails if the client would send its requests for us to HTTP_PROXY, and its files
// have no setting against that.
func (p *planner) refuseHTTPProxy() {
	if !p.enabling || !hasHTTPProxy(p.getenv) {
		return
	}
	theirs := strings.Split(strings.ReplaceAll(p.getenv("NO_PROXY")+","+p.getenv("no_proxy"), " ", ""), ",")
	for host := range strings.SplitSeq(p.noProxy(), ",") {
		if !slices.Contains(theirs, host) {
			p.fail("it would send its requests for lendeye to your HTTP proxy: add %s to NO_PROXY and no_proxy in your shell's profile first", host)
		}
	}
}

func hasHTTPProxy(getenv func(string) string) bool {
	return cmp.Or(getenv("HTTP_PROXY"), getenv("http_proxy"), getenv("ALL_PROXY"), getenv("all_proxy")) != ""
}

func (p *planner) failManaged() {
	p.fail("managed settings fix its base URL, and nothing overrides them: ask their owner to point it at `lendeye serve`")
}

func (p *planner) failNoUpstream() {
	p.unset = true
	p.fail("its settings name no provider that lendeye can stand in front of: set one up in the client, or pass --upstream")
}

// keyVar names the variable that holds the key for --upstream, if one is set.
// A well-known provider is given no other vendor's key.
func (p *planner) keyVar() string {
	name := "OPENAI_API_KEY"
	if known, ok := config.KnownByURL(p.Upstream); ok {
		name = known.KeyVar
	}
	if p.getenv(name) == "" {
		return ""
	}
	return name
}

// mcpHeaders authorise a client to the MCP server.
func (p *planner) mcpHeaders() tree { return tree{"Authorization": "Bearer " + p.MCPToken} }

// noProxy extends the user's lists with the proxy's host, since clients send
// even loopback traffic to HTTP_PROXY.
func (p *planner) noProxy(theirs ...string) string {
	lists := slices.Concat(theirs, []string{p.getenv("NO_PROXY"), p.getenv("no_proxy"), "127.0.0.1"})
	for _, to := range p.setup.Upstreams {
		if u, err := url.Parse(p.routes[to]); err == nil {
			lists = append(lists, u.Hostname())
		}
	}
	var hosts []string
	for host := range strings.SplitSeq(strings.Join(lists, ","), ",") {
		if host = strings.TrimSpace(host); host != "" && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	list := strings.Join(hosts, ",")
	if slices.Contains(hosts, "*") {
		list = "*" // many programs honour it only alone
	}
	p.setup.ours[list] = true
	return list
}

// getenv reads the user's environment, as it was before any recipe.
func (p *planner) getenv(name string) string { return lookup(p.Env, name) }

func lookup(env []string, name string) string {
	for _, entry := range slices.Backward(env) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok && name != "" {
			return value
		}
	}
	return ""
}

func (p *planner) setenv(name, value string) {
	p.setup.Env = slices.DeleteFunc(p.setup.Env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	p.setup.Env = append(p.setup.Env, name+"="+value)
	p.setup.changed = append(p.setup.changed, name)
}

// write adds a generated file and returns its path.
func (p *planner) write(name string, content []byte) string {
	path := filepath.Join(p.TempDir, name)
	p.setup.Files[path] = content
	return path
}

func (p *planner) home() string {
	if runtime.GOOS == "windows" {
		return p.getenv("USERPROFILE")
	}
	home, _ := os.UserHomeDir()
	return cmp.Or(p.getenv("HOME"), home)
}

// folder returns the folder that a variable names, or else its default under home.
func (p *planner) folder(variable, underHome string) string {
	return p.path(cmp.Or(p.getenv(variable), filepath.Join(p.home(), underHome)))
}

// path resolves a path as the client would.
func (p *planner) path(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(p.home(), rest)
	}
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.Dir, path)
}

// system returns a client's system-wide folder on this platform.
func (p *planner) system(linux, darwin, windows string) string {
	return p.root + cmp.Or(map[string]string{"darwin": darwin, "windows": windows}[runtime.GOOS], linux)
}

// upward lists a folder and all above it, nearest first.
func upward(dir string) []string {
	dirs := []string{dir}
	for filepath.Dir(dir) != dir {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

// project lists the working folder and those above it, as far as the repository's root.
func (p *planner) project() []string {
	dirs := upward(p.Dir)
	if root := slices.IndexFunc(dirs, func(dir string) bool { return exists(filepath.Join(dir, ".git")) }); root >= 0 {
		return dirs[:root+1]
	}
	return dirs
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
