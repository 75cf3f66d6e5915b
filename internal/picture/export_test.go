package picture

import "image"

// Estimates returns the bytes that each operation asks of the budget, for a
// picture that is not tall and needs no shrinking to fit in memory.
func Estimates(data []byte, l Limits, region image.Rectangle) map[string]int64 {
	h, _ := readHeader(inMemory(data))
	e := newEstimate(h, data)
	fit := e.fit(l.largest(e.size()), l)
	views := fit
	if e.Animated {
		views = e.animation(data, l)
	}
	return map[string]int64{"Verify": e.decode, "With": e.with(e.size()), "Fit": fit, "Views": views, "Crop": e.crop(region.Size())}
}

// InBands is how the encoders start their goroutines.
var InBands = inBands[int]
