package document

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/wording"
)

// The limits of one attachment, with all that is inside it. So are maxUnpacked and maxText.
const (
	maxMembers = 10_000
	maxNesting = 4
	maxLegacy  = 10 // files that LibreOffice is started for
)

// contents is what a file holds: text of its own, other files, or both.
type contents struct {
	text    func() (*Document, error) // nil for an archive
	members []member
}

// A member is a file inside another. An archive's members can only be read in order.
type member struct {
	name    string
	size    int64
	charset string // as its container declares
	open    func() (io.Reader, error)
	// shown is set by the container's text, if that includes the member.
	shown bool
}

func memberOf(name string, data []byte) member {
	return member{name: name, size: int64(len(data)), open: func() (io.Reader, error) { return bytes.NewReader(data), nil }}
}

// converted is the contents of a file whose text is at hand.
func converted(d *Document, members ...member) contents {
	return contents{func() (*Document, error) { return d, nil }, members}
}

// An unpacker converts one attachment and the files inside it, in memory and
// within the limits that they share.
type unpacker struct {
	*Converter
	// memory counts the unpacked bytes and the text that are held between conversions.
	memory *allowance

	depth, members, legacy int
	unpacked, inflated     int64 // the sizes of members, and of gzip's streams
	text                   int
}

// unpack runs a job on an attachment.
func unpack[T any](ctx context.Context, c *Converter, job func(*unpacker) (T, error)) (T, error) {
	return guarded(func() (T, error) {
		return withShare(ctx, c.unpacking, 0, func(memory *allowance) (T, error) { return job(&unpacker{Converter: c, memory: memory}) })
	})
}

// convert converts a file, and then its members.
func (u *unpacker) convert(ctx context.Context, data []byte, t attachment.Type) (*tree, error) {
	k, err := u.open(ctx, data, t)
	if err == nil {
		err = u.admit(k.members)
	}
	root := &tree{}
	if err == nil && k.text != nil {
		root.text, err = k.text()
	}
	if err != nil {
		return nil, err
	}
	if u.depth > 0 && root.text != nil {
		if err := u.keep(root.text); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, deadline)
	defer cancel()
	u.depth++
	defer func() { u.depth-- }()
	for i, m := range k.members {
		if m.shown {
			continue
		}
		b, err := u.branch(ctx, i, m)
		if err != nil {
			return nil, err
		}
		root.branches = append(root.branches, b)
	}
	return root, nil
}

// admit counts a container's members against the limits, before any is unpacked.
func (u *unpacker) admit(members []member) error {
	var size int64
	for _, m := range members {
		if m.size <= attachment.MaxBytes { // a larger one is only named
			size += m.size
		}
	}
	if u.members+len(members) > maxMembers {
		return wording.TooManyMembers
	}
	u.members += len(members)
	return u.spend(size)
}

// spend counts bytes that are about to be unpacked.
func (u *unpacker) spend(size int64) error {
	if u.unpacked+size > maxUnpacked {
		return wording.TooMuchUnpacked
	}
	u.unpacked += size
	return nil
}

// keep counts a member's text, which is held to the end.
func (u *unpacker) keep(d *Document) error {
	size := 0
	for _, s := range d.Sections {
		for _, b := range s.Blocks {
			size += len(b.Text)
		}
	}
	if u.text+size > maxText {
		return errTooMuchText()
	}
	u.text += size
	return u.memory.hold(int64(size))
}

// branch converts a member. Only a failure that is not the member's own is an error.
func (u *unpacker) branch(ctx context.Context, i int, m member) (branch, error) {
	b := branch{name: strconv.Quote(head(m.name, 100*token)), size: m.size, ref: memberRef(i)}
	err := u.read(ctx, m, func(data []byte, t attachment.Type) (err error) {
		switch b.kind = t.Name; {
		case t.Kind == attachment.Picture:
			b.tree = &tree{}
			b.isPicture = true
		case t.Kind == attachment.Audio || t.Kind == attachment.Video:
			err = wording.NotUnpacked
		case !t.Kind.Converts():
			err = attachment.Unsupported(t)
		case u.depth > maxNesting:
			err = wording.NestedTooDeep
		default:
			b.tree, err = u.convert(ctx, data, t)
		}
		return err
	})
	if errors.Is(err, errors.ErrUnsupported) {
		err = attachment.Unsupported(attachment.Type{})
	}
	if why, isOwn := errors.AsType[attachment.Reason](err); isOwn {
		b.why, err = why, nil
	}
	return b, err
}

// read unpacks a member for the time that use takes.
func (u *unpacker) read(ctx context.Context, m member, use func([]byte, attachment.Type) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if m.size > attachment.MaxBytes {
		return attachment.TooManyBytes
	}
	r, err := m.open()
	if err != nil {
		return err
	}
	if err := u.memory.hold(m.size); err != nil {
		return err
	}
	defer u.memory.release(m.size)
	data := make([]byte, m.size)
	if _, err = io.ReadFull(r, data); err == nil {
		_, err = io.Copy(io.Discard, r) // a checksum is checked at the end
	}
	if err != nil {
		return damaged("a file in it cannot be unpacked")
	}
	t := attachment.Identity{Type: Identify(data, m.name)}.WithPicture(picture.Inspect(data)).Type
	t.Charset = m.charset
	return use(data, t)
}

// A figure inside a member has the member's reference before its own. A member
// that is a picture has none of its own.
const memberPrefix = "member "

func memberRef(i int) string { return fmt.Sprintf("%s%d/", memberPrefix, i) }

// memberFigure returns a figure whose reference starts with a member's.
func (u *unpacker) memberFigure(ctx context.Context, data []byte, t attachment.Type, ref string) (figure []byte, _ error) {
	k, err := u.open(ctx, data, t)
	if err != nil {
		return nil, err
	}
	place, inner, _ := strings.Cut(strings.TrimPrefix(ref, memberPrefix), "/")
	i, err := strconv.Atoi(place)
	if err != nil || i < 0 || i >= len(k.members) {
		return nil, noFigure(ref)
	}
	err = u.read(ctx, k.members[i], func(data []byte, t attachment.Type) (err error) {
		if figure = data; inner != "" {
			figure, err = u.figure(ctx, data, t, inner)
		}
		return err
	})
	return figure, err
}

// includePage converts a member that is a web page and part of its container's
// own text. Find gives the member that a picture's address names, or -1.
func (u *unpacker) includePage(ctx context.Context, members []member, i int, find func(src string) int) (d *Document, _ error) {
	members[i].shown = true
	err := u.read(ctx, members[i], func(data []byte, t attachment.Type) (err error) {
		d, err = withPage(ctx, u.work, data, t.Charset, func(ctx context.Context, p page) (*Document, error) {
			p.ref, p.find = memberRef(i), func(src string) string {
				j := find(src)
				if j < 0 {
					return ""
				}
				members[j].shown = true
				return memberRef(j)
			}
			return convertHTML(ctx, p)
		})
		return err
	})
	if err != nil {
		return nil, err
	}
	return d, u.keep(d)
}
