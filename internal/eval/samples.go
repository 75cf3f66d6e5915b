package eval

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/sample"
)

const maxTextBytes = 1 << 20

// A Sample is a picture and what it says.
type Sample struct {
	Name    string
	Picture func() ([]byte, error)
	Text    string
	// Identifiers are the parts of Text that are of use only when exact.
	Identifiers []string
	// Facts are what it shows beside its text.
	Facts []sample.Fact
}

// Samples returns one generated screenshot of each kind.
func Samples(seed uint64) (samples []Sample) {
	for _, kind := range sample.Kinds() {
		s := sample.New(kind, seed)
		samples = append(samples, Sample{string(kind), func() ([]byte, error) { return s.PNG, nil }, s.Text, s.Identifiers, s.Facts})
	}
	return samples
}

// Folder returns a folder's pictures that have their text beside them, as
// NAME.png has in NAME.txt, and says why each other picture or text is left out.
func Folder(dir string) (samples []Sample, skipped []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, fmt.Errorf("%w; name a folder of NAME.png and NAME.txt pairs", err)
	}
	stem := func(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }
	var pictures, texts []string
	textOf, pictured := map[string]string{}, map[string]bool{}
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() || strings.HasPrefix(name, ".") {
			continue
		}
		switch strings.ToLower(filepath.Ext(name)) {
		case ".txt":
			texts, textOf[stem(name)] = append(texts, name), name
		case ".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".heic", ".avif":
			pictures, pictured[stem(name)] = append(pictures, name), true
		}
	}
	for _, name := range pictures {
		if text, ok := textOf[stem(name)]; !ok {
			skipped = append(skipped, fmt.Sprintf("%s: there is no %s.txt beside it", name, stem(name)))
		} else if example, err := pair(filepath.Join(dir, name), filepath.Join(dir, text)); err != nil {
			skipped = append(skipped, fmt.Sprintf("%s: %v", name, err))
		} else {
			samples = append(samples, example)
		}
	}
	for _, name := range texts {
		if !pictured[stem(name)] {
			skipped = append(skipped, fmt.Sprintf("%s: there is no picture such as %s.png beside it", name, stem(name)))
		}
	}
	if len(samples) == 0 {
		err = fmt.Errorf("%s has no usable pair: put each picture's text beside it, as NAME.txt for NAME.png", dir)
	}
	return samples, skipped, err
}

func pair(picture, text string) (Sample, error) {
	if err := errors.Join(within(picture, attachment.MaxBytes), within(text, maxTextBytes)); err != nil {
		return Sample{}, err
	}
	data, err := os.ReadFile(text)
	if err != nil {
		return Sample{}, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil || !utf8.Valid(data) || bytes.ContainsRune(data, 0) {
		return Sample{}, fmt.Errorf("%s is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8", filepath.Base(text))
	}
	truth := strings.TrimSpace(string(data))
	if sample.Recall(truth, "") == 1 {
		return Sample{}, fmt.Errorf("%s has no words to look for", filepath.Base(text))
	}
	return Sample{filepath.Base(picture), func() ([]byte, error) { return os.ReadFile(picture) }, truth, identifiers(truth), nil}, nil
}

func within(path string, limit int64) error {
	info, err := os.Stat(path)
	if err == nil && (!info.Mode().IsRegular() || info.Size() > limit) {
		return fmt.Errorf("%s is not a file of at most %s", info.Name(), humanize.IBytes(uint64(limit)))
	}
	return err
}

var (
	token = pattern(`\w+(?:[-.:/\\@]+\w+)*`)
	// exacting matches what sets a name or a number apart from a word of prose.
	exacting = pattern(`[\d_/\\@]|\w\w[.:]+\w|[a-z][A-Z]`)
)

// identifiers picks out a text's hashes, numbers, paths and names from code.
func identifiers(text string) []string {
	found := slices.DeleteFunc(token().FindAllString(text, -1), func(word string) bool {
		return len(word) < 4 || !exacting().MatchString(word)
	})
	slices.Sort(found)
	return slices.Compact(found)
}
