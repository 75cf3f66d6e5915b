package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 1 << 20

// Load reads a configuration file, expands each ${VAR} and resolves the result.
// Relative paths in it start from the file's folder. The error for a missing
// file wraps [io/fs.ErrNotExist]; any other names the line, the key and the fix.
func Load(path string, getenv func(string) string) (Config, error) {
	text, err := readText(path)
	if err != nil {
		return Config{}, err
	}
	c, err := decode(path, text, getenv)
	if err != nil {
		return Config{}, err
	}
	r := resolver{getenv: getenv}
	if c = r.config(c); len(r.problems) > 0 {
		return Config{}, r.in(path, text)
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return Config{}, err
	}
	for _, setting := range c.paths() {
		if !filepath.IsAbs(*setting) {
			*setting = filepath.Join(dir, *setting)
		}
	}
	return c, nil
}

func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", fmt.Errorf("read the configuration: %w", err)
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return "", fmt.Errorf("read the configuration: %w", err)
	}
	if len(text) > maxFileBytes {
		return "", fmt.Errorf("%s is over 1 MiB, too large for a configuration file; check the path", path)
	}
	return string(text), nil
}

// decode turns a file's text into settings. With a nil getenv, each ${VAR}
// stays as it is written.
func decode(path, text string, getenv func(string) string) (Config, error) {
	var tree map[string]any
	if err := toml.Unmarshal([]byte(text), &tree); err != nil {
		return Config{}, syntaxError(path, err)
	}
	b := binder{getenv: getenv}
	c := b.config(tree)
	return c, b.in(path, text)
}

// syntaxError leaves out the library's excerpt of the file, which may show keys.
func syntaxError(path string, err error) error {
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := at.Position()
		path = fmt.Sprintf("%s:%d:%d", path, line, column)
	}
	cause, _, _ := strings.Cut(strings.TrimPrefix(err.Error(), "toml: "), ": strconv.")
	fix := `write key = "text", with straight double quotes`
	for _, m := range [][2]string{
		{"escape", `put a Windows path in single quotes, as in 'C:\work'`},
		{"UTF-8", "save the file as UTF-8"},
		{"U+0000", "save the file as UTF-8"},
		{"carriage return", "save the file with LF or CRLF line ends"},
		{"U+00C2", "replace any no-break space with a plain one"},
		{"start of key", "write key = value or [table], or start a comment with #"},
		{"already", "keep one of the two"},
		{"expected newline", "give each setting a line of its own, and put text in double quotes"},
	} {
		if strings.Contains(cause, m[0]) {
			fix = m[1]
			break
		}
	}
	return fmt.Errorf("%s: not valid TOML: %s; %s", path, cause, fix)
}

// in makes one error of the problems in a file, a line each, top to bottom.
func (ps problems) in(path, text string) error {
	if len(ps) == 0 {
		return nil
	}
	const most = 10
	doc := parseDocument(text)
	ps = ps[:min(len(ps), most)]
	slices.SortStableFunc(ps, func(a, b problem) int { return doc.line(a.key) - doc.line(b.key) })
	var errs []error
	for _, p := range ps {
		errs = append(errs, fmt.Errorf("%s:%d: %w", path, doc.line(p.key), p))
	}
	return errors.Join(errs...)
}

// LoadOrDefault is Load, with "" for the file in the usual folder, which need not exist.
func LoadOrDefault(path string, getenv func(string) string) (Config, error) {
	if path != "" {
		return Load(path, getenv)
	}
	dirs, err := FindDirs(getenv)
	if err != nil {
		return Config{}, err
	}
	c, err := Load(dirs.File(), getenv)
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, nil
	}
	return c, err
}
