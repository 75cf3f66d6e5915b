package lendeye_test

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/fake"
)

func (r *rig) describe(data []byte) (id string) {
	r.t.Helper()
	r.skip(time.Second)
	got, err := r.engine.Describe(r.t.Context(), lendeye.File{Data: data})
	if err != nil {
		r.t.Fatal(err)
	}
	return got[0].ID
}

func TestTheStoreIsListedInPagesThatKeepTheirPlace(t *testing.T) {
	r := newRig(t, blind)
	var want, got []string
	for i := range 7 {
		want = slices.Insert(want, 0, r.describe(fmt.Append(nil, "note number ", i)))
	}
	r.restart()
	for search := (lendeye.Search{Limit: 3}); ; {
		found, err := r.engine.Admin().Search(t.Context(), search)
		if err != nil {
			t.Fatal(err)
		}
		for _, m := range found.Matches {
			got = append(got, m.ID)
		}
		if search.After = found.Next; search.After == "" {
			break
		}
		r.describe([]byte("a newcomer after " + found.Next))
		if _, err := r.engine.Admin().Forget(t.Context(), got[len(got)-1]); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("listed %q, want %q", got, want)
	}
}

func TestASearchFindsWordsAnywhereInTheTextThatCounts(t *testing.T) {
	r := newRig(t, blind)
	picture, corrected := r.describe(shot(1)), r.describe(shot(2))
	r.correct(r.engine.Admin(), corrected, strings.Repeat("İ ", 100)+"Ärger <b>100%</b>")
	log := r.describe([]byte("opening line\n" + strings.Repeat("an ordinary line of the log\n", 12_000) + "the disk is FULL\n"))
	for words, want := range map[string][2]string{
		"lit EVENLY": {picture, "is lit evenly"}, "äRGER <b>": {corrected, "İ Ärger <b>100%</b>"}, "full": {log, "the disk is FULL"},
		"full opening": {log, "opening line an"}, picture: {picture, fake.Shows(shot(1))[:20]}, "text/plain": {log, "opening line"}, "full ärger": {},
	} {
		found, err := r.engine.Admin().Search(t.Context(), lendeye.Search{Words: words, Limit: 5})
		var got lendeye.Match
		if len(found.Matches) > 0 {
			got = found.Matches[0]
		}
		if err != nil || found.Total != 3 || len(found.Matches) > 1 || got.ID != want[0] || !strings.Contains(got.Snippet, want[1]) {
			t.Errorf("%q found %+v, %v", words, found, err)
		}
	}
}

func TestAThumbnailIsOfAPictureOrOfADocumentsFirst(t *testing.T) {
	r := newRig(t, blind)
	for _, data := range [][]byte{fake.PNG(960, 480, 1), doctest.Docx("A report.", fake.PNG(960, 480, 2))} {
		_, thumbnail, err := r.engine.Admin().Thumbnail(t.Context(), r.describe(data))
		if size, _, _ := image.DecodeConfig(bytes.NewReader(thumbnail)); err != nil || size.Width != 320 || size.Height != 160 {
			t.Errorf("the thumbnail is %dx%d, %v", size.Width, size.Height, err)
		}
	}
}

func TestOnlyTheWiresThatAnUpstreamCanServeAreOffered(t *testing.T) {
	admin := newRig(t, blind).engine.Admin()
	for address, want := range map[string]string{
		"https://gateway.test/v1": "[chat responses messages]", "https://gateway.test/anthropic": "[messages]",
	} {
		if wires, err := admin.WiresAt(address); fmt.Sprint(wires) != want {
			t.Errorf("%s has %v, %v", address, wires, err)
		}
	}
}

// BenchmarkSearch lists 10,000 pictures with readings of 2 kB, beside loading all of them.
func BenchmarkSearch(b *testing.B) {
	engine, err := lendeye.New(lendeye.Options{Home: b.TempDir(), Offline: true, Config: lendeye.Config{Eyes: lendeye.Eyes{OCR: new(false)}},
		Readers: []lendeye.Reader{fixedReader(strings.Repeat("A window with a list of invoices, and a button. ", 42))}})
	if err != nil {
		b.Fatal(err)
	}
	defer engine.Close()
	for seed := range uint32(10_000) {
		if _, err := engine.Describe(b.Context(), lendeye.File{Data: fake.PNG(32, 32, seed)}); err != nil {
			b.Fatal(err)
		}
	}
	search := func(words string) func(context.Context) error {
		return func(ctx context.Context) error {
			_, err := engine.Admin().Search(ctx, lendeye.Search{Words: words, Limit: 24})
			return err
		}
	}
	for name, run := range map[string]func(context.Context) error{
		"a page": search(""), "no match": search("absent"),
		"all": func(ctx context.Context) error { _, err := engine.Admin().Stored(ctx, ""); return err },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if err := run(b.Context()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
