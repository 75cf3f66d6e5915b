package translate

import (
	"bytes"
	"slices"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/wording"
)

// maxKept is how many bytes of the user's latest messages outlive /responses/compact.
const maxKept = 64 << 10

// A compaction is a request to replace the conversation with a summary.
type compaction struct {
	wanted   bool
	endpoint bool    // it came to /responses/compact, and not as an item
	kept     []built // the items that the endpoint returns before the summary
}

// shows reports whether the client sees a block. Of a compaction it sees only the summary.
func (c compaction) shows(b *block) bool { return !c.wanted || b.kind == summaryBlock }

// askForSummary turns the conversation into a request for its summary.
func (c *conversation) askForSummary() {
	c.addUser(say(wording.Summarize))
	c.tools.keepOnly(nil)
	c.format = format{}
}

// addSummary adds the summary from an earlier compaction.
func (c *conversation) addSummary(sealed value) {
	if summary, ok := openSummary(sealed); ok {
		c.addUser(summary...)
	} else if sealed.Exists() {
		c.dropped.add("a summary that another provider encrypted")
		c.addUser(say(wording.SealedSummary))
	}
}

// openSummary returns a summary of ours as any provider is given it.
func openSummary(sealed value) ([]part, bool) {
	summary, ok := unseal(summaryPrefix, sealed.Bytes())
	if !ok {
		return nil, false
	}
	return appendText([]part{say(wording.Summary)}, summary), true
}

// summaryOf makes one compaction block of an answer's text, unless it has none.
func summaryOf(blocks []*block) (*block, bool) {
	var text []byte
	for _, b := range blocks {
		if b.kind == textBlock {
			text = append(text, b.text...)
		}
	}
	return &block{kind: summaryBlock, envelope: seal(summaryPrefix, jsonspan.Quote(text))}, len(bytes.Trim(text, ` \n`)) > 0
}

// latestUserMessages copies the text of as many of the user's last messages as maxKept allows.
func latestUserMessages(input value) (items []built) {
	var messages [][]part
	for _, item := range input.Elements() {
		role, content := item.Pair("role", "content")
		texts := appendText(nil, content)
		for _, block := range content.Elements() {
			texts = appendText(texts, block.Get("text"))
		}
		if role.Is("user") && texts != nil {
			messages = append(messages, texts)
		}
	}
	room := maxKept
	for _, texts := range slices.Backward(messages) {
		for _, p := range texts {
			room -= len(p.text)
		}
		if room < 0 {
			break
		}
		items = append(items, built{userItem(texts).Bytes()})
	}
	slices.Reverse(items)
	return items
}

// userItem writes texts as a user's message on Responses.
func userItem(texts []part) built {
	content := make([]built, len(texts))
	for i, p := range texts {
		content[i] = jsonspan.Object("type", "input_text", "text", jsonspan.Quote(p.text))
	}
	return jsonspan.Object("type", "message", "role", "user", "content", jsonspan.Array(content...))
}
