package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"sync"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// sqliteDB is the embedded backend. Writes queue for one connection, and reads never wait for them.
type sqliteDB struct {
	file            sqliteFile
	opened          fs.FileInfo
	id              string
	readers, writer *sql.DB
	// statements holds the readers' by their text, of which there are few. They close with the pool.
	statements sync.Map
}

const (
	recordColumns = `name, rank, size, created, used, expires`
	inSpace       = `owner = ? AND kind = ?`
	withPrefix    = inSpace + ` AND name >= ? AND name < ?`

	// batchBytes bounds one deletion, so that other processes get their turn to write.
	batchBytes = 8 << 20
)

func (db *sqliteDB) identity() string { return db.id }

func (db *sqliteDB) readable(err error) bool {
	return errors.Is(err, sqlite3.FULL) || errors.Is(err, sqlite3.READONLY) ||
		errors.Is(err, sqlite3.BUSY) || errors.Is(err, sqlite3.IOERR)
}

// each calls scan for every row of a query.
func (db *sqliteDB) each(ctx context.Context, scan func(*sql.Rows) error, query string, args ...any) error {
	if err := db.inPlace(); err != nil {
		return err
	}
	statement, err := db.prepared(ctx, query)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// prepared compiles a query once, since that takes longer than running it.
func (db *sqliteDB) prepared(ctx context.Context, query string) (*sql.Stmt, error) {
	if known, ok := db.statements.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	statement, err := db.readers.PrepareContext(ctx, query)
	if err == nil {
		db.statements.Store(query, statement)
	}
	return statement, err
}

// exec runs a statement and counts the rows that it changed.
func (db *sqliteDB) exec(ctx context.Context, query string, args ...any) (int64, error) {
	if err := db.inPlace(); err != nil {
		return 0, err
	}
	result, err := db.writer.ExecContext(ctx, query, args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// scanRecord reads recordColumns, the value, and then any extra columns.
func scanRecord(rows *sql.Rows, extra ...any) (r Record, err error) {
	var created, used, expires int64
	err = rows.Scan(append([]any{&r.Name, &r.Rank, &r.Size, &created, &used, &expires, &r.Value}, extra...)...)
	r.Created, r.Used, r.Expires = fromMillis(created), fromMillis(used), fromMillis(expires)
	return r, err
}

func jsonArray(names []string) string {
	text, _ := json.Marshal(names) // strings always encode
	return string(text)
}

func (db *sqliteDB) get(ctx context.Context, sp Space, names []string) ([]Record, error) {
	records := make([]Record, len(names))
	var i int
	return records, db.each(ctx, func(rows *sql.Rows) error {
		r, err := scanRecord(rows, &i)
		records[i] = r
		return err
	}, `SELECT `+recordColumns+`, records.value, wanted.key FROM json_each(?) AS wanted
		CROSS JOIN records WHERE `+inSpace+` AND name = wanted.value`, jsonArray(names), sp.Owner, sp.Kind)
}

func (db *sqliteDB) holds(ctx context.Context, sp Space, names []string, now time.Time) ([]bool, error) {
	held := make([]bool, len(names))
	return held, db.each(ctx, func(rows *sql.Rows) error {
		var i int
		err := rows.Scan(&i)
		held[i] = true
		return err
	}, `SELECT wanted.key FROM json_each(?) AS wanted CROSS JOIN records
		WHERE `+inSpace+` AND name = wanted.value AND (expires = 0 OR expires > ?)`, jsonArray(names), sp.Owner, sp.Kind, millis(now))
}

func (db *sqliteDB) save(ctx context.Context, sp Space, r Record, how mode, now time.Time) (Record, error) {
	for {
		n, err := db.exec(ctx, `INSERT INTO records (owner, kind, `+recordColumns+`, value) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
			ON CONFLICT DO UPDATE SET (rank, size, created, used, expires, value) =
				(excluded.rank, excluded.size, excluded.created, excluded.used, excluded.expires, excluded.value)
			WHERE ? OR rank < excluded.rank OR expires <> 0 AND expires <= ?`,
			sp.Owner, sp.Kind, r.Name, r.Rank, r.Size, millis(r.Created), millis(r.Used), millis(r.Expires), r.Value,
			how == put, millis(now))
		if err != nil || n > 0 {
			return r, err
		}
		winner, err := db.between(ctx, sp, r.Name, r.Name+"\x00", true)
		if err != nil {
			return r, err
		}
		if len(winner) > 0 { // or else it has just been deleted, and r has another chance
			return winner[0], nil
		}
	}
}

func (db *sqliteDB) touch(ctx context.Context, sp Space, names []string, now time.Time) error {
	_, err := db.exec(ctx, `UPDATE records SET used = ? WHERE `+inSpace+` AND name IN (SELECT value FROM json_each(?))`,
		millis(now), sp.Owner, sp.Kind, jsonArray(names))
	return err
}

func (db *sqliteDB) list(ctx context.Context, sp Space, prefix string, values bool) ([]Record, error) {
	return db.between(ctx, sp, prefix, prefix+afterPrefix, values)
}

// between returns the records from the name first up to, but not including, the name end.
func (db *sqliteDB) between(ctx context.Context, sp Space, first, end string, values bool) (records []Record, err error) {
	err = db.each(ctx, func(rows *sql.Rows) error {
		r, err := scanRecord(rows)
		records = append(records, r)
		return err
	}, `SELECT `+recordColumns+`, CASE WHEN ? THEN value END FROM records WHERE `+withPrefix, values, sp.Owner, sp.Kind, first, end)
	return records, err
}

func (db *sqliteDB) owners(ctx context.Context) (owners []string, err error) {
	err = db.each(ctx, func(rows *sql.Rows) error {
		owners = append(owners, "")
		return rows.Scan(&owners[len(owners)-1])
	}, `SELECT DISTINCT owner FROM records`)
	return owners, err
}

func (db *sqliteDB) lease(ctx context.Context, id, holder string, term time.Duration) (bool, error) {
	now := time.Now()
	n, err := db.exec(ctx, `INSERT INTO leases VALUES (?, ?, ?)
		ON CONFLICT DO UPDATE SET holder = excluded.holder, until = excluded.until
		WHERE holder = excluded.holder OR until <= ?`, id, holder, millis(now.Add(term)), millis(now))
	return n > 0, err
}

func (db *sqliteDB) remove(ctx context.Context, sp Space, prefix string) (int, error) {
	n, err := db.deleteWhere(ctx, nil, withPrefix, sp.Owner, sp.Kind, prefix, prefix+afterPrefix)
	if err == nil && n > 0 {
		err = db.shrink(ctx)
	}
	return int(n), err
}

func (db *sqliteDB) sweep(ctx context.Context, now, stale time.Time, maxBytes int64) error {
	if _, err := db.exec(ctx, `DELETE FROM leases WHERE until <= ?`, millis(time.Now())); err != nil {
		return err
	}
	excess := func() (bytes int64, err error) {
		err = db.writer.QueryRowContext(ctx, `SELECT (page_count - freelist_count) * page_size - ?
			FROM pragma_page_count, pragma_freelist_count, pragma_page_size`, maxBytes).Scan(&bytes)
		return bytes, err
	}
	var deleted int64
	for _, step := range []struct {
		wanted func() (int64, error)
		where  string
		before int64
	}{
		{nil, `expires <> 0 AND expires <= ?`, millis(now)},
		{nil, `(kind = 'original') = 1 AND used < ?`, millis(stale)},
		{excess, `(kind = 'original') = 1 AND used < ? ORDER BY used`, math.MaxInt64},
		{excess, `(kind = 'original') = 0 AND used < ? ORDER BY used`, millis(now.Add(-protected))},
	} {
		n, err := db.deleteWhere(ctx, step.wanted, step.where, step.before)
		if err != nil {
			return err
		}
		deleted += n
	}
	if deleted == 0 {
		return nil
	}
	return db.shrink(ctx)
}

// deleteWhere deletes matching records in order and in batches: all of them,
// or only for as long as wanted asks for more bytes.
func (db *sqliteDB) deleteWhere(ctx context.Context, wanted func() (int64, error), where string, args ...any) (total int64, err error) {
	for {
		bytes := int64(batchBytes)
		if wanted != nil {
			if bytes, err = wanted(); err != nil || bytes <= 0 {
				return total, err
			}
		}
		n, err := db.exec(ctx, `DELETE FROM records WHERE id IN (
			SELECT id FROM (
				SELECT id, sum(size) OVER (ROWS UNBOUNDED PRECEDING) - size AS freed
				FROM (SELECT id, size FROM records WHERE `+where+` LIMIT 500)
			) WHERE freed < ?)`, append(args, min(bytes, batchBytes))...)
		if err != nil || n == 0 {
			return total, err
		}
		total += n
		if _, err := db.exec(ctx, `PRAGMA incremental_vacuum`); err != nil {
			return total, err
		}
	}
}

// shrink gives freed space back, and empties the log, which still holds what was deleted.
func (db *sqliteDB) shrink(ctx context.Context) error {
	_, err := db.exec(ctx, `PRAGMA wal_checkpoint(truncate)`)
	return err
}
