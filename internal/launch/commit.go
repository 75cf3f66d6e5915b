package launch

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/natefinch/atomic"

	"github.com/lendeye/lendeye/internal/config"
)

// A pendingFile is a file with the content that it is to have. Nil stands for no file.
type pendingFile struct {
	path         string
	was, content []byte
	folders      []string // those that were made for it, the deepest first
}

// pendingFiles are by path.
type pendingFiles map[string]*pendingFile

func readPending(path string) (*pendingFile, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &pendingFile{path: path}, nil
	}
	content = append([]byte{}, content...)
	return &pendingFile{path: path, was: content, content: content}, err
}

func (f *pendingFile) kind() ChangeKind {
	switch {
	case f.was == nil && f.content != nil:
		return Created
	case f.was != nil && f.content == nil:
		return Removed
	case bytes.Equal(f.was, f.content):
		return Unchanged
	}
	return Edited
}

func (files pendingFiles) writes() (list []*pendingFile) {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		list = append(list, files[path])
	}
	return list
}

// commit writes files in order. If one fails, those before it are put back.
func commit(files []*pendingFile) error {
	for i, f := range files {
		if f.kind() == Unchanged {
			continue
		}
		if err := f.replace(f.was, f.content); err != nil {
			err = fmt.Errorf("write %s: %w", f.path, err)
			for _, done := range slices.Backward(files[:i]) {
				if done.kind() != Unchanged {
					err = errors.Join(err, done.replace(done.content, done.was))
				}
			}
			return err
		}
	}
	return nil
}

// replace writes the file in one step, through any link. It keeps its mode, and a new one is private.
func (f *pendingFile) replace(from, to []byte) error {
	now, err := readPending(f.path)
	if err != nil {
		return err
	}
	if !bytes.Equal(now.was, from) {
		return errors.New("another program has just changed it: try again")
	}
	target := config.FollowLinks(f.path)
	if to == nil {
		return os.Remove(target)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(target, bytes.NewReader(to))
}
