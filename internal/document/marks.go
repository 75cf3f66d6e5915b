package document

import "strings"

// A runState is what changes the meaning of a run of text.
type runState struct{ struck, hidden bool }

func (s runState) mark(text string) string {
	if strings.TrimSpace(text) == "" {
		return text
	}
	if s.struck {
		text = "~~" + text + "~~"
	}
	if s.hidden {
		text = "[hidden: " + text + "]"
	}
	return text
}

// markedText joins runs of text, with one mark around neighbours in the same state.
type markedText struct {
	done, open strings.Builder
	state      runState
}

func (m *markedText) add(text string, state runState) {
	if text != "" && state != m.state {
		m.done.WriteString(m.state.mark(m.open.String()))
		m.open.Reset()
		m.state = state
	}
	m.open.WriteString(text)
}

func (m *markedText) String() string { return m.done.String() + m.state.mark(m.open.String()) }
