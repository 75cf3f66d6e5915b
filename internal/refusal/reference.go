package refusal

import (
	"regexp"
	"strings"
	"sync"
)

// NamesReference reports whether the error is about a file id or a URL, whatever its status.
func (r Refusal) NamesReference(reference string) bool {
	name, _, _ := strings.Cut(reference, "?")
	if last := name[strings.LastIndexByte(name, '/')+1:]; len(last) >= 8 {
		name = last
	}
	return len(name) >= 6 && strings.Contains(r.Message, name) && (r.mayBlameReference() || r.SaysFileIsGone())
}

// mayBlameReference is false for the classes whose wording is sure to be about something else.
func (r Refusal) mayBlameReference() bool {
	return r.Class == Unknown || r.Class == Auth || r.Class == ModelNotFound || r.Class == Document
}

// SaysFileIsGone reports whether the error speaks of a stored file that cannot be had.
func (r Refusal) SaysFileIsGone() bool { return fileIsGone().MatchString(strings.ToLower(r.Message)) }

var fileIsGone = sync.OnceValue(func() *regexp.Regexp {
	return compile(
		`\bfiles?(?:_ids?)?\b~(?:not (?:be )?found|not exist|expired|deleted|no longer|not in an active state)`,
		`(?:no such|invalid|unknown|expired|not find(?: the)?|permission to access the) file(?:[ _]ids?)?(?:$|[:. ]+\S*\d)`,
		`文件~(?:不存在|过期|已删除)`,
	)
})
