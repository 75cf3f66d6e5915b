// Package libreoffice has an installed LibreOffice save a file in another format.
// Each run has a throw-away profile that allows no macros and no network.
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

	"github.com/lendeye/lendeye/internal/task"
)

// TimeLimit is how long one run may take.
const TimeLimit = time.Minute

// maxMemory stops a small file that unfolds to gigabytes.
const maxMemory = 1 << 30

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

// A Format is one that LibreOffice reads. Its filter is named, so that a file cannot choose another.
type Format struct{ filter, extension, savedAs string }

// The formats. Each is saved as a docx, pptx or xlsx.
var (
	DOC  = Format{"MS Word 97", "doc", "docx"}
	ODT  = Format{"writer8", "odt", "docx"}
	RTF  = Format{"Rich Text Format", "rtf", "docx"}
	PPT  = Format{"MS PowerPoint 97", "ppt", "pptx"}
	ODP  = Format{"impress8", "odp", "pptx"}
	XLS  = Format{"MS Excel 97", "xls", "xlsx"}
	XLSB = Format{"Calc MS Excel 2007 Binary", "xlsb", "xlsx"}
	ODS  = Format{"calc8", "ods", "xlsx"}
)

// Convert returns up to most bytes of a file, saved anew. The files are in a
// private temporary folder for as long as it runs.
func (p Program) Convert(ctx context.Context, data []byte, f Format, most int64) ([]byte, error) {
	dir, err := os.MkdirTemp("", "lendeye-office-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	input, profile := filepath.Join(dir, "file."+f.extension), filepath.Join(dir, "profile")
	err = errors.Join(os.MkdirAll(filepath.Join(profile, "user"), 0o700),
		os.WriteFile(filepath.Join(profile, "user", "registrymodifications.xcu"), settings, 0o600), os.WriteFile(input, data, 0o600))
	if err != nil {
		return nil, err
	}

	limited, cancel := context.WithTimeout(ctx, TimeLimit)
	defer cancel()
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(profile), "/")}
	cmd := exec.CommandContext(limited, string(p), "-env:UserInstallation="+address.String(),
		"--headless", "--norestore", "--infilter="+f.filter, "--convert-to", f.savedAs, "--outdir", dir, input)
	// The environment holds keys, which it has no use for. Each thread's stack counts against its memory.
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir, "TMP=" + dir, "MAX_CONCURRENCY=4"}
	task.KillAsGroup(cmd)
	task.LimitMemory(cmd, maxMemory)
	if err := p.start(cmd); err != nil {
		return nil, fmt.Errorf("start LibreOffice: %w", err)
	}
	_ = cmd.Wait() // its exit status says little
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, ErrStalled
	}
	output, err := os.Open(filepath.Join(dir, "file."+f.savedAs))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrRefused
	} else if err != nil {
		return nil, err
	}
	defer output.Close()
	return io.ReadAll(io.LimitReader(output, most))
}
