// Package eval scores eyes on pictures whose content is known.
package eval

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/sample"
)

// patience is how many pictures an eye is shown before it is given up, if it
// has read none of them.
const patience = 3

// A Reader has one eye read a picture afresh, as [lendeye.Admin] does.
type Reader interface {
	ReadWith(ctx context.Context, eye lendeye.Ref, picture []byte) (lendeye.Outcome, error)
}

// A Score is how one eye did. A picture that it failed to read counts as wholly missed.
type Score struct {
	Eye string `json:"eye"`
	// Overall is the mean of Recall and the share of facts that were stated, or Recall if there are no facts.
	Overall float64 `json:"overall"`
	// Recall is the mean share of a picture's words that were read, from 0 to 1.
	Recall float64 `json:"recall"`
	// Exact of all the Identifiers were read letter for letter.
	Exact       int `json:"exact_identifiers"`
	Identifiers int `json:"identifiers"`
	// Stated of all the Facts, such as a bar's value or a checkbox's state, were in the readings.
	Stated int `json:"stated_facts"`
	Facts  int `json:"facts"`
	// Seconds is the mean time of a reading, and Cost the sum of them all in US
	// dollars. Each is nil if unknown.
	Seconds  *float64 `json:"seconds"`
	Cost     *float64 `json:"cost"`
	Failures int      `json:"failures"`
	Trials   []Trial  `json:"pictures"`
}

// A Trial is one eye's go at one picture.
type Trial struct {
	Name   string  `json:"name"`
	Recall float64 `json:"recall"`
	// Missed lists the identifiers that were not read exactly.
	Missed []string `json:"missed_identifiers,omitzero"`
	// Unsaid lists the facts that were not stated.
	Unsaid  []string `json:"missed_facts,omitzero"`
	Seconds float64  `json:"seconds"`
	Cost    *float64 `json:"cost"`
	Reading string   `json:"reading,omitzero"`
	Error   string   `json:"error,omitzero"`
}

// Run shows each sample to all the eyes at once, and returns their scores, best
// first. An eye is PROVIDER/MODEL or [lendeye.OCR]. Begin is called before each
// sample, and what it returns is called after.
func Run(ctx context.Context, a Reader, eyes []string, samples []Sample, begin func(index int) (end func())) ([]Score, error) {
	scores := make([]Score, len(eyes))
	for i, eye := range eyes {
		scores[i].Eye = eye
	}
	for i, example := range samples {
		picture, err := example.Picture()
		if err != nil {
			return nil, err
		}
		end := begin(i)
		var wg sync.WaitGroup
		for j := range scores {
			wg.Go(func() { scores[j].try(ctx, a, example, picture) })
		}
		wg.Wait()
		end()
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	for i := range scores {
		scores[i].total()
	}
	slices.SortStableFunc(scores, func(a, b Score) int {
		return cmp.Or(cmp.Compare(b.Overall, a.Overall), b.Exact-a.Exact, a.Failures-b.Failures)
	})
	return scores, nil
}

func (s *Score) try(ctx context.Context, a Reader, example Sample, picture []byte) {
	t := Trial{Name: example.Name}
	if s.Failures >= patience && s.Failures == len(s.Trials) {
		t.Error = "not tried, since it read none of the first pictures"
	} else if got, err := a.ReadWith(ctx, lendeye.Ref{Model: s.Eye}, picture); err != nil {
		t.Error = err.Error()
	} else {
		t.Reading, t.Seconds, t.Cost = got.Told, got.Seconds, got.Cost
		t.Recall = sample.Recall(example.Text, got.Told)
		if s.Eye == lendeye.OCR {
			t.Cost = new(0.0)
		}
	}
	if t.Error != "" {
		s.Failures++
	}
	t.Missed = missed(example.Identifiers, t.Reading)
	s.Identifiers += len(example.Identifiers)
	s.Exact += len(example.Identifiers) - len(t.Missed)
	t.Unsaid = unsaid(example.Facts, t.Reading)
	s.Facts += len(example.Facts)
	s.Stated += len(example.Facts) - len(t.Unsaid)
	s.Trials = append(s.Trials, t)
}

func (s *Score) total() {
	read := len(s.Trials) - s.Failures
	if read == 0 {
		return
	}
	var recall, seconds float64
	s.Cost = new(0.0)
	for _, t := range s.Trials {
		recall, seconds = recall+t.Recall, seconds+t.Seconds
		if t.Cost != nil && s.Cost != nil {
			*s.Cost += *t.Cost
		} else if t.Error == "" {
			s.Cost = nil
		}
	}
	s.Recall, s.Seconds = recall/float64(len(s.Trials)), new(seconds/float64(read))
	s.Overall = s.Recall
	if s.Facts > 0 {
		s.Overall = (s.Recall + float64(s.Stated)/float64(s.Facts)) / 2
	}
}

// missed returns the identifiers that a reading lacks. Markdown's escapes do not count.
func missed(identifiers []string, reading string) (lacking []string) {
	unescaped := strings.ReplaceAll(reading, `\`, "")
	for _, id := range identifiers {
		if !holds(reading, id) && !holds(unescaped, id) {
			lacking = append(lacking, id)
		}
	}
	return lacking
}

// holds reports whether id is in text, and not merely as part of a longer word.
func holds(text, id string) bool {
	inWord := func(i int) bool { return i >= 0 && i < len(text) && isWordRune(rune(text[i])) }
	for from := 0; ; from++ {
		i := strings.Index(text[from:], id)
		if i < 0 {
			return false
		}
		if from += i; !inWord(from-1) && !inWord(from+len(id)) {
			return true
		}
	}
}

func isWordRune(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}
