package pdfium

import (
	"iter"
	"strings"
)

// A Remark is a comment or a filled-in form field, which lie over the page's text.
type Remark struct{ Label, Text string }

func (f *File) annotations(page uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for i := range f.int("FPDFPage_GetAnnotCount", page) {
			annotation := f.call("FPDFPage_GetAnnot", page, uint64(i))
			more := yield(annotation)
			f.call("FPDFPage_CloseAnnot", annotation)
			if !more {
				return
			}
		}
	}
}

func (f *File) addRemarks(p *Page, page uint64, display matrix) {
	const link, stamp, ink, popup, file, widget = 2, 13, 15, 16, 17, 20
	for annotation := range f.annotations(page) {
		var r Remark
		kind := f.call("FPDFAnnot_GetSubtype", annotation)
		p.HasFiles = p.HasFiles || kind == file
		switch kind {
		case link, popup:
		case widget:
			r = Remark{"Field " + f.string("FPDFAnnot_GetFormFieldName", f.form, annotation), f.fieldText(annotation)}
		case stamp, ink:
			f.call("FPDFAnnot_GetRect", annotation, f.scratch)
			p.Pictures = append(p.Pictures, Picture{Box: f.resultBox(display).Overlap(p.Size)})
			fallthrough
		default:
			r = Remark{"Comment", f.string("FPDFAnnot_GetStringValue", annotation, f.key("Contents"))}
		}
		if r.Text = strings.Join(strings.Fields(r.Text), " "); r.Text != "" {
			p.Remarks = append(p.Remarks, r)
		}
	}
}

// fieldText returns what a field shows. The value of a drop-down or a list is a
// code for export, unless it was typed in.
func (f *File) fieldText(widget uint64) string {
	var chosen []string
	for i := range f.int("FPDFAnnot_GetOptionCount", f.form, widget) {
		if f.call("FPDFAnnot_IsOptionSelected", f.form, widget, uint64(i)) != 0 {
			chosen = append(chosen, f.string("FPDFAnnot_GetOptionLabel", f.form, widget, uint64(i)))
		}
	}
	if chosen != nil {
		return strings.Join(chosen, "; ")
	}
	return f.string("FPDFAnnot_GetFormFieldValue", f.form, widget)
}
