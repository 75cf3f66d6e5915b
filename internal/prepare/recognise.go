package prepare

import (
	"context"
	"path"
	"runtime"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/payload"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/wire"
)

// referenceID names a reference in lessons, where other attachments go by their id. What is learned
// of one may be a guess, so it holds for one conversation.
func (p *Part) referenceID() string {
	return "ref_" + strconv.FormatUint(xxh3.HashStringSeed(p.URL+p.FileID, p.Conversation), 16)
}

// A fingerprint recognises base64 that has been identified before, at a tenth of the cost of
// decoding and hashing it. The hash is seeded but not cryptographic, so each owner has
// fingerprints of their own.
type fingerprint struct {
	hash                      xxh3.Uint128
	size                      int
	owner, extension, charset string
}

// Recognise identifies the attachments in a client's request, and keeps their originals.
func (p *Preparer) Recognise(ctx context.Context, job reading.Job, body *payload.Body, parsed *wire.Request) []Attachment {
	n := len(parsed.Attachments)
	p.identities.Grow(2 * n * knownBytes)
	p.decodes.Grow(2 * n * knownBytes)
	attachments, prints, positions := make([]Attachment, n), make([]fingerprint, n), parsed.Positions()
	var known []string
	newest, conversation := parsed.Newest(), parsed.Conversation()
	for i := range parsed.Attachments {
		a, w := &attachments[i], &parsed.Attachments[i]
		a.Name, a.Part = w.Filename, Part{
			Kind: w.Kind, Place: w.Place, Message: w.Message, Offset: w.Offset, Size: w.Size,
			MediaType: w.MediaType, URL: w.URL, FileID: w.FileID, Irregular: w.Irregular, Fixed: w.Fixed,
			Conversation: conversation, MessageSize: w.MessageSize, Answered: w.Message < newest,
		}
		if w.URL != "" {
			a.Part.Position = positions[i]
		}
		if a.Part.isReference() {
			continue
		}
		a.File.Load = func(context.Context) ([]byte, error) {
			unpin, ok := body.Pin()
			defer unpin()
			if !ok {
				return nil, reading.ErrRequestGone
			}
			return w.Bytes()
		}
		extension := path.Ext(w.Filename)
		prints[i] = fingerprint{xxh3.Hash128Seed(w.Base64, p.seed), len(w.Base64), job.Owner, extension[:min(len(extension), 16)], w.Charset}
		a.File.Identity, _ = p.identities.Get(prints[i])
		if a.File.Size > 0 && a.File.Trouble == "" {
			known = append(known, a.File.Digest)
		}
	}

	// One whose original has expired or been forgotten counts as new.
	missing := p.readings.MissingOriginals(job, known)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range attachments {
		f := &attachments[i].File
		if missing[f.Digest] {
			p.identities.Remove(prints[i])
		} else if f.Load == nil || f.Identity != (attachment.Identity{}) {
			continue
		}
		f.Identity = attachment.Identity{Trouble: attachment.Failed} // unless the step returns
		p.spawn(&group, func() { f.Identity = p.identify(ctx, job, &parsed.Attachments[i], prints[i]) })
	}
	_ = group.Wait() // the steps return no errors
	return attachments
}

func (p *Preparer) identify(ctx context.Context, job reading.Job, w *wire.Attachment, key fingerprint) attachment.Identity {
	size := len(w.Base64) / 4 * 3
	if size > attachment.MaxBytes+2 {
		return attachment.Identity{Size: size, Trouble: attachment.TooManyBytes}
	}
	share, err := p.readings.ReserveFile(ctx, size)
	if err != nil {
		return attachment.Identity{Trouble: attachment.Unread}
	}
	defer share.Release()
	if id, known := p.identities.Get(key); known { // it became so during the wait
		return id
	}
	id := attachment.Identity{Trouble: attachment.BadBase64}
	if data, err := w.Bytes(); err == nil {
		id = p.readings.Identify(data, w.Filename).Identity
		id.Type.Charset = w.Charset
		p.readings.MarkLocal(ctx, job, id)
		p.readings.KeepOriginal(ctx, job, id, data)
	}
	key.extension = strings.Clone(key.extension)
	p.identities.Add(key, id)
	return id
}
