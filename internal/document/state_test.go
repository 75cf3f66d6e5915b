package document_test

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/document/doctest"
)

const firstSheet = "xl/worksheets/sheet1.xml"

func TestHiddenAndStruckTextIsMarked(t *testing.T) {
	styled := func(properties, text string) string {
		return "<w:r><w:rPr>" + properties + "</w:rPr><w:t>" + text + "</w:t></w:r>"
	}
	letter := word(paragraph("", run("Pay ")+styled("<w:vanish/>", "no")+styled(`<w:rStyle w:val="secret"/>`, "thing")+styled("<w:dstrike/>", "5")) +
		paragraph(`<w:pStyle w:val="secret"/>`, run("Draft")+styled(`<w:vanish w:val="0"/>`, "Final")))
	letter["word/styles"] = `<w:styles><w:style w:styleId="secret"><w:rPr><w:vanish/></w:rPr></w:style></w:styles>`
	wantText(t, letter.Zip(), "", "Pay [hidden: nothing]~~5~~\n\n[hidden: Draft]Final")

	slide := doctest.SlideParts(shape("", `<a:p><a:r><a:rPr strike="sngStrike"/><a:t>May</a:t></a:r><a:r><a:rPr strike="noStrike"/><a:t>June</a:t></a:r></a:p>`) +
		`<p:sp><p:cNvPr hidden="1"/><p:txBody>` + line("Spare") + `</p:txBody></p:sp>`)
	wantText(t, slide.Zip(), "", "[Slide 1]\n~~May~~June\n\n[The next shape is hidden.]\n\nSpare")

	book := workbook(`<row><c t="s"><v>0</v></c><c s="1"><v>9</v></c></row><row r="4" hidden="1"><c><v>3</v></c></row>`)
	book[firstSheet] = strings.Replace(book[firstSheet], "<sheetData>", `<cols><col min="2" max="9" hidden="1"/></cols><sheetData>`, 1)
	book["xl/sharedStrings"] = "<sst><si><r><rPr><strike/></rPr><t>320</t></r><r><t> 350</t></r></si></sst>"
	book["xl/styles"] = `<styleSheet><fonts><font/><font><strike/></font></fonts><cellXfs><xf fontId="0"/><xf fontId="1"/></cellXfs></styleSheet>`
	wantText(t, book.Zip(), "", "[Sheet 1: Sheet1]\n| row | A | B (hidden) |\n| --- | --- | --- |\n| 1 | ~~320~~ 350 | ~~9~~ |\n| 4 (hidden) | 3 |  |")
}

func TestWhatAPageHidesIsMarkedAndComesLastIfItIsLong(t *testing.T) {
	long := strings.Repeat("fact ", 200)
	wantText(t, []byte(`<div style="DISPLAY: none">`+long+`</div><p>Price <span hidden>old</span><table><tr><td>a<tr hidden><td>b</table>`), "a.html",
		"[Hidden text from here is at the end.]\n\nPrice [hidden: old]\n\n| a |\n| --- |\n| [hidden: b] |\n\n[hidden: "+long+"]")
}

func TestAddressesThatWouldCrowdAPageAreGivenOnRequest(t *testing.T) {
	page := ""
	for i := range 100 {
		page += fmt.Sprintf(`<a href="https://example.com/topics/%d">topic %[1]d</a> `, i)
	}
	got := textOf(t, []byte(page), "a.html")
	if wantIn(t, got, "topic 0 topic 1", `pages "2"`); strings.Contains(got, "example.com") {
		t.Errorf("got %s", got)
	}
	wantIn(t, written(excerpt(t, convert(t, []byte(page), "a.html"), "2", 9999).Blocks), "topic 99: https://example.com/topics/99\n")
}

func TestACroppedPictureIsCropped(t *testing.T) {
	for _, drawing := range []string{
		`<w:drawing><pic:blipFill><a:blip r:embed="image"/><a:srcRect l="25000" r="25000" b="25%" t="-9"/></pic:blipFill></w:drawing>`,
		`<w:pict><v:imagedata r:id="image" cropleft=".5" cropbottom="16384f"/></w:pict>`,
	} {
		p := word(paragraph("", "<w:r>"+drawing+"</w:r>"))
		p["word/image"] = string(redPNG(t))
		if got, err := png.DecodeConfig(bytes.NewReader(firstFigure(t, p.Zip(), ""))); err != nil || image.Pt(got.Width, got.Height) != image.Pt(2, 3) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestAnEmbeddedFileIsReadOrNamed(t *testing.T) {
	p := doctest.SlideParts(`<p:graphicFrame><p:oleObj r:id="book.xlsx" progId="Excel.Sheet.12"/></p:graphicFrame>` +
		`<p:graphicFrame><p:oleObj r:id="old.bin" progId="MSGraph.Chart.8"/></p:graphicFrame>`)
	for name, data := range map[string][]byte{"book.xlsx": doctest.Xlsx([]string{"Bolts"}), "old.bin": nil} {
		p["ppt/embeddings/"+name] = string(data)
		p.Relate("ppt/slides/slide1.xml", name, "package", "../embeddings/"+name)
	}
	wantIn(t, textOf(t, p.Zip(), ""), `Excel.Sheet.12, listed after the text as "book.xlsx"]`, "[Not shown: an embedded object: MSGraph.Chart.8]", "| 1 | Bolts |")
}

func TestADurationIsTheSameInA1904Workbook(t *testing.T) {
	p := workbook(`<row><c s="0"><v>1.5</v></c><c s="1"><v>40000</v></c></row>`)
	p["xl/workbook.xml"] = strings.Replace(p["xl/workbook.xml"], "<sheets>", `<workbookPr date1904="1"/><sheets>`, 1)
	p["xl/styles"] = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[hh]:mm"/></numFmts><cellXfs><xf numFmtId="164"/><xf numFmtId="14"/></cellXfs></styleSheet>`
	wantIn(t, textOf(t, p.Zip(), ""), "| 1 | 36:00 | 2013-07-07 |")
}

func TestFormulasAreGivenOnRequest(t *testing.T) {
	p := workbook(`<row><c><f t="shared" ref="A1:A2" si="0">B1*2</f><v>4</v></c></row><row><c><f t="shared" si="0"/><v>6</v></c></row>`)
	if got := textOf(t, p.Zip(), ""); strings.Contains(got, "B1*2") || !strings.Contains(got, `pages "2"`) {
		t.Errorf("got %s", got)
	}
	wantIn(t, written(excerpt(t, convert(t, p.Zip(), ""), "2", 100).Blocks), "A1: =B1*2 (filled through A1:A2)\n")
}

func TestASheetKeepsItsThreadsAndThePicturesInItsCells(t *testing.T) {
	p := workbook(`<row><c t="e" vm="1"><v>#VALUE!</v></c></row>`)
	for kind, xml := range map[string]string{
		"person":               `<l><person id="1" displayName="Ann"/></l>`,
		"sheetMetadata":        `<m><futureMetadata name="XLRICHVALUE"><bk><rvb i="0"/></bk></futureMetadata><valueMetadata><bk><rc v="0"/></bk></valueMetadata></m>`,
		"rdRichValue":          `<l><rv s="0"><v>5</v><v>0</v></rv></l>`,
		"rdRichValueStructure": `<l><s><k n="CalcOrigin"/><k n="_rvRel:LocalImageIdentifier"/></s></l>`,
		"richValueRel":         `<l><rel r:id="image"/></l>`,
		"image":                string(redPNG(t)),
		"threadedComment":      `<l><threadedComment ref="A1" personId="1"><text>Too low</text></threadedComment></l>`,
		"comments":             `<l><comment ref="A1"><t>Boilerplate</t></comment><comment ref="B2"><t>A note</t></comment></l>`,
	} {
		p["xl/"+kind] = xml
		for _, from := range []string{"xl/workbook.xml", firstSheet, "xl/richValueRel"} {
			p.Relate(from, kind, kind, "/xl/"+kind)
		}
	}
	wantIn(t, textOf(t, p.Zip(), ""), "| 1 | [picture 1] |\n\n<picture 1>\n[Comment on A1 by Ann: Too low]\n\n[Comment on B2: A note]")
	wantRedFigure(t, p.Zip(), "")
}
