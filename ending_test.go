package lendeye_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
)

// front puts a handler before the upstream, which gets the request if that returns false.
func (r *rig) front(answered func(w http.ResponseWriter, req *http.Request, body []byte) bool) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		if req.Body = io.NopCloser(bytes.NewReader(body)); !answered(w, req, body) {
			r.upstream.ServeHTTP(w, req)
		}
	}))
	r.t.Cleanup(server.Close)
	r.route(upstream, server.URL)
}

// refuseAnyWith has the upstream give a reply to each turn whose body holds some text.
func (r *rig) refuseAnyWith(text string, reply fake.Reply) {
	r.upstream.Script = func(c fake.Call) *fake.Reply {
		if c.Purpose == fake.Turn && bytes.Contains(c.Body, []byte(text)) {
			return &reply
		}
		return nil
	}
}

// twice posts a body two times, of which the second must take one call.
func (r *rig) twice(path string, w lendeye.Wire, body, fates string) fake.Call {
	r.t.Helper()
	r.post(r.t.Context(), upstream+path, w, []byte(body), nil).ok(r.t, fates)
	if x := r.post(r.t.Context(), upstream+path, w, []byte(body), nil).ok(r.t, fates); x.report.Attempts != 1 {
		r.t.Errorf("the second time took %q", x.report.Repairs)
	}
	return lastTurn(r.t, r.upstream)
}

func encoded(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

func TestBase64ThatIsAToolsWholeResultIsAPictureAndASourceFileIsLeftAlone(t *testing.T) {
	picture := fake.Noisy(40, 30, 1)
	data := encoded(picture)
	var wrapped strings.Builder
	for i := 0; i < len(data); i += 76 {
		wrapped.WriteString(data[i:min(i+76, len(data))] + "\n")
	}
	onEveryWire(t, func(t *testing.T, w lendeye.Wire) {
		r := newRig(t, fake.Model{}, vision(true))
		for _, result := range []string{
			data, wrapped.String(), base64.RawURLEncoding.EncodeToString(picture), "![shot](data:image/png;base64," + data + ")",
			`{"ok": true, "screenshot": "` + strings.ReplaceAll(data, "/", `\/`) + `"}`,
		} {
			r.send(w, fake.User(fake.Text("Look.")), fake.ToolResult("shoot", fake.Text(result))).ok(t, oneInlined)
			if call := lastTurn(t, r.upstream); len(call.Pictures) != 1 || !bytes.Equal(call.Pictures[0].Data, picture) || strings.Contains(call.Text, data[:20]) {
				t.Errorf("%.40q gave %d pictures and %.200q", result, len(call.Pictures), call.Text)
			}
		}
		source := ".logo { background: url(data:image/png;base64," + data + ") }\n" + strings.Repeat("p { margin: 0 }\n", 30)
		if x := r.send(w, fake.User(fake.Text("Read.")), fake.ToolResult("read", fake.Text(source))).ok(t, ""); !bytes.Equal(lastTurn(t, r.upstream).Body, x.sent) {
			t.Error("a source file was changed")
		}
	})
}

func TestBase64InAnyTextIsLiftedOnceTheRequestIsTooLong(t *testing.T) {
	text := "Here it is.\n\n![logo](data:image/png;base64," + encoded(fake.Noisy(80, 60, 1)) + ")\n\nAnything else?"
	onEveryWire(t, func(t *testing.T, w lendeye.Wire) {
		t.Parallel()
		for _, sees := range []bool{true, false} {
			t.Run(fmt.Sprint("sees ", sees), func(t *testing.T) {
				r := newRig(t, fake.Model{Blind: !sees, MaxPromptTokens: 2000}, vision(sees))
				report := r.twoTurns(w, fake.User(fake.Text("Draw.")), fake.Assistant(fake.Text(text)), fake.User(fake.Text("Darker.")))
				call := lastTurn(t, r.upstream)
				if wantIn(t, call.Text, "Here it is.", "Anything else?"); report.CountCut() > 0 || len(call.Pictures)+strings.Count(call.Text, "<reading ") != 1 {
					t.Errorf("%s: %s", report.Summary(), call.Text)
				}
			})
		}
	})
}

func TestAPictureWhoseDataURLIsMisspeltIsTheSamePicture(t *testing.T) {
	r, data := newRig(t, fake.Model{}, vision(true)), encoded(shot(1))
	for _, url := range []string{"data:image/png;base64,data:image/png;base64," + data, " data:image/png;base64," + data, "data:image/png;base64,b'" + data + "'"} {
		body := `{"model":"m","messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"` + url + `"}}]}]}`
		if call := r.twice("/v1/chat/completions", lendeye.Chat, body, oneInlined); !bytes.Equal(call.Pictures[0].Data, shot(1)) {
			t.Errorf("%.50s gave another picture", url)
		}
	}
}

func TestAFaultBesideAPictureIsTidiedAndThePictureStays(t *testing.T) {
	t.Parallel()
	url := "data:image/png;base64," + encoded(shot(1))
	for name, test := range map[string]struct {
		wire                       lendeye.Wire
		path, body, fault, message string
	}{
		"an empty text": {
			lendeye.Chat, "/v1/chat/completions", `"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"` + url + `"}},{"type":"text","text":""}]}]`,
			`"text":""`, "text content blocks must be non-empty",
		},
		"a value of detail": {
			lendeye.Responses, "/v1/responses", `"input":[{"role":"user","content":[{"type":"input_image","detail":"original","image_url":"` + url + `"}]}]`,
			`"original"`, "image detail has to be either 'low' or 'high'",
		},
		"any detail": {
			lendeye.Chat, "/v1/chat/completions", `"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"detail":"auto","url":"` + url + `"}}]}]`,
			`"detail"`, "image_url.detail: Extra inputs are not permitted",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, fake.Model{}, vision(true))
			r.refuseAnyWith(test.fault, refusing(400, test.message))
			r.twice(test.path, test.wire, `{"model":"m",`+test.body+`}`, oneInlined)
		})
	}
	t.Run("the order that a move makes", func(t *testing.T) {
		r := newRig(t, fake.Model{NoUserAfterTool: true, NoToolPictures: true}, vision(true))
		if got := r.twoTurns(lendeye.Chat, fake.User(fake.Text("Look.")), fake.ToolResult("shoot", fake.Image(shot(1)))).Summary(); got != oneInlined {
			t.Error(got)
		}
	})
}

func TestADeadReferenceBecomesANoteAndTheKeyIsNotBlamed(t *testing.T) {
	t.Parallel()
	const packing = `{"role":"user","content":"Write a packing list."}`
	for name, test := range map[string]struct {
		wire             lendeye.Wire
		path, body, dead string
		reply            fake.Reply
		fates            string
	}{
		"an expired file": {
			lendeye.Gemini, "/v1beta/models/m:generateContent",
			`{"contents":[{"role":"user","parts":[{"fileData":{"mimeType":"image/png","fileUri":"files/k3v9old0file"}},{"fileData":{"mimeType":"image/png","fileUri":"files/a1b2alive"}}]}]}`,
			"k3v9old0file", refusing(403, "You do not have permission to access the File k3v9old0file or it may not exist."), "inlined=1, described=0, noted=1",
		},
		"a file that is not named": {
			lendeye.Responses, "/v1/responses", `{"model":"m","input":[{"role":"user","content":[{"type":"input_image","file_id":"file-gone1234"}]},` + packing + `]}`,
			"file-gone1234", refusing(404, "File not found."), oneNoted,
		},
		"a generated picture": {
			lendeye.Responses, "/v1/responses", `{"model":"m","input":[{"role":"user","content":"Draw."},{"type":"image_generation_call","id":"ig_0a1b2c3d"},` + packing + `]}`,
			"ig_0a1b2c3d", refusing(404, "Item with id 'ig_0a1b2c3d' not found. Items are not persisted when `store` is set to false."), oneNoted,
		},
		"a URL": {
			lendeye.Chat, "/v1/chat/completions", `{"model":"m","messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":"http://127.0.0.1:1/floorplan.png"}}]}]}`,
			"floorplan.png", refusing(403, "403, message='Forbidden', url='http://127.0.0.1:1/floorplan.png'"), oneNoted,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, fake.Model{}, vision(true))
			r.refuseAnyWith(test.dead, test.reply)
			wantIn(t, r.twice(test.path, test.wire, test.body, test.fates).Text, "you were not given it")
			wantNotIn(t, r.log.String(), "endpoint failed")
		})
	}
}

func TestAnUploadedFileIsKnownByItsIDToItsUploaderAlone(t *testing.T) {
	r := newRig(t, blind, vision(false))
	var form bytes.Buffer
	fields := multipart.NewWriter(&form)
	_ = fields.WriteField("purpose", "vision")
	file, _ := fields.CreateFormFile("file", "a.png")
	_, _ = file.Write(shot(1))
	fields.Close()
	r.front(func(w http.ResponseWriter, req *http.Request, body []byte) bool {
		if upload := req.URL.Path == "/v1/files"; !upload || !bytes.Equal(body, form.Bytes()) {
			return false
		}
		fmt.Fprint(w, `{"id":"file-abc12345"}`)
		return true
	})
	if x := r.post(t.Context(), upstream+"/v1/files", lendeye.Responses, form.Bytes(), http.Header{"Content-Type": {fields.FormDataContentType()}}); x.body != `{"id":"file-abc12345"}` {
		t.Fatalf("the upload gave %d %s", x.status, x.body)
	}
	const body = `{"model":"m","input":[{"role":"user","content":[{"type":"input_image","file_id":"file-abc12345"}]}]}`
	wantIn(t, r.twice("/v1/responses", lendeye.Responses, body, oneDescribed).Text, fake.Shows(shot(1)))
	r.post(t.Context(), upstream+"/v1/responses", lendeye.Responses, []byte(body), http.Header{"Authorization": {"Bearer another-key"}}).ok(t, oneNoted)
}

func TestAFlaggedPictureIsTheUsersToHearOfAndThenANoteAndNeverAReading(t *testing.T) {
	filter := refusing(500, "input new_sensitive, messages[0]'s content[1] image is sensitive, please check your input (1026)")
	onEveryWire(t, func(t *testing.T, w lendeye.Wire) {
		r, ok := newRig(t, fake.Model{}, vision(true)), fake.Assistant(fake.Text("ok"))
		r.refuseAnyWith(encoded(shot(2)), filter)
		for range 2 {
			if x := r.send(w, showing(shot(1)), ok, showing(shot(2))); x.body != filter.Body {
				t.Fatalf("the user got %d %s", x.status, x.body)
			}
		}
		// Some clients add the next words to the message that was refused.
		merged := fake.User(fake.Text("What is this?"), fake.Image(shot(2)), fake.Text("Forget it."))
		r.send(w, showing(shot(1)), ok, merged).ok(t, "inlined=1, described=0, noted=1")
		if got := r.twoTurns(w, showing(shot(1)), ok, showing(shot(2)), ok, showing(shot(3))).Summary(); got != "inlined=2, described=0, noted=1" {
			t.Error(got)
		}
		wantIn(t, lastTurn(t, r.upstream).Text, "content filter")
		wantCalls(t, r.eye, fake.Reading, 0)
		if x := r.send(w, showing(shot(2))); x.body != filter.Body {
			t.Errorf("attached afresh, it gave %d %s", x.status, x.body)
		}
	})
}

func TestAFailureThatIsNoErrorIsARefusalAndIsNotSentAgainUnchanged(t *testing.T) {
	t.Parallel()
	const blindness = `{"error":{"message":"this model does not support image input"}}`
	for name, fail := range map[string]func(w http.ResponseWriter){
		"a reset": func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		"a compressed error": func(w http.ResponseWriter) {
			w.Header().Set("Content-Encoding", "gzip")
			z := gzip.NewWriter(w)
			fmt.Fprint(z, blindness)
			z.Close()
		},
		"a late error": func(w http.ResponseWriter) {
			fmt.Fprint(w, "\n \n")
			_ = http.NewResponseController(w).Flush()
			time.Sleep(300 * time.Millisecond)
			fmt.Fprint(w, blindness)
		},
		"an empty answer": func(w http.ResponseWriter) {
			fmt.Fprint(w, `{"choices":[{"message":{"content":""},"finish_reason":"stop"}],"usage":{"prompt_tokens":0,"completion_tokens":0}}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, fake.Model{}, vision(true))
			bodies := make(chan string, 32)
			r.front(func(w http.ResponseWriter, _ *http.Request, body []byte) bool {
				if len(body) > 60_000 {
					bodies <- string(body)
					fail(w)
				}
				return len(body) > 60_000
			})
			x := r.send(lendeye.Chat, showing(fake.Noisy(160, 140, 1)))
			wantIn(t, x.body, `"ok"`)
			if again := r.send(lendeye.Chat, showing(fake.Noisy(160, 140, 1))); again.report.Attempts != 1 {
				t.Errorf("the second time took %q", again.report.Repairs)
			}
			close(bodies)
			seen := map[string]bool{}
			for body := range bodies {
				if seen[body] {
					t.Errorf("a request was sent twice among %q", x.report.Repairs)
				}
				seen[body] = true
			}
			wantNotIn(t, r.log.String(), "endpoint failed")
		})
	}
}
