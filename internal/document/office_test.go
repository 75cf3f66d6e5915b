package document_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/document/doctest"
)

func run(text string) string { return "<w:r><w:t>" + text + "</w:t></w:r>" }

func paragraph(properties, content string) string {
	return "<w:p><w:pPr>" + properties + "</w:pPr>" + content + "</w:p>"
}

func item(list, level int, text string) string {
	return paragraph(fmt.Sprintf(`<w:numPr><w:ilvl w:val="%d"/><w:numId w:val="%d"/></w:numPr>`, level, list), run(text))
}

func wordCell(properties, content string) string {
	return "<w:tc><w:tcPr>" + properties + "</w:tcPr>" + paragraph("", content) + "</w:tc>"
}

// word returns a document that has styles, lists, a footnote, a link and a picture to refer to.
func word(body string) doctest.Parts {
	const main = "word/document.xml"
	p := doctest.WordParts(body)
	for kind, xml := range map[string]string{
		"styles": `<w:styles><w:style w:styleId="1"><w:name w:val="heading 2"/></w:style>
			<w:style w:styleId="ring"><w:basedOn w:val="ring"/></w:style>
			<w:style w:styleId="bullet"><w:pPr><w:numPr><w:numId w:val="3"/></w:numPr></w:pPr></w:style></w:styles>`,
		"numbering": `<w:numbering><w:abstractNum w:abstractNumId="0">
			<w:lvl w:ilvl="0"><w:start w:val="4"/><w:numFmt w:val="upperRoman"/><w:lvlText w:val="%1."/></w:lvl>
			<w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="%1.%2)"/></w:lvl>
			<w:lvl w:ilvl="2"><w:start w:val="12"/><w:numFmt w:val="chineseCounting"/><w:lvlText w:val="第%3条"/></w:lvl></w:abstractNum>
			<w:abstractNum w:abstractNumId="1"><w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/></w:lvl></w:abstractNum>
			<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
			<w:num w:numId="2"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>
			<w:num w:numId="3"><w:abstractNumId w:val="1"/></w:num></w:numbering>`,
		"footnotes": `<w:footnotes><w:footnote w:id="2">` + paragraph("", run("The source.")) + `</w:footnote></w:footnotes>`,
		"comments":  `<w:comments><w:comment w:id="0" w:author="Legal">` + paragraph("", run("Why?")) + `</w:comment></w:comments>`,
		"image":     "pixels",
	} {
		p["word/"+kind] = xml
		p.Relate(main, kind, kind, kind)
	}
	p.Relate(main, "site", "hyperlink", "https://example.com/")
	return p
}

const pictureRun = `<w:r><w:drawing><wp:docPr descr="A duck"/><a:blip r:embed="image"/></w:drawing></w:r>`

var wordCases = []struct{ name, body, want string }{
	{"styles", paragraph(`<w:pStyle w:val="1"/>`, run("标题")) + paragraph(`<w:pStyle w:val="ring"/>`, run("Text")) + paragraph(`<w:pStyle w:val="bullet"/>`, run("Item")),
		"## 标题\n\nText\n\n- Item"},
	{"numbering", item(1, 0, "a") + item(1, 1, "b") + item(1, 1, "c") + item(1, 0, "d") + item(1, 1, "e") + item(2, 0, "f") + item(2, 0, "g") + item(2, 2, "h"),
		"IV. a\n   IV.a) b\n   IV.b) c\nV. d\n   V.a) e\nI. f\nII. g\n\n      第十二条 h"},
	{"merged cells", "<w:tbl><w:tr>" + wordCell(`<w:gridSpan w:val="2"/>`, run("wide")) + "</w:tr><w:tr>" + wordCell(`<w:vMerge w:val="restart"/>`, run("tall")) + wordCell("", run("1")) +
		"</w:tr><w:tr>" + wordCell("<w:vMerge/>", "") + wordCell("", pictureRun) + "</w:tr></w:tbl>",
		"| wide | wide |\n| --- | --- |\n| tall | 1 |\n| tall | [picture 1] |\n<picture 1: A duck>"},
	{"notes", paragraph("", run("Claim")+`<w:r><w:footnoteReference w:id="2"/><w:commentReference w:id="0"/></w:r>`) + paragraph("", run("Next")),
		"Claim[^2][^comment0]\n\n[^2]: The source.\n\n[^comment0]: Legal: Why?\n\nNext"},
	{"links", paragraph("", `<w:hyperlink r:id="site">`+run("one")+`</w:hyperlink><w:r><w:fldChar w:fldCharType="begin"/><w:instrText>HYPERLINK "https://example.org/"</w:instrText>`+
		`<w:fldChar w:fldCharType="separate"/><w:t>two</w:t><w:fldChar w:fldCharType="end"/></w:r>`),
		"[one](https://example.com/)[two](https://example.org/)"},
	{"tracked changes", paragraph("", run("Pay ")+"<w:del><w:r><w:delText>5</w:delText></w:r></w:del><w:ins>"+run("6")+"</w:ins>"), "Pay {-5-}{+6+}"},
	{"marks that change meaning", paragraph("", run("10")+`<w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>2</w:t></w:r>`+
		`<w:r><w:sym w:font="Symbol" w:char="F06D"/></w:r><w:r><w:rPr><w:strike/></w:rPr><w:t>no</w:t></w:r>`), "10<sup>2</sup>μ~~no~~"},
	{"a text box in two forms", paragraph("", "<w:r><mc:AlternateContent><mc:Choice><w:drawing><w:txbxContent>"+paragraph("", run("Boxed"))+
		"</w:txbxContent></w:drawing></mc:Choice><mc:Fallback><w:pict><w:txbxContent>"+paragraph("", run("Boxed"))+"</w:txbxContent></w:pict></mc:Fallback></mc:AlternateContent></w:r>"), "Boxed"},
	{"an equation", paragraph("", "<m:oMath><m:f><m:num><m:t>a+b</m:t></m:num><m:den><m:rad><m:e><m:sSup><m:e><m:t>x</m:t></m:e><m:sup><m:t>2</m:t></m:sup></m:sSup></m:e></m:rad></m:den></m:f></m:oMath>"),
		"$(a+b)/(√(x^2))$"},
	{"a picture used twice", paragraph("", pictureRun) + paragraph("", pictureRun), "<picture 1: A duck>\n[picture 1]"},
	{"nothing", "", "[The file has no text or pictures.]"},
}

func TestWordDocumentsBecomeMarkdown(t *testing.T) {
	for _, c := range wordCases {
		t.Run(c.name, func(t *testing.T) { wantText(t, word(c.body).Zip(), "", c.want) })
	}
}

func TestHeadersAreKeptUnlessTheyOnlyNumberThePages(t *testing.T) {
	p := word(paragraph("", run("Text")))
	for kind, text := range map[string]string{"header": "Confidential", "footer": "- 1 -"} {
		p["word/"+kind] = "<w:hdr>" + paragraph("", run(text)) + "</w:hdr>"
		p.Relate("word/document.xml", kind, kind, "/word/"+kind)
	}
	wantText(t, p.Zip(), "", "[Header: Confidential]\n\nText")
}

func TestALongDocumentIsDividedAtItsHeadings(t *testing.T) {
	chapter := paragraph(`<w:pStyle w:val="1"/>`, run("Chapter")) + strings.Repeat(paragraph("", run(strings.Repeat("word ", 100))), 10)
	d := convert(t, word(strings.Repeat(chapter, 3)).Zip(), "")
	if len(d.Sections) != 3 || d.Unit != "section" || !strings.HasPrefix(d.Sections[2].Blocks[0].Text, "## Chapter") {
		t.Errorf("got %d of %q", len(d.Sections), d.Unit)
	}
}

func TestAnEmbeddedPictureIsHandedOutUnchanged(t *testing.T) {
	if got := firstFigure(t, doctest.Docx("a", redPNG(t)), ""); !bytes.Equal(got, redPNG(t)) {
		t.Errorf("got %q", got)
	}
}

func shape(role, paragraphs string) string {
	return `<p:sp><p:nvSpPr><p:nvPr>` + role + `</p:nvPr></p:nvSpPr><p:txBody>` + paragraphs + `</p:txBody></p:sp>`
}

func line(text string) string { return "<a:p><a:r><a:t>" + text + "</a:t></a:r></a:p>" }

const chartXML = `<c:chartSpace><c:chart><c:title><a:t>Sales</a:t></c:title><c:plotArea><c:barChart><c:ser>
	<c:tx><c:v>North</c:v></c:tx><c:cat><c:pt idx="0"><c:v>May</c:v></c:pt><c:pt idx="1"><c:v>June</c:v></c:pt></c:cat>
	<c:val><c:pt idx="0"><c:v>4.4000000000000004</c:v></c:pt><c:pt idx="1"><c:v>7</c:v></c:pt></c:val>
	</c:ser></c:barChart></c:plotArea></c:chart></c:chartSpace>`

func TestASlideKeepsItsGroupsTablesChartsPicturesAndNotes(t *testing.T) {
	const slide = "ppt/slides/slide1.xml"
	p := doctest.SlideParts(shape(`<p:ph idx="1"/>`, line("Point")) + shape(`<p:ph type="title"/>`, line("Title")) +
		"<p:grpSp>" + shape("", line("Grouped")) + "</p:grpSp>" +
		`<p:graphicFrame><a:tbl><a:tr><a:tc>` + line("a") + `</a:tc><a:tc hMerge="1"/></a:tr></a:tbl></p:graphicFrame>` +
		`<p:graphicFrame><c:chart r:id="chart"/></p:graphicFrame><p:pic><p:cNvPr descr="Logo"/><a:blip r:embed="image"/></p:pic>`)
	for kind, xml := range map[string]string{"chart": chartXML, "image": "pixels", "notesSlide": "<p:notes>" + shape(`<p:ph type="body"/>`, line("Smile.")) + "</p:notes>"} {
		p["ppt/"+kind] = xml
		p.Relate(slide, kind, kind, "../"+kind)
	}
	wantText(t, p.Zip(), "", "[Slide 1]\n# Title\n\n- Point\n\nGrouped\n\n| a | a |\n| --- | --- |\n\n"+
		"[Chart (bar): Sales]\n\n|  | North |\n| --- | --- |\n| May | 4.4 |\n| June | 7 |\n\n\n\n<picture 1: Logo>\nNotes: Smile.")
}

func TestSlidesFollowThePresentationAndNotTheirFileNames(t *testing.T) {
	p := doctest.SlideParts(shape("", line("first file")), shape("", line("second file")))
	p["ppt/presentation.xml"] = strings.NewReplacer("slide1", "slide2", "slide2", "slide1").Replace(p["ppt/presentation.xml"])
	wantText(t, p.Zip(), "", "[Slide 1]\nsecond file\n\n[Slide 2]\nfirst file")
}

func workbook(sheets ...string) doctest.Parts {
	p := doctest.SheetParts(sheets...)
	for kind, xml := range map[string]string{
		"sharedStrings": "<sst><si><r><t>東</t></r><r><t>京</t></r><rPh><t>トウキョウ</t></rPh></si></sst>",
		"styles": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="&quot;£&quot;#,##0.00"/></numFmts>
			<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="10"/><xf numFmtId="164"/></cellXfs></styleSheet>`,
	} {
		p["xl/"+kind] = xml
		p.Relate("xl/workbook.xml", kind, kind, kind)
	}
	return p
}

const valuesRow = `<row><c t="s"><v>0</v></c><c s="1"><v>45356</v></c><c s="2"><v>0.125</v></c><c s="3"><v>1234.5</v></c>` +
	`<c><v>0.30000000000000004</v></c><c t="b"><v>1</v></c><c t="e"><v>#DIV/0!</v></c><c><f>A1+1</f></c></row>`

func TestCellsReadAsDisplayed(t *testing.T) {
	wantText(t, workbook(valuesRow, "").Zip(), "", "[Sheet 1: Sheet1]\n| row | A | B | C | D | E | F | G | H |\n"+strings.Repeat("| --- ", 9)+"|\n| 1 | 東京 | 2024-03-05 | 12.50% | £1,234.50 | 0.3 | TRUE | #DIV/0! | =A1+1 |\n"+
		"\n\n[Left out unless pages \"3\" are asked for: the formulas of sheet 1.]\n\n[Sheet 2: Sheet2]\n[This sheet is empty.]\n\n[Sheet 1: Sheet1, formulas]\nH1: =A1+1")
}

func TestANumberTakesTheSectionAndRoundingThatExcelGivesIt(t *testing.T) {
	const thousands, accounting = `[>=1000]0.0,"K";0`, `_($* #,##0.00_);_($* (#,##0.00);_($* "-"??_);_(@_)`
	for _, c := range []struct{ code, value, want string }{
		{thousands, "1500", "1.5K"},
		{thousands, "500", "500"},
		{thousands, "-5", "-5"},
		{`[<=-1000](0,"K");[<>7]0.0;"seven"`, "-2000", "(2K)"},
		{`[<=-1000](0,"K");[<>7]0.0;"seven"`, "7", "seven"},
		{accounting, "0", "$-"},
		{accounting, "-1234.5", "$(1,234.50)"},
		{"0.0;@", "-12", "-12.0"},
		{"0.00", "1.005", "1.01"},
		{"0.00", "-1.0049999999999999", "-1.01"},
		{"0.00", "1.0049", "1.00"},
		{"0.000000", "123456789.5", "123456789.500000"},
	} {
		p := workbook(`<row><c s="0"><v>` + c.value + "</v></c></row>")
		p["xl/styles"] = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode='` + strings.ReplaceAll(c.code, "<", "&lt;") +
			`'/></numFmts><cellXfs><xf numFmtId="164"/></cellXfs></styleSheet>`
		wantText(t, p.Zip(), "", "[Sheet 1: Sheet1]\n| row | A |\n| --- | --- |\n| 1 | "+c.want+" |")
	}
}

func TestASparseSheetCostsOnlyItsCells(t *testing.T) {
	const corners = `<row r="1"><c r="A1"><v>1</v></c></row><row r="1048576"><c r="XFD1048576"><v>2</v></c></row>`
	wantText(t, workbook(corners).Zip(), "", "[Sheet 1: Sheet1]\n| row | A | XFD |\n| --- | --- | --- |\n| 1 | 1 |  |\n| 1048576 |  | 2 |")

	diagonal := ""
	for i := range 120 {
		diagonal += "<row>" + strings.Repeat("<c/>", i) + "<c><v>7</v></c></row>"
	}
	if got := written(blocksOf(convert(t, workbook(diagonal).Zip(), ""))); !strings.Contains(got, "A1: 7\nB2: 7\n") {
		t.Errorf("scattered cells are not listed:\n%.200s", got)
	}
}

func TestEachPartOfALongSheetRepeatsItsHeader(t *testing.T) {
	rows := append([][]string{{"Stock report"}, {"Name", "Count"}}, slices.Repeat([][]string{{strings.Repeat("bolt ", 20), "7"}}, 200)...)
	d := convert(t, doctest.Xlsx(rows...), "")
	if got := strings.Count(written(blocksOf(d)), " | 7 |\n"); got != 200 || len(d.Sections) < 3 || d.Unit != "part" {
		t.Fatalf("got %d rows in %d of %q", got, len(d.Sections), d.Unit)
	}
	for _, s := range d.Sections[1:] {
		if !strings.HasPrefix(s.Blocks[0].Text, "[Sheet 1: Sheet1, continued]\n| row | A | B |\n| --- | --- | --- |\n| 2 | Name | Count |\n| ") {
			t.Errorf("part %d starts %.80q", s.Number, s.Blocks[0].Text)
		}
	}
}
