package sight

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/upstream"
)

// leastPictureTokens is less than any model charges for the canary's picture.
const leastPictureTokens = 32

// A finding is what some rounds of the canary show.
type finding struct {
	verdict Verdict
	// dropped means that the target answered although the picture had not reached it.
	dropped       bool
	noPicturePart bool
	// pictureFailed means that a server error met the picture and not the question alone.
	pictureFailed bool
	// misread means that the picture arrived, and the answer was wrong.
	misread    bool
	translated bool
	// why is set when the verdict is Unknown.
	why string
}

// judge decides the canary, or reports that it takes another round. One right answer
// proves sight, and blindness takes two rounds. An answer in another language is
// right if it follows the colours through two reversals.
func judge(rounds []round) (f finding, settled bool) {
	n := len(rounds)
	last := rounds[n-1]
	f = last.judge()
	if n == 1 {
		return f, f.verdict != Blind && !last.with.mayBeTranslated()
	}
	first, mirrored := rounds[0].judge(), mirrors(rounds[n-2].with.Text, last.with.Text)
	switch {
	case n == 3 && (mirrored || f.verdict == Sees):
		return finding{verdict: Sees, translated: f.verdict != Sees}, true
	case f.verdict == Sees && first.dropped:
		return finding{verdict: Unreliable, dropped: true}, true
	case f.verdict != Sees && mirrored:
		return f, false
	case f.verdict == Blind && (n == 3 || first.verdict != Blind):
		return finding{verdict: Unknown, why: "its answers disagreed"}, true
	}
	f.dropped = f.dropped || first.dropped && f.verdict == Blind
	f.noPicturePart = f.noPicturePart && first.noPicturePart
	return f, true
}

// judge decides one round by itself.
func (r round) judge() finding {
	nothing := func(format string, args ...any) finding {
		return finding{verdict: Unknown, why: fmt.Sprintf(format, args...)}
	}
	refused := upstream.RefusalIn(r.with.err)
	switch {
	case r.with.names(r.colours) && !r.without.names(r.colours):
		return finding{verdict: Sees}
	case r.without.err != nil:
		return nothing("the question failed even without the picture: %v", r.without.err)
	case refusesPicture(refused):
		return finding{verdict: Blind, noPicturePart: refused.Class == refusal.WireBlind}
	case r.with.err != nil:
		f := nothing("the question with the picture failed: %v", r.with.err)
		f.pictureFailed = refused.Class == refusal.Unknown && refused.Status >= http.StatusInternalServerError
		return f
	case !r.with.answered():
		return nothing("the answer was empty")
	case !r.counted():
		return nothing("the answer was wrong, and no token counts show whether the picture arrived")
	case !r.charged():
		return finding{verdict: Blind, dropped: true}
	}
	f := nothing("the picture was charged for, but the answer was wrong")
	f.misread = true
	return f
}

// counted reports whether the token counts can show if the picture arrived.
func (r round) counted() bool { return r.with.Usage.Input > 0 && r.without.Usage.Input > 0 }

func (r round) charged() bool { return r.with.Usage.Input-r.without.Usage.Input >= leastPictureTokens }

// contradict reports whether the rounds of a spot check contradict a proof. That
// takes two answers, or one that the token counts bear out.
func contradict(p Proof, rounds []round) (contradicted, dropped bool) {
	var right []round
	for i, r := range rounds {
		if saw(rounds, i) {
			right = append(right, r)
		}
	}
	// Some servers count only text, and then a picture that is not charged for may have arrived.
	textOnly := slices.ContainsFunc(right, func(r round) bool { return !r.charged() })
	evidence := 0
	for i, r := range rounds {
		sees := saw(rounds, i)
		if !r.with.answered() || sees == (p.Verdict == Sees) || !sees && r.mayBeReworded(p, right) {
			continue
		}
		evidence++
		if r.counted() && !textOnly && r.charged() == sees {
			evidence++
			dropped = !sees
		}
	}
	return evidence >= 2, dropped
}

// mayBeReworded reports whether an answer that mirrors no other may still be right: its picture
// was charged for, or the target answers in another language and no right answer is unlike it.
func (r round) mayBeReworded(p Proof, right []round) bool {
	own := fragments(r.with.Text)
	unlike := func(other round) bool {
		shared := slices.DeleteFunc(fragments(other.with.Text), func(f string) bool { return !slices.Contains(own, f) })
		return len(shared) < 4
	}
	return r.with.mayBeTranslated() && (r.counted() && r.charged() || p.Translated && !slices.ContainsFunc(right, unlike))
}

// saw reports whether a round's answer is right, in any language.
func saw(rounds []round, i int) bool {
	r := rounds[i]
	return r.with.names(r.colours) || r.with.mayBeTranslated() && slices.ContainsFunc(rounds, func(other round) bool {
		return other.colours[0] != r.colours[0] && mirrors(other.with.Text, r.with.Text)
	})
}

// refusesPicture leaves out complaints about the picture's form, which only an
// endpoint that takes other pictures would make, and server errors that say nothing
// of pictures.
func refusesPicture(r refusal.Refusal) bool {
	if r.Class == refusal.PictureFormat || r.Class == refusal.PictureDimensions || r.Class == refusal.PictureTooLarge {
		return false
	}
	switch r.Status {
	case http.StatusBadRequest, http.StatusNotFound, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity:
		return r.Class == refusal.Unknown || r.Class.Attachment()
	}
	return r.Status == http.StatusInternalServerError && r.Class.Attachment()
}

func (r reply) answered() bool { return r.err == nil && strings.TrimSpace(r.Text) != "" && !r.Filtered }

// mayBeTranslated reports whether an answer lacks four colours in English.
func (r reply) mayBeTranslated() bool { return r.answered() && len(englishColours(r.Text)) < 4 }

// names reports whether an answer begins or ends with the wanted colours.
func (r reply) names(want []colour) bool {
	said, n := englishColours(r.Text), len(want)
	return r.err == nil && len(said) >= n && (slices.Equal(said[:n], want) || slices.Equal(said[len(said)-n:], want))
}

func englishColours(text string) (said []colour) {
	all := palette()
	for _, word := range words(text) {
		if i := slices.IndexFunc(all, func(c colour) bool { return c.name == word }); i >= 0 {
			said = append(said, all[i])
		}
	}
	return said
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) })
}

// mirrors reports whether two answers are much the same text, with four things named
// in opposite orders. It needs no word of their language.
func mirrors(a, b string) bool {
	const longest = 1000
	if max(len(a), len(b)) > longest {
		return false
	}
	inA, inB := fragments(a), fragments(b)
	var places []int // in b, of the fragments that each has once, in a's order
	shared := 0
	for i, f := range inA {
		place := slices.Index(inB, f)
		if place < 0 {
			continue
		}
		shared++
		if slices.Index(inA, f) == i && !slices.Contains(inA[i+1:], f) && !slices.Contains(inB[place+1:], f) {
			places = append(places, place)
		}
	}
	return 4*shared >= 3*max(len(inA), len(inB)) && longestDescent(places) >= 4
}

// fragments cuts text into Chinese characters and runs of three other letters, so
// that a word is recognised whatever is joined to it.
func fragments(text string) (list []string) {
	for _, word := range words(text) {
		letters := []rune(word)
		width := min(3, len(letters))
		if strings.ContainsFunc(word, func(r rune) bool { return unicode.Is(unicode.Han, r) }) {
			width = 1
		}
		for i := range len(letters) - width + 1 {
			list = append(list, string(letters[i:i+width]))
		}
	}
	return list
}

// longestDescent returns the length of the longest decreasing subsequence.
func longestDescent(list []int) (longest int) {
	ending := make([]int, len(list))
	for i := range list {
		for j := range i {
			if list[j] > list[i] {
				ending[i] = max(ending[i], ending[j])
			}
		}
		ending[i]++
		longest = max(longest, ending[i])
	}
	return longest
}
