package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"
)

// edit rewrites the file under a lock. change makes the same change to the text
// and to the settings, and nothing is written unless the two then agree.
func edit(path string, change func(*document, *Config) error) error {
	target := FollowLinks(path)
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return fmt.Errorf("edit the configuration: %w", err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	lock := flock.New(target + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s for editing: %w", path, err)
	}
	defer lock.Close()

	text, err := readText(target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	want, err := decode(path, text, nil)
	if err != nil {
		return fmt.Errorf("%w\nnothing was changed: fix the file first", err)
	}
	d := parseDocument(text)
	if err := change(d, &want); err != nil {
		return err
	}
	if err := verify(path, d.text, want); err != nil {
		return fmt.Errorf("%s was not changed: %w", path, err)
	}
	// The new file takes the mode of the old one.
	if err := os.Chmod(target, 0o600); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("make the configuration private: %w", err)
	}
	return atomic.WriteFile(target, strings.NewReader(d.text))
}

// verify checks that text says what was meant, and would load once its
// variables are set.
func verify(path, text string, want Config) error {
	r := resolver{getenv: anyValue, draft: true}
	if r.config(want); len(r.problems) > 0 {
		return r.problems[0]
	}
	got, err := decode(path, text, nil)
	if p, ok := errors.AsType[problem](err); ok {
		return p
	}
	if len(got.Providers)+len(want.Providers) == 0 {
		got.Providers = want.Providers
	}
	if err != nil || literal(got) != literal(want) {
		return errors.New("this change cannot be written safely; make it by hand")
	}
	return nil
}

// FollowLinks finds the file behind path, even one that does not exist yet.
func FollowLinks(path string) string {
	for range 40 {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil && !filepath.IsAbs(target) {
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return path
}
