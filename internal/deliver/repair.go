package deliver

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/wire"
)

// A repair is one change to how a request is put to a target.
type repair struct {
	name string
	// lesson is remembered if the target then accepts.
	lesson      sight.Lessons
	describeAll bool
	// adds means that it builds on the repairs before it although it gives up on something.
	adds bool
	// noSideCalls spends only stored readings and OCR.
	noSideCalls bool
}

// givesUp reports whether the repair stops sending some attachments.
func (r repair) givesUp() bool { return (r.describeAll || len(r.lesson.Refused) > 0) && !r.adds }

// applyTo returns a policy with the repair on trial.
func (r repair) applyTo(p prepare.Policy) prepare.Policy {
	p.Trial, p.Profile.Lessons = p.Trial.Add(r.lesson), p.Profile.Lessons.Add(r.lesson)
	p.DescribeAll = p.DescribeAll || r.describeAll
	if r.noSideCalls {
		p.Effort = min(p.Effort, reading.LocalOnly)
	}
	return p
}

// A rejection is a refusal and what it was a refusal of.
type rejection struct {
	refusal  refusal.Refusal
	contents contents
	// removed holds the files that earlier repairs took out, to no effect.
	removed []prepare.InlinedFile
	// provenSighted means that the canary contradicts any talk of blindness.
	provenSighted bool
	// picturesFail, official, thinking and repairsLeft are as in state and canaryResult.
	picturesFail, official bool
	thinking               []uint64
	repairsLeft            int
}

// mayBeAboutAttachments reports whether a refusal could be about attachments, or about what
// lendeye put in their place.
func mayBeAboutAttachments(r refusal.Refusal) bool {
	if r.Class == refusal.Unknown {
		return r.Status >= 500 || slices.Contains([]int{
			http.StatusBadRequest, http.StatusNotFound, http.StatusRequestEntityTooLarge,
			http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity,
		}, r.Status)
	}
	return r.Class.Attachment() || r.Class == refusal.Signature || r.Class == refusal.ContextLength || r.Class == refusal.Moderation
}

// mayPass reports whether an error could have gone by itself, so that what followed
// it proves nothing: a server error that names no cause.
func mayPass(r refusal.Refusal) bool {
	return r.Class == refusal.Unknown && r.Status >= http.StatusInternalServerError
}

func speaksOfBlindness(c refusal.Class) bool {
	return c.Blindness() || c == refusal.StringContent
}

// repairs lists what may get past a rejection, the likeliest first. The caller takes
// the first that changes the request.
func (r rejection) repairs() []repair {
	c := r.contents
	flatten := repair{name: "flatten", lesson: sight.Lessons{Flatten: true}}
	move := repair{name: "move", lesson: sight.Lessons{Move: true}}
	switch {
	case r.refusal.Class == refusal.Signature:
		return []repair{{name: "drop thinking", lesson: sight.Lessons{StaleThinking: r.thinking[max(0, len(r.thinking)-1):]}}}
	case r.refusal.Class == refusal.Moderation:
		return withheld(c)
	case r.refusal.Class == refusal.Reference:
		return r.withoutReferences()
	case !c.mayHaveCaused(r.refusal):
		return nil
	case len(c.Files) == 0:
		return []repair{flatten}
	}

	// A recognised refusal is about these very attachments, so the last resort is
	// remembered for them. Any other teaches nothing, and is worth no side call.
	last := repair{name: "describe", lesson: sight.Lessons{Refused: ids(slices.Concat(r.removed, c.Files))}}
	if r.refusal.Class == refusal.Unknown || speaksOfBlindness(r.refusal.Class) {
		last = repair{name: "describe", describeAll: true, noSideCalls: r.refusal.Class == refusal.Unknown && !r.picturesFail}
	}
	if r.refusal.Class == refusal.StringContent {
		move.lesson.Flatten, last.lesson.Flatten = true, true
	}
	pictures := c.of(attachment.Picture)
	lastTry, saysBlind := r.repairsLeft == 1, r.refusal.Class.Blindness() && !r.provenSighted && len(pictures) > 0
	if lastTry || saysBlind {
		return []repair{last}
	}
	safe := repair{name: "convert and shrink", lesson: c.within(safeLimits())}
	switch r.refusal.Class {
	case refusal.PictureTooLarge, refusal.PictureDimensions, refusal.PictureFormat, refusal.PictureCorrupt:
		// The fault lies in one picture, and earlier messages' have probably passed before.
		newest := slices.DeleteFunc(slices.Clone(c.Files), func(f prepare.InlinedFile) bool { return f.Message != c.Files[len(c.Files)-1].Message })
		suspects := repair{name: "describe the newest", lesson: sight.Lessons{Refused: ids(newest)}}
		if r.repairsLeft == 2 && len(newest) < len(c.Files) { // the one after this has to be the last resort
			return []repair{suspects}
		}
		return append(r.aimed(), move, safe, suspects, last)
	case refusal.Unknown:
		if r.provenSighted && len(pictures) > 0 { // so it may be a limit that is stricter than most
			oldest := slices.Concat(r.removed, pictures[:len(pictures)-max(1, fewer(len(pictures)))])
			return []repair{
				move, safe,
				{name: "shrink", lesson: c.within(strictLimits())},
				{name: "describe the oldest", lesson: sight.Lessons{Refused: ids(oldest)}, noSideCalls: true},
				last,
			}
		}
	}
	return append(r.aimed(), move, safe, last)
}

// aimed lists the repairs that the refusal's own wording calls for.
func (r rejection) aimed() []repair {
	c := r.contents
	pictures := c.of(attachment.Picture)
	limit := func(name string, l catalog.Limits) repair {
		return repair{name: name, lesson: sight.Lessons{Limits: l}}
	}
	// A picture behind a URL can only be changed once it has been fetched.
	fit := func(name string, l picture.Limits) repair {
		return limit(name, catalog.Limits{Picture: l, NoURLs: c.hasURLs()})
	}
	largest := func(measure func(picture.Info) int) (n int) {
		for _, p := range pictures {
			n = max(n, measure(p.Picture))
		}
		return n
	}
	common := fit("convert", picture.Limits{Formats: commonFormats(), StillOnly: true})
	redraw := repair{name: "convert", lesson: sight.Lessons{Redraw: ids(pictures)}}

	switch r.refusal.Class {
	case refusal.PictureTooLarge, refusal.PictureDimensions:
		stated := fit("shrink", picture.Limits{
			MaxBytes: cmp.Or(r.stated(refusal.Bytes), r.stated(refusal.Base64Bytes)/4*3),
			MaxSide:  r.stated(refusal.MaxSide), MinSide: r.stated(refusal.MinSide),
			MaxPixels: r.stated(refusal.MaxPixels), MinPixels: r.stated(refusal.MinPixels), MaxPatches32: r.stated(refusal.Patches32),
		})
		if side := r.stated(refusal.MaxSideWhenMany); side > 0 {
			stated.lesson.Limits.ManyAfter, stated.lesson.Limits.ManySide = min(20, max(1, len(pictures)-1)), side
		}
		if r.refusal.Class == refusal.PictureDimensions {
			side := largest(func(i picture.Info) int { return max(i.Width, i.Height) })
			return []repair{stated, fit("pad", picture.Limits{MinSide: safeMinSide}), fit("shrink", picture.Limits{MaxSide: below(side, 8000, safeMaxSide, strictMaxSide)})}
		}
		bytes := largest(func(i picture.Info) int { return i.Bytes })
		return []repair{
			stated,
			fit("shrink", picture.Limits{MaxBytes: r.stated(refusal.Bytes) / 4 * 3}), // it may have meant base64
			fit("shrink", picture.Limits{MaxBytes: below(bytes, 3_750_000, strictMaxBytes)}),
		}
	case refusal.TooManyPictures:
		return []repair{
			limit("describe the oldest", catalog.Limits{MaxPictures: r.stated(refusal.Pictures), MaxPerMessage: r.stated(refusal.PicturesPerMessage)}),
			limit("describe the oldest", catalog.Limits{MaxPictures: fewer(len(pictures))}),
		}
	case refusal.RequestTooLarge:
		return []repair{
			limit("shrink the request", catalog.Limits{MaxRequestBytes: r.stated(refusal.Bytes)}),
			limit("shrink the request", catalog.Limits{MaxRequestBytes: smallerRequest(c.size)}),
		}
	case refusal.PictureFormat:
		return []repair{common, redraw, fit("convert", picture.Limits{Formats: []picture.Format{picture.JPEG}})}
	case refusal.PictureCorrupt:
		return []repair{common, redraw}
	case refusal.PictureURL:
		return []repair{limit("fetch", catalog.Limits{NoURLs: true})}
	case refusal.Document:
		if r.official || r.refusal.Limit > 0 { // it takes PDFs, but not these
			return []repair{{name: "convert", lesson: sight.Lessons{Refused: ids(c.of(attachment.PDF, attachment.Text))}}}
		}
		return []repair{{name: "convert", lesson: sight.Lessons{NoPDF: true}}}
	case refusal.Audio:
		return r.withoutRecordings()
	}
	return nil
}

// withoutRecordings lists the repairs for a refusal of sound or video. The target is taken
// to refuse all of either only if the refusal can mean nothing else.
func (r rejection) withoutRecordings() []repair {
	c := r.contents
	videos := repair{name: "take frames", lesson: sight.Lessons{Refused: ids(c.of(attachment.Video))}}
	sounds := repair{name: "transcribe", lesson: sight.Lessons{Refused: ids(c.of(attachment.Audio))}}
	if len(videos.lesson.Refused) == 0 && r.refusal.Limit == 0 {
		sounds.lesson = sight.Lessons{NoAudio: true}
	}
	if r.refusal.RefusesAllVideo() {
		videos.lesson = sight.Lessons{NoVideo: true}
	}
	if r.refusal.NamesVideo() {
		return []repair{videos, sounds}
	}
	return []repair{sounds, videos}
}

// What nearly every endpoint takes, and what even the strict ones do.
const (
	safeMinSide, safeMaxSide, safeMaxBytes = 64, 2000, 2_250_000
	strictMaxSide, strictMaxBytes          = 1024, 700_000
)

func commonFormats() []picture.Format { return []picture.Format{picture.PNG, picture.JPEG} }

func safeLimits() []picture.Limits {
	return []picture.Limits{{Formats: commonFormats()}, {StillOnly: true}, {MinSide: safeMinSide}, {MaxSide: safeMaxSide}, {MaxBytes: safeMaxBytes}}
}

func strictLimits() []picture.Limits {
	return []picture.Limits{{MaxSide: strictMaxSide}, {MaxBytes: strictMaxBytes}}
}

// within returns the lesson that leaves nothing but inline pictures within limits.
// It names only the limits that something in the request breaks, so that no more
// is remembered than was tried.
func (c contents) within(limits []picture.Limits) sight.Lessons {
	lesson := sight.Lessons{Limits: catalog.Limits{NoURLs: c.hasURLs()}}
	others := c.of(attachment.PDF, attachment.Text, attachment.Audio, attachment.Video)
	switch len(others) {
	case 0:
	case len(c.of(attachment.PDF, attachment.Text)):
		lesson.NoPDF = true
	case len(c.of(attachment.Audio)):
		lesson.NoAudio = true
	case len(c.of(attachment.Video)):
		lesson.NoVideo, lesson.Refused = c.VideoInDoubt, ids(others)
	default: // which kind was at fault is unknown
		lesson.Refused = ids(others)
	}
	for _, l := range limits {
		if slices.ContainsFunc(c.Files, func(f prepare.InlinedFile) bool { return f.Picture.Format != "" && !l.Allows(f.Picture) }) {
			lesson.Limits.Picture = lesson.Limits.Picture.Tighten(l)
		}
	}
	return lesson
}

// smallerRequest guesses how many bytes are allowed where so many were refused.
func smallerRequest(bytes int) int { return below(bytes, 32e6, 10e6, 4e6, 1e6) }

// tidying lists the repairs of what stands beside the attachments. They lose nothing, so they come first.
func tidying(r refusal.Refusal) []repair {
	list := []repair{{name: "tidy", lesson: sight.Lessons{Tidy: wire.Tidy{Blanks: true, Detail: true, Order: true}}}}
	if strings.Contains(strings.ToLower(r.Message), "detail") {
		list = []repair{
			{name: "tidy", lesson: sight.Lessons{Tidy: wire.Tidy{Detail: true}}},
			{name: "tidy", lesson: sight.Lessons{Tidy: wire.Tidy{NoDetail: true}}}, list[0],
		}
	}
	return list
}

// fewer guesses how many pictures are allowed where so many were refused.
func fewer(pictures int) int { return below(pictures, 100, 50, 20, 8, 4, 1) }

// stated returns the limit that the refusal gives in a unit, or zero.
func (r rejection) stated(unit refusal.Unit) int {
	if r.refusal.Unit != unit {
		return 0
	}
	return r.refusal.Limit
}

// below guesses a limit that a refusal left unsaid: the first of the usual ones
// under the refused value, or else a third of that value.
func below(refused int, usual ...int) int {
	for _, n := range usual {
		if n < refused {
			return n
		}
	}
	return refused / 3
}
