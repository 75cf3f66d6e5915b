package wording

import (
	"strconv"
	"strings"
)

const (
	// AlsoLeftOut stands for each attachment after the first of a run that [File.LeftOut] has told of.
	AlsoLeftOut = "[…]"
	// BeforeMoved is what the assistant says where a provider takes no user's message straight after a tool's.
	BeforeMoved = "I will look at the attachments."
)

// LeftOut stands for a run of attachments that had to make room, of which this is the first.
func (f File) LeftOut(count int) string {
	if count == 1 {
		return "[" + f.Heading() + " is left out to fit the context window." + f.closerLook() + "]"
	}
	return "[" + f.Heading() + " and the next " + strconv.Itoa(count-1) + " attachments, each marked " + AlsoLeftOut +
		", are left out to fit the context window.]"
}

// Unmade stands in a token count for a reading that the turn will make, and is about as long.
func (f File) Unmade() string {
	const pixelsPerLine = 16_000
	lines := min(max(f.Picture.Width*f.Picture.Height/pixelsPerLine, 4), 100)
	return f.Label() + "\n" + f.Fenced(strings.Repeat("Orders 1,284 at 264,187 97x28 #212529\n", lines))
}
