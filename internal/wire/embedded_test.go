package wire_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/wire"
)

var embeddedPicture = append([]byte("\x89PNG\r\n\x1a\n"), bytes.Repeat([]byte{0xfb, 0xff, 0x3e, 7}, 83)...)

func TestAnEmbeddedFileEndsWhereItsBase64Does(t *testing.T) {
	data := base64.StdEncoding.EncodeToString(embeddedPicture)
	var wrapped string
	for line := range slices.Chunk([]byte(data), 64) {
		wrapped += string(line) + `\r\n`
	}
	for name, spelling := range map[string]string{
		"plain":         data,
		"wrapped":       strings.TrimSuffix(wrapped, `\r\n`),
		"in a data URL": `data:image\/png;base64,` + data,
		"escaped twice": strings.NewReplacer("/", `\\/`, "+", `\\u002B`, "=", `\\u003d`).Replace(data),
	} {
		r, err := wire.Chat.Call().Parse([]byte(`{"messages":[{"role":"user","content":"Before\n` + spelling + `\nAfter"}]}`))
		if err != nil || len(r.Attachments) != 0 {
			t.Fatal(name, err)
		}
		if r = r.Lift(r.Embedded()); len(r.Attachments) != 1 {
			t.Fatalf("%s: %d files", name, len(r.Attachments))
		}
		got, _ := r.Attachments[0].Bytes()
		body := slices.Concat(r.Apply(wire.Patch{Edits: []wire.Edit{{Parts: []wire.Part{{Text: `"x"`}}}}})...)
		if !bytes.Equal(got, embeddedPicture) || !bytes.Contains(body, []byte(`"Before\n\"x\"\nAfter"`)) {
			t.Errorf("%s: %d bytes, and %s", name, len(got), body)
		}
	}
}

func FuzzLiftingAndTidyingLeaveJSON(f *testing.F) {
	for i, d := range dialects {
		f.Add(uint8(i), uint8(i), d.request(d.said(`a \u00e9FILE\n b FILE=\\`), strings.Replace(d.user, "PIC", "FILE", 1)))
	}
	f.Fuzz(func(t *testing.T, which, choice uint8, body string) {
		body = strings.Replace(body, "FILE", base64.RawStdEncoding.EncodeToString(embeddedPicture), 8)
		r, err := wire.Route{Wire: dialects[int(which)%len(dialects)].wire}.Parse([]byte(body))
		if err != nil || !json.Valid([]byte(body)) {
			return
		}
		r = r.Lift(r.Embedded())
		patch := wire.Patch{Flatten: choice&1 != 0, Tidy: wire.Tidy{Blanks: true, Order: true, Detail: true, NoDetail: choice&2 != 0}}
		for range r.Attachments {
			patch.Edits = append(patch.Edits, []wire.Edit{{Parts: []wire.Part{{Text: "read"}}}, {Move: true}}[choice>>2&1])
		}
		if out := slices.Concat(r.Apply(patch)...); !json.Valid(out) {
			t.Errorf("%s\ngave\n%s", body, out)
		}
	})
}
