package document

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/budget"
)

// What an Office file takes to convert, in bytes, as measured.
const (
	textCopies    = 6   // of the text, on its way from XML to sections
	nodeCost      = 100 // an XML element
	attributeCost = 64
	cellCost      = 64  // a sheet's cell or shared string, in a list that grows
	partCost      = 400 // an entry in the zip file's directory
)

// zipParts are the parts of a zip file, by their keys.
type zipParts map[string]*zip.File

// An archive is an open Office file. It keeps its first error and reads nothing
// after it, so that the readers of each format check nothing.
type archive struct {
	ctx    context.Context
	files  zipParts
	left   int64 // how many more bytes may be unpacked
	text   int   // bytes of text so far
	memory *allowance
	trees  int64 // the memory that XML elements hold
	err    error
	// members are the files that its text names as embedded.
	members  []member
	embedded map[string]bool
	*manuscript
}

// withArchive opens an Office file within the budget, and runs a job on it.
func withArchive[T any](ctx context.Context, work *budget.Budget, data []byte, estimate func(zipParts) int64, job func(*archive) (T, error)) (none T, _ error) {
	parts := zipEntries(data)
	if parts > maxParts {
		return none, errTooManyParts()
	}
	directory := partCost * int64(parts)
	needs, err := withinBudget(ctx, work, directory, func(context.Context, *allowance) (int64, error) {
		files, err := readDirectory(data)
		return estimate(files), err
	})
	if err != nil {
		return none, err
	}
	return withinBudget(ctx, work, directory+needs, func(ctx context.Context, memory *allowance) (T, error) {
		files, err := readDirectory(data)
		if err != nil {
			return none, err
		}
		// Twice the limit, as a part may fairly be read more than once.
		a := &archive{ctx: ctx, files: files, left: 2 * maxUnpacked, memory: memory, embedded: map[string]bool{}, manuscript: newManuscript("part")}
		a.hold(directory)
		return job(a)
	})
}

// zipEntries is at least the number of files in a zip file.
func zipEntries(data []byte) int { return bytes.Count(data, []byte("PK\x01\x02")) }

// readDirectory returns an Office file's parts, by their keys.
func readDirectory(data []byte) (zipParts, error) {
	if hasStream(data, encryptedStream) {
		return nil, ErrEncrypted
	}
	r, err := openZip(data)
	if err != nil {
		return nil, err
	}
	files := zipParts{}
	var size uint64
	for _, f := range r.File {
		// A header cannot understate: the zip reader fails at the size that it gives.
		if size += min(f.UncompressedSize64, maxUnpacked+1); size > maxUnpacked {
			return nil, errUnpacked()
		}
		if isLocked(f) {
			return nil, ErrEncrypted
		}
		files[partKey(f.Name)] = f
	}
	return files, nil
}

func errTooManyParts() error { return tooLarge("%d parts in an Office file", maxParts) }

func errUnpacked() error { return tooLarge("%d MiB unpacked", maxUnpacked>>20) }

// markupCost is what the usual file with these parts takes to convert.
func markupCost(files zipParts) (n int64) {
	const perByte = 5
	for name, f := range files {
		if !strings.Contains(name, "/media/") && !strings.Contains(name, "/embeddings/") {
			n += perByte * int64(f.UncompressedSize64)
		}
	}
	return n
}

// openOffice has read fill the manuscript, starting from the file's main part.
func (u *unpacker) openOffice(ctx context.Context, data []byte, read func(main *part)) (contents, error) {
	if u.depth > 0 {
		if err := u.spendZipped(data); err != nil {
			return contents{}, err
		}
	}
	return withArchive(ctx, u.work, data, markupCost, func(a *archive) (contents, error) {
		main := a.part("").ofKind("officeDocument")
		if main == nil {
			return contents{}, cmp.Or(a.err, damaged("it has no main part"))
		}
		if read(main); a.err != nil {
			return contents{}, a.err
		}
		d, err := a.finish()
		return converted(d, a.members...), err
	})
}

// officeFigure returns a picture. Its reference is the name of its part.
func officeFigure(ctx context.Context, work *budget.Budget, data []byte, ref string) ([]byte, error) {
	size := func(files zipParts) int64 {
		if files[ref] == nil {
			return 0
		}
		return int64(files[ref].UncompressedSize64)
	}
	return withArchive(ctx, work, data, size, func(a *archive) ([]byte, error) {
		if a.files[ref] == nil {
			return nil, noFigure(ref)
		}
		if size(a.files) > maxText {
			return nil, tooLarge("%d MiB for a picture", maxText>>20)
		}
		picture := bytes.NewBuffer(make([]byte, 0, size(a.files)+bytes.MinRead))
		a.unpack(ref, func(r io.Reader) error {
			_, err := picture.ReadFrom(r)
			return err
		})
		return picture.Bytes(), a.err
	})
}

// hold counts memory that the conversion keeps, or has let go.
func (a *archive) hold(n int64) { a.fail(a.memory.hold(n)) }

// holdTrees sets the memory that XML elements hold.
func (a *archive) holdTrees(n int64) {
	a.hold(n - a.trees)
	a.trees = n
}

// briefly runs read, which keeps none of the XML that it reads.
func (a *archive) briefly(read func()) {
	before := a.trees
	read()
	a.holdTrees(before)
}

func (a *archive) fail(err error) { a.err = cmp.Or(a.err, err) }

func (a *archive) unpack(name string, read func(io.Reader) error) {
	f := a.files[name]
	if f == nil {
		a.fail(damaged("a part of it is missing"))
		return
	}
	if a.left -= int64(f.UncompressedSize64); a.left < 0 {
		a.fail(errUnpacked())
	}
	if a.fail(a.ctx.Err()); a.err != nil {
		return
	}
	// Parsing is slower than unpacking, so a large part is first checked for its true size.
	if f.UncompressedSize64 > maxToken {
		a.fail(readZipped(f, func(r io.Reader) error {
			_, err := io.Copy(io.Discard, r)
			return err
		}))
	}
	if a.err == nil {
		a.fail(readZipped(f, read))
	}
}

func readZipped(f *zip.File, read func(io.Reader) error) error {
	r, err := f.Open()
	if err == nil {
		defer r.Close()
		if err = read(r); errors.Is(err, zip.ErrFormat) {
			return damaged("a part of it is larger than it declares")
		}
	}
	if err == nil || errors.Is(err, ErrTooLarge) {
		return err
	}
	if errors.Is(err, zip.ErrAlgorithm) {
		return fmt.Errorf("a part of the file is packed by zip method %d: %w; save it again", f.Method, errors.ErrUnsupported)
	}
	return damaged("a part of it cannot be read")
}

// counted returns text, or nothing once the file has yielded too much: a small
// file can repeat one long string without end.
func (a *archive) counted(text string) string {
	a.reached(a.text + len(text))
	if a.err != nil {
		return ""
	}
	return text
}

// reached records that the file has yielded at least so many bytes of text.
func (a *archive) reached(size int) {
	if size > maxText && a.err == nil {
		a.fail(errTooMuchText())
	}
	if size > a.text {
		a.hold(textCopies * int64(size-a.text))
		a.text = size
	}
}

// A part is one XML file in an archive, and its references to others.
type part struct {
	*archive
	name      string
	relations []relation
	byID      map[string]relation
}

type relation struct {
	kind   string // the last word of its type
	target string // a part's name, or a URL
	isURL  bool
}

func (a *archive) part(name string) *part {
	p := &part{archive: a, name: name, byID: map[string]relation{}}
	dir, file := path.Split(name)
	list := &part{archive: a, name: dir + "_rels/" + file + ".rels"}
	if a.files[list.name] == nil {
		return p
	}
	for _, n := range list.tree().all("Relationship") {
		r := relation{path.Base(n.attr("Type")), n.attr("Target"), n.attr("TargetMode") == "External"}
		if !r.isURL {
			if !strings.HasPrefix(r.target, "/") {
				r.target = dir + r.target
			}
			r.target = path.Clean(partKey(r.target))
			if plain, err := url.PathUnescape(r.target); err == nil && a.files[r.target] == nil {
				r.target = plain
			}
		}
		p.relations, p.byID[n.attr("Id")] = append(p.relations, r), r
	}
	return p
}

// related returns the part that id refers to, or nil if the file lacks it.
func (p *part) related(id string) *part { return p.follow(p.byID[id]) }

func (p *part) follow(r relation) *part {
	if r.isURL || p.files[r.target] == nil {
		return nil
	}
	return p.part(r.target)
}

// ofKind returns the first related part of a kind, or nil.
func (p *part) ofKind(kind string) *part {
	for _, r := range p.relations {
		if r.kind == kind {
			return p.follow(r)
		}
	}
	return nil
}

// object names an embedded file in its place, and makes it a member.
func (p *part) object(id, program string) string {
	what, r := labelled("an embedded object", program), p.byID[id]
	f := p.files[r.target]
	if r.isURL || f == nil {
		return "[Not shown: " + what + ", which is not stored in the file]"
	}
	// Other programs' objects are in formats of their own. An old chart only looks like a workbook.
	if maker, _, _ := strings.Cut(program, "."); path.Ext(r.target) == ".bin" && !slices.Contains([]string{"Word", "Excel", "PowerPoint"}, maker) {
		return "[Not shown: " + what + "]"
	}
	m := zipMember(f)
	m.name = path.Base(m.name)
	if !p.embedded[r.target] {
		p.embedded[r.target], p.members = true, append(p.members, m)
	}
	return p.counted(fmt.Sprintf("[Here is %s, listed after the text as %q]", what, m.name))
}

// url returns the address outside the file that id refers to, if it does.
func (p *part) url(id string) string {
	if r := p.byID[id]; r.isURL {
		return p.counted(r.target)
	}
	return ""
}
