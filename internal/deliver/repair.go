package deliver

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/sight"
)

// mostRepairs bounds the repairs of one request.
const mostRepairs = 4

// A repair is one change to how a request is put to a target.
type repair struct {
	name string
	// lesson is remembered if the target then accepts.
	lesson             sight.Lessons
	describeAll, brief bool
	// thrifty spends only stored readings and OCR.
	thrifty bool
}

// givesUp reports whether the repair stops sending some attachments.
func (r repair) givesUp() bool { return r.describeAll || len(r.lesson.Refused) > 0 }

// A complaint is a refusal and what it was a refusal of.
type complaint struct {
	refusal.Refusal
	cargo
	// aside holds the files that earlier repairs took out, to no effect.
	aside []shipped
	// provenSighted means that the canary contradicts any talk of blindness.
	provenSighted bool
	// picturesFail means that the canary's picture met a server error, and its question alone did not.
	picturesFail bool
	// official means that the endpoint is a well-known provider's own.
	official bool
	// thinking holds the marks of the request's thinking blocks.
	thinking []uint64
	// left is how many more repairs the request may have.
	left int
}

// mendable reports whether a refusal could be about attachments, or about what
// lendeye put in their place.
func mendable(r refusal.Refusal) bool {
	if r.Class == refusal.Unknown {
		return r.Status >= 500 || slices.Contains([]int{
			http.StatusBadRequest, http.StatusNotFound, http.StatusRequestEntityTooLarge,
			http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity,
		}, r.Status)
	}
	return r.Class.Attachment() || r.Class == refusal.Signature || r.Class == refusal.ContextLength
}

// mayHaveCaused reports whether the cargo could be behind a mendable refusal. Text
// alone can make a chat template fail with 500, but not a gateway with more.
func (c cargo) mayHaveCaused(r refusal.Refusal) bool {
	return len(c.files) > 0 || c.told && r.Status <= http.StatusInternalServerError
}

// mayPass reports whether an error could have gone by itself, so that what followed
// it proves nothing: a server error that names no cause.
func mayPass(r refusal.Refusal) bool {
	return r.Class == refusal.Unknown && r.Status >= http.StatusInternalServerError
}

// mayMeanBlind reports whether a refusal is worth putting to the canary.
func mayMeanBlind(r refusal.Refusal, c cargo) bool {
	return len(c.of(document.Picture)) > 0 && (r.Class == refusal.Unknown || speaksOfBlindness(r.Class))
}

func speaksOfBlindness(c refusal.Class) bool {
	return c == refusal.ModelBlind || c == refusal.WireBlind || c == refusal.StringContent
}

// repairs lists what may mend a complaint, the likeliest first. The caller takes
// the first that changes the request.
func (c complaint) repairs() []repair {
	flatten := repair{name: "flatten", lesson: sight.Lessons{Flatten: true}}
	move := repair{name: "move", lesson: sight.Lessons{Move: true}}
	switch {
	case c.Class == refusal.Signature:
		return []repair{{name: "drop thinking", lesson: sight.Lessons{StaleThinking: c.thinking[max(0, len(c.thinking)-1):]}}}
	case c.Class == refusal.ContextLength && c.told:
		return []repair{{name: "shorten documents", lesson: sight.Lessons{Window: c.stated(refusal.Tokens)}}, {name: "shorten readings", brief: true}}
	case c.Class == refusal.ContextLength:
		return nil
	case !c.mayHaveCaused(c.Refusal):
		return nil
	case len(c.files) == 0:
		return []repair{flatten}
	}

	// A recognised refusal is about these very attachments, so the last resort is
	// remembered for them. Any other teaches nothing, and is worth no side call.
	last := repair{name: "describe", lesson: sight.Lessons{Refused: ids(slices.Concat(c.aside, c.files))}}
	if c.Class == refusal.Unknown || speaksOfBlindness(c.Class) {
		last = repair{name: "describe", describeAll: true, thrifty: c.Class == refusal.Unknown && !c.picturesFail}
	}
	if c.Class == refusal.StringContent {
		move.lesson.Flatten, last.lesson.Flatten = true, true
	}
	pictures := c.of(document.Picture)
	if c.left == 1 || speaksOfBlindness(c.Class) && c.Class != refusal.StringContent && !c.provenSighted && len(pictures) > 0 {
		return []repair{last}
	}
	safe := repair{name: "convert and shrink", lesson: c.within(safeLimits())}
	switch c.Class {
	case refusal.PictureTooLarge, refusal.PictureDimensions, refusal.PictureFormat, refusal.PictureCorrupt:
		// The fault lies in one picture, and earlier messages' have probably passed before.
		newest := slices.DeleteFunc(slices.Clone(c.files), func(f shipped) bool { return f.message != c.files[len(c.files)-1].message })
		suspects := repair{name: "describe the newest", lesson: sight.Lessons{Refused: ids(newest)}}
		if c.left == 2 && len(newest) < len(c.files) {
			return []repair{suspects}
		}
		return append(c.aimed(), move, safe, suspects, last)
	case refusal.Unknown:
		if c.provenSighted && len(pictures) > 0 { // so it may be a limit that is stricter than most
			oldest := slices.Concat(c.aside, pictures[:len(pictures)-max(1, fewer(len(pictures)))])
			return []repair{
				move, safe,
				{name: "shrink", lesson: c.within(strictLimits())},
				{name: "describe the oldest", lesson: sight.Lessons{Refused: ids(oldest)}, thrifty: true},
				last,
			}
		}
	}
	return append(c.aimed(), move, safe, last)
}

// aimed lists the repairs that the refusal's own wording calls for.
func (c complaint) aimed() []repair {
	pictures := c.of(document.Picture)
	limit := func(name string, l catalog.Limits) repair {
		return repair{name: name, lesson: sight.Lessons{Limits: l}}
	}
	// A picture behind a URL can only be changed once it has been fetched.
	fit := func(name string, l picture.Limits) repair {
		return limit(name, catalog.Limits{Picture: l, NoURLs: c.hasURLs()})
	}
	largest := func(measure func(picture.Info) int) (n int) {
		for _, p := range pictures {
			n = max(n, measure(p.info))
		}
		return n
	}
	common := fit("convert", picture.Limits{Formats: commonFormats(), StillOnly: true})
	redraw := repair{name: "convert", lesson: sight.Lessons{Redraw: ids(pictures)}}

	switch c.Class {
	case refusal.PictureTooLarge, refusal.PictureDimensions:
		stated := fit("shrink", picture.Limits{
			MaxBytes: cmp.Or(c.stated(refusal.Bytes), c.stated(refusal.Base64Bytes)/4*3),
			MaxSide:  c.stated(refusal.MaxSide), MinSide: c.stated(refusal.MinSide),
			MaxPixels: c.stated(refusal.MaxPixels), MinPixels: c.stated(refusal.MinPixels), MaxPatches32: c.stated(refusal.Patches32),
		})
		if side := c.stated(refusal.MaxSideWhenMany); side > 0 {
			stated.lesson.Limits.ManyAfter, stated.lesson.Limits.ManySide = min(20, max(1, len(pictures)-1)), side
		}
		if c.Class == refusal.PictureDimensions {
			side := largest(func(i picture.Info) int { return max(i.Width, i.Height) })
			return []repair{stated, fit("pad", picture.Limits{MinSide: safeMinSide}), fit("shrink", picture.Limits{MaxSide: below(side, 8000, safeMaxSide, strictMaxSide)})}
		}
		bytes := largest(func(i picture.Info) int { return i.Bytes })
		return []repair{
			stated,
			fit("shrink", picture.Limits{MaxBytes: c.stated(refusal.Bytes) / 4 * 3}), // it may have meant base64
			fit("shrink", picture.Limits{MaxBytes: below(bytes, 3_750_000, strictMaxBytes)}),
		}
	case refusal.TooManyPictures:
		return []repair{
			limit("describe the oldest", catalog.Limits{MaxPictures: c.stated(refusal.Pictures), MaxPerMessage: c.stated(refusal.PicturesPerMessage)}),
			limit("describe the oldest", catalog.Limits{MaxPictures: fewer(len(pictures))}),
		}
	case refusal.RequestTooLarge:
		return []repair{
			limit("shrink the request", catalog.Limits{MaxRequestBytes: c.stated(refusal.Bytes)}),
			limit("shrink the request", catalog.Limits{MaxRequestBytes: below(c.size, 32e6, 10e6, 4e6, 1e6)}),
		}
	case refusal.PictureFormat:
		return []repair{common, redraw, fit("convert", picture.Limits{Formats: []picture.Format{picture.JPEG}})}
	case refusal.PictureCorrupt:
		return []repair{common, redraw}
	case refusal.PictureURL:
		return []repair{limit("fetch", catalog.Limits{NoURLs: true})}
	case refusal.Document:
		if c.official || c.Limit > 0 { // it takes PDFs, but not these
			return []repair{{name: "convert", lesson: sight.Lessons{Refused: ids(c.of(document.PDF, document.Text))}}}
		}
		return []repair{{name: "convert", lesson: sight.Lessons{NoPDF: true}}}
	case refusal.Audio:
		return c.withoutRecordings()
	}
	return nil
}

// withoutRecordings lists the repairs for a refusal of sound or video. The target is taken
// to refuse all sound only if the refusal can mean nothing else. Video is sent only where it
// is known to be taken, so its refusal is about these files.
func (c complaint) withoutRecordings() []repair {
	videos := repair{name: "leave out video", lesson: sight.Lessons{Refused: ids(c.of(document.Video))}}
	sounds := repair{name: "transcribe", lesson: sight.Lessons{Refused: ids(c.of(document.Audio))}}
	if len(videos.lesson.Refused) == 0 && c.Limit == 0 {
		sounds.lesson = sight.Lessons{NoAudio: true}
	}
	if c.NamesVideo() {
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
func (c cargo) within(limits []picture.Limits) sight.Lessons {
	lesson := sight.Lessons{Limits: catalog.Limits{NoURLs: c.hasURLs()}}
	others := c.of(document.PDF, document.Text, document.Audio, document.Video)
	switch len(others) {
	case 0:
	case len(c.of(document.PDF, document.Text)):
		lesson.NoPDF = true
	case len(c.of(document.Audio)):
		lesson.NoAudio = true
	default: // which kind was at fault is unknown
		lesson.Refused = ids(others)
	}
	for _, l := range limits {
		if slices.ContainsFunc(c.files, func(f shipped) bool { return f.info.Format != "" && !l.Allows(f.info) }) {
			lesson.Limits.Picture = lesson.Limits.Picture.Tighten(l)
		}
	}
	return lesson
}

// fewer guesses how many pictures are allowed where so many were refused.
func fewer(pictures int) int { return below(pictures, 100, 50, 20, 8, 4, 1) }

// stated returns the limit that the refusal gives in a unit, or zero.
func (c complaint) stated(unit refusal.Unit) int {
	if c.Unit != unit {
		return 0
	}
	return c.Limit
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

func (c cargo) of(kinds ...document.Kind) []shipped {
	return slices.DeleteFunc(slices.Clone(c.files), func(f shipped) bool { return !slices.Contains(kinds, f.kind) })
}

// without returns the files that another cargo lacks.
func (c cargo) without(other cargo) []shipped {
	held := map[string]bool{}
	for _, f := range other.files {
		held[f.id] = true
	}
	return slices.DeleteFunc(slices.Clone(c.files), func(f shipped) bool { return held[f.id] })
}

func (c cargo) hasURLs() bool {
	return slices.ContainsFunc(c.files, func(f shipped) bool { return f.url })
}

func ids(files []shipped) []string {
	ids := make([]string, len(files))
	for i, f := range files {
		ids[i] = f.id
	}
	return ids
}
