package refusal

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"
)

// Unit says what a stated limit counts.
type Unit string

// The units of a limit. Every limit is inclusive.
const (
	Bytes              Unit = "bytes"
	Base64Bytes        Unit = "base64_bytes"
	MaxSide            Unit = "max_side"
	MaxSideWhenMany    Unit = "max_side_when_many" // holds only in a request with many pictures
	MinSide            Unit = "min_side"
	MaxPixels          Unit = "max_pixels"
	MinPixels          Unit = "min_pixels"
	Patches32          Unit = "patches_32" // squares of 32 px
	Pictures           Unit = "pictures"
	PicturesPerMessage Unit = "pictures_per_message"
	Pages              Unit = "pages"
	Tokens             Unit = "tokens"
)

// amount matches a number, a second side if it has one, and a measure of size.
const amount = `(?P<n>\d+(?:,\d{3})*(?:\.\d+)?)(?: ?[x×] ?(?P<by>\d+))? ?(?P<measure>[kmg]i?b\b|k\b|megabytes?|megapixels?|mp\b)?`

const atLeast = `too small|minimum|at least \d|(?:must|should) be (?:larger|greater|bigger)|过小|不[能得]小于|必须大于`

// units picks a limit's unit: the first row of the class whose cue is in the wording. A number
// outside the row's range is taken for something else, and a row with no unit gives no limit.
var units = []struct {
	class    Class
	cue      string
	unit     Unit
	from, to int
}{
	{PictureTooLarge, `base64|source\.bytes|data-uri|string too long`, Base64Bytes, 10e3, 2e9},
	{PictureTooLarge, ``, Bytes, 10e3, 2e9},
	{RequestTooLarge, ``, Bytes, 10e3, 2e9},
	{PictureDimensions, `aspect ratio|between|宽高比`, "", 0, 2e9},
	{PictureDimensions, `patches`, Patches32, 64, 1e6},
	{PictureDimensions, `(?:total pixels|pixel count)~(?:` + atLeast + `)|(?:` + atLeast + `)~(?:total pixels|in total)`, MinPixels, 1, 1e6},
	{PictureDimensions, atLeast, MinSide, 1, 1024},
	{PictureDimensions, atLeast, "", 0, 2e9},
	{PictureDimensions, `(?:many|multi)-image|(?:multiple|\d) images`, MaxSideWhenMany, 128, 65535},
	{PictureDimensions, ``, MaxSide, 128, 65535},
	{PictureDimensions, ``, MaxPixels, 65536, 2e9},
	{TooManyPictures, `(?:per|each|single|one) message`, PicturesPerMessage, 1, 1e4},
	{TooManyPictures, ``, Pictures, 1, 1e4},
	{Document, `pages`, Pages, 1, 9999},
	{Document, `bytes|\d ?[kmg]i?b\b`, Bytes, 10e3, 2e9},
	{ContextLength, ``, Tokens, 256, 2e9},
}

// limitPatterns holds the ways to tell a limit from the amount that broke it, the surest first, and
// the cues of units.
var limitPatterns = sync.OnceValues(func() (ways, cues []*regexp.Regexp) {
	for _, way := range []string{
		`\d(?: \w+)? > ` + amount,
		`should be \[\d+, ?` + amount,
		`\b` + amount + ` ?(?:bytes?|px|pixels?|tokens?|images?|pages?)? (?:size )?(?:maximum|max|limit)(?:[.:)]|$| per| for)`,
		`(?:\b(?:limit|limited|maximum|max|minimum|at most|at least|up to|only)\b|最多|最大|上限|限制)(?:[^\d\n.]{0,60}[^\w\n.-])?` + amount,
		`(?:\b(?:exceeds?|than|below|under|context (?:length|window|size))\b|超过|超出|大于|小于)(?:[^\d\n.]{0,40}[^\w\n.-])?` + amount,
	} {
		ways = append(ways, compile(way))
	}
	for _, row := range units {
		cues = append(cues, compile(row.cue))
	}
	return ways, cues
})

// statedLimit returns the limit that the wording states for a fault of this class.
func statedLimit(class Class, text string) (int, Unit) {
	if !class.sized() {
		return 0, ""
	}
	ways, cues := limitPatterns()
	text = strings.NewReplacer("a single image", "1 image", "one image", "1 image").Replace(text)
	for _, way := range ways {
		m := way.FindStringSubmatch(text)
		if m == nil {
			continue
		}
		n := quantity(m[way.SubexpIndex("n")], m[way.SubexpIndex("measure")])
		if by, err := strconv.Atoi(m[way.SubexpIndex("by")]); err == nil {
			n = min(n, by)
		}
		for i, row := range units {
			if row.class != class || n < row.from || n > row.to || !cues[i].MatchString(text) {
				continue
			}
			switch {
			case row.unit == "":
				n = 0
			case row.unit == MinSide && (strings.Contains(text, "er than") || strings.Contains(text, "必须大于")):
				n++
			}
			return n, row.unit
		}
	}
	return 0, ""
}

// quantity multiplies a number by its measure. "MB" counts as a million, the safer of its meanings.
func quantity(number, measure string) int {
	if measure == "mp" || strings.HasPrefix(measure, "mega") {
		measure = "m"
	}
	n, err := humanize.ParseBytes(number + measure)
	if err != nil || n > 2e9 {
		return 0
	}
	return int(n)
}

var counts = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(\d+(?:,\d{3})*)(?: \+ (\d+))?\b`) })

// Used returns how many tokens an overflow says that the request took, or zero.
func (r Refusal) Used() (used int) {
	for _, m := range counts().FindAllStringSubmatch(r.Message, -1) {
		n, _ := strconv.Atoi(strings.ReplaceAll(m[1], ",", "")) // one that is too long is no count
		added, _ := strconv.Atoi(m[2])
		if n += added; r.Unit == Tokens && n > r.Limit && n/1000 < r.Limit && (used == 0 || n < used) {
			used = n
		}
	}
	return used
}
