package deliver

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/translate"
)

// mostRepairs bounds the repairs of one request's attachments, and mostRetranslations those of
// its translation for one target.
const mostRepairs, mostRetranslations = 4, 8

// An outcome is what was sent in one attempt, and what came of it.
type outcome struct {
	policy   prepare.Policy
	contents contents
	// Unanswered means that no answer came. The refusal is zero unless the answer was an error,
	// or the provider hung up on a large body.
	refusal    refusal.Refusal
	unanswered bool
	// errorBody is the start of the error as it came, which may name a field that its message does not.
	errorBody string
}

func (o outcome) ok() bool { return !o.unanswered && o.refusal.Class == "" }

// endpointFailed reports whether the failure is the endpoint's and not the request's.
func (o outcome) endpointFailed() bool { return o.unanswered || !o.ok() && o.refusal.Rotates() }

// lessons returns what a success teaches. That every attachment had to be described proves nothing
// of the target, so it holds for this conversation alone.
func (o outcome) lessons() sight.Lessons {
	if !o.policy.DescribeAll {
		return o.policy.Trial
	}
	cut := o.contents.SameCut()
	cut.Described = cut.Count
	return o.policy.Trial.Add(sight.Lessons{Cuts: []sight.Cut{cut}})
}

// A state is all that the retry policy knows of a request at one target, before its latest outcome.
type state struct {
	// first is the outcome of the first attempt. Baseline is the latest whose refusal differed from
	// the one before, so its repairs are those that made a difference.
	first, baseline outcome
	// attempts counts those at this target, the latest included.
	attempts    int
	repairsLeft int
	// cuts counts the steps of the descent.
	cuts int
	// resent means that a server error has had its second chance, here or at an earlier target.
	resent bool
	// another means that another target is ready, and official that this is a vendor's own address.
	another, official bool
	// noRepairs is set for a request that has no attachments or only counts tokens, and
	// unrepairable for one that met the same error before and was not helped.
	noRepairs, unrepairable bool
	// embedded means that its texts hold files which have not been lifted.
	embedded bool
	// thinking holds the marks of the request's thinking blocks.
	thinking []uint64
	// onTrial means that the target may lack the client's wire, and secondWire that this is
	// the try on Chat which follows.
	onTrial, secondWire bool
	// translation holds the lessons that a translated request was written under. No other has
	// retranslationsLeft.
	translation        translate.Lessons
	retranslationsLeft int

	// These are about the latest outcome. Canary is set once it has been asked, stuck once no
	// repair has been found to change the request, and exhausted once no cut has either.
	canary           *canaryResult
	stuck, exhausted bool
	// sameError means that the attempt before met it too.
	sameError bool
}

type canaryResult struct {
	profile sight.Profile
	// picturesFail means that its picture met a server error, and its question alone did not.
	picturesFail bool
}

// An action is what to do next.
type action uint8

const (
	returnLatest action = iota // give the client the latest answer
	returnFirst                // give it the first error, as it came
	resend                     // send the same again
	askCanary                  // find out whether the target sees, and come back
	tryRepairs                 // send under the first option that changes the request, or come back stuck
	retranslate                // translate it under other lessons
	tryChat                    // put it to the same site on Chat, and come back if that has no such path either
	tryCuts                    // like tryRepairs, but come back exhausted
	lift                       // make attachments of the files in its texts
)

// A step is an action and what goes with it.
type step struct {
	action  action
	options []option
	lessons translate.Lessons
	// On returning: learn remembers the latest policy's trial, giveUp marks the request as
	// unrepairable, and recheck has the canary run in the background.
	learn, giveUp, recheck bool
}

// An option is a policy to try, under the name of its repair.
type option struct {
	name   string
	policy prepare.Policy
	// lastResort means that no repair is left for any file that is still sent under it.
	lastResort bool
	kind       optionKind
}

// An optionKind says which bound an option counts against.
type optionKind uint8

const (
	repairing optionKind = iota // mostRepairs
	cutting                     // mostCuts
	free                        // none, since it can be taken only once
)

// next is the retry policy: it says what follows an outcome.
func next(s state, latest outcome) step {
	r := latest.refusal
	if s.retranslationsLeft > 0 && r.Class != "" && !r.Class.Attachment() {
		if lessons, changed := s.translation.After(r.Status, latest.errorBody); changed {
			return step{action: retranslate, lessons: lessons}
		}
	}
	canRepair := repairable(latest, s.another)
	switch {
	case s.onTrial && r.NoSuchPath():
		return step{action: tryChat}
	case s.attempts == 1 && s.secondWire && r.NoSuchPath():
		return step{action: returnLatest}
	case s.embedded && tooLong(r) && !s.unrepairable:
		return step{action: lift}
	case s.attempts == 1 && (latest.ok() || s.noRepairs):
		return step{action: returnLatest}
	case s.attempts == 1 && !canRepair:
		// Another target will take this turn. The canary keeps a picture from moving the next one too.
		return step{action: returnLatest, recheck: mayBeAboutAttachments(r) && latest.contents.mayMeanBlind(r)}
	case !canRepair || s.unrepairable:
		return finish(s, latest)
	case s.stuck || s.repairsLeft == 0 || r.Class == refusal.ContextLength || latest.unanswered || s.cuts > 0 && s.sameError:
		if descends(s, latest) {
			return step{action: tryCuts, options: descent(s, latest)}
		}
		return finish(s, latest)
	case !s.resent && latest.endpointFailed() && !mayHaveServed(r) && latest.contents.mayHaveCaused(r):
		return step{action: resend}
	case s.canary == nil && latest.contents.mayMeanBlind(r):
		return step{action: askCanary}
	}
	return step{action: tryRepairs, options: options(s, latest)}
}

// finish picks the answer for the client once no repair is left to try.
func finish(s state, latest outcome) step {
	switch {
	case s.attempts == 1:
		return step{action: returnLatest}
	case latest.ok():
		return step{action: returnLatest, learn: !mayPass(s.first.refusal)}
	case errorKey(latest.refusal) == errorKey(s.first.refusal):
		return step{action: returnFirst, giveUp: true}
	case repairable(latest, s.another) && latest.refusal.Class != refusal.ContextLength:
		return step{action: returnFirst}
	}
	return step{action: returnLatest} // a failure of another kind, which the client knows how to meet
}

// options lists the policies that may get past a refusal, the likeliest first.
func options(s state, latest outcome) []option {
	r := rejection{
		refusal: latest.refusal, contents: latest.contents, removed: s.baseline.contents.without(latest.contents),
		official: s.official, thinking: s.thinking, repairsLeft: s.repairsLeft,
	}
	if c := s.canary; c != nil && c.profile.Verdict == sight.Blind {
		blind := prepare.Policy{Profile: c.profile, Wire: latest.policy.Wire, Effort: s.first.policy.Effort, Resolved: true}
		flatten := repair{lesson: sight.Lessons{Flatten: r.refusal.Class == refusal.StringContent}}
		return []option{{name: "describe", policy: flatten.applyTo(blind)}}
	} else if c != nil {
		r.provenSighted, r.picturesFail = c.profile.Source == sight.FromProof, c.picturesFail
	}
	var list []option
	if r.refusal.Class == refusal.Unknown && r.refusal.Status <= http.StatusInternalServerError {
		for _, tidy := range tidying(r.refusal) {
			list = append(list, option{name: tidy.name, policy: tidy.applyTo(latest.policy), kind: free})
		}
	}
	for _, candidate := range r.repairs() {
		// Repairs add up. But one that gives up on attachments starts from the baseline, since
		// what was tried for their sake is no longer needed.
		from := latest.policy
		if candidate.givesUp() {
			from = s.startOver(latest)
		}
		list = append(list, option{candidate.name, candidate.applyTo(from), candidate.givesUp() && s.repairsLeft == 1, repairing})
	}
	return list
}

// startOver returns the baseline's policy, with what has been tidied since: that is as likely to be needed without the files.
func (s state) startOver(latest outcome) prepare.Policy {
	tidy := latest.policy.Trial.Tidy
	tidy.Order = false
	return repair{lesson: sight.Lessons{Tidy: tidy}}.applyTo(s.baseline.policy)
}

// after returns the state in which to judge the outcome of one more attempt.
func (s state) after(kind optionKind, before, latest outcome) state {
	s.attempts, s.canary = s.attempts+1, nil
	switch kind {
	case repairing:
		s.repairsLeft--
	case cutting:
		s.cuts++
	}
	s.sameError = errorKey(latest.refusal) == errorKey(before.refusal)
	if !s.sameError {
		s.baseline, s.stuck = latest, false
	}
	return s
}

// afterRetranslation is like after, but leaves the attachments all their repairs.
func (s state) afterRetranslation(before, latest outcome, lessons translate.Lessons) state {
	s = s.after(free, before, latest)
	s.retranslationsLeft, s.translation = s.retranslationsLeft-1, lessons
	return s
}

// repairable reports whether an outcome calls for a repair. An unrecognised server error
// first goes to another target.
func repairable(o outcome, another bool) bool {
	return mayBeAboutAttachments(o.refusal) && (!another || !o.endpointFailed())
}

// mayHaveServed reports whether a gateway gave up waiting for an answer that may have been billed.
func mayHaveServed(r refusal.Refusal) bool {
	const cloudflareTimeout = 524
	return r.Status == http.StatusGatewayTimeout || r.Status == cloudflareTimeout
}

// errorKey is an error without the numbers and request ids that vary between turns.
func errorKey(r refusal.Refusal) string {
	varies := func(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) }
	return fmt.Sprint(r.Status, r.Class, slices.DeleteFunc(strings.Fields(r.Message), varies))
}
