package translate

import "github.com/lendeye/lendeye/internal/wire"

// takeMessage reads a delta, or a whole message.
func (r *reader) takeMessage(message value, whole bool) {
	var content, refusal, thought, details, calls, oldCall value
	var field reasoningField
	for key, v := range message.Members() {
		switch name := key.Bytes(); string(name) {
		case "content":
			content = v
		case "refusal":
			refusal = v
		case "reasoning_content", "reasoning", "reasoning_text":
			// Some providers fill two of them with the same text.
			if len(v.Escaped()) > 0 && field != inReasoningContent {
				thought, field = v, reasoningField(name)
			}
		case "reasoning_details":
			details = v
		case "tool_calls":
			calls = v
		case "function_call":
			oldCall = v
		case "images", "audio":
			if v.IsObject() || v.First().Exists() {
				r.dropped.add("the answer's " + string(name))
			}
		}
	}

	r.takeThought(thought, field)
	for _, element := range details.Elements() {
		r.takeDetail(element, whole, !thought.Exists())
	}
	r.takeText(content)
	for _, p := range content.Elements() {
		r.takePart(p)
	}
	if len(refusal.Escaped()) > 0 {
		r.takeText(refusal)
		r.stop = wire.StopFiltered
	}
	for _, element := range calls.Elements() {
		r.takeCall(element, whole)
	}
	if oldCall.IsObject() && !calls.First().Exists() {
		r.takeCall(oldCall, whole)
	}
}

// takePart reads one part of a content list, in which Mistral also sends reasoning.
func (r *reader) takePart(p value) {
	text, thinking := p.Pair("text", "thinking")
	r.takeThought(thinking, inThinkingPart)
	for _, thought := range thinking.Elements() {
		r.takeThought(thought.Get("text"), inThinkingPart)
	}
	r.takeText(text.Or(p))
}

func (r *reader) takeDetail(element value, whole, show bool) {
	if r.over || !element.IsObject() {
		return
	}
	text, grown := r.details.add(element, whole)
	r.hold(grown)
	if show {
		r.takeThought(text, inDetails)
	}
}

func (r *reader) takeThought(piece value, field reasoningField) {
	if text := r.decode(&r.thought, piece); len(text) > 0 {
		r.emit(delta{reasoningBlock, text, field})
	}
}

func (r *reader) takeText(piece value) {
	if text := r.decode(&r.text, piece); len(text) > 0 {
		r.think.next(text, r.emitText)
	}
}

func (r *reader) emitText(thinking bool, text []byte) {
	switch {
	case len(text) == 0:
	case thinking:
		r.emit(delta{reasoningBlock, text, inThinkTags})
	default:
		r.emit(delta{kind: textBlock, text: text})
	}
}

// decode returns the next text of a string, or nothing once the answer has failed.
func (r *reader) decode(j *joiner, piece value) []byte {
	if len(piece.Escaped()) == 0 {
		return nil
	}
	if r.pieces++; r.pieces > maxPieces {
		r.fail(errTooLarge)
	}
	text, ok := j.next(piece)
	if !ok {
		r.fail(errGarbled)
	}
	r.output += len(text)
	r.hold(len(piece.Escaped()))
	if r.over {
		return nil
	}
	return text
}

func (r *reader) takeCall(element value, whole bool) {
	if r.over {
		return
	}
	added, err := r.calls.add(element, whole)
	if err != nil {
		r.fail(err)
	} else if added > 0 {
		if r.stop == wire.StopDone { // some providers finish after each call
			r.stop = ""
		}
		r.output += added
		r.hold(added)
		r.emit(delta{kind: callBlock})
	}
}
