package store

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/binary"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/valkey-io/valkey-go"
)

// valkey.lua describes the keys. The braces keep them all on one node of a cluster.
const (
	keyPrefix    = "{lendeye}:1:"
	identityKey  = keyPrefix + "identity"
	recordPrefix = keyPrefix + "record:"
	headerSize   = 32

	valkeyConnections = 32
	valkeyBatch       = 500     // records for one command, so that others get their turn
	slowestTransfer   = 4 << 20 // bytes a second
)

//go:embed valkey.lua
var valkeyScript string

var errEmptied = errors.New("the server has lost its data")

// A valkeyServer is the place on the network.
type valkeyServer struct {
	location string
	options  valkey.ClientOption
}

func parseValkeyURL(text string) (valkeyServer, error) {
	// The parsers' own errors quote the URL, password and all.
	bad := errors.New("the store URL is not valid: write valkey://[user:password@]host[:port][/database], or start it with redis://, valkeys:// or rediss://, and percent-encode the password")
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || u.Fragment != "" || u.Scheme == "unix" {
		return valkeyServer{}, bad
	}
	o, err := valkey.ParseURL(text)
	if err != nil {
		return valkeyServer{}, bad
	}
	o.DisableCache = true
	o.DisableAutoPipelining = true // or a large original would hold up every read behind it
	o.BlockingPoolSize = valkeyConnections
	o.ReadBufferEachConn, o.WriteBufferEachConn, o.RingScaleEachConn = 32<<10, 32<<10, 4
	o.Dialer.Timeout = timeout
	o.RetryDelay = func(attempts int, _ valkey.Completed, _ error) time.Duration {
		if attempts > valkeyConnections { // the server may have closed every idle one
			return -1
		}
		return 0
	}
	return valkeyServer{u.Scheme + "://" + u.Host + u.Path, o}, nil
}

// valkeyDB is the shared backend.
type valkeyDB struct {
	client valkey.Client
	script *valkey.Lua
	id     string
}

func (v valkeyServer) dial(ctx context.Context) (backend, error) {
	client, err := valkey.NewClient(v.options)
	if err != nil {
		return nil, err
	}
	db := &valkeyDB{client: client, script: valkey.NewLuaScriptRetryable(valkeyScript)}
	if db.id, err = db.run(ctx, 0, "identity", rand.Text()).ToString(); err != nil {
		client.Close()
		return nil, err
	}
	return db, nil
}

func (db *valkeyDB) identity() string { return db.id }

func (db *valkeyDB) readable(err error) bool {
	_, answered := errors.AsType[*valkey.ValkeyError](err)
	return answered
}

func (db *valkeyDB) close(error) error {
	db.client.Close()
	return nil
}

// within allows the usual timeout, and time to move so many bytes.
func within(ctx context.Context, bytes int) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, timeout+time.Duration(bytes)*time.Second/slowestTransfer)
}

// run calls the function of valkey.lua that the first argument names.
func (db *valkeyDB) run(ctx context.Context, bytes int, args ...string) valkey.ValkeyResult {
	ctx, cancel := within(ctx, bytes)
	defer cancel()
	return db.script.Exec(ctx, db.client, []string{keyPrefix}, args)
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }

func appendMillis(b []byte, t time.Time) []byte {
	return binary.BigEndian.AppendUint64(b, uint64(millis(t)))
}

func encode(r Record) string {
	b := make([]byte, 0, headerSize+len(r.Value))
	b = appendMillis(appendMillis(appendMillis(b, r.Used), r.Created), r.Expires)
	b = binary.BigEndian.AppendUint64(b, uint64(r.Rank))
	return valkey.BinaryString(append(b, r.Value...))
}

// decode returns a record with a nil Value for anything that is not one.
func decode(name string, m valkey.ValkeyMessage) Record {
	b, err := m.AsBytes()
	if err != nil || len(b) < headerSize {
		return Record{}
	}
	field := func(i int) int64 { return int64(binary.BigEndian.Uint64(b[8*i:])) }
	return Record{
		Name: name, Value: b[headerSize:], Size: len(b) - headerSize,
		Used: fromMillis(field(0)), Created: fromMillis(field(1)), Expires: fromMillis(field(2)), Rank: int(field(3)),
	}
}

func (db *valkeyDB) get(ctx context.Context, sp Space, names []string) ([]Record, error) {
	keys := append(make([]string, 0, 1+len(names)), identityKey)
	space := recordPrefix + sp.id("")
	for _, name := range names {
		keys = append(keys, space+name)
	}
	expected := 0
	if sp.Kind.bulky() {
		expected = 4 * slowestTransfer
	}
	ctx, cancel := within(ctx, expected)
	defer cancel()
	answers, err := db.client.Do(ctx, db.client.B().Mget().Key(keys...).Build()).ToArray()
	if err != nil {
		return nil, err
	}
	if id, err := answers[0].ToString(); err != nil || id != db.id {
		return nil, errEmptied
	}
	records := make([]Record, len(names))
	for i, name := range names {
		records[i] = decode(name, answers[1+i])
	}
	return records, nil
}

func (db *valkeyDB) holds(ctx context.Context, sp Space, names []string, now time.Time) ([]bool, error) {
	args := []string{"holds", decimal(millis(now))}
	for _, name := range names {
		args = append(args, sp.id(name))
	}
	answers, err := db.run(ctx, 0, args...).AsIntSlice()
	held := make([]bool, len(answers))
	for i, answer := range answers {
		held[i] = answer == 1
	}
	return held, err
}

func (db *valkeyDB) save(ctx context.Context, sp Space, r Record, how mode, now time.Time) (Record, error) {
	held, err := db.run(ctx, r.Size, "save", sp.id(r.Name), encode(r), strconv.FormatBool(how == put), decimal(millis(now))).ToMessage()
	if valkey.IsValkeyNil(err) {
		return r, nil
	}
	return decode(r.Name, held), err
}

func (db *valkeyDB) touch(ctx context.Context, sp Space, names []string, now time.Time) error {
	args := []string{"touch", string(appendMillis(nil, now))}
	for _, name := range names {
		args = append(args, sp.id(name))
	}
	return db.run(ctx, 0, args...).Error()
}

func (db *valkeyDB) list(ctx context.Context, sp Space, prefix string, values bool) (records []Record, err error) {
	space, last := sp.id(""), "-1"
	if !values {
		last = decimal(headerSize - 1)
	}
	for from := "[" + space + prefix; ; {
		page, err := db.run(ctx, slowestTransfer, "list", from, "("+space+prefix+afterPrefix, decimal(valkeyBatch), last).ToArray()
		if err != nil || len(page) == 0 {
			return records, err
		}
		for row := range slices.Chunk(page, 3) {
			id, idErr := row[0].ToString()
			size, sizeErr := row[1].ToInt64()
			if err := errors.Join(idErr, sizeErr); err != nil {
				return records, err
			}
			from = "(" + id
			if r := decode(strings.TrimPrefix(id, space), row[2]); r.Value != nil {
				if r.Size = int(size) - headerSize; !values {
					r.Value = nil
				}
				records = append(records, r)
			}
		}
	}
}

// drain repeats a function that removes a batch of records until it finds none, and counts them.
func (db *valkeyDB) drain(ctx context.Context, args ...string) (total int, err error) {
	for {
		n, err := db.run(ctx, 0, append(args, decimal(valkeyBatch))...).ToInt64()
		if err != nil || n == 0 {
			return total, err
		}
		total += int(n)
	}
}

func (db *valkeyDB) remove(ctx context.Context, sp Space, prefix string) (int, error) {
	return db.drain(ctx, "remove", "["+sp.id(prefix), "("+sp.id(prefix)+afterPrefix)
}

func (db *valkeyDB) sweep(ctx context.Context, now, stale time.Time, maxBytes int64) error {
	_, err := db.drain(ctx, "sweep", decimal(millis(now)), decimal(millis(stale)), decimal(millis(now.Add(-protected))), decimal(maxBytes))
	return err
}

func (db *valkeyDB) owners(ctx context.Context) ([]string, error) {
	owners, err := db.run(ctx, 0, "owners").AsStrSlice()
	for i := 0; i < len(owners) && err == nil; i++ {
		owners[i], err = url.QueryUnescape(owners[i])
	}
	return owners, err
}

func (db *valkeyDB) lease(ctx context.Context, id, holder string, term time.Duration) (bool, error) {
	return db.run(ctx, 0, "lease", id, holder, decimal(term.Milliseconds())).AsBool()
}
