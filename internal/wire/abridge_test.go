package wire_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/wire"
)

func TestAnAbridgedRequestOnceRestoredIsTheWholeOne(t *testing.T) {
	large, small := fake.Image(fake.Noisy(160, 160, 1)), fake.Image(fake.PNG(8, 8, 1))
	for _, w := range wire.Names() {
		path, body := fake.Request(string(w), "m", fake.User(large, small), fake.ToolResult("shot", fake.Image(fake.Noisy(161, 160, 2))), fake.User(large))
		route, _ := wire.Detect(path)
		parse := func(body []byte) *wire.Request {
			r, err := route.Parse(body)
			if err != nil {
				t.Fatal(err)
			}
			return r
		}
		whole := parse(body)
		short := whole.Abridge()
		restored := parse(short.Body)
		if len(short.Body) > len(body)/10 || !short.Restore(restored) || restored.Size != len(body) {
			t.Fatalf("%s: %d bytes became %d, and then %d", w, len(body), len(short.Body), restored.Size)
		}
		for i, a := range restored.Attachments {
			if want := whole.Attachments[i]; a.Offset != want.Offset || a.Size != want.Size || a.Irregular || !bytes.Equal(a.Base64, want.Base64) {
				t.Errorf("%s: attachment %d is at %d+%d, want %d+%d", w, i, a.Offset, a.Size, want.Offset, want.Size)
			}
		}
		for _, patch := range []wire.Patch{{}, {Edits: []wire.Edit{{Parts: []wire.Part{{Text: "gone"}}}, {}, {Move: true}, {}}}} {
			if !bytes.Equal(slices.Concat(restored.Apply(patch)...), slices.Concat(whole.Apply(patch)...)) {
				t.Errorf("%s: %+v gives another body", w, patch)
			}
		}

		asText := fmt.Appendf(nil, `{"model":%q}`, short.Body)
		if short.Restore(parse(asText)) {
			t.Errorf("%s: a payload that has become text passes for restored", w)
		}
	}
}
