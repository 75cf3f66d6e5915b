// Package workspace decides which files may be read as attachments, and opens
// them by their paths as people paste them.
package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/lendeye/lendeye/internal/attachment"
)

// Every error from [Policy.Open] wraps one of these.
const (
	ErrMissing    = attachment.NoSuchFile
	ErrOutside    = attachment.Outside
	ErrNotRegular = attachment.NotRegular
	ErrUnreadable = attachment.Unreadable
	ErrInvalid    = attachment.NotAPath
	ErrHidden     = attachment.Hidden
	ErrHome       = attachment.InHome
)

// maxLinks is how many links are followed in one path.
const maxLinks = 40

// Policy says which files may be read. A nil Policy reads none.
type Policy struct {
	dir   string   // where relative paths start
	roots []string // free of links; nil allows every file
	// outside is the error for a path that is in no root.
	outside error
	// shown, if not nil, accepts the only hidden files that may be read.
	shown func(head []byte) bool
}

// Confined reads only within dir and the further folders, whose own paths may
// be relative to dir.
func Confined(dir string, more ...string) (*Policy, error) {
	p := &Policy{outside: ErrOutside}
	for _, name := range append([]string{dir}, more...) {
		root, err := filepath.Abs(p.locate(expandHome(name)))
		if err == nil {
			root, err = filepath.EvalSymlinks(root)
		}
		if err != nil {
			return nil, fmt.Errorf("workspace %s: %w; name a folder that exists", Display(name), err)
		}
		if info, err := os.Stat(root); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("workspace %s is not a folder; name the folder that holds your files", Display(name))
		}
		p.roots = append(p.roots, root)
		p.dir = p.roots[0]
	}
	return p, nil
}

// Anywhere reads any regular file, as suits a person at the command line.
// Relative paths start from dir.
func Anywhere(dir string) *Policy { return &Policy{dir: expandHome(dir)} }

// File is a regular file, open for reading.
type File struct {
	*os.File
	Path string // as it was named, cleaned, and safe to show on one line
	Size int64
}

// Open opens the file that pasted names. The text may be quoted, escaped with
// backslashes, padded with spaces or a file:// URL, and may start with ~; a
// file with literally that name wins. Open never blocks on a pipe or a device,
// and its error does not tell whether a file outside the workspace exists.
func (p *Policy) Open(pasted string) (*File, error) {
	if p == nil {
		return nil, fmt.Errorf("%s: %w; set a workspace to read files", Display(pasted), ErrOutside)
	}
	var err error = ErrInvalid
	for _, name := range spellings(pasted) {
		var f *File
		if f, err = p.open(name); err == nil {
			return f, nil
		}
		if errors.Is(err, ErrNotRegular) || errors.Is(err, ErrUnreadable) || errors.Is(err, ErrHidden) {
			break
		}
	}
	if errors.Is(err, ErrOutside) {
		err = fmt.Errorf("%w; move the file there, or add its folder to workspace_roots", err)
	}
	return nil, fmt.Errorf("%s: %w", Display(pasted), err)
}

func (p *Policy) open(name string) (*File, error) {
	if !valid(name) {
		return nil, ErrInvalid
	}
	named := p.locate(name)
	path, resolved := named, named
	stat, open := os.Stat, os.OpenFile
	if p.roots != nil {
		// Links are followed first to pick the root. The root then holds even
		// if one of them is swapped meanwhile.
		dir, inside, ok := p.within(path)
		if !ok {
			return nil, p.outside
		}
		root, err := os.OpenRoot(dir)
		if err != nil {
			return nil, classify(err)
		}
		defer root.Close()
		resolved = filepath.Join(dir, inside)
		path, stat, open = inside, root.Stat, root.OpenFile
	}
	// Merely opening a device can set it going, so look first.
	if _, err := regular(stat(path)); err != nil {
		return nil, err
	}
	f, err := open(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, classify(err)
	}
	size, err := regular(f.Stat())
	if err == nil {
		err = p.checkHidden(f, named, resolved)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return &File{File: f, Path: printable(filepath.Clean(name)), Size: size}, nil
}

func (p *Policy) locate(name string) string {
	// On Windows, a path may be rooted and yet not absolute.
	if filepath.VolumeName(name) != "" || name != "" && os.IsPathSeparator(name[0]) {
		return filepath.Clean(name)
	}
	return filepath.Join(p.dir, name)
}

// within finds the root that path leads into, and the rest of the way.
func (p *Policy) within(path string) (root, inside string, ok bool) {
	// Even looking at a Windows share would send it the user's credentials.
	if share := filepath.VolumeName(path); len(share) > len("C:") &&
		!slices.ContainsFunc(p.roots, func(root string) bool { return strings.EqualFold(filepath.VolumeName(root), share) }) {
		return "", "", false
	}
	path = followLinks(path, new(maxLinks))
	for _, root := range p.roots {
		if inside, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(inside) {
			return root, inside, true
		}
	}
	return "", "", false
}

// followLinks is like [filepath.EvalSymlinks], but also says where a missing
// file would be, so that missing and present files outside look alike.
func followLinks(path string, hops *int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	dir := filepath.Dir(path)
	if dir == path {
		return path
	}
	dir = followLinks(dir, hops)
	path = filepath.Join(dir, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil || *hops == 0 {
		return path
	}
	*hops--
	if !filepath.IsAbs(target) {
		target = filepath.Join(dir, target)
	}
	return followLinks(filepath.Clean(target), hops)
}

func regular(info fs.FileInfo, err error) (size int64, _ error) {
	if err != nil {
		return 0, classify(err)
	}
	if !info.Mode().IsRegular() {
		return 0, ErrNotRegular
	}
	return info.Size(), nil
}

// classify drops the system's own text, which shows where the workspace is.
func classify(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return ErrMissing
	case errors.Is(err, syscall.ENAMETOOLONG), errors.Is(err, syscall.ELOOP):
		return ErrInvalid
	}
	if cause, ok := errors.AsType[syscall.Errno](err); ok {
		return fmt.Errorf("%w: %w", ErrUnreadable, cause)
	}
	return ErrUnreadable
}
