package tesseract

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/lendeye/lendeye/internal/task"
)

const (
	// trialSize is how many passages each language is tried on.
	trialSize = 3
	// leastEvidence is how many foreign letters it has to find in them.
	leastEvidence = 8
)

// A trial is what a language made of a sample, where it did better than the first.
type trial struct {
	language string
	gain     float64
	letters  int
	text     string
	// least is the lowest confidence of the passages that gained.
	least float64
}

// try returns the language that gains most on a sample, or "" if none does on strong evidence.
func (t *Tesseract) try(ctx context.Context, sample []*passage, languages []string) (string, error) {
	trials := make([]trial, len(languages))
	var group errgroup.Group
	for i, language := range languages {
		group.Go(func() error {
			return task.Guard(func() error { trials[i] = t.tryOne(ctx, sample, language); return nil })
		})
	}
	if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
		return "", err
	}
	slices.SortStableFunc(trials, func(a, b trial) int { return cmp.Compare(b.gain, a.gain) })
	// Some languages, Thai above all, read anything with confidence. The shapes of the letters must not say otherwise.
	script := sync.OnceValue(func() *unicode.RangeTable {
		if name, confidence := t.detectScript(ctx, alone(sample)); confidence >= 2*leastScriptConfidence {
			return unicode.Scripts[name]
		}
		return nil
	})
	for _, tried := range trials {
		agrees := func(r rune) bool { return foreign(r) && (script() == nil || unicode.Is(script(), r)) }
		if tried.letters >= leastEvidence && (inSquares(tried.language) || tried.least >= 88 || strings.ContainsFunc(tried.text, agrees)) {
			return tried.language, nil
		}
	}
	return "", nil
}

func (t *Tesseract) tryOne(ctx context.Context, sample []*passage, language string) trial {
	result := trial{language: language, least: 100}
	// A language whose data is damaged gains nothing, and must not cost what has been read.
	read, _ := t.recogniseBatch(ctx, language, alone(sample))
	for i, other := range read {
		if _, gain := blend(*sample[i], other); gain > 0 && other.confidence() >= 70 {
			result.gain, result.letters, result.text = result.gain+gain, result.letters+other.foreignLetters(), result.text+other.spell()
			result.least = min(result.least, other.confidence())
		}
	}
	return result
}
