package lendeye

import (
	"context"
	"time"

	"github.com/lendeye/lendeye/internal/picture"
)

// A Search asks for some of the stored attachments, the newest first.
type Search struct {
	// Words must all be in an attachment's text, id or media type, in any case. None matches all.
	Words string
	// After is an earlier answer's Next, or empty for the start.
	After string
	// Limit is the most that are wanted.
	Limit int
}

// Found is the answer to a [Search].
type Found struct {
	Matches []Match `json:"matches"`
	// Next is empty if there are no more.
	Next string `json:"next,omitzero"`
	// Total counts all stored attachments, whether they match or not.
	Total int `json:"total"`
}

// A Match is a stored attachment in brief.
type Match struct {
	ID string `json:"id"`
	// MediaType and By are empty if it was never read.
	MediaType string `json:"media_type,omitzero"`
	By        string `json:"by,omitzero"`
	// Snippet is a line of its text, from the start or around the first word.
	Snippet string    `json:"snippet,omitzero"`
	Added   time.Time `json:"added"`
}

// Search reads only as much text as it takes to find its matches. Unlike a turn, it does not
// keep anything from being evicted.
func (a Admin) Search(ctx context.Context, s Search) (Found, error) {
	if s.Limit <= 0 {
		return Found{}, invalid("a search's limit must be above zero")
	}
	page, err := a.e.readings.Search(ctx, Owner(ctx), s.Words, s.After, s.Limit)
	found := Found{Matches: make([]Match, len(page.Matches)), Next: page.Next, Total: page.Total}
	for i, m := range page.Matches {
		found.Matches[i] = Match(m)
	}
	return found, err
}

// Thumbnail returns a stored picture, or a document's first, as a PNG or JPEG of up to 320 px.
// Like Search, it keeps nothing from being evicted.
func (a Admin) Thumbnail(ctx context.Context, id string) (mediaType string, data []byte, err error) {
	file, err := a.e.readings.Cover(ctx, Owner(ctx), id)
	if err != nil {
		return "", nil, err
	}
	var p picture.Picture
	err = a.e.readings.WithFile(ctx, file, func(data []byte) (err error) {
		p, err = a.e.processor.Fit(ctx, data, picture.Limits{Formats: []picture.Format{picture.PNG, picture.JPEG}, StillOnly: true, MaxSide: 320})
		return err
	})
	return p.Format.MediaType(), p.Data, err
}
