package service

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/lendeye/lendeye/internal/config"
)

// Links is the folder in which each running `serve` keeps its page's link, in
// NAME.link, and holds a lock on NAME.lock. The lock tells whether it still runs.
// Asking its port would not, since another account may have taken that over.
type Links string

// LinksIn returns the folder that is in a state folder.
func LinksIn(stateDir string) Links { return Links(filepath.Join(stateDir, "proxies")) }

// Add records a link until remove is called or the process ends.
func (dir Links) Add(link string) (remove func(), err error) {
	if err := os.MkdirAll(string(dir), 0o700); err != nil {
		return nil, err
	}
	dir.Running() // clears what crashes have left
	name := filepath.Join(string(dir), fmt.Sprint(time.Now().UnixNano(), "-", os.Getpid()))
	lock := flock.New(name + ".lock")
	if err := lock.Lock(); err != nil {
		return nil, err
	}
	if err := config.WritePrivate(name+".link", link); err != nil {
		removeLink(name, lock)
		return nil, err
	}
	return func() { removeLink(name, lock) }, nil
}

// Running returns the links of the proxies that are running, the newest first, and
// removes the others.
func (dir Links) Running() (links []string) {
	entries, _ := os.ReadDir(string(dir)) // without the folder there are none
	for _, entry := range slices.Backward(entries) {
		name, isLink := strings.CutSuffix(filepath.Join(string(dir), entry.Name()), ".link")
		if !isLink {
			continue
		}
		lock := flock.New(name + ".lock")
		ended, err := lock.TryRLock()
		if ended {
			removeLink(name, lock)
		}
		if ended || err != nil {
			continue
		}
		link, err := os.ReadFile(name + ".link")
		if err == nil {
			links = append(links, string(link))
		}
	}
	return links
}

// removeLink ignores errors, since a link that is left has no lock and so does not count.
func removeLink(name string, lock *flock.Flock) {
	_ = os.Remove(name + ".link")
	_ = lock.Close()
	_ = os.Remove(lock.Path())
}
