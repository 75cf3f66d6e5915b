package document

import "slices"

// What a workbook keeps about its cells in other parts than their sheet.

// nth returns the item at an index that a file gives, or nil.
func nth(items []*node, index string) *node {
	if i := number(index); index != "" && 0 <= i && i < len(items) {
		return items[i]
	}
	return nil
}

func struckStyles(styles *node) (struck []bool) {
	fonts := styles.child("fonts").elements()
	for _, style := range styles.child("cellXfs").elements() {
		struck = append(struck, nth(fonts, style.attr("fontId")).child("strike").isOn())
	}
	return struck
}

// cellPictures returns, for each entry in the metadata of values, the part that has
// its picture, or "". The way leads through a rich value and a list of relations.
func cellPictures(main *part) (parts []string) {
	links := main.ofKind("richValueRel")
	if links == nil {
		return nil
	}
	metadata, ids := main.ofKind("sheetMetadata").tree(), links.tree().elements()
	values, structures := main.ofKind("rdRichValue").tree().elements(), main.ofKind("rdRichValueStructure").tree().elements()
	var blocks []*node
	for _, future := range metadata.all("futureMetadata") {
		if future.attr("name") == "XLRICHVALUE" {
			blocks = future.children
		}
	}
	for _, entry := range metadata.child("valueMetadata").elements() {
		value := nth(values, nth(blocks, entry.child("rc").attr("v")).first("rvb").attr("i"))
		keys := nth(structures, value.attr("s")).elements()
		part := ""
		if at := slices.IndexFunc(keys, func(k *node) bool { return k.attr("n") == "_rvRel:LocalImageIdentifier" }); 0 <= at && at < len(value.children) {
			if r := links.byID[nth(ids, value.children[at].text).ref("id")]; !r.isURL && main.files[r.target] != nil {
				part = r.target
			}
		}
		parts = append(parts, part)
	}
	return parts
}

func people(main *part) map[string]string {
	names := map[string]string{}
	for _, person := range main.ofKind("person").tree().all("person") {
		names[person.attr("id")] = oneLine(person.attr("displayName"))
	}
	return names
}

// comments returns a sheet's threads, and its notes less the copies of threads that Excel keeps for old versions.
func (w workbook) comments(sheet *part) (lines []string) {
	add := func(ref, author, text string) {
		lines = append(lines, sheet.counted("[Comment on "+ref+enclose(" by ", author, "")+": "+oneLine(text)+"]"))
	}
	threaded := map[string]bool{}
	for _, c := range sheet.ofKind("threadedComment").tree().all("threadedComment") {
		threaded[c.attr("ref")] = true
		add(c.attr("ref"), w.people[c.attr("personId")], c.child("text").content())
	}
	for _, c := range sheet.ofKind("comments").tree().all("comment") {
		if !threaded[c.attr("ref")] {
			add(c.attr("ref"), "", c.plain())
		}
	}
	return lines
}
