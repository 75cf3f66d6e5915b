package document_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/color"
	"image/png"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/document/doctest"
)

func TestPDFPagesAreLaidOutInReadingOrder(t *testing.T) {
	at := doctest.TextAt
	var across, down, left, right string
	for i := range 7 {
		l, r := fmt.Sprint("the left column runs on and on and on to its line ", i), fmt.Sprint("the right column runs on and on to its line ", i)
		across += at(50, 700-12*i, l) + at(290, 700-12*i, r)
		down += at(50, 700-12*i, l)
		left, right = left+l+"\n", right+r+"\n"
	}
	leftDown := down
	for i, line := range strings.Split(strings.TrimSpace(right), "\n") {
		down += at(290, 700-12*i, line)
	}
	sparse := at(50, 712, "Stock, as counted on the first day of the year") +
		at(50, 700, "Item") + at(150, 700, "Count") + at(250, 700, "Note") +
		at(50, 680, "Bolt") + at(250, 680, "two") + at(250, 668, "lines") +
		at(150, 650, "7") + at(250, 650, "a|b")
	const sparseText = "Stock, as counted on the first day of the year\n\n| Item | Count | Note |\n| --- | --- | --- |\n| Bolt |  | two lines |\n|  | 7 | a\\|b |\n"
	const rules = "48 670 0.5 45 re f 74 670 0.5 45 re f 120 670 0.5 45 re f\n"
	picture := redPicture(2, 2)
	// In a line, ^ starts small raised text and | ends it.
	line := func(text string) doctest.Page {
		shifts := strings.NewReplacer("^", ") Tj /F 6 Tf 4 Ts (", "|", ") Tj /F 10 Tf 0 Ts (")
		return doctest.Page{Content: shifts.Replace(at(50, 700, text))}
	}
	code := strings.ReplaceAll(at(50, 700, "if a:")+at(74, 688, "if b:")+at(98, 676, "y()")+at(50, 664, "z()"), "/F ", "/Fixed ")

	cases := []struct {
		name string
		page doctest.Page
		want string
	}{
		{"columns drawn one after the other", doctest.Page{Content: down}, left + "\n" + right},
		{"columns drawn line by line", doctest.Page{Content: across}, left + "\n" + right},
		{"a table with empty and wrapped cells", doctest.Page{Content: sparse}, sparseText},
		{"a sideways table", doctest.Page{Content: "0 1 -1 0 792 0 cm " + sparse, Entries: "/Rotate 90 /MediaBox [0 0 792 612]"}, sparseText},
		{"a table drawn column by column", doctest.Page{Content: at(50, 700, "a") + at(50, 688, "b") + at(50, 676, "c") + at(99, 700, "1") + at(99, 688, "2") + at(99, 676, "3")},
			"| a | 1 |\n| --- | --- |\n| b | 2 |\n| c | 3 |\n"},
		{"a tight table with rules", doctest.Page{Content: rules + at(50, 700, "Item") + at(77, 700, "Count") + at(50, 680, "Bolt") + at(110, 680, "7")},
			"| Item | Count |\n| --- | --- |\n| Bolt | 7 |\n"},
		{"a grid drawn as one path, with a heading over two columns", doctest.Page{Content: "45 650 150 60 re 45 690 m 195 690 l 45 670 m 195 670 l 95 650 m 95 710 l 145 650 m 145 690 l S " +
			at(50, 697, "Part") + at(100, 697, "Size") + at(50, 677, "Bolt") + at(100, 677, "M4") + at(150, 677, "M5") + at(50, 657, "Nut") + at(150, 657, "M6")},
			"| Part | Size | Size |\n| --- | --- | --- |\n| Bolt | M4 | M5 |\n| Nut |  | M6 |\n"},
		{"superscripts", line("10^6| at 80^1|, 5 m^-2|/s and 2^3|4 or 2^n-1|"), "10^6 at 80^1, 5 m^-2/s and 2^3 4 or 2^(n-1)\n"},
		{"a footnote's number", line("^12|2021 estimate"), "12 2021 estimate\n"},
		{"raised text of full size", doctest.Page{Content: "BT /F 10 Tf 50 700 Td (wa) Tj 3 Ts (vy) Tj ET"}, "wavy\n"},
		{"code", doctest.Page{Content: code}, "if a:\n    if b:\n        y()\nz()\n"},
		{"numbers aligned right", doctest.Page{Content: at(50, 700, "1000") + at(61, 688, "10")}, "1000\n10\n"},
		{"Arabic", doctest.Page{Content: "BT /Arabic 10 Tf 50 700 Td (.cba) Tj ET"}, "ابج.\n"},
		{"paragraphs drawn out of order", doctest.Page{Content: at(50, 600, "third") + at(50, 700, "first") + at(50, 650, "second")}, "first\n\nsecond\n\nthird\n"},
		{"a footer drawn before two columns", doctest.Page{Content: at(300, 40, "Footer") + down}, left + "\n" + right + "\nFooter\n"},
		{"a footer under the left column only", doctest.Page{Content: at(50, 40, "Footer") + down}, left + "\n" + right + "\nFooter\n"},
		{"part of a column drawn last", doctest.Page{Content: leftDown + at(50, 500, "End") + strings.TrimPrefix(down, leftDown) + at(50, 550, "Late")},
			left + "\nLate\n\nEnd\n\n" + right},
		{"a title drawn after two columns", doctest.Page{Content: down + at(50, 750, "Title")}, "Title\n\n" + left + "\n" + right},
		{"a small screenshot", doctest.Page{Content: at(50, 700, "Text") + "198 0 0 57 9 9 cm /Picture Do", Picture: redPicture(7, 2)}, "Text\n\n<page N (picture)>"},
		{"another in the same place", doctest.Page{Content: at(50, 700, "Text") + "198 0 0 57 9 9 cm /Picture Do", Picture: redPicture(7, 3)}, "Text\n\n<page N (picture)>"},
		{"a letterhead that is on other pages", doctest.Page{Content: at(50, 700, "Text") + "198 0 0 57 9 9 cm /Picture Do", Picture: picture}, "Text\n[Not shown: 1 small picture.]\n"},
		{"a comment", doctest.Page{Content: at(50, 700, "Text"), Entries: "/Annots [<< /Subtype /Text /Rect [0 0 9 9] /Contents (Check this) >>]"}, "Text\n[Comment: Check this]\n"},
		{"nothing", doctest.Page{}, "[This page is blank.]\n"},
		{"an icon", doctest.Page{Content: at(50, 700, "Text") + "20 0 0 20 9 9 cm /Picture Do", Picture: redPicture(1, 1)}, "Text\n[Not shown: 1 small picture.]\n"},
		{"a photograph", doctest.Page{Content: at(50, 700, "Text") + "200 0 0 200 9 9 cm /Picture Do", Picture: picture}, "Text\n\n<page N (picture)>"},
		{"a scan with a stamp", doctest.Page{Content: at(50, 700, "Text") + "612 0 0 792 0 0 cm /Picture Do", Picture: picture}, "Text\n\n<page N (scanned)>"},
		{"a bar chart", doctest.Page{Content: at(50, 700, "Text") + "50 50 60 200 re f 150 50 60 300 re f"}, "Text\n\n<page N (with figures)>"},
		{"shaded text", doctest.Page{Content: "0.9 g 40 500 500 220 re f 0 g " + at(50, 700, "Text")}, "Text\n"},
	}
	var pages []doctest.Page
	for _, c := range cases {
		pages = append(pages, c.page)
	}
	d := convert(t, doctest.DrawnPDF(pages...), "")
	for i, c := range cases {
		want := fmt.Sprintf("[Page %d]\n%s\n", i+1, strings.Replace(c.want, "page N", fmt.Sprint("page ", i+1), 1))
		if got := written(d.Sections[i].Blocks); got != want {
			t.Errorf("%s:\n%s\nwant:\n%s", c.name, got, want)
		}
	}
}

// withObjects returns a one-page PDF with more entries in its catalog and page, and more objects from number 20.
func withObjects(catalog, page string, objects ...string) []byte {
	file := doctest.DrawnPDF(doctest.Page{Content: doctest.TextAt(50, 700, "Cover"), Entries: page})
	file = bytes.Replace(file, []byte("/Catalog"), []byte("/Catalog "+catalog), 1)
	for i, object := range objects {
		at := bytes.LastIndex(file, []byte("\nxref\n"))
		file = slices.Insert(file, at, fmt.Appendf(nil, "\n%d 0 obj %s endobj", 20+i, object)...)
	}
	return file
}

func TestFormFieldsGiveTheTextThatTheyShow(t *testing.T) {
	const widget = "<< /Subtype /Widget /Rect [0 0 99 20] %s >>"
	const options = "/Opt [[(gb) (Britain)] [(fr) (France)] [(de) (Germany)]]"
	file := withObjects("/AcroForm << /Fields [20 0 R 21 0 R 22 0 R 23 0 R] >>", "/Annots [20 0 R 21 0 R 22 0 R 23 0 R]",
		fmt.Sprintf(widget, "/FT /Tx /T (City) /V (Leeds)"),
		fmt.Sprintf(widget, "/FT /Ch /Ff 131072 /T (Born) /V (fr) "+options),
		fmt.Sprintf(widget, "/FT /Ch /Ff 2097152 /T (Seen) /V [(gb) (de)] "+options),
		fmt.Sprintf(widget, "/FT /Ch /Ff 393216 /T (Typed) /V (Peru) "+options))
	wantText(t, file, "", "[Page 1]\nCover\n[Field City: Leeds]\n[Field Born: France]\n[Field Seen: Britain; Germany]\n[Field Typed: Peru]")
}

func TestAnArabicLigatureKeepsItsLettersInOrder(t *testing.T) {
	const letters = "3 beginbfchar <62> <0628> <63> <062C> <64> <06440627> endbfchar"
	file := withObjects("", "", fmt.Sprintf("<< /Length %d >> stream\n%s\nendstream", len(letters), letters))
	file = bytes.Replace(file, []byte("/Type /Font"), []byte("/Type /Font /ToUnicode 20 0 R"), 1)
	wantText(t, bytes.Replace(file, []byte("(Cover)"), []byte("(bdc)  "), 1), "", "[Page 1]\nجلاب")
}

func TestFilesInsideAPDFAreReadOrNamed(t *testing.T) {
	stream := func(text string) string {
		return fmt.Sprintf("<< /Length %d >> stream\n%s\nendstream", len(text), text)
	}
	file := withObjects("/Names << /EmbeddedFiles << /Names [(a) << /F (notes.txt) /EF << /F 20 0 R >> >> (b) << /F (gone.txt) >>] >> >>",
		"/Annots [<< /Subtype /FileAttachment /Rect [0 0 9 9] /FS << /F (pinned.txt) /EF << /F 21 0 R >> >> >>]",
		stream("from the catalog"), stream("from the page"))
	got := written(blocksOf(convert(t, file, "")))
	for _, want := range []string{"Cover", "notes.txt", "from the catalog", "pinned.txt", "from the page", `"gone.txt": not read: ` + string(attachment.Damaged)} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, got)
		}
	}
}

func TestALongPDFKeepsItsPagesInOrder(t *testing.T) {
	var texts, want []string
	for n := 1; n <= 41; n++ {
		texts, want = append(texts, fmt.Sprint("Text ", n)), append(want, fmt.Sprintf("[Page %d]\nText %[1]d", n))
	}
	wantText(t, doctest.PDF(texts...), "", strings.Join(want, "\n\n"))
}

func TestFiguresAreDrawnTheSameEveryTime(t *testing.T) {
	onTurnedPage := doctest.Page{Content: "30 0 0 20 50 300 cm /Picture Do", Picture: redPicture(2, 2), Entries: "/Rotate 90"}
	for name, file := range map[string][]byte{"a scan": doctest.ScannedPDF(redPicture(20, 30)), "a picture on a turned page": doctest.DrawnPDF(onTurnedPage)} {
		figure := firstFigure(t, file, "")
		picture, err := png.Decode(bytes.NewReader(figure))
		if err != nil {
			t.Fatal(err)
		}
		if size := picture.Bounds().Size(); size.X != 83 || size.Y != 125 || color.RGBAModel.Convert(picture.At(3, 3)) != red || color.RGBAModel.Convert(picture.At(80, 120)) != red {
			t.Errorf("%s is %v and starts with %v, want it red at 300 dots an inch", name, size, picture.At(3, 3))
		}
		if !bytes.Equal(figure, firstFigure(t, file, "")) {
			t.Errorf("%s changed", name)
		}
	}
}

func TestAHugePageIsDrawnWithBoundedPixels(t *testing.T) {
	file := doctest.DrawnPDF(doctest.Page{Content: "0 0 500 9 re f", Entries: "/MediaBox [0 0 140000 100]"})
	size, err := png.DecodeConfig(bytes.NewReader(firstFigure(t, file, "")))
	if err != nil || size.Width != 8000 || size.Height != 6 {
		t.Errorf("got %+v, %v", size, err)
	}
}

func TestAnEndedContextIsReportedAsItself(t *testing.T) {
	ctx, cancel := context.WithDeadline(t.Context(), time.Unix(0, 0))
	defer cancel()
	if _, err := converter.Convert(ctx, doctest.PDF("a"), attachment.Type{Kind: attachment.PDF}); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkPDFOf200Pages(b *testing.B) {
	page := strings.Repeat("The quick brown fox jumps over the lazy dog, and then it does so once more.\n", 55)
	file := doctest.PDF(slices.Repeat([]string{page}, 200)...)
	convert(b, doctest.PDF("warm"), "")
	for b.Loop() {
		convert(b, file, "")
	}
}
