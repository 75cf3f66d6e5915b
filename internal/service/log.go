package service

import (
	"os"
	"path/filepath"
)

// logSize is the size past which a log is put aside, over the one before.
const logSize = 1 << 20

// A Log is a log that only the user can read, and that several processes may share. It is
// open only during a write, so that any of them can put it aside.
type Log struct{ Path string }

// OpenLog makes sure that a log can be written.
func OpenLog(path string) (Log, error) {
	log := Log{path}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return log, err
	}
	_, err := log.Write(nil)
	return log, err
}

func (l Log) Write(line []byte) (int, error) {
	if fileSize(l.Path) > logSize {
		_ = os.Rename(l.Path, l.Path+".old") // on Windows, a reader may hold it open
	}
	f, err := os.OpenFile(l.Path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return 0, err
	}
	defer f.Close()
	return f.Write(line)
}

// fileSize is 0 for a file that is missing.
func fileSize(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}
