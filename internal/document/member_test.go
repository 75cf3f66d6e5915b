package document_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"image/color"
	"image/png"
	"strings"
	"testing"

	"golang.org/x/text/encoding/simplifiedchinese"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/wording"
)

// tarred takes names and contents in turn.
func tarred(files ...string) []byte {
	var file bytes.Buffer
	w := tar.NewWriter(&file)
	for i := 0; i < len(files); i += 2 {
		_ = w.WriteHeader(&tar.Header{Name: files[i], Size: int64(len(files[i+1]))})
		_, _ = w.Write([]byte(files[i+1]))
	}
	_ = w.Close()
	return file.Bytes()
}

func gzipped(data []byte) []byte {
	var file bytes.Buffer
	w := gzip.NewWriter(&file)
	_, _ = w.Write(data)
	_ = w.Close()
	return file.Bytes()
}

func wantRedFigure(t *testing.T, data []byte, name string) {
	t.Helper()
	if got := firstFigure(t, data, name); !bytes.Equal(got, redPNG(t)) {
		t.Errorf("%s: the figure is %.40q", name, got)
	}
}

func TestAnArchiveIsAListingAndThenItsFilesShortestFirst(t *testing.T) {
	files := []string{"a.log", strings.Repeat("a line\n", 1200), "b.bin", "\x00\x07\x91\xFE", "c.png", string(redPNG(t)), "d/e.txt", "short\n"}
	zipped := doctest.Parts{"d/": ""}
	for i := 0; i < len(files); i += 2 {
		zipped[files[i]] = files[i+1]
	}
	for name, data := range map[string][]byte{"zip": zipped.Zip(), "tar": tarred(files...), "tar.gz": gzipped(tarred(files...))} {
		d := convert(t, data, "")
		wantIn(t, written(excerpt(t, d, "", 2000).Blocks), "[4 files inside]\n- \"a.log\" (text file, 8.4 kB): pages \"4-5\"\n- \"b.bin\" (binary file, 4 B): not read: ",
			"pages \"2\"\n\n[File \"d/e.txt\"]\nshort\n<c.png>")
		wantIn(t, written(excerpt(t, d, "5", 2000).Blocks), "[File \"a.log\", continued]\na line\n")
		wantRedFigure(t, data, name)
	}
}

func TestFilesInsideFilesKeepTheirPagesAndPictures(t *testing.T) {
	inner := doctest.Parts{"plan.docx": string(doctest.Docx("The plan", redPNG(t)))}.Zip()
	data := gzipped(tarred("inner.zip", string(inner)))
	wantIn(t, textOf(t, data, ""), `"inner.zip" (ZIP archive, `, `: pages "2-3"`, `: pages "3"`, "[File \"plan.docx\" in \"inner.zip\"]\nThe plan")
	wantRedFigure(t, data, "")
}

func TestAnArchivesNamesAreDecoded(t *testing.T) {
	wantIn(t, textOf(t, doctest.Parts{saved(t, simplifiedchinese.GBK, inChinese): "a"}.Zip(), ""), inChinese)
}

func TestWhatCannotBeReadInAnArchiveIsNamedInItsPlace(t *testing.T) {
	nested := []byte("deep")
	for range 5 {
		nested = doctest.Parts{"in": string(nested)}.Zip()
	}
	files := doctest.Parts{"a.docx": string(doctest.Docx("a")[:400]), "b.zip": string(nested), "c.txt": "fine", "d.xlsx": string(doctest.EncryptedOffice()), "z.log": "a"}
	wantIn(t, textOf(t, declaring(65<<20, files.Zip()), ""), "fine",
		string(attachment.Damaged), string(wording.NestedTooDeep), string(attachment.Encrypted), string(attachment.TooManyBytes))
	wantIn(t, textOf(t, tarred("a.txt", "whole", "b.txt", strings.Repeat("b", 2000))[:2000], ""), "whole", "not read: the file is damaged")
}

func TestAContainerPastALimitIsRefusedBeforeItIsUnpacked(t *testing.T) {
	const mail = "From: a@example.com\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n"
	large := doctest.Parts{}
	for i := range 5 {
		large[fmt.Sprint(i)] = "a"
	}
	overstated := large.Zip()
	for rest := overstated; bytes.Contains(rest, []byte("PK\x01\x02")); rest = rest[:bytes.LastIndex(rest, []byte("PK\x01\x02"))] {
		declaring(60<<20, rest)
	}
	deep := mail + "--b\n"
	for i := range 40 {
		deep += fmt.Sprintf("Content-Type: multipart/mixed; boundary=%dx\n\n--%[1]dx\n", i)
	}
	for name, c := range map[string]struct {
		data string
		want error
	}{
		"large.zip":   {string(overstated), wording.TooMuchUnpacked},
		"many.tar":    {strings.Repeat(string(tarred("a", "")[:512]), 10_001), wording.TooManyMembers},
		"deep.eml":    {deep, wording.TooIntricateMail},
		"headers.eml": {mail + "--b\n" + strings.Repeat("a: "+strings.Repeat("b", 60)+"\n", 5000), wording.TooIntricateMail},
		"short.gz":    {string(gzipped([]byte(inChinese))[:30]), document.ErrDamaged},
	} {
		if _, err := converter.Convert(t.Context(), []byte(c.data), document.Identify([]byte(c.data), name)); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestACompressedLogReadsAsTheLogDoes(t *testing.T) {
	log := numberedLines(2000)
	if got, want := excerpt(t, convert(t, gzipped(log), ""), "", 500), excerpt(t, convert(t, log, ""), "", 500); written(got.Blocks) != written(want.Blocks) {
		t.Errorf("got %s", written(got.Blocks))
	}
}

func TestALogInAnArchiveKeepsItsTailWhenStoredToo(t *testing.T) {
	d := convert(t, doctest.Parts{"app.log": string(numberedLines(40_000)) + "FATAL\n", "a.xlsx": string(doctest.Xlsx([]string{"cell"}))}.Zip(), "")
	index, chunks := d.Split()
	for _, tokens := range []int{500, 16_000, 100_000} {
		loaded, err := index.Load(document.Pages{}, tokens, func(i int) (document.Chunk, error) { return chunks[i], nil })
		if err != nil {
			t.Fatal(err)
		}
		got := written(excerpt(t, loaded, "", tokens).Blocks)
		if wantIn(t, got, "[2 files inside]", "cell", "Skipping to the end", "FATAL\n"); got != written(excerpt(t, d, "", tokens).Blocks) {
			t.Errorf("in %d tokens, the stored document reads otherwise", tokens)
		}
	}
}

func sampleMail(t testing.TB) []byte {
	gbk := func(text string) string {
		return base64.StdEncoding.EncodeToString([]byte(saved(t, simplifiedchinese.GBK, text)))
	}
	return []byte(strings.ReplaceAll(`Received: from relay
From: Ann <ann@example.com>
Subject: =?gb2312?B?`+gbk("报告")+`?=
MIME-Version: 1.0
Content-Type: multipart/mixed; boundary=outer

--outer
Content-Type: multipart/alternative; boundary=inner

--inner
Content-Type: text/plain

The plain twin
--inner
Content-Type: text/html; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

<p>Caf=E9 <b>open</b><p><img src=3D"cid:logo" alt=3D"Logo">
--inner--
--outer
Content-Type: image/png
Content-ID: <logo>
Content-Transfer-Encoding: base64

`+base64.StdEncoding.EncodeToString(redPNG(t))+`
--outer
Content-Type: text/csv; charset=gbk; name="=?gb2312?B?`+gbk("表")+`?="
Content-Transfer-Encoding: base64

`+gbk("东,1")+`
--outer
Content-Type: message/rfc822

From: bob@example.com
Subject: Earlier

Forwarded words
--outer--
`, "\n", "\r\n"))
}

func TestAMailIsItsHeadersBodyAndAttachments(t *testing.T) {
	got := textOf(t, sampleMail(t), "")
	wantIn(t, got, "From: Ann <ann@example.com>\nSubject: 报告\n\nCafé **open**\n", "<picture 1: Logo>", `pages "2" are asked for: the mail's other headers`,
		"[2 files inside]", "[File \"表\"]\n东,1", `"message.eml" (mail`, "Subject: Earlier\n\nForwarded words")
	if strings.Contains(got, "twin") || strings.Contains(got, "relay") {
		t.Errorf("got %s", got)
	}
	wantIn(t, written(excerpt(t, convert(t, sampleMail(t), ""), "2", 100).Blocks), "Received: from relay")
	wantRedFigure(t, sampleMail(t), "")
	wantIn(t, textOf(t, sampleMail(t)[:bytes.Index(sampleMail(t), []byte("iVBOR"))+10], ""), "Café", "not read: the file is damaged")
}

func TestAMailsPlainTextIsGivenIfItsHTMLHasNoWords(t *testing.T) {
	mail := func(html string) []byte {
		return []byte("From: ann@example.com\nMIME-Version: 1.0\nContent-Type: multipart/alternative; boundary=b\n\n" +
			"--b\nContent-Type: text/plain\n\nThe code is 4471\n--b\nContent-Type: text/html\n\n" + html + "\n--b--\n")
	}
	inline := `<img src="data:image/png;base64,` + base64.StdEncoding.EncodeToString(redPNG(t)) + `">`
	for _, html := range []string{
		"", "<html><body>&nbsp;<hr></body></html>", "<title>News</title><script>show()</script>", inline,
		`<a href="https://example.com/offer"><img src="https://example.com/a.png" alt="Banner"></a>`, strings.Repeat("<div>", 600),
	} {
		if got := textOf(t, mail(html), ""); !strings.Contains(got, "The code is 4471") || strings.Contains(got, "no text") {
			t.Errorf("%.50s gave %s", html, got)
		}
	}
	wantRedFigure(t, mail(inline), "")
}

func sampleMailbox(t testing.TB) []byte {
	return []byte("From ann@example.com Mon Jan  5 09:30:00 2026\r\n" + string(sampleMail(t)) +
		"\r\nFrom - Tue Jan  6 10:00:00 2026\nSubject: Second\n\nFrom here on\nNote: one message\n\nFrom \nSubject: Third\n\nLast words")
}

func TestEachMessageOfAMailboxIsAFileInIt(t *testing.T) {
	for _, name := range []string{"inbox.eml", "inbox.mbox"} {
		wantIn(t, textOf(t, sampleMailbox(t), name), "[3 files inside]", "Café **open**",
			"Subject: Second\n\nFrom here on\nNote: one message", "[File \"message 3.eml\"]\nSubject: Third\n\nLast words")
		wantRedFigure(t, sampleMailbox(t), name)
	}
}

func sampleNotebook(t testing.TB) []byte {
	return []byte(`{"cells": [{"cell_type": "markdown", "source": ["# Sales\n", "By month"]},
		{"cell_type": "code", "source": "plot()", "outputs": [{"text": ["done\n"]},
			{"data": {"text/plain": "<Figure>", "image/png": "` + base64.StdEncoding.EncodeToString(redPNG(t)) + `\n"}},
			{"data": {"text/plain": "a b", "text/html": ["<table><tr><th>a<tr><td>1</table>"]}},
			{"data": {"text/plain": "Map", "application/geo+json": {"a": 1}}},
			{"ename": "KeyError", "traceback": ["\u001b[31mKeyError\u001b[0m: 'x'"]}]}],
		"metadata": {"language_info": {"name": "python"}}, "nbformat": 4}`)
}

func TestANotebookIsItsCellsAndTheirOutputs(t *testing.T) {
	wantIn(t, textOf(t, sampleNotebook(t), ""), "[Cell 1]\n# Sales\nBy month\n\n[Cell 2]\n```python\nplot()\n```\n\nOutput:\n```\ndone\n```",
		"<picture 1>", "| a |\n| --- |\n| 1 |", "Map\n```\n[Not shown: its form as application/geo+json.]", "KeyError: 'x'")
	wantRedFigure(t, sampleNotebook(t), "")
	wantText(t, []byte(`{"cells": [<<<<<<< HEAD`), "conflict.ipynb", `{"cells": [<<<<<<< HEAD`)
}

func sampleBook(t testing.TB, opf string) doctest.Parts {
	return doctest.Parts{
		"mimetype": "application/epub+zip", "META-INF/container.xml": `<container><rootfile full-path="OPS/book.opf"/></container>`,
		"OPS/book.opf": opf, "OPS/style.css": "p{}", "OPS/art/a b.png": string(redPNG(t)), "OPS/a.xhtml": "<p>The end",
		"OPS/text/z.xhtml": `<html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head><body><h1>The start</h1><img src="../art/a%20b.png"/></body></html>`,
	}
}

const bookPackage = `<package><metadata><dc:title>Tides</dc:title></metadata><manifest><item id="a" href="a.xhtml"/><item id="z" href="text/z.xhtml"/></manifest>
	<spine><itemref idref="z"/><itemref idref="lost"/><itemref idref="a"/></spine></package>`

func TestABookFollowsItsSpineWithItsPicturesInPlace(t *testing.T) {
	book := sampleBook(t, bookPackage)
	wantText(t, book.Zip(), "", "[Title: Tides]\n\n# The start\n\n\n<picture 1>\n\n[A chapter is missing from the file.]\n\nThe end")
	wantRedFigure(t, book.Zip(), "")

	book["META-INF/encryption.xml"] = `<encryption><CipherReference URI="OPS/a.xhtml"/></encryption>`
	if _, err := converter.Convert(t.Context(), book.Zip(), document.Identify(book.Zip(), "")); !errors.Is(err, document.ErrEncrypted) {
		t.Errorf("a locked book gave %v", err)
	}
}

func TestEachPageOfATIFFIsAFigure(t *testing.T) {
	data := doctest.Parts{"fax.tif": string(doctest.TIFF(8, 10, 20, 30))}.Zip()
	var shades []uint8
	for _, b := range blocksOf(convert(t, data, "")) {
		if b.Figure == "" {
			continue
		}
		file, err := converter.Figure(t.Context(), data, document.Identify(data, ""), b.Figure)
		if err != nil {
			t.Fatal(err)
		}
		page, _ := png.Decode(bytes.NewReader(file))
		shades = append(shades, color.GrayModel.Convert(page.At(1, 1)).(color.Gray).Y)
	}
	if !bytes.Equal(shades, []byte{10, 20, 30}) {
		t.Errorf("the pages' shades are %v", shades)
	}
}

func FuzzContainers(f *testing.F) {
	for _, seed := range [][]byte{sampleMail(f), sampleMailbox(f), sampleNotebook(f), []byte(bookPackage), doctest.TIFF(2, 1, 2), tarred("a", "b"), gzipped([]byte("a"))} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, kind := range []attachment.Kind{attachment.Mail, attachment.Notebook, attachment.Scan} {
			wantSoundConversion(t, data, kind)
		}
		wantSoundConversion(t, sampleBook(t, string(data)).Zip(), attachment.Book)
		if document.Identify(data, "").Kind == attachment.Archive {
			wantSoundConversion(t, doctest.Parts{"a": string(data)}.Zip(), attachment.Archive)
		}
	})
}
