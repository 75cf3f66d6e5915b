package pdfium

import (
	"encoding/binary"
	"errors"
	"slices"
)

// Compiled WebAssembly cannot be stopped from outside, and holds up Go's garbage
// collector while it runs. wazero's remedy returns to Go on every turn of every
// loop, which makes PDFium several times slower. meter counts the turns inside
// the sandbox instead, and returns to Go once in 65,536.

// pulse is the import that metered code calls. PDFium has no other use for it
// here, and borrowing it spares renumbering every function.
const pulse = "IFSDK_PAUSE_NeedToPauseNow_CB"

// meter returns a WebAssembly module whose every loop calls pulse now and then.
func meter(module []byte) ([]byte, error) {
	const headerSize, importSection, globalSection, codeSection = 8, 2, 6, 10
	if len(module) < headerSize {
		return nil, errors.New("go-pdfium's module is missing")
	}
	out := append(make([]byte, 0, len(module)*5/4), module[:headerSize]...)
	function, counter := -1, -1
	for r := (&reader{module[headerSize:]}); len(r.rest) > 0; {
		id := r.take(1)[0]
		section := &reader{r.take(r.number())}
		content := section.rest
		switch id {
		case importSection:
			function = section.findImport(pulse)
		case globalSection:
			counter = section.number()
			content = slices.Concat(leb(counter+1), section.rest, []byte{0x7F, 1, 0x41, 0, 0x0B}) // a mutable i32, at 0
		case codeSection:
			if function < 0 || counter < 0 {
				return nil, errors.New("go-pdfium's module is not laid out as expected")
			}
			check := countTurn(leb(counter), leb(function))
			content = append(make([]byte, 0, len(content)*5/4), leb(section.number())...)
			var body []byte
			for len(section.rest) > 0 {
				body = appendMetered(body[:0], section.take(section.number()), check)
				content = appendSized(content, body)
			}
		}
		out = appendSized(append(out, id), content)
	}
	return out, nil
}

// countTurn is the code for: if counter += 1<<16; counter == 0 { pulse(0) }.
func countTurn(counter, function []byte) []byte {
	const globalGet, globalSet, constant, add, isZero, when, call, drop, end = 0x23, 0x24, 0x41, 0x6A, 0x45, 0x04, 0x10, 0x1A, 0x0B
	return slices.Concat(
		[]byte{globalGet}, counter, []byte{constant, 0x80, 0x80, 0x04, add, globalSet}, counter,
		[]byte{globalGet}, counter, []byte{isZero, when, 0x40, constant, 0, call}, function, []byte{drop, end})
}

// appendMetered appends a function's body, with check at the top of each loop.
func appendMetered(out, body, check []byte) []byte {
	const loop = 0x03
	r := &reader{body}
	r.skip(2 * r.number()) // local variables: a count and a type each
	for len(r.rest) > 0 {
		if r.instruction() == loop {
			out = append(append(out, body[:len(body)-len(r.rest)]...), check...)
			body = r.rest
		}
	}
	return append(out, body...)
}

func leb(n int) []byte { return binary.AppendUvarint(nil, uint64(n)) }

func appendSized(out, content []byte) []byte {
	return append(append(out, leb(len(content))...), content...)
}

// A reader steps through the module, which is built into the program and trusted.
type reader struct{ rest []byte }

func (r *reader) take(n int) []byte {
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) number() (n int) {
	for shift := 0; ; shift += 7 {
		b := r.take(1)[0]
		if n |= int(b&0x7F) << shift; b < 0x80 {
			return n
		}
	}
}

func (r *reader) skip(numbers int) {
	for range numbers {
		r.number()
	}
}

// findImport returns a function's index, or -1. The module imports only functions.
func (r *reader) findImport(name string) int {
	for i := range r.number() {
		r.take(r.number())
		if string(r.take(r.number())) == name {
			return i
		}
		r.skip(2)
	}
	return -1
}

// instruction steps over one instruction and returns its opcode. The operands
// are those of WebAssembly 2.0 with exception handling.
func (r *reader) instruction() byte {
	op := r.take(1)[0]
	switch {
	case 0x02 <= op && op <= 0x04, op == 0x08, op == 0x0C, op == 0x0D, op == 0x10, // blocks, throw, branches, call
		0x20 <= op && op <= 0x26, 0x3F <= op && op <= 0x42, op == 0xD0, op == 0xD2: // variables, integers, references
		r.skip(1)
	case op == 0x11, 0x28 <= op && op <= 0x3E: // call_indirect, loads and stores
		r.skip(2)
	case op == 0x0E: // br_table
		r.skip(r.number() + 1)
	case op == 0x1C: // select with types
		r.skip(r.number())
	case op == 0x1F: // try_table: a type, then catches, of which the first two kinds name a tag
		r.skip(1)
		for range r.number() {
			r.skip(2 - r.number()/2)
		}
	case op == 0x43:
		r.take(4)
	case op == 0x44:
		r.take(8)
	case op == 0xFC: // bulk memory and tables
		switch sub := r.number(); {
		case sub == 8, sub == 10, sub == 12, sub == 14:
			r.skip(2)
		case sub > 8:
			r.skip(1)
		}
	case op == 0xFD: // vectors
		switch sub := r.number(); {
		case sub <= 11, sub == 92, sub == 93:
			r.skip(2)
		case sub == 12, sub == 13:
			r.take(16)
		case 21 <= sub && sub <= 34:
			r.skip(1)
		case 84 <= sub && sub <= 91:
			r.skip(3)
		}
	}
	return op
}
