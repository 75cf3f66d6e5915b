package document_test

import (
	"bytes"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/document/doctest"
)

func numberedLines(n int) []byte {
	var log bytes.Buffer
	for i := range n {
		fmt.Fprintf(&log, "request %d was served\n", i+1)
	}
	return log.Bytes()
}

// stored returns an excerpt, and checks that the document's chunks give the same.
func stored(t *testing.T, d *document.Document, question string, tokens int) string {
	t.Helper()
	p := document.Pages{}.Asking(question)
	index, chunks := d.Split()
	loaded, _ := index.Load(p, tokens, func(i int) (document.Chunk, error) { return chunks[i], nil })
	want, err := d.Excerpt(p, tokens)
	if got, _ := loaded.Excerpt(p, tokens); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("chunks show %q, and the whole %q (%v)", got.Shown, want.Shown, err)
	}
	return written(want.Blocks)
}

func TestALogKeepsItsHeadAndItsTailInAnyBudget(t *testing.T) {
	d := convert(t, numberedLines(20_000), "")
	for _, tokens := range []int{0, 500, 2250, 16_000} {
		got := stored(t, d, "", tokens)
		_, tail, _ := strings.Cut(got, "from line ")
		var line, first int
		_, _ = fmt.Sscanf(tail, "%d]\nrequest %d", &line, &first)
		if !strings.HasPrefix(got, "request 1 was") || !strings.HasSuffix(got, "request 20000 was served\n") || line != first || line == 0 || len(got) > 4*tokens+700 {
			t.Errorf("%d tokens give %d bytes, and the tail %.60q", tokens, len(got), tail)
		}
	}
}

func TestAQuestionGivesThePassagesThatMatchWithTheirPlaces(t *testing.T) {
	log := string(numberedLines(9000)) + "panic: OutOfMemoryError in worker\n数据库连接失败\n" + string(numberedLines(100))
	rows := [][]string{{"Part", "Count"}}
	for i := range 900 {
		rows = append(rows, []string{fmt.Sprint("bolt-", 5000+i), "7"})
	}
	text, zipped, sheet := convert(t, []byte(log), ""), convert(t, doctest.Parts{"app.log": log}.Zip(), ""), convert(t, doctest.Xlsx(rows...), "")
	for _, c := range []struct {
		in       *document.Document
		question string
		want     []string
	}{
		{text, "Which requests ran out of memory?", []string{"lines 8999-9003:]\nrequest 8999 was served\nrequest 9000 was served\npanic"}},
		{text, "为什么连接失败？", []string{"lines 9000-9004"}},
		{text, "request 777", []string{"lines 775-779"}},
		{text, "served", []string{"20 of 9100", "lines 1-21", "lines 9100-9102"}},
		{zipped, "workers", []string{`, "app.log", lines 8999-9003`}},
		{sheet, "How many of 5800?", []string{"| 1 | Part | Count |\n| 800 | bolt-5798 |"}},
		{convert(t, doctest.Pptx("Costs", "Risks"), ""), "risks", []string{"[In slide 2:]", "[The whole text follows.]", "Costs"}},
	} {
		got := stored(t, c.in, c.question, 16_000)
		if wantIn(t, got, c.want...); len(got) > 1000 {
			t.Errorf("%q gives %d bytes", c.question, len(got))
		}
	}
	wantIn(t, stored(t, text, "zebras", 500), "No passage", "request 1 was", "request 100 was")
}

func FuzzQuestions(f *testing.F) {
	f.Add("| a |\n| --- |\n| İb 中文 |\n", "İB 文 12", 3)
	f.Fuzz(func(t *testing.T, text, question string, tokens int) {
		d := document.FromText(strings.Repeat(strings.ToValidUTF8(text, ""), 200))
		d.KeepsTail = true
		stored(t, d, question, max(tokens%5000, 0))
	})
}
