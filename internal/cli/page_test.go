package cli_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/lendeye/lendeye/internal/fake"
)

// pageLine returns the line that `lendeye page` prints.
func pageLine(t *testing.T, flags ...string) string {
	t.Helper()
	stdout, stderr, status := lendeye(t, "", append([]string{"page"}, flags...)...)
	if status != 0 {
		t.Errorf("status %d: %s", status, stderr)
	}
	return strings.TrimSpace(stdout)
}

// visit gets an address with headers given as name, value, name, value.
func visit(t *testing.T, client *http.Client, url string, header ...string) (status int, text string) {
	t.Helper()
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	req.Close = true
	for pair := range slices.Chunk(header, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	resp, err := client.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(answer)
}

func withJar() *http.Client {
	jar, _ := cookiejar.New(nil)
	return &http.Client{Jar: jar}
}

func TestWhatTheStoreHoldsIsServedOnlyWithTheSecret(t *testing.T) {
	provider, settings := serveProvider(t)
	newHome(t, settings)
	url, _, _ := serve(t)
	picture := fake.PNG(64, 64, 1)
	serveTurn(t, url, "", fake.File("payslip.png", "image/png", picture))
	id := regexp.MustCompile(`att_\w+`).FindString(provider.Calls(fake.Turn)[0].Text)
	secret := pageLine(t, "--secret")
	_, list := serveCall(t, http.MethodGet, url+"/lendeye/requests", secret, nil)
	request := "/lendeye/requests/" + regexp.MustCompile(`"id":(\d+)`).FindStringSubmatch(list)[1]
	wrong := strings.Repeat("A", len(secret))
	provider.Reset()

	for _, line := range []string{
		"GET /lendeye/requests", "GET " + request, "GET /lendeye/health", "GET /lendeye/attachments/" + id + "/picture", "POST /mcp",
		"POST /lendeye/attachments", "POST /lendeye/attachments/" + id + "/reread?reader=main/vision", "GET /lendeye/attachments",
		"GET /lendeye/attachments/" + id + "/thumbnail", "PUT /lendeye/attachments/" + id + "/correction", "DELETE /lendeye/attachments/" + id,
	} {
		method, path, _ := strings.Cut(line, " ")
		body := serveToolCall("understand_media", "source", id)
		for _, try := range [][2]string{{"", ""}, {"", wrong}, {"/lendeye/page/" + wrong, ""}, {"/lendeye/page/", ""}} {
			status, text := serveCall(t, method, url+try[0]+path, try[1], body)
			if status != http.StatusUnauthorized || !strings.Contains(text, "`lendeye page") {
				t.Errorf("%s with %q got %d: %s", line, try, status, text)
			}
		}
		if status, text := serveCall(t, method, url+path, secret, body); status/100 != 2 {
			t.Errorf("%s with the secret got %d: %s", line, status, text)
		}
	}
	for path, want := range map[string]string{"/": "lendeye page", "/metrics": "lendeye_requests_total"} {
		_, text := serveCall(t, http.MethodGet, url+path, "", nil)
		wantIn(t, text, want)
		for _, private := range []string{secret, id, "payslip", "coder", "providers-secret-key", "127.0.0.1", fake.Shows(picture)} {
			if strings.Contains(text, private) {
				t.Errorf("%s shows %q", path, private)
			}
		}
	}
}

func TestTheLinkSignsInAndGivesACookieOnlyToScripts(t *testing.T) {
	_, settings := serveProvider(t)
	newHome(t, settings)
	url, log, _ := serve(t)
	link := pageLine(t)
	wantIn(t, log.String(), "url="+url+" page="+link+" ")
	for want, visitors := range map[int][][]string{
		http.StatusOK:           {nil},
		http.StatusUnauthorized: {{"Sec-Fetch-Site", "none"}, {"Accept", "text/html,*/*"}},
	} {
		for _, header := range visitors {
			client := withJar()
			_, page := visit(t, client, strings.TrimSuffix(link, "/"), header...)
			_, list := visit(t, client, link+"lendeye/requests", header...)
			wantIn(t, page+list, "Try a file", `"requests":[]`)
			if status, _ := visit(t, client, url+"/lendeye/requests"); status != want {
				t.Errorf("after a visit with %q, its cookies got %d, want %d", header, status, want)
			}
		}
	}
	_, page := visit(t, withJar(), url+"/lendeye/page/OLD/", "Sec-Fetch-Site", "none")
	wantIn(t, page, "Sign in")
}

func TestTheSecretNeverGoesUpstream(t *testing.T) {
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "upstream got ", r.RequestURI, r.Header)
	}))
	defer upstream.Close()
	newHome(t, "")
	url, _, _ := serve(t, "--upstream", upstream.URL)
	link, secret := pageLine(t), pageLine(t, "--secret")
	_, got := visit(t, withJar(), url+"/v1/other?key="+secret, "Authorization", "Bearer "+secret, "X-Api-Key", "own-key",
		"Lendeye-Token", secret, "Referer", link, "Cookie", "theirs=1; lendeye_secret="+secret)
	if wantIn(t, got, "upstream got", "own-key", "theirs=1"); strings.Contains(got, secret) {
		t.Error(got)
	}
	if status, got := visit(t, withJar(), link+"v1/other"); status != http.StatusNotFound {
		t.Errorf("a path under the link got %d: %s", status, got)
	}
}

func TestWithTokensTheSecretOpensNothing(t *testing.T) {
	_, settings := serveProvider(t)
	newHome(t, serveTokens+settings)
	url, log, _ := serve(t)
	secret := pageLine(t, "--secret")
	if link := pageLine(t); link != url+"/" || strings.Contains(log.String(), secret) {
		t.Errorf("the link is %s, and the log:\n%s", link, log)
	}
	for _, path := range []string{"/lendeye/requests", "/lendeye/page/" + secret + "/lendeye/requests"} {
		if status, _ := serveCall(t, http.MethodGet, url+path, secret, nil); status != http.StatusUnauthorized {
			t.Errorf("%s got %d", path, status)
		}
	}
}

func TestOneSecretIsMadeAndKeptForItsOwnerAlone(t *testing.T) {
	for _, damaged := range []bool{false, true} {
		file := filepath.Join(filepath.Dir(newHome(t, "")), "secret")
		if damaged {
			_ = os.Chmod(writeFile(t, file, []byte("\n")), 0o644)
		}
		secrets := make([]string, 16)
		var all sync.WaitGroup
		for i := range secrets {
			all.Go(func() { secrets[i] = pageLine(t, "--secret") })
		}
		all.Wait()
		info, err := os.Stat(file)
		if err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("the file is %v: %v", info, err)
		}
		if secrets = slices.Compact(append(secrets, pageLine(t, "--secret"))); len(secrets) != 1 || len(secrets[0]) < 26 {
			t.Errorf("the secrets are %q", secrets)
		}
	}
}

func TestServeStartsWhereItCannotStoreItsSecret(t *testing.T) {
	_, settings := serveProvider(t)
	file := newHome(t, settings)
	t.Setenv("LENDEYE_HOME", filepath.Join(file, "under-a-file"))
	url, log, _ := serve(t, "--config", file)
	wantIn(t, log.String(), "secret cannot be stored")
	for address, want := range map[string]int{log.await(t, `page=(\S+)`)[1]: http.StatusOK, url + "/": http.StatusUnauthorized} {
		if status, _ := serveCall(t, http.MethodGet, address+"lendeye/requests", "", nil); status != want {
			t.Errorf("%s got %d, want %d", address, status, want)
		}
	}
}

func TestPageFindsOnlyProxiesThatAreRunning(t *testing.T) {
	_, settings := serveProvider(t)
	home := filepath.Dir(newHome(t, settings))
	first, _, stopFirst := serve(t)
	second, _, stopSecond := serve(t)
	path := "/lendeye/page/" + pageLine(t, "--secret") + "/"
	if stdout, stderr, _ := lendeye(t, "", "page"); stdout != second+path+"\n" || !strings.Contains(stderr, first+path) {
		t.Errorf("with two, it printed %q and %q", stdout, stderr)
	}
	stopSecond()
	if link := pageLine(t); link != first+path {
		t.Errorf("with one, it printed %s", link)
	}
	stopFirst()
	writeFile(t, filepath.Join(home, "proxies", "crashed.link"), []byte(first+path))
	if stdout, stderr, status := lendeye(t, "", "page"); status != 1 || stdout != "" || !strings.Contains(stderr, "no proxy is running") {
		t.Errorf("with none, it ended with %d: %q, %q", status, stdout, stderr)
	}
	if left, _ := os.ReadDir(filepath.Join(home, "proxies")); len(left) > 0 {
		t.Errorf("it left %v", left)
	}
}
