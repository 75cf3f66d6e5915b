package lendeye_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
)

// A counter reads a file as its size, unless it has an error to give.
type counter struct {
	version int
	err     error
	calls   atomic.Int64
}

func (c *counter) Info() lendeye.ReaderInfo {
	return lendeye.ReaderInfo{Name: "counter", Version: c.version, MediaTypes: []string{"image/*", "text/plain", "application/gzip"}}
}

func (c *counter) Read(_ context.Context, file lendeye.Content) (lendeye.Reading, error) {
	c.calls.Add(1)
	text := fmt.Sprintf("Version %d counts %d bytes.", c.version, len(file.Data))
	return lendeye.Reading{Text: text, Elements: []lendeye.Element{{Kind: "corner", Box: [4]int{0, 0, 2, 2}}}}, c.err
}

func (r *rig) readWith(reader lendeye.Reader) {
	r.options.Readers = []lendeye.Reader{reader}
	r.restart()
}

func TestAProgramsReaderReadsOnceAndANewVersionReachesWhatIsStored(t *testing.T) {
	t.Parallel()
	for name, turn := range map[string]fake.Option{
		"a picture":                       showing(shot(1)),
		"a document":                      attaching("a.txt", "text/plain", []byte("Buy bolts.")),
		"a file that lendeye cannot read": attaching("a.gz", "application/gzip", []byte("\x1f\x8b\x08\x00\x00\x00\x00\x00")),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, blind, vision(false))
			send := func() lendeye.Outcome { return r.send(lendeye.Chat, turn).ok(t, oneDescribed).report.Attachments[0] }
			first := &counter{version: 1}
			for range 2 {
				r.readWith(first)
				wantIn(t, send().Told, "Version 1 counts")
			}
			if first.calls.Load() != 1 || len(r.eye.Calls()) > 0 {
				t.Errorf("%d readings, and %d calls to the eye", first.calls.Load(), len(r.eye.Calls()))
			}
			r.readWith(&counter{version: 2})
			eventually(t, "the new version's reading", func() bool { return strings.Contains(send().Told, "Version 2 counts") })
		})
	}
}

func TestAProgramsReaderIsNamedAndItsElementsAreStored(t *testing.T) {
	r := newRig(t, blind, vision(false))
	r.readWith(&counter{})
	got := r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed).report.Attachments[0]
	stored, err := r.engine.Admin().Stored(t.Context(), got.ID)
	if err != nil || got.By != "counter" || len(stored[0].Elements) != 1 || stored[0].Elements[0].Kind != "corner" {
		t.Errorf("read by %s, and stored as %+v (%v)", got.By, stored, err)
	}
}

func TestLendeyesReadersTakeOverFromOneThatFails(t *testing.T) {
	r := newRig(t, blind, vision(false))
	r.readWith(&counter{err: errors.New("out of order")})
	r.send(lendeye.Chat, fake.User(fake.Image(shot(1)), fake.File("a.txt", "text/plain", []byte("Buy bolts.")))).ok(t, "inlined=0, described=2, noted=0")
	wantIn(t, lastTurn(t, r.upstream).Text, fake.Shows(shot(1)), "Buy bolts.")
	wantIn(t, r.log.String(), "out of order")
}

func TestAStoreInMemoryReplaysAndWritesNoFile(t *testing.T) {
	r := newRig(t, blind)
	r.options.Config.Store, r.options.Home = lendeye.InMemory, t.TempDir()
	r.restart()
	var id string
	for range 2 {
		id = r.send(lendeye.Chat, showing(shot(1))).ok(t, oneDescribed).report.Attachments[0].ID
	}
	wantCalls(t, r.eye, fake.Reading, 1)
	if got, err := r.engine.Look(t.Context(), lendeye.Question{Files: []lendeye.File{{Path: id}}, Text: "Which colour?"}); err != nil || len(r.eye.Calls(fake.Reading)) < 2 {
		t.Errorf("a second look gave %+v (%v)", got, err)
	}
	if n, err := r.engine.Admin().Forget(t.Context(), id); n != 1 || err != nil {
		t.Errorf("%d forgotten (%v)", n, err)
	}
	r.restart()
	if _, err := r.engine.Admin().Stored(t.Context(), id); !errors.Is(err, lendeye.ErrUnknownID) {
		t.Error(err)
	}
	if files, err := os.ReadDir(r.options.Home); len(files) > 0 || err != nil {
		t.Errorf("it wrote %v (%v)", files, err)
	}
}
