package translate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"
)

const (
	maxToolName    = 64
	searchToolName = "tool_search"
)

type toolKind uint8

const (
	functionTool toolKind = iota
	customTool            // takes free text, which Chat gets as the one parameter "input"
	searchTool            // finds more tools
)

// A tool is a tool as the client knows it.
type tool struct {
	namespace, name string
	kind            toolKind
}

func newTool(namespace, name string) tool {
	if namespace == "functions" { // the namespace that plain tools are in
		namespace = ""
	}
	return tool{namespace: namespace, name: name}
}

// An offer is a tool as a Chat function.
type offer struct {
	name        string
	description []part
	schema      value
	strict      bool
}

// A toolbox gives each tool one name on Chat. Tools keep the order in which they became
// known, so that a new one changes nothing before it.
type toolbox struct {
	offers   []offer
	byName   map[string]tool
	deferred map[string]offer // not offered until the conversation refers to them
}

func newToolbox() toolbox {
	return toolbox{byName: map[string]tool{}, deferred: map[string]offer{}}
}

// add offers a tool, unless it is offered already, and returns its name on Chat.
func (b *toolbox) add(t tool, o offer) string {
	o.name = b.nameOf(t)
	if _, offered := b.byName[o.name]; !offered {
		b.byName[o.name], b.offers = t, append(b.offers, o)
	}
	return o.name
}

// load returns a plain tool's name on Chat, and offers the tool if it was deferred.
func (b *toolbox) load(name string) string {
	if o, ok := b.deferred[name]; ok {
		return b.add(tool{name: name}, o)
	}
	return b.nameOf(tool{name: name})
}

func (b *toolbox) keepOnly(names map[string]bool) {
	b.offers = slices.DeleteFunc(b.offers, func(o offer) bool { return !names[o.name] })
}

// nameOf returns a tool's name on Chat, whether or not it is offered. A name that is too long,
// has other characters or is taken gets a hash in its middle: both ends tell a model something.
func (b *toolbox) nameOf(t tool) string {
	flat := t.name
	if t.namespace != "" {
		flat = strings.TrimSuffix(t.namespace, "__") + "__" + t.name
	}
	plain := strings.Map(func(r rune) rune {
		if r < 0x80 && isWordByte(byte(r)) || r == '-' {
			return r
		}
		return '_'
	}, flat)
	owner, taken := b.byName[flat]
	taken = taken && (owner.namespace != t.namespace || owner.name != t.name)
	if plain == flat && flat != "" && len(flat) <= maxToolName && !taken {
		return flat
	}
	const head, tail = 20, maxToolName - 20 - len("_01234567_")
	hash := uint32(xxh3.HashString(t.namespace + "\x00" + t.name))
	if len(plain) <= head+tail {
		return fmt.Sprintf("t%08x_%s", hash, plain)
	}
	return fmt.Sprintf("%s_%08x_%s", plain[:head], hash, plain[len(plain)-tail:])
}

// findTool returns the tool that a model means by a name. It may leave out the namespace
// where only one tool has that name. An unknown name is left for the client to refuse.
func findTool(tools map[string]tool, name string) tool {
	if t, ok := tools[name]; ok {
		return t
	}
	found, matches := tool{}, 0
	for _, t := range tools {
		if name == t.name || name == t.namespace+"."+t.name {
			found, matches = t, matches+1
		}
	}
	if matches != 1 {
		return tool{name: name}
	}
	return found
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}
