package document

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/wording"
)

func (u *unpacker) openArchive(ctx context.Context, data []byte, t attachment.Type) (k contents, err error) {
	switch t.MediaType {
	case gzipType:
		return u.openGzip(ctx, data)
	case tarType:
		k.members, err = tarMembers(func() io.Reader { return bytes.NewReader(data) })
	default:
		k.members, err = u.zipMembers(data)
	}
	return k, err
}

func openZip(data []byte) (*zip.Reader, error) {
	r, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, damaged("it is cut short, or is not in the format that its name says")
	}
	r.RegisterDecompressor(zip.Deflate, flate.NewReader) // quicker than the standard library's
	return r, nil
}

func isLocked(f *zip.File) bool { return f.Flags&1 != 0 }

func zipMember(f *zip.File) member {
	return member{name: f.Name, size: int64(min(f.UncompressedSize64, 1<<62)), open: func() (io.Reader, error) {
		if isLocked(f) {
			return nil, ErrEncrypted
		}
		r, err := f.Open() // it holds only memory, so it need not be closed
		if errors.Is(err, zip.ErrAlgorithm) {
			return nil, errors.ErrUnsupported
		} else if err != nil {
			return nil, damaged("a file in it cannot be unpacked")
		}
		return r, nil
	}}
}

// zipMembers lists a zip file, less its folders and the metadata that macOS adds.
func (u *unpacker) zipMembers(data []byte) (members []member, _ error) {
	entries := zipEntries(data)
	if entries > maxParts {
		return nil, wording.TooManyMembers
	}
	if err := u.memory.hold(partCost * int64(entries)); err != nil {
		return nil, err
	}
	r, err := openZip(data)
	if err != nil {
		return nil, err
	}
	for _, f := range r.File {
		if !strings.HasSuffix(f.Name, "/") && !strings.HasPrefix(f.Name, "__MACOSX/") {
			members = append(members, zipMember(f))
		}
	}
	decodeNames(members)
	return members, nil
}

// decodeNames decodes the names of an archive's members together, as one alone
// is too short to tell its encoding by.
func decodeNames(members []member) {
	var all []byte
	for _, m := range members {
		all = append(append(all, m.name...), '\n')
	}
	text, _ := decode(all, "")
	if names := strings.Split(text, "\n"); len(names) == len(members)+1 {
		for i := range members {
			members[i].name = names[i]
		}
	}
}

// tarMembers lists a tar file, of which stream gives a fresh copy. A link is a
// text that names its target.
func tarMembers(stream func() io.Reader) (members []member, _ error) {
	const longestName = 1024
	short := func(name string) string { return strings.Clone(name[:min(len(name), longestName)]) }
	listing, reading, reached := tar.NewReader(stream()), tar.NewReader(stream()), 0
	for entry := 1; len(members) <= maxMembers && entry <= maxParts; entry++ {
		h, err := listing.Next()
		switch {
		case errors.Is(err, io.EOF):
			decodeNames(members)
			return members, nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			broken := damaged("it is cut short")
			if members == nil {
				return nil, broken
			}
			return append(members, member{name: "(the rest)", open: func() (io.Reader, error) { return nil, broken }}), nil
		case h.Linkname != "":
			members = append(members, memberOf(short(h.Name), []byte("[A link to "+short(h.Linkname)+"]\n")))
		case h.Typeflag == tar.TypeReg || h.Typeflag == tar.TypeGNUSparse:
			members = append(members, member{name: short(h.Name), size: h.Size, open: func() (io.Reader, error) {
				for ; reached < entry; reached++ {
					_, _ = reading.Next() // it passed here when it was listed
				}
				return reading, nil
			}})
		}
	}
	return nil, wording.TooManyMembers
}

// openGzip returns the contents of a compressed tar file, or else of the one file inside.
func (u *unpacker) openGzip(ctx context.Context, data []byte) (k contents, _ error) {
	r, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return k, damaged("it is cut short")
	}
	stream := func() io.Reader {
		r, _ := gzip.NewReader(bytes.NewReader(data)) // as above
		return r
	}
	// The size that it states may be false, and a stream costs no memory to measure.
	var start bytes.Buffer
	_, _ = io.CopyN(&start, stream(), headSize) // the next line meets the same error
	size, err := io.Copy(io.Discard, io.LimitReader(r, maxUnpacked-u.inflated+1))
	if u.inflated += size; u.inflated > maxUnpacked {
		return k, wording.TooMuchUnpacked
	}
	t := Identify(start.Bytes(), r.Name)
	if t.MediaType == tarType {
		k.members, err = tarMembers(stream)
		return k, err
	} else if err != nil {
		return k, damaged("it is cut short")
	}
	inner := member{name: cmp.Or(r.Name, "(no name)"), size: size, open: func() (io.Reader, error) { return stream(), nil }}
	if t.Kind != attachment.Text {
		return contents{members: []member{inner}}, nil
	}
	// A compressed log reads as the log does, with its tail.
	k.members = []member{inner}
	k.text = func() (d *Document, _ error) {
		k.members[0].shown = true
		err := u.read(ctx, inner, func(data []byte, t attachment.Type) (err error) {
			d, err = convertText(ctx, u.work, data, t.Charset)
			return err
		})
		return d, err
	}
	return k, nil
}
