package translate

import "github.com/lendeye/lendeye/internal/wire"

// A reply is an answer in the terms that Messages and Responses share.
type reply struct {
	id, model string
	created   int
	blocks    []*block
	stop      wire.Stop // empty until it has ended
	usage     usage
	fault     *fault
}

type blockKind uint8

const (
	textBlock blockKind = iota
	reasoningBlock
	callBlock
	summaryBlock
)

// A block is a content block on Messages, and an output item on Responses.
type block struct {
	kind   blockKind
	index  int
	id     string
	text   []byte // escaped: the text, the reasoning or a call's input
	closed bool

	field    reasoningField
	envelope []byte // of closed reasoning, or of a summary

	tool   tool
	callID string
	input  []byte
}

type eventKind uint8

const (
	replyBegan eventKind = iota
	blockBegan
	blockGrew
	blockEnded
	stillThere
	replyEnded
	replyFailed
)

// An event is one step of a streamed reply. Blocks never overlap.
type event struct {
	kind  eventKind
	block *block
	added []byte // the escaped text by which the block grew
}

// A writer writes replies on a client's wire.
type writer interface {
	event(dst []byte, r *reply, e event) []byte
	whole(r *reply) built
}

// beginEvent starts a server-sent event whose data has its name as its type.
func beginEvent(dst []byte, name string) []byte {
	dst = append(append(dst, "event: "...), name...)
	return append(append(append(dst, "\ndata: {\"type\":\""...), name...), '"')
}

// endEvent adds an object's members to the event's data, and ends it.
func endEvent(dst []byte, object built) []byte {
	if members := object[1 : len(object)-1]; len(members) > 0 {
		dst = appendJSON(append(dst, ','), members)
	}
	return append(dst, "}\n\n"...)
}

func appendJSON(dst []byte, j built) []byte {
	for _, piece := range j {
		dst = append(dst, piece...)
	}
	return dst
}
