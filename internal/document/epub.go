package document

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/attachment"
)

// A book is what an EPUB's package says of it. Files go by their keys.
type book struct {
	heading  string
	chapters []string
}

func (u *unpacker) openBook(ctx context.Context, data []byte) (contents, error) {
	b, err := withArchive(ctx, u.work, data, func(zipParts) int64 { return 0 }, readPackage)
	if err != nil {
		return contents{}, err
	}
	members, err := u.zipMembers(data)
	if err != nil {
		return contents{}, err
	}
	places := map[string]int{}
	for i, m := range members {
		key := partKey(m.name)
		places[key] = i + 1
		dressing := []string{".css", ".ncx", ".opf", ".ttf", ".otf", ".woff", ".woff2", ".xpgt"}
		members[i].shown = key == "mimetype" || strings.HasPrefix(key, "meta-inf/") || slices.Contains(dressing, path.Ext(key))
	}
	text := func() (*Document, error) {
		d := &Document{Unit: "section"}
		for _, key := range b.chapters {
			chapter, err := FromText("[A chapter is missing from the file.]\n"), error(nil)
			if i := places[key] - 1; i >= 0 && members[i].shown {
				continue
			} else if i >= 0 {
				chapter, err = u.includePage(ctx, members, i, func(src string) int { return places[relativeKey(key, src)] - 1 })
			}
			if errors.Is(err, attachment.Damaged) {
				chapter = FromText("[A chapter is damaged.]\n")
			} else if err != nil {
				return nil, err
			}
			chapter.Sections[0].Blocks = slices.Insert(chapter.Sections[0].Blocks, 0, Block{Text: b.heading + "\n"})
			d.join(chapter)
			b.heading = ""
		}
		if d.Sections == nil {
			return nil, damaged("it has no chapters")
		}
		return d, nil
	}
	return contents{text, members}, nil
}

func readPackage(a *archive) (b book, _ error) {
	name := partKey(a.part("meta-inf/container.xml").tree().first("rootfile").attr("full-path"))
	root := a.part(name).tree()
	for _, field := range [][2]string{{"title", "Title"}, {"creator", "Author"}} {
		for _, n := range root.child("metadata").all(field[0]) {
			b.heading = head(b.heading+enclose("["+field[1]+": ", oneLine(n.content()), "]\n"), sectionWeight)
		}
	}
	files := map[string]string{}
	for _, item := range root.child("manifest").all("item") {
		files[item.attr("id")] = relativeKey(name, item.attr("href"))
	}
	for _, item := range root.child("spine").all("itemref") {
		b.chapters = append(b.chapters, files[item.attr("idref")])
	}
	if locks := "meta-inf/encryption.xml"; a.files[locks] != nil { // it may list only fonts
		chapters := slices.Sorted(slices.Values(b.chapters))
		for _, locked := range a.part(locks).tree().all("CipherReference") {
			if _, found := slices.BinarySearch(chapters, relativeKey("", locked.attr("URI"))); found {
				a.fail(ErrEncrypted)
			}
		}
	}
	return b, a.err
}

// relativeKey returns the key of the file that an address in another file names.
func relativeKey(from, address string) string {
	plain, _ := url.PathUnescape(address) // empty if it is badly escaped
	return partKey(path.Join(path.Dir(from), cmp.Or(plain, address)))
}
