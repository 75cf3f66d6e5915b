package translate

import (
	"bytes"
	"cmp"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/wire"
)

const (
	bytesPerToken       = 4
	tokensPerAttachment = 1000 // about a screenshot's; the length of its base64 says nothing
)

// CountTokens answers count_tokens or input_tokens with an estimate for a Chat body.
func CountTokens(from wire.Name, chatBody [][]byte) []byte {
	body := bytes.Join(chatBody, nil)
	var attachments attachmentSizes
	if request, err := (wire.Route{Wire: wire.Chat}).Parse(body); err == nil {
		for _, a := range request.Attachments {
			attachments.add(a.Size)
		}
	}
	return jsonspan.Object(
		"object", when(from == wire.Responses, "response.input_tokens"),
		"input_tokens", attachments.estimate(len(body)),
	).Bytes()
}

// attachmentSizes counts the attachments of a body.
type attachmentSizes struct{ count, bytes int }

func (a *attachmentSizes) add(size int) { a.count, a.bytes = a.count+1, a.bytes+size }

// estimate returns the tokens of a body of this size, the attachments included.
func (a attachmentSizes) estimate(size int) int {
	return tokensIn(size-a.bytes) + a.count*tokensPerAttachment
}

func tokensIn(size int) int { return (size + bytesPerToken - 1) / bytesPerToken }

// usage is what a provider counted.
type usage struct {
	wire.Usage
	reasoning int
}

// count takes running totals, of which a chunk may repeat or omit any.
func (u *usage) count(counts value) {
	if !counts.IsObject() {
		return
	}
	input := counts.Get("prompt_tokens").Or(counts.Get("input_tokens")).Int()
	output := counts.Get("completion_tokens").Or(counts.Get("output_tokens")).Int()
	if input > 0 { // Gemini and xAI count reasoning only in the total
		output = max(output, counts.Get("total_tokens").Int()-input)
	}
	cached := cmp.Or(counts.Get("prompt_tokens_details", "cached_tokens").Int(), counts.Get("prompt_cache_hit_tokens").Int(), counts.Get("cached_tokens").Int())
	u.Input, u.Output = max(u.Input, input), max(u.Output, output)
	u.Cached = min(max(u.Cached, cached), u.Input)
	u.reasoning = max(u.reasoning, counts.Get("completion_tokens_details", "reasoning_tokens").Int())
}
