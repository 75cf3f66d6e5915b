//go:build unix

package workspace_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lendeye/lendeye/internal/workspace"
)

func TestAFileIsHiddenByItsNamesBelowTheNearestRoot(t *testing.T) {
	root := filepath.Join(t.TempDir(), ".config", "project")
	for name, text := range map[string]string{
		"a.txt": "text", ".env": "text", "sub/.git/config": "text", ".listed/a.txt": "text", ".listed/.env": "text", ".shots/a": "picture", ".shot": "picture",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(root, name), []byte(text), 0o600))
	}
	for link, target := range map[string]string{
		"to-env": ".env", "to-git": "sub/.git", ".to-plain": "a.txt", "to-shot": ".shots/a", "../.alias": "project", "../outer": "project/.env",
	} {
		must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	plain, err := workspace.Confined(root, ".listed")
	must(t, err)
	hiding := plain.HidingAllBut(func(head []byte) bool { return string(head) == "picture" })
	for want, paths := range map[error][]string{
		nil:                 {"a.txt", "./a.txt", root + "/a.txt", "../.alias/a.txt", ".shots/../a.txt", ".listed/a.txt", ".shots/a", ".shot", "to-shot"},
		workspace.ErrHidden: {".env", `".env"`, "file://" + root + "/%2Eenv", "sub/.git/config", ".listed/.env", "to-env", "to-git/config", ".to-plain", "../outer"},
	} {
		for _, path := range paths {
			if text, err := content(hiding, path); !errors.Is(err, want) || err == nil && text != "text" && text != "picture" {
				t.Errorf("%s gave %q and %v, want %v", path, text, err, want)
			}
			if _, err := content(plain, path); err != nil {
				t.Errorf("without hiding: %v", err)
			}
		}
	}
}

func TestAWorkingFolderThatHoldsTheHomeIsNoProject(t *testing.T) {
	home, _ := fixture(t)
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(home, link))
	t.Setenv("HOME", link)
	for dir, want := range map[string]error{
		home: workspace.ErrHome, link: workspace.ErrHome, filepath.Dir(home): workspace.ErrHome, "/": workspace.ErrHome, home + "/desk": nil,
	} {
		t.Chdir(dir)
		alone, err := workspace.InProject()
		must(t, err)
		if _, err := content(alone, home+"/desk/a.png"); !errors.Is(err, want) {
			t.Errorf("in %s: %v, want %v", dir, err, want)
		}
		withRoot, err := workspace.InProject(home + "/more")
		must(t, err)
		if text, err := content(withRoot, home+"/more/c.png"); !strings.HasSuffix(text, "c.png") {
			t.Errorf("in %s, a listed folder gave %v", dir, err)
		}
	}
}
