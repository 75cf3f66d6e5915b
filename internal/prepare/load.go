package prepare

// A Load is what one attachment adds to a request.
type Load struct {
	// Key names it in lessons.
	Key                  string
	Message, MessageSize int
	// Answered means that the conversation has gone on since, or that the user has heard it refused.
	Answered bool
	// Text and Files are in tokens, and Pictures holds the pixels of each that is inlined.
	Text, Files int
	Pictures    []int
}

// add counts an output that is inlined.
func (l *Load) add(o *output, r *result) {
	switch {
	case o.of.remote:
		l.Files += referenceTokens
	case o.form == asPicture:
		l.Pictures = append(l.Pictures, r.inline.Width*r.inline.Height)
	default:
		l.Files += max(r.file.Size/fileBytesPerToken, referenceTokens)
	}
}

// Tokens estimates all that it takes.
func (l Load) Tokens() int { return l.Text + l.inlined() }

func (l Load) inlined() int {
	tokens := l.Files
	for _, pixels := range l.Pictures {
		tokens += 1 + pixels/pixelsPerToken
	}
	return tokens
}

// AttachmentTokens estimates what all the attachments take.
func (c Contents) AttachmentTokens() (tokens int) {
	for _, l := range c.Loads {
		tokens += l.Tokens()
	}
	return tokens
}

// talk estimates the tokens of the request without its attachments.
func (r *Request) talk() int {
	size := r.size
	for i := range r.attachments {
		size -= r.attachments[i].Part.Size
	}
	return max(size, 0) / bytesPerToken
}
