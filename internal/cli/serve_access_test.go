package cli_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/fake"
)

const serveTokens = `access_tokens = ["token-of-the-first", "token-of-the-second"]`

func serveToolCall(tool, argument, value string) []byte {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":{%q:%q}}}`, tool, argument, value)
}

func TestServeGuardsThePageMCPAndMetricsWithItsTokens(t *testing.T) {
	_, settings := serveProvider(t)
	newHome(t, serveTokens+settings)
	url, _, _ := serve(t)
	for _, line := range []string{"GET /lendeye/requests", "GET /lendeye/health", "GET /metrics", "POST /mcp"} {
		method, path, _ := strings.Cut(line, " ")
		for token, want := range map[string]int{"": 401, "token-of-nobody": 401, "token-of-the-first": 200} {
			if status, text := serveCall(t, method, url+path, token, []byte(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`)); status != want {
				t.Errorf("%s with %q got %d, want %d: %s", line, token, status, want, text)
			}
		}
	}
	asBrowser := strings.Replace(url, "//", "//anyone:token-of-the-second@", 1)
	for _, address := range []string{asBrowser, url + "/healthz"} {
		if status, _ := serveCall(t, http.MethodGet, address, "", nil); status != http.StatusOK {
			t.Errorf("%s got %d", address, status)
		}
	}
}

func TestServeKeepsOneTokensAttachmentsFromAnother(t *testing.T) {
	provider, settings := serveProvider(t)
	newHome(t, serveTokens+settings)
	url, _, _ := serve(t)
	picture := fake.PNG(64, 64, 1)
	serveTurn(t, url, "token-of-the-first", fake.Image(picture))
	id := regexp.MustCompile(`att_\w+`).FindString(provider.Calls(fake.Turn)[0].Text)

	for _, token := range []string{"token-of-the-second", "token-of-the-first"} {
		_, list := serveCall(t, http.MethodGet, url+"/lendeye/requests", token, nil)
		_, look := serveCall(t, http.MethodPost, url+"/mcp", token, serveToolCall("understand_media", "source", id))
		fetched, _ := serveCall(t, http.MethodGet, url+"/lendeye/attachments/"+id+"/picture", token, nil)
		forgot, _ := serveCall(t, http.MethodDelete, url+"/lendeye/attachments/"+id, token, nil)
		for what, could := range map[string]bool{
			"list": strings.Contains(list, "coder"), "ask about": strings.Contains(look, fake.Shows(picture)),
			"fetch": fetched == http.StatusOK, "forget": forgot == http.StatusNoContent,
		} {
			if could != (token == "token-of-the-first") {
				t.Errorf("could %s %s the first's attachment? %t", token, what, could)
			}
		}
	}
}

func TestServeReadsItsOwnFilesOverMCPOnlyInAWorkspaceThatWasSet(t *testing.T) {
	_, settings := serveProvider(t)
	folder := t.TempDir()
	t.Chdir(folder)
	writeFile(t, "notes.txt", []byte("the server's words"))
	for workspace, want := range map[string]bool{"": false, fmt.Sprintf("workspace = %q", folder): true} {
		newHome(t, workspace+settings)
		url, _, _ := serve(t)
		_, text := serveCall(t, http.MethodPost, url+"/mcp", pageLine(t, "--secret"), serveToolCall("read_file", "path", "notes.txt"))
		if strings.Contains(text, "the server's words") != want {
			t.Errorf("with %q: %s", workspace, text)
		}
	}
}

func TestServeSpeaksTLSWithTheFilesInItsSettings(t *testing.T) {
	donor := httptest.NewUnstartedServer(nil) // lends its certificate, and a client that trusts it
	donor.EnableHTTP2 = true
	donor.StartTLS()
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	_, settings := serveProvider(t)
	home := filepath.Dir(newHome(t, "tls_cert = 'cert.pem'\ntls_key = 'key.pem'"+settings))
	writeFile(t, filepath.Join(home, "cert.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}))
	writeFile(t, filepath.Join(home, "key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))

	url, _, _ := serve(t)
	path, body := fake.Request("chat", "coder", fake.User(fake.Image(fake.PNG(64, 64, 1))))
	resp, err := donor.Client().Post(url+path, "application/json", strings.NewReader(string(body)))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if resp.TLS == nil || resp.ProtoMajor != 2 || resp.StatusCode != http.StatusOK {
		t.Errorf("%s answered %s over %s", url, resp.Status, resp.Proto)
	}
}
