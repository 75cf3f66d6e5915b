package cli

import (
	"os"
	"path/filepath"
)

// logSize is the size past which a log is put aside, over the one before.
const logSize = 1 << 20

// A logFile is a log that only the user can read, and that several processes may share. It is
// open only during a write, so that any of them can put it aside.
type logFile struct{ path string }

func openLog(path string) (logFile, error) {
	log := logFile{path}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return log, err
	}
	_, err := log.Write(nil)
	return log, err
}

func (l logFile) Write(line []byte) (int, error) {
	if fileSize(l.path) > logSize {
		_ = os.Rename(l.path, l.path+".old") // on Windows, a reader may hold it open
	}
	f, err := os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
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
