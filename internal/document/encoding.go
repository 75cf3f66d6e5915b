package document

import (
	"bytes"
	"cmp"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/gogs/chardet"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// decode returns text as UTF-8 with Unix line ends and no NULs, in one copy.
// Charset is what came with the bytes, if anything. If the encoding had to be
// guessed, it returns its name.
func decode(data []byte, charset string) (text, guessed string) {
	var out unixText
	e, guessed := encodingOf(data, charset)
	if e == nil {
		out.text.Grow(len(data))
		_, _ = out.Write(data) // to memory
	} else {
		// Decoders replace bad bytes and do not fail.
		size, _ := io.Copy(io.Discard, e.NewDecoder().Reader(bytes.NewReader(data)))
		out.text.Grow(int(size))
		_, _ = io.Copy(&out, e.NewDecoder().Reader(bytes.NewReader(data)))
	}
	return strings.TrimPrefix(out.text.String(), "\uFEFF"), guessed
}

// encodingOf goes by a byte order mark, a declaration, validity as UTF-8, for
// which it returns nil, and last the detector.
func encodingOf(data []byte, charset string) (_ encoding.Encoding, guessed string) {
	start := data[:min(len(data), headSize)]
	marked := markedEncoding(start)
	if marked == nil {
		if e, _ := htmlindex.Get(cmp.Or(charset, declaration(start))); e != nil && e != utf.UTF8 && e != encoding.Replacement {
			return e, ""
		}
		if name := unmarkedUTF16(start); name != "" {
			e, _ := htmlindex.Get(name)
			return e, name
		}
	}
	switch {
	case (marked == nil || marked == utf.UTF8) && utf8.Valid(data):
		return nil, ""
	case marked != nil:
		return marked, ""
	}
	return detect(data)
}

func markedEncoding(start []byte) encoding.Encoding {
	switch has := func(mark string) bool { return bytes.HasPrefix(start, []byte(mark)) }; {
	case has("\xEF\xBB\xBF"):
		return utf.UTF8
	case has("\xFF\xFE\x00\x00"), has("\x00\x00\xFE\xFF"):
		return utf32.UTF32(utf32.BigEndian, utf32.UseBOM)
	case has("\xFF\xFE"), has("\xFE\xFF"):
		return utf.UTF16(utf.BigEndian, utf.UseBOM)
	}
	return nil
}

// declarationPattern matches at the start of XML, HTML, CSS, and source with a coding comment.
var declarationPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:\s*<\?xml[^>]*encoding\s*=|\s*<(?s:.*?<)??meta\s[^>]*charset\s*=|@charset|(?:#.*\n)?#.*?\bcoding[:=])\s*["']?([\w-]+)`)
})

// declaration returns the encoding that a text states. One that could be read as ASCII is not UTF-16.
func declaration(start []byte) string {
	if len(start) == 0 || !bytes.ContainsAny(start[:1], "<@# \t\r\n") {
		return ""
	}
	if found := declarationPattern().FindSubmatch(start); found != nil && !bytes.HasPrefix(bytes.ToLower(found[1]), []byte("utf")) {
		return string(found[1])
	}
	return ""
}

// unmarkedUTF16 names the byte order in which data that is no 8-bit text is lines
// or words of UTF-16, if there is one. The detector knows UTF-16 only by its mark.
func unmarkedUTF16(start []byte) string {
	if nuls := bytes.Count(start, []byte{0}); nuls == 0 || utf8.Valid(start) && nuls < 2+len(start)/100 {
		return ""
	}
	for _, name := range []string{"UTF-16LE", "UTF-16BE"} {
		e, _ := htmlindex.Get(name)
		text, _ := e.NewDecoder().String(string(start[:len(start)&^1]))
		isOdd := func(r rune) bool {
			return r == utf8.RuneError || !unicode.IsGraphic(r) && !unicode.IsSpace(r) && r != '\x1b' && !unicode.Is(unicode.Cf, r)
		}
		if strings.ContainsAny(text, " \n") && !strings.ContainsFunc(strings.TrimSuffix(text, "\uFFFD"), isOdd) {
			return name
		}
	}
	return ""
}

// detect asks the detector about the stretch in which data stops being UTF-8.
func detect(data []byte) (encoding.Encoding, string) {
	const before, sample = 1 << 10, 32 << 10
	at := 0
	for at < len(data) {
		r, size := utf8.DecodeRune(data[at:])
		if r == utf8.RuneError && size == 1 {
			break
		}
		at += size
	}
	if at > before {
		data = data[at-before+bytes.IndexByte(data[at-before:at], '\n')+1:]
	}
	results, _ := chardet.NewTextDetector().DetectAll(data[:min(len(data), sample)]) // none, if it fails
	// Equals come in any order, and a file must read the same every time.
	slices.SortFunc(results, func(a, b chardet.Result) int {
		return cmp.Or(b.Confidence-a.Confidence, cmp.Compare(a.Charset, b.Charset))
	})
	// It offers UTF-8 only for text that is so but for a stray byte, and then ranks it low.
	if slices.ContainsFunc(results, func(r chardet.Result) bool { return r.Charset == "UTF-8" && r.Confidence > 10 }) {
		return utf.UTF8, "UTF-8"
	}
	for _, r := range results {
		if e, _ := htmlindex.Get(strings.Replace(r.Charset, "GB-", "GB", 1)); e != nil && e != encoding.Replacement {
			return e, r.Charset
		}
	}
	return charmap.Windows1252, "windows-1252"
}
