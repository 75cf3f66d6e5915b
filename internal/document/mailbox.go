package document

import (
	"bytes"
	"fmt"
	"regexp"
	"sync"
)

// separator matches the line that opens a message in a mailbox, and a header's name after it. The line
// has a time or nothing at all, which tells it from a sentence that the writer did not escape.
var separator = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^From (?:.*\d:\d\d.*|[- \r]*)\n[\w-]+:`) })

// splitMailbox returns the messages of a mailbox whose first line is gone. It stops soon after maxMembers.
func splitMailbox(content []byte) (messages []member) {
	add := func(message []byte) {
		messages = append(messages, memberOf(fmt.Sprintf("message %d.eml", len(messages)+1), message))
	}
	start, at := 0, 0
	for line := range bytes.Lines(content) {
		if len(messages) < maxMembers && bytes.HasPrefix(line, []byte("From ")) && separator().Match(content[at:]) {
			add(content[start:at])
			start = at + len(line)
		}
		at += len(line)
	}
	add(content[start:])
	return messages
}
