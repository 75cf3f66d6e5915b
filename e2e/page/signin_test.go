package page_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/lendeye/lendeye"
)

// signIn types into the form, which has the focus.
func (b tab) signIn(token string) {
	b.t.Helper()
	b.await(`document.readyState + " " + document.activeElement.id`, "complete token")
	b.write(token)
	b.do(chromedp.KeyEvent(kb.Enter))
}

// visit goes to an address without waiting for it, since it may lead on to another.
func (b tab) visit(url string) {
	b.t.Helper()
	b.eval(fmt.Sprintf("(window.left = true, location.assign(%q))", url))
	b.await("window.left", "undefined")
}

func TestABrowserSignsInWithItsTokenAndOutAgain(t *testing.T) {
	s := newSite(t, "The first one's square.", func(c *lendeye.Config) {
		c.AccessTokens = []string{"token-of-the-first", "token-of-the-second"}
		office := c.Providers["office"]
		c.Providers["other"], c.DefaultProvider = lendeye.Provider{BaseURL: office.BaseURL, APIKey: office.APIKey, Wire: "messages"}, "other"
	})
	b := load(t, s.URL+"/lendeye/requests")
	b.awaitText("label", "Access token")
	b.signIn("token-of-nobody")
	b.awaitText("#refusal", "That is not one of this proxy’s access tokens.")
	b.signIn("token-of-the-first")
	b.awaitText("#welcome", "needs your access token too")
	if recipe := b.eval("recipe.textContent"); recipe != "ANTHROPIC_BASE_URL="+s.URL {
		t.Errorf("an upstream that has only Messages is offered as %q", recipe)
	}
	b.eval(`fetch("lendeye/attachments", {method: "POST", body: "mine alone"})`)
	b.awaitText("article pre", "mine alone")
	session := b.eval("location.origin + location.pathname")

	b.visit(s.URL)
	b.awaitText("article pre", "mine alone")
	b.press("Sign out")
	b.awaitText("label", "Access token")
	b.visit(session)
	b.signIn("token-of-the-second")
	b.press("Stored")
	b.awaitText("#found", "Nothing is stored.")

	s.proxy.Load().SetTokens([]string{"token-of-the-first"})
	b.awaitText("label", "Access token")
}

func TestTheSecretSignsInAndReachesNoOtherPort(t *testing.T) {
	s := newSite(t, "")
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "got ", r.Header) }))
	defer other.Close()
	// This is how `lendeye page` opens the link.
	file := filepath.Join(t.TempDir(), "page.html")
	if err := os.WriteFile(file, []byte(`<meta http-equiv="refresh" content="0; url=`+s.link+`">`), 0o600); err != nil {
		t.Fatal(err)
	}
	b := open(t, "file://"+file)
	if address := b.eval("location.href"); strings.Contains(address, secret) {
		t.Errorf("the address is %s", address)
	}
	b.press("Sign out")
	b.awaitText("pre", "lendeye page")
	b.visit(strings.Replace(s.link, secret, "OLD", 1))
	b.signIn("OLD")
	b.awaitText("#refusal", "That is not this proxy’s secret.")
	b.signIn(secret)
	b.awaitText("#pulse", "Live")

	b.visit(other.URL + "/lendeye/session/")
	b.awaitText("body", "got ")
	if got := b.eval(`document.body.textContent`); strings.Contains(got, secret) || strings.Contains(got, "lendeye") {
		t.Error(got)
	}
}
