package translate

import (
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"
)

// A client gets call ids of our own, since providers repeat theirs or send none. One is
// mintedPrefix, ten unique digits and four of the site's, and then "_" and the provider's id.
const (
	mintedPrefix = "call_le"
	siteAt       = len(mintedPrefix) + 10
	originalAt   = siteAt + 4
	maxClientID  = 64 // what Responses takes
	maxChatID    = 40 // what OpenAI's Chat takes
	shortID      = 9  // what Mistral takes
)

// mintID returns the client's id for the nth call of an answer, and whether it holds the original.
func (o origin) mintID(answer string, n int, name, original string) (id string, whole bool) {
	id = mintedPrefix + digest(answer, n)[:siteAt-len(mintedPrefix)] + o.site[:originalAt-siteAt]
	if original == "" {
		return id, true
	}
	if long := id + "_" + escapeID(original, name); len(long) <= maxClientID {
		return long, true
	}
	return id, false
}

// providerID returns the id to send for the nth call of a conversation: the original to the
// site that made it, and otherwise one that any provider takes. An envelope may have held the original.
func (o origin) providerID(c *call, original string, n int, short bool) string {
	id := c.id
	if strings.HasPrefix(id, mintedPrefix) && len(id) > originalAt && id[originalAt] == '_' {
		if id[siteAt:originalAt] == o.site[:originalAt-siteAt] {
			original = unescapeID(id[originalAt+1:], c.name)
		}
		id = id[:originalAt]
	}
	switch {
	case original != "":
		id = original
	case id == "":
		id = "call_" + digest("", n)
	case len(id) > maxChatID:
		id = "call_" + digest(id, 0)
	}
	if short && (len(id) != shortID || strings.ContainsFunc(id, func(r rune) bool { return r == '_' || r >= 0x80 || !isWordByte(byte(r)) })) {
		return digest(id, 0)[:shortID]
	}
	return id
}

// escapeID spells an id in letters, digits, "_" and "-". Kimi's ids hold the tool's name, which
// the call has anyway, so "-F" stands for that.
func escapeID(id, name string) string {
	var b strings.Builder
	if rest, ok := strings.CutPrefix(id, "functions."+name); ok {
		b.WriteString("-F")
		id = rest
	}
	for _, c := range []byte(id) {
		switch {
		case isWordByte(c):
			b.WriteByte(c)
		case c == '-':
			b.WriteString("--")
		default:
			fmt.Fprintf(&b, "-%02x", c)
		}
	}
	return b.String()
}

// unescapeID undoes escapeID. It returns "" for what that did not write.
func unescapeID(escaped, name string) string {
	var b strings.Builder
	if rest, ok := strings.CutPrefix(escaped, "-F"); ok {
		b.WriteString("functions." + name)
		escaped = rest
	}
	for {
		plain, rest, found := strings.Cut(escaped, "-")
		b.WriteString(plain)
		if !found {
			return b.String()
		}
		if escaped, found = strings.CutPrefix(rest, "-"); found {
			b.WriteByte('-')
			continue
		}
		c, err := hex.DecodeString(rest[:min(len(rest), 2)])
		if err != nil || len(c) == 0 {
			return ""
		}
		b.Write(c)
		escaped = rest[2:]
	}
}

// digest returns 32 hexadecimal digits for the nth thing of a name.
func digest(name string, n int) string {
	sum := xxh3.HashString128(name + "/" + strconv.Itoa(n)).Bytes()
	return hex.EncodeToString(sum[:])
}
