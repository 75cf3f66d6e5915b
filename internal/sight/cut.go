package sight

import "slices"

// A Cut is what one conversation had to give up to be accepted. It holds for the attachments that
// were there at the time, so that later turns keep their prefix and no other conversation pays for it.
type Cut struct {
	// Count is how many attachments it covers, and Chain a hash of them and their places.
	Count int    `json:"count"`
	Chain uint64 `json:"chain"`
	// Talk is the tokens that the request had beside them. A much shorter one is another conversation.
	Talk int `json:"talk"`

	// ForRoom means that the request was too long, and not refused for some other cause.
	ForRoom bool `json:"for_room,omitzero"`
	// So many of the first are described and not inlined, cut to a line, and left out.
	Described int `json:"described,omitzero"`
	Brief     int `json:"brief,omitzero"`
	Folded    int `json:"folded,omitzero"`
	// Pixels bounds each inlined picture, and Tokens each text. OlderTokens bounds those of the first Older.
	Pixels      int `json:"pixels,omitzero"`
	Tokens      int `json:"tokens,omitzero"`
	Older       int `json:"older,omitzero"`
	OlderTokens int `json:"older_tokens,omitzero"`
	// RequestBytes bounds the whole request, where that is only a guess.
	RequestBytes int `json:"request_bytes,omitzero"`
}

// withCuts returns the newest cuts, one for each chain.
func withCuts(old, added []Cut) []Cut {
	const most = 64
	if len(added) == 0 {
		return old
	}
	all := append(slices.DeleteFunc(slices.Clone(old), func(c Cut) bool {
		return slices.ContainsFunc(added, func(a Cut) bool { return a.Chain == c.Chain })
	}), added...)
	return all[max(0, len(all)-most):]
}
