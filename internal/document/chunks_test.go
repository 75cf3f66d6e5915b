package document_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/document"
)

func TestAnExcerptFromChunksIsThatOfTheWholeAndLoadsLittleMore(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(3, 4))
	for range 12 {
		whole := &document.Document{Unit: "sheet"}
		for n := range 1 + random.IntN(6) {
			s := document.Section{Number: n + 1}
			for range random.IntN(4) {
				line := []string{"a row of words\n", "没有换行的文字", "x"}[random.IntN(3)]
				s.Blocks = append(s.Blocks, document.Block{Text: strings.Repeat(line, random.IntN(400_000>>random.IntN(8))/len(line))})
				if random.IntN(3) == 0 {
					s.Blocks = append(s.Blocks, document.Block{Text: "a figure", Figure: "ref"})
				}
			}
			whole.Sections = append(whole.Sections, s)
		}
		index, chunks := whole.Split()
		for range 4 {
			pages, _ := document.ParsePages([]string{"", "2-", "1,3,5"}[random.IntN(3)])
			tokens, loaded := random.IntN(300_000>>random.IntN(12)), 0
			part, err := index.Load(pages, tokens, func(i int) (c document.Chunk, _ error) {
				loaded++
				encoded, _ := json.Marshal(chunks[i])
				return c, json.Unmarshal(encoded, &c)
			})
			if err != nil {
				t.Fatal(err)
			}
			got, gotErr := part.Excerpt(pages, tokens)
			want, wantErr := whole.Excerpt(pages, tokens)
			if !reflect.DeepEqual(got, want) || fmt.Sprint(gotErr) != fmt.Sprint(wantErr) {
				t.Fatalf("pages %q in %d tokens: shown %s, want %s", pages, tokens, got.Shown, want.Shown)
			}
			if pages.String() == "" && loaded > 2+tokens/16_000 {
				t.Errorf("%d tokens took %d chunks", tokens, loaded)
			}
		}
	}
}
