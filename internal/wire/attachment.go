package wire

import (
	"bytes"
	"errors"
	"net/url"
	"strings"

	"github.com/segmentio/asm/base64"
)

// A Kind is what a part's type claims to hold.
type Kind uint8

// The kinds.
const (
	Picture Kind = iota
	Document
	Audio
	Video
)

func (k Kind) String() string { return [...]string{"picture", "document", "audio", "video"}[k] }

func kindOf(mediaType string) Kind {
	switch family, _, _ := strings.Cut(strings.ToLower(mediaType), "/"); family {
	case "image":
		return Picture
	case "audio":
		return Audio
	case "video":
		return Video
	}
	return Document
}

// A Place is whose words an attachment stands among.
type Place uint8

// The places.
const (
	InUser Place = iota
	InTool       // tool results, custom tool output and computer screenshots
	InAssistant
	InSystem // or any other place that only carries text
)

func (p Place) String() string { return [...]string{"user", "tool", "assistant", "system"}[p] }

// An Attachment is a media part of a request, and its place in the body.
type Attachment struct {
	Kind    Kind
	Place   Place
	Message int // index of the message or item that holds it; -1 outside that list

	// Offset and Size span the whole part in the body. For a part inside a
	// string they are its share of that string.
	Offset, Size int
	// MessageSize is that of the message or item in the body.
	MessageSize int

	// Base64 is the payload without a data: prefix or JSON escapes. It aliases
	// the body when it can, so it may be URL-safe or unpadded.
	Base64 []byte

	URL, FileID, MediaType, Filename string
	// Charset is the one that a data URL declares.
	Charset string

	// Irregular says that the part cannot go on as it is, whatever the target.
	// Any Edit with Parts, Original included, writes the regular form.
	Irregular bool

	// Fixed marks the provider's own output, which it takes back as it is:
	// replace it for a blind target, but never move or fit it.
	Fixed bool

	detail  string // the picture detail that the client asked for
	caption string // words of the part that must outlive it
	site
}

// Bytes returns a decoded copy of the payload.
func (a Attachment) Bytes() ([]byte, error) {
	if len(a.Base64) == 0 {
		return nil, errors.New("the attachment holds no data")
	}
	src := standard(a.Base64)
	data := make([]byte, base64.StdEncoding.DecodedLen(len(src)))
	n, err := base64.StdEncoding.Decode(data, src)
	if err != nil {
		return nil, errors.New("the attachment's data is not valid base64")
	}
	return data[:n], nil
}

// setData takes a payload from where bare base64 belongs.
func (a *Attachment) setData(v value) {
	if b := v.Bytes(); a.setDataURL(b, v) {
		a.Irregular = true
	} else {
		a.setBase64(b, v)
	}
}

// setURL takes a payload or an address from where a URL belongs.
func (a *Attachment) setURL(v value) {
	switch b := v.Bytes(); {
	case a.setDataURL(b, v):
	case len(b) >= 32 && !bytes.ContainsAny(b[:min(len(b), 1024)], ":."):
		a.setBase64(b, v)
		a.Irregular = true
	default:
		a.URL = string(b)
	}
}

func (a *Attachment) setDataURL(b []byte, from value) bool {
	header, data, ok := cutDataURL(b)
	if !ok {
		return false
	}
	a.Irregular = a.Irregular || b[0] != 'd' && b[0] != 'D'
	for inner, rest, again := cutDataURL(data); again; inner, rest, again = cutDataURL(data) { // a client added a prefix to one
		header, data, a.Irregular = inner, rest, true
	}
	if mediaType, _, _ := bytes.Cut(header, []byte(";")); len(mediaType) > 0 {
		a.MediaType = string(mediaType)
	}
	header = bytes.ToLower(header)
	if _, rest, ok := bytes.Cut(header, []byte("charset=")); ok {
		const longest = 40
		charset, _, _ := bytes.Cut(rest[:min(len(rest), longest)], []byte(";"))
		a.Charset = string(bytes.Trim(charset, `" `))
	}
	encoded := bytes.HasSuffix(header, []byte(";base64"))
	if !encoded || containsAny(data[:min(len(data), sample)], "%") {
		a.Irregular = true
		if plain, err := url.PathUnescape(string(data)); err == nil {
			data = []byte(plain)
		}
		if encoded {
			data = respell(data)
		} else {
			data = encode(data)
		}
	}
	a.setBase64(data, from)
	return true
}

func cutDataURL(b []byte) (header, data []byte, ok bool) {
	if b = bytes.TrimLeft(b, " \t\r\n"); len(b) < 5 || !bytes.EqualFold(b[:5], []byte("data:")) {
		return nil, nil, false
	}
	header, data, _ = bytes.Cut(b[5:], []byte(","))
	return header, data, true
}

// sample is how much of a payload is searched for another alphabet. Files are
// varied enough to show theirs early, and Bytes copes with one that does not.
const sample = 4096

func (a *Attachment) setBase64(b []byte, from value) {
	if inside, ok := bytes.CutPrefix(b, []byte("b'")); ok { // as Python prints bytes
		b, a.Irregular = bytes.TrimSuffix(inside, []byte("'")), true
	}
	a.Base64 = b
	a.Irregular = a.Irregular || len(b)%4 != 0 || containsAny(b[:min(len(b), sample)], "-_ ")
	// A payload that does not alias the body had escapes, which may have hidden
	// line breaks, or bytes that could not be written back.
	if raw := from.Escaped(); len(b) > 0 && &b[len(b)-1] != &raw[len(raw)-1] {
		a.Irregular = a.Irregular || containsAny(b, "\r\n\t")
		a.Base64 = respell(b)
	}
}

// standard returns b in the standard, padded alphabet: b itself if it is.
func standard(b []byte) []byte {
	if len(b)%4 != 0 || containsAny(b, "-_ \n\"\\") {
		return respell(b)
	}
	return b
}

// respell copies base64 into the standard, padded alphabet. A byte that is not
// base64 becomes a question mark, which is safe in JSON and still fails to decode.
func respell(b []byte) []byte {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
	var spelling [256]byte
	for i := range spelling {
		spelling[i] = '?'
	}
	for _, c := range []byte(alphabet) {
		spelling[c] = c
	}
	spelling['-'], spelling['_'] = '+', '/'
	spelling[' '], spelling['\t'], spelling['\r'], spelling['\n'] = 0, 0, 0, 0

	out := make([]byte, 0, len(b)+3)
	for _, c := range b {
		if c = spelling[c]; c != 0 {
			out = append(out, c)
		}
	}
	return append(out, "==="[:-len(out)&3]...)
}

func encode(data []byte) []byte {
	b := make([]byte, base64.StdEncoding.EncodedLen(len(data)))
	base64.StdEncoding.Encode(b, data)
	return b
}

// containsAny is bytes.ContainsAny at the speed of IndexByte.
func containsAny(b []byte, chars string) bool {
	for i := range len(chars) {
		if bytes.IndexByte(b, chars[i]) >= 0 {
			return true
		}
	}
	return false
}
