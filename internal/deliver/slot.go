package deliver

import (
	"context"
	"path"
	"runtime"
	"strconv"
	"strings"
	"sync"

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

// recognise identifies a request's attachments, and keeps their originals. New ones
// first wait for a share of noveltyBudget, which is theirs until release is called.
func (c *Courier) recognise(ctx context.Context, job eyes.Job, attachments []wire.Attachment) (slots []slot, release func(), err error) {
	slots = make([]slot, len(attachments))
	marks := make([]fingerprint, len(attachments))
	var sound []string
	for i, a := range attachments {
		s := &slots[i]
		if s.Attachment = a; s.reference() {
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
	unknown, share := map[*slot]fingerprint{}, int64(0)
	for i, mark := range marks {
		s := &slots[i]
		if missing[s.item.Digest] {
			c.identities.Remove(mark)
		} else if s.reference() || s.item.Identity != (eyes.Identity{}) {
			continue
		}
		unknown[s], share = mark, min(share+int64(mark.size), noveltyBudget/4) // no request runs alone
	}
	if len(unknown) == 0 {
		return slots, func() {}, nil
	}
	if err := c.novelties.Acquire(ctx, share); err != nil {
		return nil, nil, err
	}
	hands := newCrew(runtime.GOMAXPROCS(0))
	for s, mark := range unknown {
		hands.do(func() {
			var known bool // it may have become so during the wait
			if s.item.Identity, known = c.identities.Get(mark); !known {
				s.item.Identity = c.identify(ctx, job, s.Attachment)
				mark.extension = strings.Clone(mark.extension)
				c.identities.Add(mark, s.item.Identity)
			}
		})
	}
	hands.wait()
	return slots, sync.OnceFunc(func() { c.novelties.Release(share) }), nil
}

func (c *Courier) identify(ctx context.Context, job eyes.Job, a wire.Attachment) eyes.Identity {
	if size := len(a.Base64) / 4 * 3; size > eyes.MaxBytes+2 {
		return eyes.Identity{Size: size, Trouble: eyes.TooManyBytes}
	}
	data, err := a.Bytes()
	if err != nil {
		return eyes.Identity{Trouble: eyes.BadBase64}
	}
	id := eyes.NewItem(data, a.Filename).Identity
	c.Reader.KeepOriginal(ctx, job, id, data)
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
