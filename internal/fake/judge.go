package fake

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

func over(n, limit int) bool { return limit > 0 && n > limit }

// judge returns the model's reason to refuse a well-formed request, or nil.
// The wording is that of real providers.
func (m Model) judge(r *request) *fault {
	has := func(mediaType string) bool {
		return slices.ContainsFunc(r.files, func(f file) bool { return strings.HasPrefix(f.mediaType, mediaType) })
	}
	given := func(member string) bool { return r.members[member] != nil }
	refused, lacking := slices.IndexFunc(m.Refuses, given), slices.IndexFunc(m.Requires, func(member string) bool { return !given(member) })
	switch {
	case m.Header != "" && r.Header.Get(m.Header) == "":
		return invalid("Request is missing %s", m.Header)
	case m.OnlyStreams && !r.Stream:
		return invalid("Stream must be set to true")
	case refused >= 0:
		return invalid("Unsupported parameter: %s", m.Refuses[refused])
	case lacking >= 0:
		return invalid("%s are required", m.Requires[lacking])
	case over(m.promptTokens(r), m.Window):
		return invalid("the input length exceeds the context length")
	case over(len(r.Body), m.MaxRequest):
		return &fault{http.StatusRequestEntityTooLarge, "Request payload is too large"}
	case m.StringContent && r.arrayAt != "":
		return invalid("%s.content must be a string", r.arrayAt)
	case over(r.MaxOutput, m.MaxOutput):
		return invalid("Invalid max_tokens value, the valid range of max_tokens is [1, %d]", m.MaxOutput)
	case m.NoUserAfterTool && r.userAfterTool != "":
		return invalid("Unexpected role 'user' after role 'tool'")
	case m.WantsReasoning && r.unreasoned != "":
		return invalid("The `reasoning_content` in the thinking mode must be passed back to the API.")
	case m.Blind && len(r.pictures) > 0:
		return invalid("this model does not support image input")
	case m.Blind && has("video/"):
		return invalid("this model does not support video input")
	case m.NoPDF && has(pdf):
		return invalid("this model does not support PDF file input")
	case m.NoAudio && has("audio/"):
		return invalid("this model does not support audio input")
	}
	if f := cmp.Or(r.badAttachment, m.judgePictures(m.seen(r))); f != nil {
		return f
	}
	if m.BindsThinking && r.badSignature != nil {
		return r.badSignature
	}
	if tokens := m.promptTokens(r); r.Purpose != Count && over(tokens, m.MaxPromptTokens) {
		return invalid("prompt is too long: %d tokens > %d maximum", tokens, m.MaxPromptTokens)
	}
	return nil
}

func (m Model) judgePictures(pictures []placed) *fault {
	if over(len(pictures), m.MaxPictures) {
		return invalid("Exceeded maximum number of images (%d) allowed in the request.", m.MaxPictures)
	}
	inMessage := map[string]int{}
	for _, p := range pictures {
		inMessage[p.at]++
		longest, shortest := max(p.Width, p.Height), min(p.Width, p.Height)
		switch {
		case over(inMessage[p.at], m.MaxPerMessage):
			return invalid("too many images in the message, max allowed is %d", m.MaxPerMessage)
		case m.NoToolPictures && p.InTool:
			return wrongRole(p.at, "tool")
		case m.NoURLs && isRemote(p.URL):
			return invalid("Timeout while downloading %s", p.URL)
		case p.URL != "":
		case !m.takes(p.MediaType):
			return invalid("%s: unsupported image format: %s", p.at, p.MediaType)
		case over(p.base64, m.MaxBase64):
			return invalid("%s: image exceeds the maximum: %d bytes > %d bytes", p.at, p.base64, m.MaxBase64)
		case over(longest, m.MaxSide):
			return invalid("%s: At least one of the image dimensions exceed max allowed size: %d pixels", p.at, m.MaxSide)
		case over(len(pictures), m.ManyAfter) && over(longest, m.ManySide):
			return invalid("%s: At least one of the image dimensions exceeds max allowed size for many-images requests: %d pixels", p.at, m.ManySide)
		case shortest < m.MinSide:
			return invalid("The image length and width do not meet the model restrictions. [height:%d or width:%d must be larger than %d]", p.Height, p.Width, m.MinSide-1)
		}
	}
	return nil
}

func wrongRole(at, role string) *fault {
	return invalid("Invalid '%s'. Image URLs are only allowed for messages with role 'user', but this message with role '%s' contains an image URL.", at, role)
}

func (m Model) takes(mediaType string) bool {
	return m.Formats == nil || slices.Contains(m.Formats, mediaType) ||
		slices.Contains(m.Formats, strings.TrimPrefix(mediaType, "image/"))
}

// seen returns the pictures that reach the model.
func (m Model) seen(r *request) []placed {
	if m.DropsPictures {
		return nil
	}
	pictures := r.pictures
	for r.members["truncate"] != false && len(pictures) > 0 && over(tokensOf(r.Text, pictures), m.Window) {
		pictures = pictures[1:]
	}
	return pictures
}

func (m Model) promptTokens(r *request) int { return tokensOf(r.Text, m.seen(r)) }

// tokensOf is a token for every 4 bytes of text and every 28 px patch.
func tokensOf(text string, pictures []placed) int {
	tokens := len(text) / 4
	for _, p := range pictures {
		tokens += (p.Width + 27) / 28 * ((p.Height + 27) / 28)
	}
	return tokens
}
