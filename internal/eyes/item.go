package eyes

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/task"
)

// MaxBytes is the size of the largest attachment that is read.
const MaxBytes = 64 << 20

const (
	idPrefix = "att_"
	idDigits = 12
)

// An Identity is what an attachment's bytes say about themselves.
type Identity struct {
	// Digest is the SHA-256 of the bytes, in hex.
	Digest string        `json:"digest"`
	Type   document.Type `json:"type"`
	// Picture is zero for anything else.
	Picture picture.Info `json:"picture,omitzero"`
	Size    int          `json:"size"`
	// Trouble is set when the header alone shows that nothing can read it.
	Trouble Reason `json:"trouble,omitzero"`
}

// ID returns the short name by which models and people refer to the attachment.
func (i Identity) ID() string {
	if i.Digest == "" {
		return ""
	}
	return idPrefix + i.Digest[:idDigits]
}

// digestPrefix returns the start of the digest that an id stands for.
func digestPrefix(id string) (string, bool) {
	digits, ok := strings.CutPrefix(strings.TrimSpace(id), idPrefix)
	_, err := hex.DecodeString(digits)
	return strings.ToLower(digits), ok && err == nil && len(digits) == idDigits
}

// IsID reports whether s has the form of an attachment's id.
func IsID(s string) bool {
	_, ok := digestPrefix(s)
	return ok
}

// An Item is an attachment whose bytes can be had on demand.
type Item struct {
	Identity
	Load func(context.Context) ([]byte, error)
}

// NewItem identifies some bytes by their content. The file name only settles
// what content cannot.
func NewItem(data []byte, filename string) Item {
	id := Identity{Digest: digest(data), Type: document.Identify(data, filename), Size: len(data)}
	info, err := picture.Inspect(data)
	return Item{Identity: id.WithPicture(info, err), Load: func(context.Context) ([]byte, error) { return data, nil }}
}

// Identify is NewItem for a file from outside. If that panics, the panic is logged and the
// item has its Trouble set.
func (r *Reader) Identify(data []byte, filename string) Item {
	item := Item{Identity: Identity{Size: len(data), Trouble: Failed}}
	task.Run(r.Logger, func() { item = NewItem(data, filename) })
	return item
}

// WithPicture completes an identity with the result of inspecting its header.
func (i Identity) WithPicture(info picture.Info, err error) Identity {
	switch {
	case !errors.Is(err, picture.ErrNotPicture) && (i.Type.Kind == document.Picture || err == nil):
		i.Picture, i.Type.Kind = info, document.Picture
		if info.Format != "" {
			i.Type.MediaType = info.Format.MediaType()
		}
		if err != nil {
			i.Trouble = ReasonFor(err)
		}
	case i.Type.Kind == document.Picture:
		i.Trouble = Undecodable
	}
	if i.Size > MaxBytes {
		i.Trouble = TooManyBytes
	}
	return i
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}
