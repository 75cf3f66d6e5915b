package deliver

import (
	"context"
	"io"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/lendeye/lendeye/internal/payload"
	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/translate"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

// A source is where a request comes from: a client, or a conversation that lendeye composes.
type source interface {
	// form returns the request on a target's wire, which must be released. A translation follows
	// the lessons on trial as well as those that are known. An error is for the client.
	form(ctx context.Context, t upstream.Target, trial translate.Lessons) (*form, error)
}

// A body is a request's content on one wire.
type body interface {
	// write returns it under a patch, or for a nil patch as it came.
	write(*wire.Patch) [][]byte
	// open returns a reader of what write returned.
	open([][]byte) io.ReadCloser
	// thinking returns the marks of its signed thinking blocks.
	thinking() []uint64
	// embedded returns the fingerprints of the files in its texts.
	embedded() []uint64
}

// A form is a request on the wire of one target. From here on, it makes no difference to its
// attachments what wire it came on.
type form struct {
	route       wire.Route
	model       string
	stream      bool
	body        body
	attachments *prepare.Request
	// own is nil unless the body is a copy that was made for this target.
	own *payload.Body
	// translation is nil on the client's own wire.
	translation *translation
	// lift returns the form with some embedded files as attachments. It may be nil.
	lift func(context.Context, []uint64) *form
}

func (f *form) release() {
	if f.own != nil {
		f.own.Release()
	}
}

// A builtRequest is the request as written for one target under one policy.
type builtRequest struct {
	form     *form
	prepared prepare.Prepared
	route    wire.Route
	body     [][]byte
	size     int
	// patched means that the body is not the one that came, and so is not compressed.
	patched bool
}

// build writes the request for a target.
func (f *form) build(t upstream.Target, prepared prepare.Prepared) builtRequest {
	b, lessons := builtRequest{form: f, prepared: prepared, route: f.route}, prepared.Policy.Profile.Lessons
	patch := wire.Patch{Flatten: lessons.Flatten, Tidy: lessons.Tidy}
	if prepared.Changed() {
		patch.Edits = prepared.Edits
	}
	if len(lessons.StaleThinking) > 0 {
		patch.DropThinking = staleThinking(f.body.thinking(), lessons.StaleThinking)
	}
	if t.Model != f.model {
		patch.Model, b.route = t.Model, f.route.WithModel(t.Model)
	}
	if !f.route.Counting {
		patch.Overrides = t.Settings().Body
	}
	b.patched = f.own != nil || patch.Edits != nil || patch.Flatten || patch.Tidy != (wire.Tidy{}) ||
		patch.DropThinking > 0 || patch.Model != "" || len(patch.Overrides) > 0
	if b.patched {
		b.body = f.body.write(&patch)
	} else {
		b.body = f.body.write(nil)
	}
	for _, segment := range b.body {
		b.size += len(segment)
	}
	return b
}

// staleThinking returns how many thinking blocks must go: all up to the last that is stale.
func staleThinking(marks, stale []uint64) int {
	for i, mark := range slices.Backward(marks) {
		if slices.Contains(stale, mark) {
			return i + 1
		}
	}
	return 0
}

// digest tells whether two built requests say the same, compressed or not.
func (b builtRequest) digest() xxh3.Uint128 {
	body := b.body
	if !b.patched {
		body = b.form.body.write(&wire.Patch{})
	}
	h := xxh3.New()
	for _, segment := range body {
		_, _ = h.Write(segment) // a hash takes any write
	}
	return h.Sum128()
}
