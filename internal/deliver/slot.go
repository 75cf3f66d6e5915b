package deliver

import (
	"context"
	"path"
	"runtime"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/eyes"
	"github.com/lendeye/lendeye/internal/wire"
)

// A slot is an attachment and its place in a request.
type slot struct {
	wire.Attachment
	// item is zero for a reference to a URL or a provider's file.
	item eyes.Item
	// own marks a file that lendeye attaches itself, so that no part exists yet.
	own  bool
	path string
	Extent
	// converted means that its document was converted for this request.
	converted bool
	// position finds its URL's earlier turns, and fetched is what that gave this request.
	position wire.Position
	fetched  *eyes.Item
}

func (s *slot) reference() bool { return !s.own && (s.URL != "" || s.FileID != "") }

func (s *slot) fetchable() bool { return IsURL(s.URL) }

// IsURL reports whether s is an address that lendeye would fetch.
func IsURL(s string) bool {
	scheme, _, ok := strings.Cut(s, "://")
	return ok && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// key names a reference in lessons, where other attachments go by their id.
func (s *slot) key() string {
	return "ref_" + strconv.FormatUint(xxh3.HashString(s.URL+s.FileID), 16)
}

// A fingerprint recognises base64 that has been identified before, at a tenth
// of the cost of decoding and hashing it. The hash is seeded but not
// cryptographic, so each owner has fingerprints of their own.
type fingerprint struct {
	hash             xxh3.Uint128
	size             int
	owner, extension string
}

// recognise identifies a request's attachments, and keeps their originals.
func (c *Courier) recognise(ctx context.Context, job eyes.Job, parsed *wire.Request) ([]slot, error) {
	attachments := parsed.Attachments
	c.identities.Grow(2 * len(attachments) * knownBytes)
	c.decodes.Grow(2 * len(attachments) * knownBytes)
	slots := make([]slot, len(attachments))
	for i, position := range parsed.Positions() {
		slots[i].position = position
	}
	marks := make([]fingerprint, len(attachments))
	var sound []string
	for i := range attachments {
		s, a := &slots[i], &attachments[i]
		s.Attachment = *a
		if s.reference() {
			continue
		}
		s.item.Load = func(context.Context) ([]byte, error) { return a.Bytes() }
		extension := path.Ext(a.Filename)
		marks[i] = fingerprint{xxh3.Hash128Seed(a.Base64, c.seed), len(a.Base64), job.Owner, extension[:min(len(extension), 16)]}
		if s.item.Identity, _ = c.identities.Get(marks[i]); s.item.Size > 0 && s.item.Trouble == "" {
			sound = append(sound, s.item.Digest)
		}
	}
	// One whose original has expired or been forgotten counts as new.
	missing := c.Reader.MissingOriginals(job, sound)
	hands := newCrew(runtime.GOMAXPROCS(0), c.Logger)
	for i, mark := range marks {
		s := &slots[i]
		if missing[s.item.Digest] {
			c.identities.Remove(mark)
		} else if s.reference() || s.item.Identity != (eyes.Identity{}) {
			continue
		}
		s.item.Identity = eyes.Identity{Trouble: eyes.Failed} // unless the step returns
		hands.do(func() { s.item.Identity = c.identify(ctx, job, s.Attachment, mark) })
	}
	hands.wait()
	return slots, ctx.Err()
}

func (c *Courier) identify(ctx context.Context, job eyes.Job, a wire.Attachment, mark fingerprint) (id eyes.Identity) {
	size := len(a.Base64) / 4 * 3
	if size > eyes.MaxBytes+2 {
		return eyes.Identity{Size: size, Trouble: eyes.TooManyBytes}
	}
	share, err := c.Reader.ReserveFile(ctx, size)
	if err != nil {
		return id
	}
	defer share.Release()
	if id, known := c.identities.Get(mark); known { // it became so during the wait
		return id
	}
	id.Trouble = eyes.BadBase64
	if data, err := a.Bytes(); err == nil {
		id = c.Reader.Identify(data, a.Filename).Identity
		c.Reader.MarkLocal(ctx, job, id)
		c.Reader.KeepOriginal(ctx, job, id, data)
	}
	mark.extension = strings.Clone(mark.extension)
	c.identities.Add(mark, id)
	return id
}

// claimed returns the kind of file that a part's type stands for.
func claimed(kind wire.Kind) document.Kind {
	switch kind {
	case wire.Picture:
		return document.Picture
	case wire.Audio:
		return document.Audio
	case wire.Video:
		return document.Video
	}
	return document.PDF
}
