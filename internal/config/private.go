package config

import (
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/natefinch/atomic"
)

// WritePrivate writes a file in one step, for its owner alone to read.
func WritePrivate(path, text string) error {
	// A file that is replaced would pass on its mode.
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return atomic.WriteFile(path, strings.NewReader(text))
}
