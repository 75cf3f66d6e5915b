package picture

import "image"

// Estimates returns the bytes that each operation asks of the budget, for a
// picture that is not tall and needs no shrinking to fit in memory.
func Estimates(data []byte, l Limits, region image.Rectangle) map[string]int64 {
	h, _ := readHeader(inMemory(data))
	e := newEstimate(h, data)
	fit := e.fit(l.largest(e.size()), l)
	views, frames := fit, e.still(e.size())
	if e.Animated {
		views, frames = e.animation(data, l), e.playing(data)+e.searched(e.size())
	}
	return map[string]int64{"Verify": e.decode, "Frames": frames, "Fit": fit, "Views": views, "Crop": e.crop(region.Size())}
}

// InBands is how the encoders start their goroutines.
var InBands = inBands[int]
