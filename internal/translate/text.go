package translate

import (
	"bytes"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// A joiner decodes the pieces of one string. Providers cut them anywhere, also between the
// bytes or the surrogates of a character, so it holds an unfinished one for the next piece.
type joiner struct{ held, quoted, plain []byte }

// next returns the text of a string, valid until the next call, and whether it was well formed.
func (j *joiner) next(piece value) (text []byte, ok bool) {
	escaped := piece.Escaped()
	if len(escaped) == 0 {
		return nil, true
	}
	j.quoted = append(append(append(j.quoted[:0], '"'), j.held...), escaped...)
	whole := len(j.quoted) - unfinished(j.quoted)
	j.held = append(j.held[:0], j.quoted[whole:]...)
	j.quoted = append(j.quoted[:whole], '"')
	var err error
	j.plain, err = jsontext.AppendUnquote(j.plain[:0], j.quoted)
	return j.plain, err == nil || isJSON(j.quoted) // invalid Unicode has become U+FFFD
}

// unfinished returns how many bytes at the end of escaped text are only the start of a character.
func unfinished(escaped []byte) int {
	const escape = len(`\ud83d`)
	if at := len(escaped) - escape; at >= 0 && escaped[at] == '\\' && escaped[at+1] == 'u' {
		code, _ := strconv.ParseUint(string(escaped[at+2:]), 16, 16) // 0 if it is no number
		if before := at - len(bytes.TrimRight(escaped[:at], `\`)); before%2 == 0 && 0xd800 <= code && code < 0xdc00 {
			return escape
		}
	}
	for n := 1; n < utf8.UTFMax && n <= len(escaped); n++ {
		if tail := escaped[len(escaped)-n:]; utf8.RuneStart(tail[0]) && !utf8.FullRune(tail) {
			return n
		}
	}
	return 0
}

// isJSON checks text as leniently as a client's parser does.
func isJSON(text []byte) bool {
	return jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

const (
	thinkOpen  = "<think>"
	thinkClose = "</think>"
	space      = " \t\r\n"
	maxSpace   = 64 // bytes of white space that are held to see whether a tag follows
)

// A thinkSplitter takes a leading <think> block off an answer's text, and the white space
// around its tags. It holds back only what may turn out to be one of those.
type thinkSplitter struct {
	state thinkState
	held  []byte
}

type thinkState uint8

const (
	beforeText thinkState = iota
	afterOpen
	inThink
	afterClose
	inText
)

func (s *thinkSplitter) next(text []byte, emit func(thinking bool, text []byte)) {
	if len(s.held) > 0 {
		text, s.held = append(s.held, text...), nil
	}
	for len(text) > 0 {
		trimmed := bytes.TrimLeft(text, space)
		switch s.state {
		case beforeText:
			if rest, ok := bytes.CutPrefix(trimmed, []byte(thinkOpen)); ok {
				s.state, text = afterOpen, rest
			} else if len(text) < maxSpace && bytes.HasPrefix([]byte(thinkOpen), trimmed) {
				s.held, text = bytes.Clone(text), nil
			} else {
				s.state = inText
			}
		case afterOpen, afterClose:
			if text = trimmed; len(text) > 0 {
				s.state++
			}
		case inThink:
			thought, rest, closed := bytes.Cut(text, []byte(thinkClose))
			if closed {
				s.state, thought = afterClose, bytes.TrimRight(thought, space)
			} else {
				sure := len(thought) - mayClose(thought)
				s.held, thought = bytes.Clone(thought[sure:]), thought[:sure]
			}
			emit(true, thought)
			text = rest
		case inText:
			emit(false, text)
			return
		}
	}
}

// flush gives up what was held for a tag that never came.
func (s *thinkSplitter) flush(emit func(thinking bool, text []byte)) {
	emit(s.state == inThink, s.held)
	s.held = nil
}

// mayClose returns how many bytes at the end of text may be white space and the start of the closing tag.
func mayClose(text []byte) int {
	end := len(text)
	if at := bytes.LastIndexByte(text, '<'); at >= 0 && bytes.HasPrefix([]byte(thinkClose), text[at:]) {
		end = at
	}
	return len(text) - max(len(bytes.TrimRight(text[:end], space)), end-maxSpace)
}
