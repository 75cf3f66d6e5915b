package mcpserver_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
	"github.com/lendeye/lendeye/internal/mcpserver"
)

// A rig is the server over HTTP, where a request's path names its owner.
type rig struct {
	*testing.T
	url, workspace string
	engine         *lendeye.Engine
	eyes           *fake.Provider
	client         *mcp.ClientSession
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{T: t, workspace: t.TempDir(), eyes: new(fake.Provider)}
	e, err := lendeye.New(lendeye.Options{Home: t.TempDir(), Offline: true, Config: lendeye.Config{
		Workspace: r.workspace,
		Providers: map[string]lendeye.Provider{"p": {BaseURL: fake.Start(t, r.eyes) + "/v1", APIKey: "k"}},
		Eyes:      lendeye.Eyes{Models: []string{"p/eye"}, OCR: new(false)},
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { e.Close() })
	r.engine = e
	h := mcpserver.Handler(e, "v1")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		h.ServeHTTP(w, req.WithContext(lendeye.WithOwner(req.Context(), req.URL.Path)))
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r.as("ann", "")
}

func (r rig) as(owner, protocol string) *rig {
	r.Helper()
	var err error
	r.client, err = mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(r.Context(),
		&mcp.StreamableClientTransport{Endpoint: r.url + "/" + owner}, &mcp.ClientSessionOptions{ProtocolVersion: protocol})
	if err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { r.client.Close() })
	return &r
}

func (r *rig) write(name string, data []byte) {
	r.Helper()
	if err := os.WriteFile(filepath.Join(r.workspace, name), data, 0o600); err != nil {
		r.Fatal(err)
	}
}

type result struct {
	text     string
	pictures []*mcp.ImageContent
	report   []lendeye.Outcome
	failed   bool
}

func (r *rig) call(tool, arguments string, args ...any) (got result) {
	r.Helper()
	res, err := r.client.CallTool(r.Context(), &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(fmt.Sprintf(arguments, args...))})
	if err != nil {
		r.Fatal(err)
	}
	if res.StructuredContent != nil {
		r.Error("structured content hides the rest from some clients' models")
	}
	for _, c := range res.Content {
		switch c := c.(type) {
		case *mcp.TextContent:
			got.text += c.Text + "\n"
		case *mcp.ImageContent:
			got.pictures = append(got.pictures, c)
		}
	}
	report, _ := json.Marshal(res.Meta["lendeye/attachments"])
	if err := json.Unmarshal(report, &got.report); err != nil {
		r.Fatal(err)
	}
	got.failed = res.IsError
	return got
}

func (r *rig) want(got result, failed bool, texts ...string) {
	r.Helper()
	if got.failed != failed {
		r.Errorf("isError is %v for:\n%s", got.failed, got.text)
	}
	for _, text := range texts {
		if !strings.Contains(got.text, text) {
			r.Errorf("no %q in:\n%s", text, got.text)
		}
	}
}

func TestBothToolsAreReadOnlyAndHavePlainSchemas(t *testing.T) {
	list, err := newRig(t).client.ListTools(t.Context(), nil)
	if err != nil || len(list.Tools) != 2 {
		t.Fatal(list, err)
	}
	for _, tool := range list.Tools {
		if !tool.Annotations.ReadOnlyHint || len(tool.Description) > 1024 {
			t.Errorf("%s is not read-only, or its description is too long for some providers", tool.Name)
		}
		schema, _ := json.Marshal(tool.InputSchema)
		for _, refused := range []string{"anyOf", "oneOf", "$ref", "$schema", "additionalProperties", `"type":[`} {
			if bytes.Contains(schema, []byte(refused)) {
				t.Errorf("%s has %s in its schema", tool.Name, refused)
			}
		}
	}
}

func TestTheDescriptionPromisesAVisionModelOnlyWhileThereIsOne(t *testing.T) {
	r := newRig(t)
	for _, want := range []string{"Have a vision model look", "Neither a vision model nor OCR"} {
		list, err := r.client.ListTools(t.Context(), nil)
		if err != nil || !strings.Contains(list.Tools[1].Description, want) {
			t.Fatalf("no %q in %+v, %v", want, list.Tools[1], err)
		}
		if err := r.engine.Reconfigure(lendeye.Config{Eyes: lendeye.Eyes{OCR: new(false)}}); err != nil {
			t.Fatal(err)
		}
	}
}

func TestAPictureComesBackPreparedWithALineThatStandsAlone(t *testing.T) {
	r := newRig(t)
	r.write("wide shot.png", fake.PNG(2400, 100, 1))
	got := r.call("read_file", `{"path": "'wide shot.png'"}`)
	r.want(got, false, "wide shot.png", "2400x100", "shown at 2000x", "understand_media", got.report[0].ID)
	if len(got.pictures) != 1 || got.report[0].Fate != lendeye.Inlined {
		t.Fatalf("%+v", got)
	}
	size, format, err := image.DecodeConfig(bytes.NewReader(got.pictures[0].Data))
	if err != nil || size.Width != 2000 || got.pictures[0].MIMEType != "image/"+format {
		t.Error(size, format, err)
	}
}

func TestOtherFilesComeBackAsText(t *testing.T) {
	r := newRig(t)
	r.write("page.html", []byte("<!doctype html><h1>Plan</h1><p>你好</p>"))
	r.want(r.call("read_file", `{"path": "page.html"}`), false, "# Plan", "你好")
	r.want(r.call("understand_media", `{"source": "page.html", "question": "What plan?"}`), false, "# Plan")
}

func TestEveryBadPathGivesANoteAndAReportEntryAndNoOutsideByte(t *testing.T) {
	r := newRig(t)
	outside := filepath.Join(t.TempDir(), "outside.png")
	if err := os.WriteFile(outside, fake.PNG(77, 55, 1), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", filepath.Dir(outside))
	relative, _ := filepath.Rel(r.workspace, outside)
	for name, target := range map[string]string{"link.png": outside, "folder": filepath.Dir(outside), "loop": "loop"} {
		if err := os.Symlink(target, filepath.Join(r.workspace, name)); err != nil {
			t.Skip(err)
		}
	}
	for _, path := range []string{
		"missing.png", outside, relative, "file://" + outside, `"` + outside + `"`, "~/outside.png", "link.png",
		"folder/outside.png", "loop", ".", "a\x00b.png", strings.Repeat("n", 5000),
	} {
		quoted, _ := json.Marshal(path)
		for tool, argument := range map[string]string{"read_file": "path", "understand_media": "source"} {
			got := r.call(tool, `{%q: %s}`, argument, quoted)
			r.want(got, true, "you were not given it")
			if len(got.pictures) > 0 || strings.Contains(got.text, "77x55") || len(got.report) != 1 ||
				got.report[0].Fate != lendeye.Noted || got.report[0].Reason == "" {
				t.Errorf("%s of %.40q: %+v", tool, path, got)
			}
		}
	}
	if calls := r.eyes.Calls(fake.Reading); len(calls) > 0 {
		t.Errorf("the eyes got %d requests", len(calls))
	}
}

func TestReadFileTakesNeitherURLsNorIDs(t *testing.T) {
	r := newRig(t)
	r.write("a.png", fake.PNG(40, 30, 1))
	for _, path := range []string{r.url + "/a.png", r.call("read_file", `{"path": "a.png"}`).report[0].ID} {
		got := r.call("read_file", `{"path": %q}`, path)
		if r.want(got, true, "reads only paths", "understand_media"); got.report[0].Fate != lendeye.Noted {
			t.Errorf("%+v", got)
		}
	}
}

func TestOneOwnerCannotAskByIDAboutAnothersPicture(t *testing.T) {
	r := newRig(t)
	r.write("a.png", fake.PNG(40, 30, 1))
	id := r.call("read_file", `{"path": "a.png"}`).report[0].ID
	for _, protocol := range []string{"", "2025-11-25", "2025-06-18"} {
		r.want(r.as("ann", protocol).call("understand_media", `{"source": %q}`, id), false, "second-hand", "40x30")
		r.want(r.as("bob", protocol).call("understand_media", `{"source": %q}`, id), true, "no stored attachment has this id")
	}
}

func TestArgumentsAreTakenAsModelsSendThem(t *testing.T) {
	r := newRig(t)
	r.write("a.png", fake.PNG(600, 500, 1))
	r.write("b, c.png", fake.PNG(600, 500, 2))
	for i, c := range []struct {
		arguments       string
		pictures, width int
	}{
		{`"source": "a.png", "region": null, "pages": null, "extra": true`, 1, 600},
		{`"source": ["a.png"], "region": [], "pages": ""`, 1, 600},
		{`"source": "a.png", "region": [0, 0, 0, 0], "pages": 0`, 1, 600},
		{`"source": ["a.png", "b, c.png"], "pages": 1`, 2, 600},
		{`"source": "[\"a.png\", \"b, c.png\"]", "pages": [1, 2]`, 2, 600},
		{`"source": "a.png\r\nb, c.png\n", "pages": "all"`, 2, 600},
		{`"source": "a.png", "region": [10, 20, 400, 300]`, 1, 400},
		{`"source": "a.png", "region": [10.0, 20.5, 399.5, 3e2]`, 1, 400},
		{`"source": "a.png", "region": ["10", "20", "400", "300"]`, 1, 400},
		{`"source": "a.png", "region": "[10, 20, 400, 300]"`, 1, 400},
		{`"source": "a.png", "region": "10,20,400,300"`, 1, 400},
	} {
		r.eyes.Reset()
		r.want(r.call("understand_media", `{"question": "What is item %d?", %s}`, i, c.arguments), false, "second-hand")
		if calls := r.eyes.Calls(fake.Reading); len(calls) != 1 || len(calls[0].Pictures) != c.pictures || calls[0].Pictures[0].Width != c.width {
			t.Errorf("%s: the eyes did not get %d pictures %d wide", c.arguments, c.pictures, c.width)
		}
	}
}

func TestBadArgumentsAreErrorsThatTheModelCanFix(t *testing.T) {
	r := newRig(t)
	r.write("a.png", fake.PNG(40, 30, 1))
	r.want(r.call("read_file", `{"file": "a.png"}`), true, "path is missing")
	r.want(r.call("read_file", `{"path": ["a.png"]}`), true, "path cannot be a JSON array")
	for arguments, want := range map[string]string{
		`{}`:                                "source is missing",
		`{"source": {"path": "a.png"}}`:     "source cannot be a JSON object",
		`{"source": "a.png", "pages": "x"}`: "not a page range",
		`{"source": "a.png", "region": [1, 2, 3]}`:            "[x, y, width, height]",
		`{"source": "a.png", "region": [0.1, 0.1, 0.5, 0.5]}`: "not fractions",
		`{"source": "a.png", "region": [0, 0, 1, 1]}`:         "not fractions",
		`{"source": "a.png", "region": [5, 5, -1, 1e99]}`:     "[x, y, width, height]",
		`{"source": "a.png", "region": [500, 500, 9, 9]}`:     "40x30",
	} {
		r.want(r.call("understand_media", "%s", arguments), true, want)
	}
}
