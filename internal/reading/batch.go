package reading

import (
	"math"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/wire"
)

const (
	// instructionTokens is more than the instructions for a reading take.
	instructionTokens = 300
	// leastRoom is the tokens of the smallest picture that is still worth reading.
	leastRoom = 256
)

// A shot is one picture for an eye, after its label if it has one.
type shot struct {
	parts  []wire.Part
	tokens int
}

// roomAt returns how many tokens of pictures one call to an eye may hold, and the limits under
// which any one picture fits. Up to a quarter of the window is left for the answer.
func roomAt(p sight.Profile) (catalog.Limits, int) {
	limits, window := p.EffectiveLimits(), p.Window
	if window == 0 {
		return limits, math.MaxInt
	}
	room := max(leastRoom, window-min(readingTokens, window/4)-instructionTokens)
	return limits.Tighten(catalog.Limits{Picture: picture.Limits{MaxPatches: room}}), room
}

// batch returns the parts of the first n shots: as many as fit the room, and at least one.
func batch(shots []shot, room int) (parts []wire.Part, n int) {
	for ; n < len(shots) && (n == 0 || shots[n].tokens <= room); n++ {
		parts, room = append(parts, shots[n].parts...), room-shots[n].tokens
	}
	return parts, n
}
