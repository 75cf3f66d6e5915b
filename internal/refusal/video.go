package refusal

import (
	"regexp"
	"strings"
	"sync"
)

var videoWords = sync.OnceValues(func() (all, one *regexp.Regexp) {
	const video = `(?:\b(?:input_)?video(?:s|_url)?\b|视频)`
	return compile(refusalOf(video), stray+filler+video, `(?:at most|maximum of|up to) 0 `+video, `no endpoints~support~`+video),
		compile(`video/`, `format`, `codec`, `mime`, `duration`, `\b(?:this|the) video\b`, `\burls?\b`, tooBig, `格式`, `时长`)
})

// RefusesAllVideo reports whether the message says that no video is taken, as against the one that was sent.
func (r Refusal) RefusesAllVideo() bool {
	all, one := videoWords()
	text := strings.NewReplacer("n't", " not", "'", "", `"`, "", "`", "").Replace(strings.ToLower(r.Message))
	return all.MatchString(text) && !one.MatchString(text)
}
