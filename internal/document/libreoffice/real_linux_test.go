package libreoffice_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"image"
	"image/png"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/lendeye/lendeye/internal/document/doctest"
	"github.com/lendeye/lendeye/internal/document/libreoffice"
)

func TestTheRealProgramConvertsAndFollowsNoLink(t *testing.T) {
	p := libreoffice.Find()
	if p == "" {
		t.Skip("LibreOffice is not installed")
	}
	if _, _, failure := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); failure != 0 {
		t.Skip("the kernel has no Landlock")
	}
	var private bytes.Buffer
	path := filepath.Join(t.TempDir(), "private.png")
	if err := errors.Join(png.Encode(&private, image.NewGray(image.Rect(0, 0, 9, 9))), os.WriteFile(path, private.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("it asked for %s", r.URL) }))
	defer server.Close()

	const space, kind = "urn:oasis:names:tc:opendocument:xmlns:", "application/vnd.oasis.opendocument.presentation"
	slides := doctest.Parts{
		"mimetype": kind,
		"META-INF/manifest.xml": `<m:manifest xmlns:m="` + space + `manifest:1.0"><m:file-entry m:full-path="/" m:media-type="` + kind + `"/>` +
			`<m:file-entry m:full-path="content.xml" m:media-type="text/xml"/></m:manifest>`,
		"content.xml": `<o:document-content xmlns:o="` + space + `office:1.0" xmlns:d="` + space + `drawing:1.0" xmlns:t="` + space + `text:1.0" ` +
			`xmlns:x="http://www.w3.org/1999/xlink"><o:body><o:presentation><d:page><d:frame><d:text-box><t:p>Hello</t:p></d:text-box></d:frame>` +
			`<d:frame><d:image x:href="file://` + path + `"/></d:frame><d:frame><d:image x:href="` + server.URL + `/a.png"/></d:frame>` +
			`</d:page></o:presentation></o:body></o:document-content>`,
	}
	out, err := p.Convert(t.Context(), slides.Zip(), libreoffice.ODP, 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	parts, err := zip.NewReader(bytes.NewReader(out), int64(len(out)))
	if err != nil {
		t.Fatal(err)
	}
	text, _ := fs.ReadFile(parts, "ppt/slides/slide1.xml")
	if pictures, _ := fs.Glob(parts, "ppt/media/*"); pictures != nil || !bytes.Contains(text, []byte("Hello")) {
		t.Errorf("got pictures %v and %s", pictures, text)
	}
}
