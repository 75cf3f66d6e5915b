package wire

import (
	"slices"

	"github.com/lendeye/lendeye/internal/jsonspan"
	"github.com/lendeye/lendeye/internal/wording"
)

// An addedTurn is a user turn that we add, for parts that cannot stay where they were.
type addedTurn struct {
	beside value // the message that it follows
	before bool  // or precedes
	parts  []Part
	built  []built // one for each part
}

// evict moves the media among parts, and returns the text with a pointer in
// the media's place. Fixed originals stay.
func (w *rewrite) evict(a *Attachment, parts []Part) []Part {
	var stay, leave []Part
	for _, p := range parts {
		if p.isText() || p.Original && a.Fixed {
			stay = append(stay, p)
			continue
		}
		if leave == nil {
			stay = append(stay, Part{Text: wording.Moved})
		}
		leave = append(leave, p)
	}
	w.move(a, leave)
	return stay
}

// move adds parts to the turn that belongs to an attachment, under a line that
// says where they came from.
func (w *rewrite) move(a *Attachment, parts []Part) {
	if len(parts) == 0 {
		return
	}
	source := [...]string{wording.FromUser, wording.FromTool, wording.FromAssistant, wording.FromInstructions}[a.Place]
	if n := len(a.call.Escaped()); n > 0 && n <= 256 { // a longer id carries a signature, and helps no model
		source = wording.ToolCall(a.call.Text())
	}
	t := w.turnFor(a)
	for _, p := range slices.Insert(parts, 0, Part{Text: wording.MovedFrom(source)}) {
		t.parts, t.built = append(t.parts, p), append(t.built, w.write(a, InUser, p))
	}
}

// turnFor finds the first point after an attachment that splits no call from
// its result. It depends on no later turn, so history keeps its bytes.
func (w *rewrite) turnFor(a *Attachment) *addedTurn {
	if a.Message < 0 {
		return &w.front
	}
	if n := len(w.turns) - 1; n >= 0 && w.turns[n].beside.Start >= a.message.Start {
		return &w.turns[n]
	}
	t := addedTurn{beside: a.message}
	skip := func(place Place) {
		for w.list.IsArray() {
			next := t.beside.Next()
			if !next.IsObject() || w.wire.speaker(next) != place {
				return
			}
			t.beside = next
		}
	}
	switch speaker := w.wire.speaker(a.message); {
	case speaker == InSystem && w.wire.systemLast:
		t.before = true
	case speaker == InSystem, speaker == InAssistant:
		skip(speaker)
		fallthrough
	default:
		skip(InTool)
	}
	w.turns = append(w.turns, t)
	return &w.turns[len(w.turns)-1]
}

func (w *rewrite) insertTurns() {
	if len(w.turns)+len(w.front.parts) > 0 {
		w.asList(w.list)
	}
	if len(w.front.parts) > 0 {
		w.insertFirst(w.userTurn(w.front))
	}
	for _, t := range w.turns {
		switch {
		case t.before:
			w.Before(t.beside, w.userTurn(t))
		case w.wire.join == nil || !w.wire.join(w, t.beside, t.built):
			if said := (Part{Text: wording.BeforeMoved}); w.tidy.Order && w.wire.speaker(t.beside) == InTool {
				w.After(t.beside, w.wire.message("assistant", []Part{said}, []built{w.wire.text(said.Text, InAssistant)}))
			}
			w.After(t.beside, w.userTurn(t))
		}
	}
}

func (w *rewrite) insertFirst(message built) {
	for _, first := range items(w.list) {
		w.Before(first, message)
		return
	}
	list := []built{message}
	if w.list.IsString() { // short for one user message
		list = append(list, jsonspan.Object("role", "user", "content", w.list))
	}
	w.Set(w.root, w.listKey, jsonspan.Array(list...))
}

func (w *rewrite) userTurn(t addedTurn) built { return w.wire.message("user", t.parts, t.built) }
