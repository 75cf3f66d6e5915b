package dashboard_test

import (
	"bytes"
	"image"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/dashboard"
	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/fake"
)

func TestOnlyThePagesOwnPathsAreKeptFromTheProvider(t *testing.T) {
	for line, want := range map[string]bool{
		"GET /": true, "GET /favicon.ico": true, "DELETE /lendeye/attachments/x": true,
		"HEAD /": false, "POST /": false, "GET /v1/models": false, "GET /lendeyes": false, "GET /p/lendeye/": false,
	} {
		method, path, _ := strings.Cut(line, " ")
		if got := dashboard.Owns(httptest.NewRequest(method, path, nil)); got != want {
			t.Errorf("Owns(%s) = %t", line, got)
		}
	}
}

func TestThePageIsServedUnderAStrictPolicy(t *testing.T) {
	v := newVisitor(t)
	for path, mediaType := range map[string]string{
		"/": "text/html", "/favicon.ico": "image/svg+xml", "/lendeye/assets/page.js": "text/javascript",
		"/lendeye/assets/frame.css": "text/css", "/lendeye/health": "application/json",
	} {
		h := v.want(http.StatusOK, http.MethodGet, path).Header()
		policy := h.Get("Content-Security-Policy")
		if !strings.HasPrefix(h.Get("Content-Type"), mediaType) || !strings.HasPrefix(policy, "default-src 'none'") ||
			strings.Contains(policy, "unsafe") || h.Get("Cache-Control") != "no-store" {
			t.Errorf("%s: %v", path, h)
		}
	}
}

func TestARequestShowsThePictureAndTheTextThatTheModelGot(t *testing.T) {
	v, picture := newVisitor(t), fake.PNG(64, 64, 1)
	first, second := v.send("coder", picture), v.send("coder", picture)
	a, turns := first.Attachments[0], v.provider.Calls(fake.Turn)
	if got := turns[len(turns)-1].Text; a.Told != got || !strings.Contains(got, fake.Shows(picture)) {
		t.Errorf("the page shows %q, and the model got %q", a.Told, got)
	}
	if a.By != "main/vision" || !a.Fresh || second.Attachments[0].Fresh {
		t.Errorf("want a new reading by main/vision and then its replay: %+v, %+v", a, second.Attachments[0])
	}
	preview, _, err := image.DecodeConfig(v.want(http.StatusOK, http.MethodGet, "/lendeye/attachments/"+a.ID+"/picture").Body)
	if err != nil || preview.Width != 64 {
		t.Errorf("the preview is %+v, %v", preview, err)
	}
	if body := v.want(http.StatusOK, http.MethodGet, first.path()).Body.String(); strings.Contains(body, "callers-key") {
		t.Errorf("the key is shown: %s", body)
	}
}

func TestReadingAgainUsesTheRequestsKeyAndLeavesItsRecordAlone(t *testing.T) {
	v := newVisitor(t)
	old := v.send("coder", fake.PNG(64, 64, 1))
	v.journal.Record(lendeye.Report{Status: http.StatusOK}) // a later one, with no key
	if decode[bool](t, v.want(http.StatusOK, http.MethodPost, old.again())) || v.open(old.ID).Attachments[0].Outdated {
		t.Error("the same text is reported as a change")
	}
	v.provider.Script = func(fake.Call) *fake.Reply { return &fake.Reply{Text: fake.Report("Another look.")} }
	changed := decode[bool](t, v.want(http.StatusOK, http.MethodPost, old.again()))
	if readings := v.provider.Calls(fake.Reading); len(readings) != 3 || readings[2].Key != "callers-key" || !changed {
		t.Errorf("want a third reading that differs, with the caller's key; got %d", len(readings))
	}
	if a := v.open(old.ID).Attachments[0]; a.Told != old.Attachments[0].Told || !a.Outdated || a.Now.Told != fake.Report("Another look.") {
		t.Errorf("the request has %+v", a)
	}
}

func TestOnlyAnIDNamesAnAttachment(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("local.png", fake.PNG(64, 64, 2), 0o600); err != nil {
		t.Fatal(err)
	}
	v := newVisitor(t) // whose workspace holds that file
	id := v.send("coder", fake.PNG(64, 64, 1)).Attachments[0].ID
	v.want(http.StatusOK, http.MethodGet, "/lendeye/attachments/"+id+"/changes/"+id)
	for _, path := range []string{"local.png/boxes", "local.png/changes/" + id, id + "/changes/local.png"} {
		v.want(http.StatusNotFound, http.MethodGet, "/lendeye/attachments/"+path)
	}
}

func TestAFailuresReasonHoldsNoKeyAndGoesWithItsAttachment(t *testing.T) {
	v := newVisitor(t)
	v.provider.Script = func(fake.Call) *fake.Reply {
		return &fake.Reply{Status: http.StatusUnauthorized, Body: `{"error":{"message":"the key callers-key is revoked"}}`}
	}
	r := v.send("other", fake.PNG(64, 64, 1))
	if !strings.Contains(r.Failure, "is revoked") || strings.Contains(r.Failure, "callers-key") {
		t.Errorf("the reason is %q", r.Failure)
	}
	v.want(http.StatusNoContent, http.MethodDelete, "/lendeye/attachments/"+r.Attachments[0].ID)
	if got := v.open(r.ID).Failure; got != "" {
		t.Errorf("the reason is still %q", got)
	}
}

func TestForgettingEmptiesTheStoreAndEveryRequestOfThatAttachmentAlone(t *testing.T) {
	v, gone, kept := newVisitor(t), fake.PNG(64, 64, 1), fake.PNG(64, 64, 2)
	first, second := v.send("coder", gone), v.send("coder", gone, kept)
	path := "/lendeye/attachments/" + first.Attachments[0].ID
	v.want(http.StatusNoContent, http.MethodDelete, path)
	for _, r := range []request{first, second} {
		if a := v.open(r.ID).Attachments[0]; !a.Forgotten || a.Told != "" {
			t.Errorf("not forgotten: %+v", a)
		}
	}
	if a := v.open(second.ID).Attachments[1]; !strings.Contains(a.Told, fake.Shows(kept)) {
		t.Errorf("another was forgotten too: %+v", a)
	}
	v.want(http.StatusNotFound, http.MethodGet, path+"/picture")
	v.want(http.StatusNotFound, http.MethodDelete, path)
	if a := v.send("coder", gone).Attachments[0]; a.Forgotten || !a.Fresh {
		t.Errorf("sent again, it should be read afresh: %+v", a)
	}
}

func TestWhatWasForgottenElsewhereIsNoLongerShown(t *testing.T) {
	v := newVisitor(t)
	r := v.send("coder", fake.PNG(64, 64, 1))
	if _, err := v.engine.Admin().Forget(t.Context(), r.Attachments[0].ID); err != nil {
		t.Fatal(err)
	}
	if a := v.open(r.ID).Attachments[0]; !a.Forgotten || a.Told != "" {
		t.Errorf("not forgotten: %+v", a)
	}
}

// dropDocument has a document with one picture read, and returns its entry and the picture's id.
func (v visitor) dropDocument(picture []byte) (_ request, figure string) {
	v.t.Helper()
	v.send("coder", fake.PNG(64, 64, 9)) // whose key the eye needs
	r := v.open(decode[int64](v.t, v.do(http.MethodPost, "/lendeye/attachments", bytes.NewReader(doctest.Docx("The plan", picture)))))
	if a := r.Attachments[0]; len(a.Figures) != 1 || !strings.Contains(a.Told, fake.Shows(picture)) || a.Outdated {
		v.t.Fatalf("the document is %+v", a)
	}
	return r, r.Attachments[0].Figures[0]
}

func TestForgettingAFigureTakesItsReadingOutOfItsDocumentsRequests(t *testing.T) {
	for where, forget := range map[string]func(v visitor, id string){
		"on the page": func(v visitor, id string) {
			v.want(http.StatusNoContent, http.MethodDelete, "/lendeye/attachments/"+id)
		},
		"elsewhere": func(v visitor, id string) { _, _ = v.engine.Admin().Forget(t.Context(), id) },
	} {
		v := newVisitor(t)
		r, figure := v.dropDocument(fake.PNG(64, 64, 1))
		forget(v, figure)
		if a := v.open(r.ID).Attachments[0]; a.Told != "" || !a.TextForgotten || a.Forgotten {
			t.Errorf("forgotten %s: %+v", where, a)
		}
		v.want(http.StatusNoContent, http.MethodDelete, "/lendeye/attachments/"+r.Attachments[0].ID)
		if a := v.open(r.ID).Attachments[0]; !a.Forgotten || a.MediaType != "" {
			t.Errorf("the document itself is not forgotten: %+v", a)
		}
	}
}

func TestCorrectingAFigureOrTakingThatBackOutdatesItsDocumentsRequests(t *testing.T) {
	v, picture := newVisitor(t), fake.PNG(64, 64, 1)
	before, figure := v.dropDocument(picture)
	wantOutdated := func(r request, want bool) {
		t.Helper()
		if a := v.open(r.ID).Attachments[0]; a.Outdated != want || slices.Contains(a.ChangedFigures, figure) != want {
			t.Errorf("want outdated %t: %+v", want, a)
		}
	}
	path := "/lendeye/attachments/" + figure + "/correction"
	v.do(http.MethodPut, path, strings.NewReader("A bar chart."))
	after := request{ID: decode[int64](t, v.do(http.MethodPost, "/lendeye/attachments", bytes.NewReader(doctest.Docx("The plan", picture))))}
	wantOutdated(before, true)
	wantOutdated(after, false)
	v.want(http.StatusNoContent, http.MethodDelete, path)
	wantOutdated(before, false)
	wantOutdated(after, true)
}

func TestADroppedFileIsReadAndListed(t *testing.T) {
	v := newVisitor(t)
	got := v.open(decode[int64](t, v.do(http.MethodPost, "/lendeye/attachments?name=a%26b.txt", strings.NewReader("plain words"))))
	if a := got.Attachments[0]; got.Kind != "dropped" || a.Path != "a&b.txt" || !strings.Contains(a.Told, "plain words") {
		t.Errorf("the entry is %+v", got)
	}
	empty := v.open(decode[int64](t, v.do(http.MethodPost, "/lendeye/attachments?name=dashboard.go", nil)))
	if told := empty.Attachments[0].Told; strings.Contains(told, "package dashboard") {
		t.Errorf("a name was taken for a path: %s", told)
	}
	large := v.do(http.MethodPost, "/lendeye/attachments", bytes.NewReader(make([]byte, 64<<20+1)))
	if large.Code != http.StatusRequestEntityTooLarge || !strings.Contains(large.Body.String(), "64 MiB") {
		t.Errorf("a file past the limit got %d %s", large.Code, large.Body)
	}
}

func TestChangesFromAnotherOriginAreRefused(t *testing.T) {
	v := newVisitor(t)
	r := v.send("coder", fake.PNG(64, 64, 1))
	id, before := r.Attachments[0].ID, v.list().Version
	for path, method := range map[string]string{
		"/lendeye/attachments": http.MethodPost, "/lendeye/attachments/" + id: http.MethodDelete, r.again(): http.MethodPost,
		"/lendeye/attachments/" + id + "/correction": http.MethodPut,
	} {
		for _, header := range [][]string{{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"}, {"Origin", "http://other.test"}} {
			if w := v.do(method, path, nil, header...); w.Code != http.StatusForbidden {
				t.Errorf("%s %s with %v got %d", method, path, header, w.Code)
			}
		}
	}
	if v.list().Version != before {
		t.Error("something changed")
	}
}

func TestOneOwnerFindsNothingOfAnothers(t *testing.T) {
	first := newVisitor(t).as("first")
	r, second := first.send("coder", fake.PNG(64, 64, 1)), first.as("second")
	id := r.Attachments[0].ID
	if requests := second.list().Requests; len(requests) != 0 {
		t.Errorf("listed: %+v", requests)
	}
	second.send("other", fake.PNG(64, 64, 2))
	second.want(http.StatusNotFound, http.MethodGet, r.path())
	for _, part := range []string{"", "/picture", "/thumbnail", "/readers"} {
		second.want(http.StatusNotFound, http.MethodGet, "/lendeye/attachments/"+id+part)
	}
	second.want(http.StatusNotFound, http.MethodPost, r.again())
	second.want(http.StatusNotFound, http.MethodGet, "/lendeye/attachments/"+id+"/boxes")
	if w := second.do(http.MethodPut, "/lendeye/attachments/"+id+"/correction", strings.NewReader("mine")); w.Code != http.StatusNotFound {
		t.Errorf("a correction got %d", w.Code)
	}
	if stored := second.want(http.StatusOK, http.MethodGet, "/lendeye/attachments").Body.String(); strings.Contains(stored, id) {
		t.Errorf("listed: %s", stored)
	}
	second.want(http.StatusNotFound, http.MethodDelete, "/lendeye/attachments/"+id)
	if health := second.want(http.StatusOK, http.MethodGet, "/lendeye/health").Body.String(); strings.Contains(health, "coder") {
		t.Errorf("the other's model is named: %s", health)
	}
	if first.open(r.ID).Attachments[0].Forgotten {
		t.Error("the first owner's attachment was forgotten")
	}
}

func TestHealthGivesVerdictsWithTheirSourceAndTheEndpoints(t *testing.T) {
	v := newVisitor(t)
	v.send("coder", fake.PNG(64, 64, 1))
	v.page = dashboard.Handler(v.engine, new(dashboard.Journal), "") // as after a restart
	got := decode[struct {
		Verdicts  []lendeye.Target
		Providers []lendeye.ProviderStatus
		StoreUp   bool `json:"store_up"`
	}](t, v.want(http.StatusOK, http.MethodGet, "/lendeye/health"))
	if first := got.Verdicts[0]; first.Model != "coder" || first.Verdict != lendeye.Blind || first.Source != "proof" {
		t.Errorf("the verdicts are %+v", got.Verdicts)
	}
	if len(got.Providers) != 1 || len(got.Providers[0].Endpoints) != 1 || !got.StoreUp {
		t.Errorf("the health is %+v", got)
	}
}

func TestOneOwnersUnknownVerdictIsNotSettledByAnothersProof(t *testing.T) {
	v := newVisitor(t)
	v.journal.Record(lendeye.Report{Owner: "second", Provider: "main", Model: "coder", Verdict: lendeye.Unknown})
	v.as("first").send("coder", fake.PNG(64, 64, 1))
	got := decode[struct{ Verdicts []lendeye.Target }](t, v.as("second").want(http.StatusOK, http.MethodGet, "/lendeye/health"))
	if len(got.Verdicts) != 1 || got.Verdicts[0].Verdict != lendeye.Unknown {
		t.Errorf("the verdicts are %+v", got.Verdicts)
	}
}

func TestADroppedFileIsReadByTheEyesOfItsOwnersLatestSuccess(t *testing.T) {
	v := newVisitor(t)
	drop := func(v visitor, seed uint32) request {
		return v.open(decode[int64](t, v.do(http.MethodPost, "/lendeye/attachments", bytes.NewReader(fake.PNG(64, 64, seed)))))
	}
	v.send("coder", fake.PNG(64, 64, 9))
	v.journal.Record(lendeye.Report{Status: http.StatusUnauthorized})
	for seed := range uint32(2) {
		got := drop(v, seed)
		v.want(http.StatusOK, http.MethodPost, got.again())
		if got.Attachments[0].By != "main/vision" {
			t.Errorf("it was read as %+v", got)
		}
	}
	if got := drop(v.as("second"), 3).Attachments[0]; got.Fate != lendeye.Noted {
		t.Errorf("another owner's file was read with the first one's key: %+v", got)
	}
}
