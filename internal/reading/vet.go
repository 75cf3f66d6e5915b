package reading

import (
	"fmt"
	"strings"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/wire"
)

// vet turns an eye's answer into the text of a reading, or rejects it.
func vet(answer wire.Answer) (string, attachment.Flaw, error) {
	text := strings.TrimSpace(answer.Text)
	before, looped := beforeLoop(text)
	switch {
	case answer.Filtered:
		return "", "", fmt.Errorf("%w: a content filter stopped it", sight.ErrUnusable)
	case answer.OnlyThought():
		return "", "", fmt.Errorf("%w: it spent all its tokens on thinking", sight.ErrUnusable)
	case text == "":
		return "", "", fmt.Errorf("%w: it was empty", sight.ErrUnusable)
	case looped && len(before) < shortestReport:
		return "", "", fmt.Errorf("%w: it only repeated itself", sight.ErrUnusable)
	case looped:
		return before, attachment.Looped, nil
	case answer.CutOff:
		return text, attachment.CutOff, nil
	}
	return text, "", nil
}

const (
	// shortestReport is the least that is worth keeping from before a loop.
	shortestReport = 200
	// A loop is an ending of at least leastLoop bytes that repeats a stretch of
	// up to longestPeriod bytes at least leastRounds times.
	leastLoop, longestPeriod, leastRounds = 600, 500, 12
)

// beforeLoop returns the text up to the end of the first round of a loop that
// it ends in.
func beforeLoop(text string) (string, bool) {
	for period := 1; period <= min(longestPeriod, len(text)/leastRounds); period++ {
		start := len(text) - period
		for start > 0 && text[start-1] == text[start-1+period] {
			start--
		}
		if length := len(text) - start; length >= leastLoop && length >= leastRounds*period {
			return strings.ToValidUTF8(text[:start+period], ""), true
		}
	}
	return text, false
}
