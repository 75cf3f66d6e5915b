// Package libreoffice has an installed LibreOffice save a file in another format.
// Each run has a throw-away profile that allows no macros and follows no links.
package libreoffice

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// TimeLimit is how long one run may take.
const TimeLimit = time.Minute

// Why a run gave no file.
var (
	ErrRefused = errors.New("LibreOffice could not convert the file")
	ErrStalled = errors.New("LibreOffice ran out of time")
)

//go:embed settings.xcu
var settings []byte

// A Program is the path of LibreOffice's soffice.
type Program string

// Find returns the installed program, or "".
func Find() Program {
	places := []string{"soffice", "libreoffice", "/Applications/LibreOffice.app/Contents/MacOS/soffice"}
	if folder := os.Getenv("ProgramFiles"); folder != "" {
		places = append(places, filepath.Join(folder, "LibreOffice", "program", "soffice"))
	}
	for _, place := range places {
		if path, err := exec.LookPath(place); err == nil {
			return Program(path)
		}
	}
	return ""
}

// Convert returns up to most bytes of a file, saved in another format. From and
// to are the formats' extensions, such as "doc" and "docx". The files are in a
// private temporary folder for as long as it runs.
func (p Program) Convert(ctx context.Context, data []byte, from, to string, most int64) ([]byte, error) {
	dir, err := os.MkdirTemp("", "lendeye-office-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	input, profile := filepath.Join(dir, "file."+from), filepath.Join(dir, "profile")
	err = errors.Join(os.MkdirAll(filepath.Join(profile, "user"), 0o700),
		os.WriteFile(filepath.Join(profile, "user", "registrymodifications.xcu"), settings, 0o600), os.WriteFile(input, data, 0o600))
	if err != nil {
		return nil, err
	}

	limited, cancel := context.WithTimeout(ctx, TimeLimit)
	defer cancel()
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(profile), "/")}
	cmd := exec.CommandContext(limited, string(p), "-env:UserInstallation="+address.String(),
		"--headless", "--norestore", "--convert-to", to, "--outdir", dir, input)
	// The environment holds keys, which it has no use for.
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir, "TMP=" + dir}
	killTogether(cmd)
	err = cmd.Run()
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, ErrStalled
	case cmd.ProcessState == nil:
		return nil, fmt.Errorf("start LibreOffice: %w", err)
	}
	output, err := os.Open(filepath.Join(dir, "file."+to)) // its exit status says little
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrRefused
	} else if err != nil {
		return nil, err
	}
	defer output.Close()
	return io.ReadAll(io.LimitReader(output, most))
}
