//go:build unix

package workspace_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/workspace"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fixture makes a home folder with two roots, desk and more, and a folder
// outside them. Each file holds its own name.
func fixture(t testing.TB) (home string, p *workspace.Policy) {
	home = t.TempDir()
	t.Setenv("HOME", home)
	for _, name := range []string{
		"desk/a.png", "desk/my shot (1).png", "desk/it's.png", `desk/back\ slash`, "desk/back slash", `desk/"quoted"`, "desk/quoted",
		"desk/sub/b.png", "desk/图 #1?.png", "desk/100%20.png", "desk/9.41\u202fAM.png", "desk/ padded ", "desk/..dots",
		"more/c.png", "outside/secret", "desk-2/secret",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(home, name), []byte(name), 0o600))
	}
	for link, target := range map[string]string{
		"desk/relative": "sub/b.png", "desk/absolute": home + "/desk/sub", "desk/across": "../more/c.png", "desk/dangling": "gone",
		"desk/out": "../outside", "desk/out-file": home + "/outside/secret", "desk/out-gone": home + "/outside/gone",
		"desk/loop": "loop", "alias": "desk",
	} {
		must(t, os.Symlink(target, filepath.Join(home, link)))
	}
	must(t, syscall.Mkfifo(home+"/desk/pipe", 0o600))
	p, err := workspace.Confined("~/alias", "../more")
	must(t, err)
	return home, p
}

func content(p *workspace.Policy, pasted string) (string, error) {
	f, err := p.Open(pasted)
	if err != nil {
		return "", err
	}
	defer f.Close()
	data, err := io.ReadAll(f)
	return string(data), err
}

func TestPathsOpenAsPeoplePasteThem(t *testing.T) {
	home, confined := fixture(t)
	for want, spellings := range map[string][]string{
		"desk/a.png": {"a.png", "./a.png", " a.png\r\n", "sub/../a.png", "../desk/a.png", "`a.png`", "“a.png”", "~/desk/a.png", `"~/desk/a.png"`,
			home + "/desk/a.png", home + "/alias/a.png", "FILE://localhost" + home + "/desk/a.png", "file:" + home + "/desk/a.png"},
		"desk/my shot (1).png": {"my shot (1).png", `"my shot (1).png"`, `'my shot (1).png' `, `my\ shot\ \(1\).png`, home + `/desk/my\ shot\ \(1\).png `,
			"file://" + home + "/desk/my%20shot%20(1).png", "'file://" + home + "/desk/my shot (1).png'"},
		"desk/it's.png":         {"it's.png", `it\'s.png`, `'it'\''s.png'`, `"it's.png"`},
		"desk/图 #1?.png":        {"file://" + home + "/desk/%E5%9B%BE%20%231%3F.png", "file://" + home + "/desk/图 #1?.png"},
		"desk/100%20.png":       {"100%20.png", "file://" + home + "/desk/100%2520.png"},
		`desk/back\ slash`:      {`back\ slash`},
		`desk/"quoted"`:         {`"quoted"`},
		"desk/ padded ":         {" padded "},
		"desk/..dots":           {"..dots"},
		"desk/9.41\u202fAM.png": {"9.41\u202fAM.png"},
		"desk/sub/b.png":        {"relative", "absolute/b.png"},
		"more/c.png":            {"across", "../more/c.png", "~/more/c.png"},
	} {
		for _, pasted := range spellings {
			for _, p := range []*workspace.Policy{confined, workspace.Anywhere(home + "/desk")} {
				if got, err := content(p, pasted); got != want {
					t.Errorf("%q opened %q (%v), want %q", pasted, got, err, want)
				}
			}
		}
	}
}

func TestAFileCarriesItsCleanPathAndSize(t *testing.T) {
	_, p := fixture(t)
	f, err := p.Open(` ./sub/../my\ shot\ \(1\).png`)
	must(t, err)
	defer f.Close()
	if f.Path != "my shot (1).png" || f.Size != 20 {
		t.Errorf("got %q of %d bytes", f.Path, f.Size)
	}
}

func TestEveryBadPathHasItsReason(t *testing.T) {
	home, p := fixture(t)
	for want, paths := range map[error][]string{
		workspace.ErrMissing:    {"gone.png", "a.png/b", "dangling", "absolute/gone", "~nobody/a.png", `"gone.png"`},
		workspace.ErrNotRegular: {"sub", ".", "pipe", `"pipe"`},
		workspace.ErrInvalid:    {"", " ", `""`, "a\x00.png", "a\nb.png", "a\u2028b", "loop", strings.Repeat("n", 300), strings.Repeat("a/", 9000), "file://host/a.png", "file:///a%00"},
		// Present and missing files must look alike.
		workspace.ErrOutside: {"../outside/secret", "../outside/gone", "../gone/gone", "../outside/secret/below", "../desk-2/secret", "..", "~", "/",
			"out/secret", "out/gone", "out-file", "out-gone", "out-file/below", `"../outside/secret"`, `\.\./outside/secret`, "file://" + home + "/desk/%2e%2e/outside/secret"},
	} {
		for _, pasted := range paths {
			_, err := p.Open(pasted)
			if !errors.Is(err, want) || string(attachment.ReasonFor(err, "")) != want.Error() {
				t.Errorf("%.40q gave %v, want %v", pasted, err, want)
			} else if !strings.Contains(pasted, home) && strings.Contains(err.Error(), home) {
				t.Errorf("%q shows where the workspace is: %v", pasted, err)
			}
		}
	}
}

func TestAFileWithoutPermissionIsUnreadable(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root reads everything")
	}
	home, p := fixture(t)
	must(t, os.Chmod(home+"/desk/a.png", 0))
	if _, err := p.Open("a.png"); !errors.Is(err, workspace.ErrUnreadable) {
		t.Errorf("got %v", err)
	}
}

func TestAPersonMayNameAnyRegularFileAndANilPolicyNone(t *testing.T) {
	home, _ := fixture(t)
	p := workspace.Anywhere(home + "/desk")
	if got, err := content(p, "out/secret"); got != "outside/secret" {
		t.Errorf("got %q, %v", got, err)
	}
	for _, path := range []string{"pipe", os.DevNull} {
		if _, err := p.Open(path); !errors.Is(err, workspace.ErrNotRegular) {
			t.Errorf("%s gave %v", path, err)
		}
	}
	if _, err := (*workspace.Policy)(nil).Open(home + "/desk/a.png"); !errors.Is(err, workspace.ErrOutside) {
		t.Errorf("a nil policy gave %v", err)
	}
}

func TestAWorkspaceMustBeAFolder(t *testing.T) {
	home, _ := fixture(t)
	for _, root := range []string{"gone", "a.png"} {
		if _, err := workspace.Confined(home+"/desk", root); err == nil || !strings.Contains(err.Error(), root) {
			t.Errorf("%s gave %v", root, err)
		}
	}
}

func TestDisplayKeepsAPathOnOneShortLine(t *testing.T) {
	for pasted, want := range map[string]string{
		`"图 1.png"` + "\r\n": "图 1.png", "a\nb\x1b[0m\u202egnp.\xff": "a�b�[0m�gnp.�", "": `""`,
		strings.Repeat("é", 9000) + ".png": strings.Repeat("é", 150) + "…" + strings.Repeat("é", 146) + ".png",
	} {
		if got := workspace.Display(pasted); got != want {
			t.Errorf("Display(%.40q) = %q, want %q", pasted, got, want)
		}
	}
}

func FuzzNoPastedTextOpensAFileOutside(f *testing.F) {
	_, p := fixture(f)
	for _, seed := range []string{"a.png", `'out/secret'`, `\.\./outside/secret`, "file:~/outside/%73ecret", "absolute/../out-file", "loop/loop"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pasted string) {
		got, err := content(p, pasted)
		if strings.Contains(got, "secret") {
			t.Errorf("%q opened %s", pasted, got)
		}
		if err != nil && (!utf8.ValidString(err.Error()) || strings.ContainsFunc(err.Error(), unicode.IsControl)) {
			t.Errorf("%q is not safe to show", err)
		}
	})
}
