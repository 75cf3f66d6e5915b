package prepare

import (
	"math"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/picture"
)

const (
	// newestKept pictures stay inlined when a conversation outgrows its request.
	newestKept = 10
	// readingBytes is the room that a reading may take in a picture's place.
	readingBytes = 8 << 10
	// legibleBytes of base64 is the least to which a picture is squeezed for the
	// sake of others.
	legibleBytes = 160 << 10
)

// A candidate is a picture that could be inlined.
type candidate struct {
	// info is zero for a reference, which counts but weighs nothing.
	info    picture.Info
	message int
	// before is how many bytes of the request come before it, pictures apart.
	before int
}

// A placement is the plan for one picture.
type placement struct {
	// crowdedOut means that there is no room for it, so it is described.
	crowdedOut bool
	// limits are what it must be within.
	limits picture.Limits
}

// room is what a request has for pictures.
type room struct {
	catalog.Limits
	// messageBytes caps the base64 in one message, if not zero.
	messageBytes int
	// others is the size of the request without its pictures.
	others int
}

// plan places pictures, which come oldest first. It depends on its arguments
// alone, and a picture added at the end rarely changes the others' places, so
// that the provider's prompt cache survives.
func plan(pictures []candidate, r room) []placement {
	limits := r.Picture
	if r.ManyAfter > 0 && len(pictures) > r.ManyAfter {
		limits = limits.Tighten(picture.Limits{MaxSide: r.ManySide})
	}
	placements := make([]placement, len(pictures))
	var kept []candidate
	var indexes, weights []int
	count, size := 0, 0
	for i, p := range pictures {
		if i > 0 && p.message != pictures[i-1].message {
			count, size = 0, 0
		}
		w := weigh(p.info, limits, r.MaxRequestBytes)
		if exceeds(count+1, r.MaxPerMessage) || exceeds(size+w, r.messageBytes) {
			placements[i].crowdedOut = true
			continue
		}
		count, size = count+1, size+w
		kept, indexes, weights = append(kept, p), append(indexes, i), append(weights, w)
	}
	oldest, most := dropOldest(kept, weights, r)
	for k, i := range indexes {
		placements[i] = placement{crowdedOut: k < oldest, limits: limits}
		if r.MaxRequestBytes > 0 || r.messageBytes > 0 {
			placements[i].limits = limits.Tighten(picture.Limits{MaxBytes: min(weights[k], most) / 4 * 3})
		}
	}
	return placements
}

func exceeds(n, limit int) bool { return limit > 0 && n > limit }

func base64Size(bytes int) int { return (bytes + 2) / 3 * 4 }

// weigh returns a picture's base64 size. One that must be encoded afresh gets
// an allowance instead, so that planning never has to touch pixels.
func weigh(info picture.Info, limits picture.Limits, requestBytes int) int {
	size := base64Size(info.Bytes)
	if info.Format == "" || limits.Allows(info) {
		return size
	}
	allowance := max(size*3/2+128<<10, requestBytes/256)
	if limits.MaxBytes > 0 {
		return min(allowance, base64Size(limits.MaxBytes))
	}
	return allowance
}

// dropOldest replays the conversation message by message. Whenever it no longer
// fits, the oldest pictures go in one large step. It returns how many have
// gone, and the most base64 that each of the others may take.
func dropOldest(pictures []candidate, weights []int, r room) (oldest, most int) {
	most = math.MaxInt
	weight := func(from, to int) (sum int) {
		for _, w := range weights[from:to] {
			sum += min(w, most)
		}
		return sum
	}
	start, load := 0, 0
	for end := 1; end <= len(pictures); end++ {
		load += min(weights[end-1], most)
		others := r.others
		if end < len(pictures) {
			if pictures[end].message == pictures[start].message {
				continue
			}
			others = pictures[end-1].before
		}
		fresh := end - start
		start = end
		space := func() int { return r.space(others + oldest*readingBytes) }
		heavy := load > space()
		if !heavy && !exceeds(end-oldest, r.MaxPictures) {
			continue
		}
		oldest = max(oldest, end-r.keep(fresh, heavy))
		// If the pictures that stay still fill over 2/7 of the space, each gets a smaller allowance,
		// or the next step would come soon.
		if heavy && weight(oldest, end) > space()/7*2 {
			most = min(most, max(space()/divisor(end), min(legibleBytes, space()/4), 4<<10))
		}
		for load = weight(oldest, end); oldest < end && load > space(); oldest++ {
			load -= min(weights[oldest], most)
		}
	}
	return oldest, most
}

// space returns the bytes left for pictures beside others. It moves in steps,
// so that small changes in the text do not change the plan.
func (r room) space(others int) int {
	if r.MaxRequestBytes == 0 {
		return math.MaxInt
	}
	step := max(r.MaxRequestBytes/128, 2<<10)
	return r.MaxRequestBytes - (others/step+2)*step
}

// keep returns how many pictures stay after a step, fresh of them being in the
// newest message.
func (r room) keep(fresh int, heavy bool) int {
	n := r.MaxPictures
	if n == 0 {
		return max(fresh, newestKept)
	}
	usual := min(newestKept, n*2/3)
	if !heavy {
		usual = max(usual, n/2)
	}
	return min(max(fresh, usual), n)
}

// divisor returns how many squeezed pictures the request is divided among.
func divisor(pictures int) int {
	for _, n := range []int{1, newestKept} {
		if pictures <= n {
			return n
		}
	}
	return 48
}
