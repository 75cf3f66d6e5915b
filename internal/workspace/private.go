package workspace

import (
	"io"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
)

// headBytes is as much of a file as tells what it is.
const headBytes = 8 << 10

// HidingAllBut returns a policy that refuses hidden files, other than those whose
// first bytes shown accepts. A file is hidden if its name starts with a dot, or
// that of a folder between it and the nearest root does.
func (p *Policy) HidingAllBut(shown func(head []byte) bool) *Policy {
	hiding := *p
	hiding.shown = shown
	return &hiding
}

// checkHidden judges an open file by its path as it was named, and by where that leads.
func (p *Policy) checkHidden(f *os.File, named, resolved string) error {
	if p.shown == nil || !p.hidden(named) && !p.hidden(resolved) {
		return nil
	}
	head, err := io.ReadAll(io.NewSectionReader(f, 0, headBytes))
	if err != nil {
		return classify(err)
	}
	if !p.shown(head) {
		return ErrHidden
	}
	return nil
}

func (p *Policy) hidden(path string) bool {
	dotted := false
	for dir := filepath.Dir(path); dir != path; path, dir = dir, filepath.Dir(dir) {
		dotted = dotted || strings.HasPrefix(filepath.Base(path), ".")
		resolved, err := filepath.EvalSymlinks(dir)
		if err == nil && slices.Contains(p.roots, resolved) {
			return dotted
		}
	}
	return false // a link from outside, which is judged by where it leads
}

// InProject is [Confined] to the working folder and the further ones. A working
// folder that holds the user's home is left out, as nobody chose to share it.
func InProject(more ...string) (*Policy, error) {
	p, err := Confined(".", more...)
	if err == nil && holdsHome(p.dir) {
		p.roots, p.outside = p.roots[1:], ErrHome
	}
	return p, err
}

// holdsHome reports whether dir is a root folder, the home folder or one above it.
func holdsHome(dir string) bool {
	if filepath.Dir(dir) == dir {
		return true
	}
	home, err := os.UserHomeDir()
	if err == nil && holds(dir, home) {
		return true
	}
	// Some clients start a server with little of their environment.
	account, err := user.Current()
	return err == nil && holds(dir, account.HomeDir)
}

// holds reports whether dir is the given folder or lies above it, however either is spelt.
func holds(dir, folder string) bool {
	outer, err := os.Stat(dir)
	if err != nil || !filepath.IsAbs(folder) {
		return false
	}
	for _, path := range []string{folder, followLinks(folder, new(maxLinks))} {
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			info, err := os.Stat(path)
			if err == nil && os.SameFile(outer, info) {
				return true
			}
		}
	}
	return false
}
