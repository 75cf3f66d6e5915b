package wire

import (
	"encoding/binary"
	"slices"

	"github.com/zeebo/xxh3"
)

// A Position recognises a URL's place in a conversation from turn to turn. It depends on
// the words of a few messages alone, as clients change much else when they replay.
type Position struct {
	// Message stands for the conversation's opening and the message with the URL.
	Message uint64
	// Reply stands for that and the exchange which followed. It is zero while the
	// model has not answered the message.
	Reply uint64
}

// Conversation returns a hash of the words of the user's first message.
func (r *Request) Conversation() uint64 {
	for _, m := range items(r.list) {
		if roleSpeaker(m) == InUser {
			return hashWords(0, m)
		}
	}
	return 0
}

// Positions returns the position of each attachment, or nil if none has a URL.
func (r *Request) Positions() []Position {
	if !slices.ContainsFunc(r.Attachments, func(a Attachment) bool { return a.URL != "" }) {
		return nil
	}
	var messages []value
	for _, m := range items(r.list) {
		messages = append(messages, m)
	}
	opening := r.Conversation()
	replies := r.replyHashes(messages)

	type mention struct {
		url   string
		words uint64
	}
	earlier := map[mention]uint64{}
	positions := make([]Position, len(r.Attachments))
	words, of := opening, -1
	for i, a := range r.Attachments {
		if a.URL == "" {
			continue
		}
		if a.Message != of {
			words, of = hashWords(opening, a.message), a.Message
		}
		m := mention{a.URL, words}
		positions[i].Message = combine(words, earlier[m])
		earlier[m]++
		if a.Message+1 < len(replies) && replies[a.Message+1] != 0 {
			positions[i].Reply = combine(positions[i].Message, replies[a.Message+1])
		}
	}
	return positions
}

// replyHashes returns for each index a hash of the model's next reply from there on and of the
// message after that, or zero if the model has not spoken since.
func (r *Request) replyHashes(messages []value) []uint64 {
	hashes := make([]uint64, len(messages)+1)
	for i, m := range slices.Backward(messages) {
		switch last := i == len(messages)-1; {
		case r.wire.speaker(m) != InAssistant:
			hashes[i] = hashes[i+1]
		case !last && r.wire.speaker(messages[i+1]) == InAssistant:
			hashes[i] = hashWords(hashes[i+1], m)
		case !last:
			hashes[i] = hashWords(hashWords(1, messages[i+1]), m)
		default:
			hashes[i] = hashWords(1, m)
		}
	}
	return hashes
}

// hashWords adds a message's text to a hash, the same whether it is a string or parts.
func hashWords(hash uint64, v value) uint64 {
	if v.IsString() {
		return xxh3.HashSeed(v.Bytes(), hash)
	}
	for _, part := range items(v) {
		for key, member := range part.Members() {
			if key.Is("text") || key.Is("content") || key.Is("parts") || key.Is("output") {
				hash = hashWords(hash, member)
			}
		}
	}
	return hash
}

func combine(hash, n uint64) uint64 {
	return xxh3.HashSeed(binary.BigEndian.AppendUint64(nil, n), hash)
}
