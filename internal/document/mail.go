package document

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/emersion/go-message"
	_ "github.com/emersion/go-message/charset" // for the encodings that parts and headers declare

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/wording"
)

const (
	// mailCopies is the memory that a mail's parts take, in sizes of the mail: their buffers grow.
	mailCopies = 3

	deepestPart     = 32
	mostFields      = 100_000
	mostHeaderBytes = 256 << 10 // of one part
)

// A mailReader collects the parts of a MIME message as members.
type mailReader struct {
	members       []member
	addresses     map[string]int // by which a body names its pictures
	parts, fields int
	// input limits how much is read for one part's headers.
	input *io.LimitedReader
}

// A mailBody is the message's own text: a member, or else several versions, of which the last is the richest.
type mailBody struct {
	member   int
	isHTML   bool
	versions [][]mailBody
}

func (u *unpacker) openMail(ctx context.Context, data []byte) (contents, error) {
	content := bytes.TrimLeft(data, "\uFEFF\r\n")
	if bytes.HasPrefix(content, []byte("From ")) { // a mailbox's line before the headers
		_, content, _ = bytes.Cut(content, []byte("\n"))
		if messages := splitMailbox(content); len(messages) > maxMembers {
			return u.open(ctx, data, attachment.Type{Kind: attachment.Text})
		} else if len(messages) > 1 {
			return contents{members: messages}, nil
		}
	}
	if err := u.memory.hold(mailCopies * int64(len(data))); err != nil {
		return contents{}, err
	}
	r := &mailReader{addresses: map[string]int{}, input: &io.LimitedReader{R: bytes.NewReader(content), N: mostHeaderBytes}}
	root, err := message.Read(r.input)
	if root == nil || r.input.N == 0 {
		return u.open(ctx, data, attachment.Type{Kind: attachment.Text})
	}
	bodies, err := r.walk(root, err, 0)
	if err != nil {
		return contents{}, err
	}
	return contents{func() (*Document, error) { return u.mailText(ctx, root.Header, r, bodies) }, r.members}, nil
}

// walk adds a part, which came with the error undecoded if its encoding is unknown, and returns its bodies.
func (r *mailReader) walk(e *message.Entity, undecoded error, depth int) (bodies []mailBody, _ error) {
	r.parts, r.fields = r.parts+1, r.fields+e.Header.Len()
	if r.parts > maxMembers {
		return nil, wording.TooManyMembers
	} else if depth > deepestPart || r.fields > mostFields {
		return nil, wording.TooIntricateMail
	}
	mediaType, _, _ := e.Header.ContentType() // with bad parameters it is the whole field
	parts := e.MultipartReader()
	if parts == nil {
		r.input.N = math.MaxInt64
		return r.leaf(e, undecoded), nil
	}
	for {
		r.input.N = mostHeaderBytes
		part, err := parts.NextPart()
		switch {
		case r.input.N == 0:
			return nil, wording.TooIntricateMail
		case errors.Is(err, io.EOF) && errors.Unwrap(err) == nil: // a wrapped one came too soon
			return bodies, nil
		case part == nil:
			r.members = append(r.members, member{name: "(the rest)", open: func() (io.Reader, error) { return nil, damaged("it is cut short") }})
			return bodies, nil
		}
		more, err := r.walk(part, err, depth+1)
		if err != nil {
			return nil, err
		}
		switch {
		case mediaType != "multipart/alternative":
			bodies = append(bodies, more...)
		case bodies == nil && more != nil:
			bodies = []mailBody{{versions: [][]mailBody{more}}}
		case more != nil:
			bodies[0].versions = append(bodies[0].versions, more)
		}
	}
}

func (r *mailReader) leaf(e *message.Entity, undecoded error) []mailBody {
	mediaType, typed, _ := e.Header.ContentType()
	mediaType, _, _ = strings.Cut(strings.ToLower(mediaType), ";")
	disposition, disposed, _ := e.Header.ContentDisposition()
	name, _ := decode([]byte(cmp.Or(disposed["filename"], typed["name"])), "")
	id := strings.Trim(e.Header.Get("Content-Id"), "<> ")
	data, err := io.ReadAll(e.Body)
	isText := mediaType == "text/plain" || mediaType == htmlType
	if err != nil && isText {
		data = append(data, "\n[The rest of this text is damaged.]\n"...)
	}
	if mediaType == mailType {
		name = cmp.Or(name, "message.eml")
	}
	m := memberOf(cmp.Or(name, id, mediaType), data)
	if err != nil && !isText {
		m.open = func() (io.Reader, error) { return nil, damaged("it is badly encoded") }
	}
	if typed["charset"] != "" && strings.HasPrefix(mediaType, "text/") && undecoded == nil {
		m.charset = "utf-8" // by now
	}
	at := len(r.members)
	r.members = append(r.members, m)
	r.addresses["cid:"+id], r.addresses[e.Header.Get("Content-Location")] = at, at
	if isText && name == "" && disposition != "attachment" {
		r.members[at].shown = true
		return []mailBody{{member: at, isHTML: mediaType == htmlType}}
	}
	return nil
}

// find returns the member at an address, or -1.
func (r *mailReader) find(src string) int {
	plain, _ := url.PathUnescape(src) // empty if it is badly escaped
	for _, address := range []string{src, plain} {
		if i, ok := r.addresses[address]; ok && address != "" {
			return i
		}
	}
	return -1
}

// convertBodies returns the texts of some bodies, in order.
func (u *unpacker) convertBodies(ctx context.Context, r *mailReader, bodies []mailBody) (texts []*Document, err error) {
	for _, b := range bodies {
		more := make([]*Document, 1)
		switch {
		case b.versions != nil:
			more, err = u.convertVersions(ctx, r, b.versions)
		case b.isHTML:
			more[0], err = u.includePage(ctx, r.members, b.member, r.find)
		default:
			err = u.read(ctx, r.members[b.member], func(data []byte, t attachment.Type) (err error) {
				more[0], err = convertText(ctx, u.work, data, t.Charset)
				return err
			})
		}
		if err != nil {
			return nil, err
		}
		texts = append(texts, more...)
	}
	return texts, nil
}

// convertVersions returns the richest version that has words, and then those after it that have pictures.
func (u *unpacker) convertVersions(ctx context.Context, r *mailReader, versions [][]mailBody) (texts []*Document, failure error) {
	for _, bodies := range slices.Backward(versions) {
		more, err := u.convertBodies(ctx, r, bodies)
		if _, isOwn := errors.AsType[attachment.Reason](err); err != nil && !isOwn {
			return nil, err
		}
		if slices.ContainsFunc(more, hasWords) {
			return append(more, slices.DeleteFunc(texts, lacksFigures)...), nil
		}
		texts, failure = append(more, texts...), cmp.Or(failure, err)
	}
	return texts, failure
}

func lacksFigures(d *Document) bool {
	isFigure := func(b Block) bool { return b.Figure != "" }
	return !slices.ContainsFunc(d.Sections, func(s Section) bool { return slices.ContainsFunc(s.Blocks, isFigure) })
}

// asideOrLink matches what a page without text still gives: its title, its remote pictures and their links.
var asideOrLink = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[.*\](?:\(.*\))?`) })

// hasWords reports whether a text starts with any that its writer typed.
func hasWords(d *Document) bool {
	isWord := func(r rune) bool { return unicode.In(r, unicode.L, unicode.N, unicode.So) }
	return slices.ContainsFunc(d.Sections[0].Blocks, func(b Block) bool {
		return b.Figure == "" && strings.ContainsFunc(asideOrLink().ReplaceAllString(b.Text, ""), isWord)
	})
}

func (u *unpacker) mailText(ctx context.Context, header message.Header, r *mailReader, bodies []mailBody) (*Document, error) {
	texts, err := u.convertBodies(ctx, r, bodies)
	if err != nil {
		return nil, err
	}
	d := &Document{Unit: "part"}
	for _, text := range texts {
		text.Sections[len(text.Sections)-1].add("\n")
		d.join(text)
	}
	if d.Sections == nil {
		d.add()
	}
	var usual, others []byte
	for fields := header.Fields(); fields.Next(); {
		value, _ := fields.Text() // as it came, if it cannot be decoded
		line := fields.Key() + ": " + value + "\n"
		if slices.Contains([]string{"From", "To", "Cc", "Bcc", "Reply-To", "Date", "Subject"}, fields.Key()) {
			usual = append(usual, line...)
		} else {
			others = append(others, line...)
		}
	}
	headers, _ := decode(usual, "")
	d.Sections[0].Blocks = slices.Insert(d.Sections[0].Blocks, 0, Block{Text: headers + "\n"})
	headers, _ = decode(others, "")
	d.addExtra("the mail's other headers", "[Other headers]\n", headers)
	return d, nil
}
