package picture

import "slices"

// Pages counts the pages of a TIFF, up to most.
func Pages(data []byte, most int) int { return len(tiffPages(inMemory(data), most)) }

// Page returns a copy of a TIFF that has only page n, counted from 1, or nil if there is none.
func Page(data []byte, n int) []byte {
	s := inMemory(data)
	pages := tiffPages(s, n)
	if n < 1 || len(pages) < n {
		return nil
	}
	page := slices.Clone(data)
	tiffOrder(s).PutUint32(page[4:], uint32(pages[n-1]))
	_, entries := tiffDirectory(inMemory(page))
	clear(cut(page, span{entries.end, entries.end + 4}))
	return page
}

// tiffPages returns the offsets of up to most pages' directories. Thumbnails and
// masks are not pages.
func tiffPages(s *source, most int) (pages []int) {
	const subfileTag, reducedOrMask, mostDirectories = 254, 1 | 4, 1 << 14
	order, seen := tiffOrder(s), map[int]bool{}
	for at := int(order.Uint32(s.at(4, 4))); 8 <= at && at < s.size && !seen[at] && len(pages) < most && len(seen) < mostDirectories; {
		seen[at] = true
		first := s.at(at+2, tiffEntry) // tags are in order, and this one is the lowest
		if pages == nil || order.Uint16(first) != subfileTag || order.Uint32(first[8:])&reducedOrMask == 0 {
			pages = append(pages, at)
		}
		at = int(order.Uint32(s.at(at+2+tiffEntry*int(order.Uint16(s.at(at, 2))), 4)))
	}
	return pages
}
