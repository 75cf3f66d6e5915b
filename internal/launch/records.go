package launch

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// RoutePrefix starts the path of an enabled client's base URL. Its command and a random id follow.
const RoutePrefix = "/lendeye-client/"

// The files of a record. The proxy reads only the first, which is small.
const routesFile, editsFile = "routes.json", "edits.json"

// Records is the private folder that holds a record of each enabled client.
type Records string

// RecordsIn returns the folder that is in a state folder.
func RecordsIn(stateDir string) Records { return Records(filepath.Join(stateDir, "enabled")) }

type record struct {
	Routes []Route
	// Upstream and Env are what the routes were worked out from, beside the client's files.
	Upstream string
	Env      []string

	edits []fileEdit
}

// A fileEdit is what enabling did to a file.
type fileEdit struct {
	Path          string
	Existed       bool
	Before, After []byte
	Folders       []string // made for it, the deepest first
}

// Commands lists the clients that are enabled.
func (s Records) Commands() []string {
	return slices.DeleteFunc(ClientsToEnable(), func(command string) bool { return !s.has(command) })
}

func (s Records) has(command string) bool {
	return s != "" && exists(filepath.Join(s.folder(command), editsFile))
}

// Routes returns a client's routes, and none if it is not enabled.
func (s Records) Routes(command string) ([]Route, error) {
	var r record
	err := s.load(command, routesFile, &r)
	return r.Routes, err
}

// Find returns the route for a request's path under [RoutePrefix], and the part of the path
// that chose it.
func (s Records) Find(path string) (_ Route, prefix string, err error) {
	command, prefix, ok := parseRoute(path)
	if !ok {
		return Route{}, "", errors.New("this is not an address that `lendeye enable` gave a client")
	}
	routes, err := s.Routes(command)
	if err != nil {
		return Route{}, "", err
	}
	for _, route := range routes {
		if strings.HasSuffix(route.URL, prefix) {
			return route, prefix, nil
		}
	}
	return Route{}, "", fmt.Errorf("%s is no longer enabled at this address: start it again, and if that does not help, run `lendeye doctor`", command)
}

var routePath = lazy(`^` + RoutePrefix + `([a-z]+)/\w+`)

// parseRoute reports whether a URL or a path is one of an enabled client's.
func parseRoute(address string) (command, prefix string, ok bool) {
	u, err := url.Parse(address)
	if err != nil {
		return "", "", false
	}
	match := routePath().FindStringSubmatch(u.Path)
	if match == nil {
		return "", "", false
	}
	return match[1], match[0], true
}

func (s Records) folder(command string) string { return filepath.Join(string(s), command) }

func (s Records) load(command, name string, into any) error {
	path := filepath.Join(s.folder(command), name)
	content, err := os.ReadFile(path)
	if s == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		err = json.Unmarshal(content, into)
	}
	if err != nil {
		return fmt.Errorf("the record of enabling %s, in %s, cannot be read: %w", command, path, err)
	}
	return nil
}

func (s Records) read(command string) (r record, err error) {
	err = errors.Join(s.load(command, routesFile, &r), s.load(command, editsFile, &r.edits))
	return r, err
}

// writes returns the files of a record, and those that a recipe has generated.
func (s Records) writes(command string, r record, generated map[string][]byte) []*pendingFile {
	files := pendingFiles{}
	put := func(path string, content []byte) {
		files[path], _ = readPending(path) // writing it meets the same error
		files[path].content = content
	}
	put(filepath.Join(s.folder(command), routesFile), encodeJSON(r))
	put(filepath.Join(s.folder(command), editsFile), encodeJSON(r.edits))
	for path, content := range generated {
		put(path, content)
	}
	return files.writes()
}

// lock keeps two commands from editing at once.
func (s Records) lock() (unlock func(), err error) {
	lock := flock.New(filepath.Join(string(s), "lock"))
	if err = os.MkdirAll(string(s), 0o700); err == nil {
		err = lock.Lock()
	}
	if err != nil {
		return nil, fmt.Errorf("%w; set LENDEYE_HOME to a folder that you can write to", err)
	}
	return func() { _ = lock.Close() }, nil
}
