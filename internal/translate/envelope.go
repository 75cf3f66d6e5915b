package translate

import (
	"bytes"

	"github.com/segmentio/asm/base64"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/wire"
)

// An envelope is JSON in base64 after a prefix, in a field that clients return unchanged.
// The first byte is in no base64 and rare in text, so a body is quickly searched for it.
const (
	envelopePrefix  = "~lendeye."
	reasoningPrefix = envelopePrefix + "reasoning." // then the site and a dot
	summaryPrefix   = envelopePrefix + "summary."
)

func seal(prefix string, content built) []byte {
	plain := content.Bytes()
	sealed := make([]byte, len(prefix)+base64.StdEncoding.EncodedLen(len(plain)))
	base64.StdEncoding.Encode(sealed[copy(sealed, prefix):], plain)
	return sealed
}

func unseal(prefix string, sealed []byte) (content value, ok bool) {
	encoded, ok := bytes.CutPrefix(sealed, []byte(prefix))
	if !ok {
		return value{}, false
	}
	plain := make([]byte, base64.StdEncoding.DecodedLen(len(encoded)))
	n, err := base64.StdEncoding.Decode(plain, encoded)
	if err != nil {
		return value{}, false
	}
	content, err = jsonspan.Parse(plain[:n])
	return content, err == nil
}

// An origin is who made an answer, as hashes that tell the client nothing.
type origin struct{ site, model string }

func originOf(to Target) origin { return origin{digest(to.Site, 0)[:16], digest(to.Model, 0)[:8]} }

// seal makes the envelope of one block of reasoning. Text is escaped; details and calls may be nil.
func (o origin) seal(field reasoningField, text []byte, details, calls built) []byte {
	return seal(reasoningPrefix+o.site+".", jsonspan.Object(
		"model", o.model, "field", string(field), "text", jsonspan.Quote(text), "details", details, "calls", calls,
	))
}

// open returns what seal was given, if that was on the same site.
func (o origin) open(sealed []byte) (value, bool) { return unseal(reasoningPrefix+o.site+".", sealed) }

// A reasoningField is where in a Chat answer reasoning came, and so where it goes back.
type reasoningField string

const (
	inReasoningContent reasoningField = "reasoning_content"
	inReasoning        reasoningField = "reasoning"
	inReasoningText    reasoningField = "reasoning_text"
	inDetails          reasoningField = "reasoning_details"
	inThinkTags        reasoningField = "think_tags"
	inThinkingPart     reasoningField = "thinking_part"
)

// reasoning is what the envelopes of one turn hold.
type reasoning struct {
	field   reasoningField
	text    []byte // escaped
	details value
	calls   map[string]value // by the client's id: the provider's "id" and its "extra" content
}

// add takes in an envelope. Another model on the same site gets only plain reasoning: not
// signatures, and not content in its maker's own form.
func (r *reasoning) add(envelope value, to origin) {
	field, text := envelope.Pair("field", "text")
	sameModel := envelope.Get("model").Is(to.model)
	if !sameModel && (field.Is(string(inThinkTags)) || field.Is(string(inThinkingPart))) {
		return
	}
	if len(r.text) == 0 {
		r.field, r.text = reasoningField(field.Text()), text.Escaped()
	} else {
		r.text = append(r.text, text.Escaped()...)
	}
	if !sameModel {
		return
	}
	details, calls := envelope.Pair("details", "calls")
	r.details = details.Or(r.details)
	for id, state := range calls.Members() {
		if r.calls == nil {
			r.calls = map[string]value{}
		}
		r.calls[id.Text()] = state
	}
}

// asContent returns the reasoning that came as part of a message's content.
func (r reasoning) asContent() []part {
	switch {
	case len(r.text) == 0:
	case r.field == inThinkTags:
		return []part{{text: built{[]byte(thinkOpen + `\n`), r.text, []byte(`\n` + thinkClose)}.Bytes()}}
	case r.field == inThinkingPart:
		thought := jsonspan.Object("type", "text", "text", jsonspan.Quote(r.text))
		return []part{{media: jsonspan.Object("type", "thinking", "thinking", jsonspan.Array(thought))}}
	}
	return nil
}

// StripEnvelopes readies a request for a provider that speaks its wire, after a translated turn:
// our reasoning goes, and our summaries become text. The result aliases body.
//
// It returns nil and false if there is nothing to change. That costs one search for a rare
// byte and no parse, so it can be called on the raw body of every request.
func StripEnvelopes(from wire.Name, body []byte) ([][]byte, bool) {
	if !bytes.Contains(body, []byte(envelopePrefix)) {
		return nil, false
	}
	root, err := jsonspan.Parse(body)
	if err != nil {
		return nil, false
	}
	var splice jsonspan.Splice
	changed := false
	replace := func(v value, with ...built) {
		splice.Replace(v, with...)
		changed = true
	}
	switch from {
	case wire.Messages:
		for _, message := range root.Get("messages").Elements() {
			stripMessage(message, replace)
		}
	case wire.Responses:
		for _, item := range root.Get("input").Elements() {
			sealed := item.Get("encrypted_content")
			if summary, ok := openSummary(sealed); ok {
				replace(item, userItem(summary))
			} else if isEnvelope(sealed) {
				replace(item)
			}
		}
	}
	if !changed {
		return nil, false
	}
	return splice.Apply(body), true
}

// stripMessage removes our thinking blocks, or the message if it has nothing else.
func stripMessage(message value, replace func(value, ...built)) {
	ours, others := 0, 0
	for _, block := range message.Get("content").Elements() {
		if isEnvelope(block.Get("signature")) {
			replace(block)
			ours++
		} else {
			others++
		}
	}
	if ours > 0 && others == 0 {
		replace(message)
	}
}

func isEnvelope(v value) bool { return bytes.HasPrefix(v.Escaped(), []byte(envelopePrefix)) }
