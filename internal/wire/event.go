package wire

// An Event is one step of an answer, the same on every wire: a [TextDelta], a
// [ReasoningDelta] or a [ToolCallDelta] as it comes, and then, only if the answer is
// complete, its [Usage] and its [Stop].
type Event interface{ event() }

// A TextDelta is the next piece of the answer's text.
type TextDelta string

// A ReasoningDelta is the next piece of the model's reasoning.
type ReasoningDelta string

// A ToolCallDelta begins a call of a tool, or goes on with its arguments.
type ToolCallDelta struct {
	// Index counts the answer's calls from zero.
	Index int
	// ID and Name come with a call's first delta, if the provider sends them.
	ID, Name  string
	Arguments string
}

// Usage counts the tokens of one call.
type Usage struct {
	Input  int `json:"input"` // cached ones included
	Cached int `json:"cached"`
	Output int `json:"output"` // reasoning included
}

// Add returns the usage of two calls together.
func (u Usage) Add(v Usage) Usage {
	return Usage{u.Input + v.Input, u.Cached + v.Cached, u.Output + v.Output}
}

// A Stop says why the model ended its answer.
type Stop string

// The reasons to stop.
const (
	StopDone     Stop = "done"
	StopToolCall Stop = "tool_call"
	StopLength   Stop = "length"
	StopFiltered Stop = "filtered"
)

func (TextDelta) event()      {}
func (ReasoningDelta) event() {}
func (ToolCallDelta) event()  {}
func (Usage) event()          {}
func (Stop) event()           {}
