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
	"golang.org/x/text/encoding/japanese"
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
		label := cmp.Or(charset, declaration(start))
		isASCII := strings.HasSuffix(strings.ToLower(label), "ascii") // which says nothing of other bytes
		if e, _ := htmlindex.Get(label); e != nil && e != utf.UTF8 && e != encoding.Replacement && !isASCII {
			return e, ""
		}
		if name := unmarkedUTF16(start); name != "" {
			e, _ := htmlindex.Get(name)
			return e, name
		}
	}
	switch {
	case marked == nil && isISO2022JP(data):
		return japanese.ISO2022JP, ""
	case (marked == nil || marked == utf.UTF8) && utf8.Valid(data):
		return nil, ""
	case marked != nil:
		return marked, ""
	}
	return detect(data)
}

// isISO2022JP reports whether data has the escape sequence that selects JIS X 0208, and only 7-bit bytes.
func isISO2022JP(data []byte) bool {
	return (bytes.Contains(data, []byte("\x1b$B")) || bytes.Contains(data, []byte("\x1b$@"))) &&
		!slices.ContainsFunc(data, func(c byte) bool { return c >= utf8.RuneSelf })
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

// detect asks the detector, and takes its first answer that can decode the text.
func detect(data []byte) (encoding.Encoding, string) {
	sample := sampleOf(data)
	results, _ := chardet.NewTextDetector().DetectAll(sample) // none, if it fails
	// Equals come in any order, and a file must read the same every time. The commoner goes first.
	order := []string{"windows-1251", "GB-18030", "Shift_JIS", "Big5", "EUC-KR", "EUC-JP"}
	slices.SortFunc(results, func(a, b chardet.Result) int {
		return cmp.Or(b.Confidence-a.Confidence, slices.Index(order, a.Charset)-slices.Index(order, b.Charset), cmp.Compare(a.Charset, b.Charset))
	})
	// It offers UTF-8 only for text that is so but for a stray byte, and then ranks it low.
	if slices.ContainsFunc(results, func(r chardet.Result) bool { return r.Charset == "UTF-8" && r.Confidence > 10 }) {
		return utf.UTF8, "UTF-8"
	}
	for _, r := range results {
		if e, _ := htmlindex.Get(strings.Replace(r.Charset, "GB-", "GB", 1)); e != nil && e != encoding.Replacement {
			// Decoders do not fail, and a file that was cut may have lost a character.
			if text, _ := e.NewDecoder().Bytes(sample); 50*bytes.Count(text, []byte("\uFFFD")) < len(sample) {
				return e, r.Charset
			}
		}
	}
	return charmap.Windows1252, "windows-1252"
}

// sampleOf returns the first phrases that are not all ASCII, since the detector would go by the
// markup or code around them. It does not judge a few characters, so those are repeated.
func sampleOf(data []byte) (sample []byte) {
	const least, most, longestLead = 60, 8 << 10, 100
	start, isPlain := 0, true
	for i := 0; i <= len(data) && len(sample) < most; i++ {
		if i < len(data) && isInPhrase(data, i) && (isPlain || i-start < most) {
			if isPlain = isPlain && data[i] < utf8.RuneSelf; isPlain {
				start = max(start, i-longestLead)
			}
			continue
		}
		if !isPlain {
			sample = append(append(sample, data[start:i]...), ' ')
		}
		start, isPlain = i+1, true
	}
	return bytes.Repeat(sample, 1+least/max(len(sample), 1))
}

// isInPhrase reports whether a byte is a space, a letter, or may be part of a character outside ASCII.
func isInPhrase(data []byte, i int) bool {
	c := data[i]
	isTrail := i > 0 && data[i-1] >= utf8.RuneSelf && (c >= '@' || '0' <= c && c <= '9')
	return c >= utf8.RuneSelf || c == ' ' || 'a' <= c|0x20 && c|0x20 <= 'z' || isTrail
}
