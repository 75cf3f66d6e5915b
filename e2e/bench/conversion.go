package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"html"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/document/doctest"
)

//go:embed markitdown_times.py
var markitdownScript string

// conversion times the converters beside markitdown's, both warm and in their own process,
// and again on ten times as much.
func (b *bench) conversion() {
	heading("CPU ms to convert", "lendeye", "markitdown", "as fast", "lendeye, ten times the size", "growth")
	converter := document.NewConverter(doctest.CacheDir(), budget.New(320<<20))
	defer converter.Close()
	converting := func(in input) subject {
		return cpuOf(os.Getpid(), func() {
			must(converter.Convert(context.Background(), in.data, document.Identify(in.data, in.file)))
		})
	}
	large := b.convertibles(200)
	for i, in := range b.convertibles(20) {
		got := compare(converting(in), converting(large[i]))
		baseline, speed := "not installed", ""
		out, err := exec.Command(b.python, "-c", markitdownScript, b.file(in.file, in.data)).Output()
		var seconds float64
		if _, scanErr := fmt.Sscan(string(out), &seconds); err == nil && scanErr == nil {
			theirs := time.Duration(seconds * float64(time.Second))
			baseline, speed = ms(theirs), ratio(theirs, got[0])
		}
		row(in.name, ms(got[0]), baseline, speed, ms(got[1]), ratio(got[1], got[0]))
	}
}

// convertibles returns a file of each kind that both convert, with about n pages of text.
func (b *bench) convertibles(n int) []input {
	r, plain := newRandom(b.seed, 5), strings.NewReplacer("(", "", ")", "")
	var pages []string
	var rows [][]string
	var cells []map[string]any
	var web, csv strings.Builder
	files := doctest.Parts{}
	for i := range n {
		text := plain.Replace(prose(r, 2000))
		pages, files[fmt.Sprint(i, ".txt")] = append(pages, text), text
		cells = append(cells, map[string]any{"cell_type": "markdown", "source": []string{text}})
		fmt.Fprintf(&web, "<h2>Part %d</h2><table>", i)
		for range 50 {
			words := strings.Fields(plain.Replace(prose(r, 50)))
			rows = append(rows, words)
			fmt.Fprintf(&csv, "%s,%d\n", words[0], r.IntN(1e6))
		}
		for _, words := range rows[len(rows)-5:] {
			web.WriteString("<tr><td>" + strings.Join(words, "</td><td>") + "</td></tr>")
		}
		web.WriteString("</table><p>" + strings.ReplaceAll(text, "\n", "</p><p>") + "</p>")
	}
	return []input{
		{fmt.Sprintf("PDF, %d pages", n), "a.pdf", doctest.PDF(pages...)},
		{fmt.Sprintf("docx, %d pages", n), "a.docx", doctest.Docx(strings.Join(pages, "\n"))},
		{fmt.Sprintf("pptx, %d slides", n), "a.pptx", presentation(pages)},
		{fmt.Sprintf("xlsx, %d rows", len(rows)), "a.xlsx", workbook(rows)},
		{fmt.Sprintf("HTML, %d pages", n), "a.html", []byte("<html><body>" + web.String() + "</body></html>")},
		{fmt.Sprintf("CSV, %d rows", len(rows)), "a.csv", []byte(csv.String())},
		{fmt.Sprintf("notebook, %d cells", n), "a.ipynb", must(json.Marshal(map[string]any{"cells": cells, "nbformat": 4, "nbformat_minor": 5}))},
		{fmt.Sprintf("zip, %d texts", n), "a.zip", files.Zip()},
	}
}

// presentation declares its parts' types, which markitdown needs and lendeye does not.
func presentation(texts []string) []byte {
	const override = `<Override PartName="/ppt/%s.xml" ContentType="application/vnd.openxmlformats-officedocument.presentationml.%s+xml"/>`
	var slides []string
	var types strings.Builder
	fmt.Fprintf(&types, override, "presentation", "presentation.main")
	for i, text := range texts {
		fmt.Fprintf(&types, override, fmt.Sprint("slides/slide", i+1), "slide")
		slides = append(slides, `<p:sp><p:nvSpPr><p:cNvPr id="2" name="Text"/><p:cNvSpPr txBox="1"/><p:nvPr/></p:nvSpPr><p:spPr/><p:txBody><a:p><a:r><a:t>`+
			html.EscapeString(text)+"</a:t></a:r></a:p></p:txBody></p:sp>")
	}
	parts := doctest.SlideParts(slides...)
	parts["[Content_Types].xml"] = strings.Replace(parts["[Content_Types].xml"], "/>", ">"+types.String()+"</Types>", 1)
	return parts.Zip()
}

func workbook(rows [][]string) []byte {
	book := excelize.NewFile()
	defer book.Close()
	for i, row := range rows {
		check(book.SetSheetRow("Sheet1", fmt.Sprint("A", i+1), &row))
	}
	return must(book.WriteToBuffer()).Bytes()
}
