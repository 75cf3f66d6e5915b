package prepare

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/zeebo/xxh3"

	"github.com/lendeye/lendeye/internal/sight"
)

// Estimates in tokens. They only size a step: the provider says whether it was enough.
const (
	bytesPerToken, pixelsPerToken = 4, 750
	// fileBytesPerToken is for a PDF or a sound, and referenceTokens for what cannot be weighed.
	fileBytesPerToken, referenceTokens = 40, 1000
	readingTokens, lineTokens          = 500, 70
	// A picture is not shrunk below legiblePixels. An older text is cut to a line rather than below
	// usefulTokens, and one in the newest message rather than below leastTokens.
	legiblePixels, usefulTokens, leastTokens = 400_000, 1500, 150
)

func chained(chain uint64, key string, message int) uint64 {
	return xxh3.HashSeed(binary.AppendVarint([]byte(key), int64(message)), chain)
}

// cutOf returns the latest of some cuts that was made for this conversation, or none.
func (r *Request) cutOf(cuts []sight.Cut) sight.Cut {
	if len(cuts) == 0 {
		return sight.Cut{}
	}
	chains := make([]uint64, len(r.attachments)+1)
	for i := range r.attachments {
		a := &r.attachments[i]
		chains[i+1] = chained(chains[i], a.key(), a.Part.Message)
	}
	talk := r.talk()
	for _, c := range slices.Backward(cuts) {
		if c.Count < len(chains) && chains[c.Count] == c.Chain && 4*talk >= 3*c.Talk {
			return c
		}
	}
	return sight.Cut{}
}

// SameCut returns the cut under which the contents were prepared, extended to all their attachments.
func (c Contents) SameCut() sight.Cut {
	cut := c.Cut
	if cut.Tokens > 0 && cut.Count < len(c.Loads) { // what was the newest message no longer is
		cut.Older, cut.OlderTokens, cut.Tokens = cut.Count, min(cut.Tokens, cmp.Or(cut.OlderTokens, cut.Tokens)), 0
	}
	cut.Count, cut.Chain, cut.Talk = len(c.Loads), 0, c.Talk
	for _, l := range c.Loads {
		cut.Chain = chained(cut.Chain, l.Key, l.Message)
	}
	return cut
}

// DeepestCut leaves nothing of any attachment but one line for them all.
func (c Contents) DeepestCut() sight.Cut {
	cut := c.SameCut()
	cut.Described, cut.Brief, cut.Folded = cut.Count, cut.Count, cut.Count
	return cut
}

// NextCut gives up as little as saves some tokens. It saves those that are wanted, so that the next
// turns fit too, but touches the newest message's text only if it must.
func (c Contents) NextCut(must, want int) sight.Cut {
	p := cutter{Cut: c.SameCut(), loads: slices.Clone(c.Loads), want: want}
	all := len(p.loads)
	newest := slices.IndexFunc(p.loads, func(l Load) bool { return l.Message == p.loads[all-1].Message })
	p.shrink()
	if limit := p.shorten(newest, usefulTokens); limit > 0 {
		p.Older, p.OlderTokens = newest, limit
	}
	p.giveUp(newest)
	if p.saved >= must {
		return p.Cut
	}
	p.oldestFirst(&p.Described, all, described)
	p.Tokens = cmp.Or(p.shorten(all, leastTokens), p.Tokens)
	p.want = must
	p.giveUp(all)
	return p.Cut
}

// A cutter deepens a cut until it has saved what is wanted.
type cutter struct {
	sight.Cut
	loads       []Load
	saved, want int
}

// limit returns the highest bound on some amounts, down to a floor, that saves what is still
// wanted. It is zero if it would save nothing.
func (p *cutter) limit(amounts []int, floor, perToken int) int {
	saving := func(limit int) (n int) {
		for _, amount := range amounts {
			n += max(amount-limit, 0)
		}
		return n / perToken
	}
	if p.saved >= p.want || saving(floor) == 0 {
		return 0
	}
	limit := floor + sort.Search(slices.Max(amounts)-floor, func(above int) bool { return saving(floor+above+1) < p.want-p.saved })
	p.saved += saving(limit)
	return limit
}

func (p *cutter) shrink() {
	var pictures []int
	for _, l := range p.loads {
		pictures = append(pictures, l.Pictures...)
	}
	limit := p.limit(pictures, legiblePixels, pixelsPerToken)
	if limit == 0 {
		return
	}
	p.Pixels = limit
	for i := range p.loads {
		l := &p.loads[i]
		l.Pictures = slices.Clone(l.Pictures)
		for j := range l.Pictures {
			l.Pictures[j] = min(l.Pictures[j], limit)
		}
	}
}

// shorten bounds the texts of the first attachments, and returns that bound or zero.
func (p *cutter) shorten(first, floor int) int {
	texts := make([]int, first)
	for i := range texts {
		texts[i] = p.loads[i].Text
	}
	limit := p.limit(texts, floor, 1)
	for i := 0; i < first && limit > 0; i++ {
		p.loads[i].Text = min(texts[i], limit)
	}
	return limit
}

// giveUp describes the first attachments, then cuts them to a line, and then leaves them out.
func (p *cutter) giveUp(first int) {
	p.oldestFirst(&p.Described, first, described)
	p.oldestFirst(&p.Brief, first, func(l Load) int { return min(l.Tokens(), lineTokens) })
	p.oldestFirst(&p.Folded, first, func(Load) int { return 0 })
}

// described assumes some saving even on a small picture, since many models charge the same for any.
func described(l Load) int {
	return l.Text + min(l.inlined()*2/3, readingTokens*len(l.Pictures)+l.Files)
}

// oldestFirst raises a count of attachments, each of which then takes what left says.
func (p *cutter) oldestFirst(count *int, most int, left func(Load) int) {
	for ; *count < most && p.saved < p.want; *count++ {
		l := &p.loads[*count]
		tokens := left(*l)
		p.saved += l.Tokens() - tokens
		*l = Load{Message: l.Message, Text: tokens}
	}
}

// An allowance is what a cut leaves one attachment. The zero allowance takes nothing away.
type allowance struct {
	described, brief, folded bool
	pixels, tokens           int
}

func allowanceOf(c sight.Cut, index int) allowance {
	if index >= c.Count {
		return allowance{}
	}
	a := allowance{folded: index < c.Folded, brief: index < max(c.Brief, c.Folded), pixels: c.Pixels, tokens: c.Tokens}
	if a.described = a.brief || index < c.Described; index < c.Older {
		a.tokens = min(c.OlderTokens, cmp.Or(c.Tokens, c.OlderTokens))
	}
	return a
}

// room returns the bytes of a reading that the allowance has beside its heading, or zero for any.
func (a allowance) room() int { return max(a.tokens-lineTokens, a.tokens/2) * bytesPerToken }
