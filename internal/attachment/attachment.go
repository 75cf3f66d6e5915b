// Package attachment is the vocabulary of the packages above it: what a file is, what
// can become of it and why, and what a reading of it holds.
package attachment

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strings"

	"github.com/segmentio/asm/base64"

	"github.com/lendeye/lendeye/internal/picture"
)

// MaxBytes is the size of the largest attachment that is read.
const MaxBytes = 64 << 20

// An id is IDPrefix and the first IDDigits of the digest.
const (
	IDPrefix = "att_"
	IDDigits = 12
)

// A Fate is what became of an attachment at one target.
type Fate string

// The three fates: the model got the bytes, a reading, or a note of why it got neither.
const (
	Inlined   Fate = "inlined"
	Described Fate = "described"
	Noted     Fate = "noted"
)

// An Identity is what an attachment's bytes say about themselves.
type Identity struct {
	// Digest is the SHA-256 of the bytes, in hex.
	Digest string `json:"digest"`
	Type   Type   `json:"type"`
	// Picture is zero for anything else.
	Picture picture.Info `json:"picture,omitzero"`
	Size    int          `json:"size"`
	// Trouble is set when it is known without reading that nothing can read it.
	Trouble Reason `json:"trouble,omitzero"`
}

// ID returns the short name by which models and people refer to the attachment.
func (i Identity) ID() string {
	if i.Digest == "" {
		return ""
	}
	return IDPrefix + i.Digest[:IDDigits]
}

// ParseID returns the start of the digest that an id stands for.
func ParseID(id string) (digits string, ok bool) {
	digits, ok = strings.CutPrefix(strings.TrimSpace(id), IDPrefix)
	_, err := hex.DecodeString(digits)
	return strings.ToLower(digits), ok && err == nil && len(digits) == IDDigits
}

// IsID reports whether s has the form of an attachment's id.
func IsID(s string) bool {
	_, ok := ParseID(s)
	return ok
}

// IsURL reports whether s is an address that lendeye would fetch.
func IsURL(s string) bool {
	scheme, _, ok := strings.Cut(s, "://")
	return ok && (strings.EqualFold(scheme, "http") || strings.EqualFold(scheme, "https"))
}

// A File is an attachment whose bytes can be had on demand.
type File struct {
	Identity
	Load func(context.Context) ([]byte, error)
}

// Hold loads the file into memory if it can, so that it outlasts its stored original.
func (f *File) Hold(ctx context.Context) {
	if f.Load == nil {
		return
	}
	if data, err := f.Load(ctx); err == nil {
		f.Load = Loaded(data)
	}
}

// Missing returns a file of which nothing is known but why it cannot be had.
func Missing(why Reason) File { return File{Identity: Identity{Trouble: why}} }

// Loaded returns the Load of bytes that are in memory.
func Loaded(data []byte) func(context.Context) ([]byte, error) {
	return func(context.Context) ([]byte, error) { return data, nil }
}

// WithPicture completes an identity with the result of inspecting its header.
func (i Identity) WithPicture(info picture.Info, err error) Identity {
	switch {
	case info.Paged:
		i.Type = Type{Kind: Scan, MediaType: info.Format.MediaType(), Name: "TIFF of several pages"}
	case !errors.Is(err, picture.ErrNotPicture) && (i.Type.Kind == Picture || err == nil):
		i.Picture, i.Type.Kind = info, Picture
		if info.Format != "" {
			i.Type.MediaType = info.Format.MediaType()
		}
		if err != nil {
			i.Trouble = ReasonFor(err, Unfit)
		}
	case i.Type.Kind == Picture:
		i.Trouble = Undecodable
	}
	if i.Size > MaxBytes {
		i.Trouble = TooManyBytes
	}
	return i
}

// Digest returns the SHA-256 of some bytes, in hex.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Base64 encodes a file for a request.
func Base64(data []byte) []byte {
	encoded := make([]byte, base64.StdEncoding.EncodedLen(len(data)))
	base64.StdEncoding.Encode(encoded, data)
	return encoded
}
