package cli

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/gofrs/flock"

	"github.com/lendeye/lendeye/internal/config"
)

// secretForm is that of [rand.Text]. A file that holds anything else is replaced.
var secretForm = regexp.MustCompile(`^[A-Z2-7]{26,}$`)

// loadSecret returns the secret of the page and of /mcp, which is made on first
// use and kept in the state folder.
func loadSecret(stateDir string) (string, error) {
	path := filepath.Join(stateDir, "secret")
	if secret := readSecret(path); secret != "" {
		return secret, nil
	}
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if secret := readSecret(path); secret != "" {
		return secret, nil // another process was first
	}
	secret := rand.Text()
	return secret, config.WritePrivate(path, secret+"\n")
}

// readSecret returns "" for a file that is missing, unreadable or damaged.
func readSecret(path string) string {
	data, err := os.ReadFile(path)
	secret := strings.TrimSpace(string(data))
	if err != nil || !secretForm.MatchString(secret) {
		return ""
	}
	_ = os.Chmod(path, 0o600) // a copy may have lost its mode; a read-only folder keeps its own
	return secret
}
