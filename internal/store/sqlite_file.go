package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/driver"
)

const schemaVersion = 1

// Times are Unix milliseconds. The value comes last, so that the other columns are read without it.
const schema = `
PRAGMA auto_vacuum = incremental;
PRAGMA journal_mode = wal;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS records (
	id INTEGER PRIMARY KEY,
	owner TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,
	rank INTEGER NOT NULL, size INTEGER NOT NULL,
	created INTEGER NOT NULL, used INTEGER NOT NULL, expires INTEGER NOT NULL,
	value BLOB NOT NULL,
	UNIQUE (owner, kind, name)
);
CREATE INDEX IF NOT EXISTS records_by_use ON records (kind = 'original', used);
CREATE INDEX IF NOT EXISTS records_by_expiry ON records (expires) WHERE expires <> 0;
CREATE TABLE IF NOT EXISTS leases (id TEXT PRIMARY KEY, holder TEXT NOT NULL, until INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS identity AS SELECT hex(randomblob(16)) AS id;
PRAGMA user_version = 1;
COMMIT;`

const connectionSettings = `
PRAGMA synchronous = normal;
PRAGMA secure_delete = on;
PRAGMA temp_store = memory;
PRAGMA journal_size_limit = 8388608;`

var errReplaced = errors.New("the file was moved or deleted")

// A sqliteFile is the place on disk: it opens, creates and sets aside.
type sqliteFile struct {
	path string
	log  *slog.Logger
}

func newSQLiteFile(dir string, log *slog.Logger) sqliteFile {
	if dir == "" {
		return sqliteFile{log: log}
	}
	if abs, err := filepath.Abs(dir); err == nil {
		dir = abs
	}
	return sqliteFile{filepath.Join(dir, "store.db"), log}
}

func (f sqliteFile) dial(ctx context.Context) (backend, error) {
	if f.path == "" {
		return nil, errors.New("it has no folder: set LENDEYE_HOME")
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return nil, err
	}
	unlock, err := f.lock()
	if err != nil {
		return nil, err
	}
	defer unlock()

	// SQLite does not wait for every lock that a first open needs.
	for attempt := 1; ; attempt++ {
		db, err := f.open(ctx)
		switch {
		case err == nil:
			return db, nil
		case attempt == 3:
			return nil, err
		case corrupt(err):
			if err := f.setAside(err); err != nil {
				return nil, err
			}
		case errors.Is(err, sqlite3.BUSY):
			time.Sleep(firstRetry)
		default:
			return nil, err
		}
	}
}

// lock keeps other processes from opening the file while it is created or set aside.
func (f sqliteFile) lock() (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	lock := flock.New(f.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return nil, fmt.Errorf("locking it: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

func (f sqliteFile) open(ctx context.Context) (_ *sqliteDB, err error) {
	// SQLite would let everyone read these two. The log copies the mode of the first.
	for _, path := range []string{f.path, f.path + "-shm"} {
		file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if err == nil {
			err = file.Close()
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	db := &sqliteDB{file: f}
	if db.opened, err = os.Stat(f.path); err != nil {
		return nil, err
	}
	if db.readers, err = db.pool(4); err != nil {
		return nil, err
	}
	if db.writer, err = db.pool(1); err != nil {
		return nil, errors.Join(err, db.readers.Close())
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, db.close(nil))
		}
	}()

	var version int
	if err := db.readers.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version); err != nil {
		return nil, err
	}
	if version > schemaVersion {
		return nil, fmt.Errorf("it has format %d and this lendeye knows only %d: upgrade lendeye, or set LENDEYE_HOME to another folder", version, schemaVersion)
	}
	if version < schemaVersion {
		if _, err := db.writer.ExecContext(ctx, schema); err != nil {
			return nil, err
		}
	}
	return db, db.readers.QueryRowContext(ctx, `SELECT id FROM identity`).Scan(&db.id)
}

// pool returns up to size connections to the file as it was opened.
func (db *sqliteDB) pool(size int) (*sql.DB, error) {
	path := strings.ReplaceAll(url.QueryEscape(db.file.path), "+", "%20")
	pool, err := driver.Open("file:"+path+"?mode=rw&modeof="+path, func(c *sqlite3.Conn) error {
		// Side files that stay keep their mode, and a process that still has a
		// file that was set aside cannot delete those of its successor.
		_, err := c.FileControl("main", sqlite3.FCNTL_PERSIST_WAL, true)
		return errors.Join(err, c.BusyTimeout(timeout), c.Exec(connectionSettings))
	})
	if err != nil {
		return nil, err
	}
	pool.SetMaxOpenConns(size)
	pool.SetMaxIdleConns(size)
	pool.SetConnMaxIdleTime(10 * time.Second) // a connection keeps the memory of its largest value
	return pool, nil
}

// inPlace fails once the path leads to another file than the one that was opened.
func (db *sqliteDB) inPlace() error {
	if now, err := os.Stat(db.file.path); err != nil || !os.SameFile(now, db.opened) {
		return errReplaced
	}
	return nil
}

func (db *sqliteDB) close(cause error) error {
	err := errors.Join(db.readers.Close(), db.writer.Close())
	if !corrupt(cause) {
		return err
	}
	unlock, err := db.file.lock()
	if err != nil {
		return err
	}
	defer unlock()
	if db.inPlace() != nil {
		return nil // another process was first
	}
	return db.file.setAside(cause)
}

func corrupt(err error) bool {
	return errors.Is(err, sqlite3.CORRUPT) || errors.Is(err, sqlite3.NOTADB)
}

// setAside renames a damaged file and its log, so that a new one can begin. The caller holds the lock.
func (f sqliteFile) setAside(cause error) error {
	aside := f.path + ".corrupt-" + time.Now().UTC().Format("20060102T150405.000000")
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Rename(f.path+suffix, aside+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("it is damaged and could not be set aside: %w", err)
		}
	}
	f.log.Warn("the store was damaged; it is set aside and a new one begins", "kept", aside, "error", cause)
	return nil
}
