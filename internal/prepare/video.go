package prepare

import (
	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/video"
)

// framesIn returns how many of a video's frames fit in some tokens. Described ones are often only differences.
func (p *Policy) framesIn(tokens int) int {
	const inlined, described = 1600, 1000
	if p.sighted() {
		return tokens / inlined
	}
	return tokens / described
}

// Pick reads a caller's choice of pages, which for a video are times. A file that could not be opened may have been either.
func (a *Attachment) Pick(pages string) (err error) {
	times, timesErr := video.ParseTimes(pages)
	if a.File.Type.Kind == attachment.Video || a.File.Trouble != "" && timesErr == nil {
		a.Times = times
		return timesErr
	}
	a.Pages, err = document.ParsePages(pages)
	return err
}
