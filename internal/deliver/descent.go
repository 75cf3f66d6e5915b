package deliver

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/sight"
)

// The descent is what is left when no repair fits: the attachments give up ever more room, until
// one line stands for them all. So a request that would be accepted without them is accepted.
const (
	// mostCuts bounds its steps at one target, and blindCuts those after an error that does not speak of size.
	mostCuts, blindCuts = 7, 3
	// heavyTokens is the least that attachments must take for a server's error to be put down to them.
	heavyTokens = 1000
)

// tooLong reports whether a refusal is about the size of the whole request.
func tooLong(r refusal.Refusal) bool {
	return r.Class == refusal.ContextLength || r.Class == refusal.RequestTooLarge
}

// descends reports whether an outcome that no repair helps is worth a cut.
func descends(s state, latest outcome) bool {
	r, c := latest.refusal, latest.contents
	switch {
	case s.cuts >= mostCuts || s.exhausted || !c.any() || c.Cut.Folded == len(c.Loads) || c.tooLightFor(r):
		return false
	case tooLong(r):
		return true
	case r.Class == refusal.Signature || r.Class == refusal.Moderation || s.cuts >= blindCuts:
		return false
	}
	// A server's error may pass by itself, and a turn that then lacks its attachments is worse than a retry.
	return !mayPass(r) || r.Status == http.StatusInternalServerError && (s.cuts > 0 || c.AttachmentTokens() > heavyTokens)
}

// tooLightFor reports whether an overflow is far more than a few small attachments could make at any price.
func (c contents) tooLightFor(r refusal.Refusal) bool {
	const light, dearestFile = 500, 4000
	return c.AttachmentTokens() < light && r.Used()-r.Limit > 4*light+dearestFile*len(c.Files)
}

// descent lists the next cuts, the lightest first.
func descent(s state, latest outcome) []option {
	r, c, from := latest.refusal, latest.contents, latest.policy
	if !tooLong(r) { // what was tried for the sake of the files was of no use
		from = s.startOver(latest)
		from.Effort = latest.policy.Effort
		from.Trial.Flatten, from.Profile.Lessons.Flatten = latest.policy.Trial.Flatten, latest.policy.Profile.Lessons.Flatten
	}
	var list []option
	add := func(name string, lesson sight.Lessons) {
		list = append(list, option{name: name, policy: repair{lesson: lesson}.applyTo(from), kind: cutting})
	}
	addCut := func(name string, cut sight.Cut) {
		if cut.ForRoom = cut.ForRoom || tooLong(r); latest.policy.DescribeAll {
			cut.Described = cut.Count
		}
		add(name, sight.Lessons{Cuts: []sight.Cut{cut}})
	}
	if r.Unit == refusal.Tokens {
		add("shorten documents", sight.Lessons{Window: r.Limit})
		from = list[0].policy
	}
	if latest.unanswered && len(c.Files) > 0 {
		cut := c.SameCut()
		cut.RequestBytes = smallerRequest(c.size)
		addCut("shrink the request", cut)
	}
	tokens := c.AttachmentTokens()
	last := s.cuts == mostCuts-1 || !tooLong(r) && (s.cuts == blindCuts-1 || tokens < heavyTokens)
	if must, want := excess(latest, s.cuts); !last && must < tokens {
		addCut("cut", c.NextCut(must, want))
	}
	addCut("leave out", c.DeepestCut())
	return list
}

// excess estimates how many tokens a request must lose, and how many it should so that some more
// turns fit. Without numbers to go by, it guesses ever more boldly.
func excess(o outcome, cutsSoFar int) (must, want int) {
	r, attached := o.refusal, o.contents.AttachmentTokens()
	ours, window := o.contents.Talk+attached, o.policy.Profile.Window
	if r.Unit == refusal.Tokens {
		window = r.Limit
	}
	theirs := cmp.Or(r.Used(), ours)
	if r.Class != refusal.ContextLength || window == 0 || theirs <= window {
		share := [...]int{2, 2, 3, 4}[min(cutsSoFar, 3)]
		if !tooLong(r) {
			share *= 2
		}
		return attached - attached/share, attached - attached/share
	}
	// The provider's count may include the room for its answer, or pictures at another price.
	ratio := min(max(float64(ours)/float64(theirs), 0.5), 4)
	must = int(float64(theirs-window)*ratio*1.05) + 1
	if must >= attached && cutsSoFar < 2 && o.contents.Talk < window { // the estimate of the files is at fault
		must = attached * (theirs - window) / (theirs - o.contents.Talk)
	}
	return must, must + min(int(float64(window)*ratio/8), max(attached-must, 0)/2)
}

// withheld lists the repairs for a filter's refusal. What the newest message holds is the user's
// to hear of, so only earlier attachments are taken out: the latest of them, and then all.
func withheld(c contents) []repair {
	earlier := slices.DeleteFunc(slices.Clone(c.Loads), func(l prepare.Load) bool { return !l.Answered || l.Tokens() == 0 })
	var latest, all []string
	for _, l := range earlier {
		if all = append(all, l.Key); l.Message == earlier[len(earlier)-1].Message {
			latest = append(latest, l.Key)
		}
	}
	return []repair{{name: "withhold", lesson: sight.Lessons{Flagged: latest}}, {name: "withhold", lesson: sight.Lessons{Flagged: all}}}
}
