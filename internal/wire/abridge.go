package wire

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"strconv"
)

const (
	// A payload is cut from cutFrom bytes on, and only if no more than mostKept of the body is left.
	cutFrom, mostKept = 4 * sample, 4 << 20
	// indexDigits follow a mark. With them its length is a multiple of four, as base64's is.
	indexDigits = 5
)

// An Abridgement is a body whose large payloads are cut short, so that rewriting it and parsing
// the result neither scan nor copy them. Each keeps its start, which is all that parsing looks at,
// and then has a mark.
type Abridgement struct {
	Body []byte

	mark []byte
	cuts []cut
}

// A cut is a payload, which aliases the original body, and how much of it was kept.
type cut struct {
	payload []byte
	kept    int
}

// Abridge returns nil if that would gain little.
func (r *Request) Abridge() *Abridgement {
	a := &Abridgement{mark: []byte("~" + rand.Text()[:26])}
	var pieces [][]byte
	from, size := 0, len(r.body)
	for i := range r.Attachments {
		payload := r.Attachments[i].Base64
		start, inPlace := r.Attachments[i].startIn(r.body)
		if !inPlace || start < from {
			continue
		}
		c := cut{payload, sample + len(payload)%4}
		pieces = append(pieces, r.body[from:start+c.kept], fmt.Appendf(nil, "%s%0*d", a.mark, indexDigits, len(a.cuts)))
		a.cuts, from, size = append(a.cuts, c), start+len(payload), size-len(payload)+c.kept
	}
	if a.cuts == nil || size > min(mostKept, len(r.body)/2) {
		return nil
	}
	a.Body = bytes.Join(append(pieces, r.body[from:]), nil)
	return a
}

// startIn finds a large payload that stands in the body as it is.
func (a *Attachment) startIn(body []byte) (start int, ok bool) {
	if len(a.Base64) < cutFrom {
		return 0, false
	}
	i := bytes.Index(body[a.Offset:min(len(body), a.Offset+sample)], a.Base64[:32])
	return a.Offset + i, i >= 0 && &body[a.Offset+i] == &a.Base64[0]
}

// Restore gives the payloads back to a request that was made from the abridged body. Its
// attachments, and what it applies, then alias the original body too. It fails, and spoils
// the request, if a payload has become anything but an attachment's.
func (a *Abridgement) Restore(r *Request) bool {
	restored, grown := 0, 0
	for i := range r.Attachments {
		to := &r.Attachments[i]
		to.Offset += grown
		if before, c, after, found := a.next(to.Base64); found && len(before) == c.kept && len(after) == 0 {
			growth := len(c.payload) - len(to.Base64)
			to.Base64, to.Size = c.payload, to.Size+growth
			restored, grown = restored+1, grown+growth
		}
	}
	r.abridged, r.Size = &Abridgement{mark: a.mark, cuts: a.cuts}, r.Size+grown
	return restored == bytes.Count(r.body, a.mark)
}

// expand puts the rest of each payload in the place of its mark.
func (a *Abridgement) expand(segments [][]byte) [][]byte {
	whole := make([][]byte, 0, len(segments)+2*len(a.cuts))
	for _, rest := range segments {
		for {
			before, c, after, found := a.next(rest)
			if whole = append(whole, before); !found {
				break
			}
			whole, rest = append(whole, c.payload[c.kept:]), after
		}
	}
	return whole
}

// next splits text at its first mark.
func (a *Abridgement) next(text []byte) (before []byte, c cut, after []byte, found bool) {
	before, after, found = bytes.Cut(text, a.mark)
	if !found || len(after) < indexDigits {
		return text, cut{}, nil, false
	}
	i, _ := strconv.Atoi(string(after[:indexDigits])) // only Abridge knows the mark
	return before, a.cuts[i], after[indexDigits:], true
}
