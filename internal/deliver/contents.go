package deliver

import (
	"net/http"
	"slices"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/sight"
)

// contents is what a request holds that a target could refuse, and its whole size in bytes.
type contents struct {
	prepare.Contents
	size int
}

func (c contents) any() bool { return len(c.Files) > 0 || c.Text }

// mayHaveCaused reports whether the contents could be behind such a refusal. Text
// alone can make a chat template fail with 500, but cannot cause a higher status.
func (c contents) mayHaveCaused(r refusal.Refusal) bool {
	return len(c.Files) > 0 || c.Text && r.Status <= http.StatusInternalServerError
}

// mayMeanBlind reports whether a refusal is worth putting to the canary.
func (c contents) mayMeanBlind(r refusal.Refusal) bool {
	return len(c.of(attachment.Picture)) > 0 && (r.Class == refusal.Unknown || speaksOfBlindness(r.Class))
}

func (c contents) of(kinds ...attachment.Kind) []prepare.InlinedFile {
	return slices.DeleteFunc(slices.Clone(c.Files), func(f prepare.InlinedFile) bool { return !slices.Contains(kinds, f.Kind) })
}

// without returns the files that other contents lack.
func (c contents) without(other contents) []prepare.InlinedFile {
	held := map[string]bool{}
	for _, f := range other.Files {
		held[f.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(c.Files), func(f prepare.InlinedFile) bool { return held[f.ID] })
}

// heard returns the lesson that the user has been told of a filter's refusal of the newest message.
func (c contents) heard() (lesson sight.Lessons) {
	for _, l := range c.Loads {
		if !l.Answered {
			lesson.Heard = append(lesson.Heard, sight.Heard{Key: l.Key, Message: l.Message, Size: l.MessageSize})
		}
	}
	return lesson
}

func (c contents) hasURLs() bool {
	return slices.ContainsFunc(c.Files, func(f prepare.InlinedFile) bool { return f.URL })
}

func ids(files []prepare.InlinedFile) []string {
	ids := make([]string, len(files))
	for i, f := range files {
		ids[i] = f.ID
	}
	return ids
}
