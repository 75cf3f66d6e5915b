package wording

// What a request gains when it is translated to Chat.
const (
	// SystemOpen and SystemClose enclose a system message that had to become a user's.
	SystemOpen  = "<system-message>"
	SystemClose = "</system-message>"

	// NoResult stands for the result of a call that has none.
	NoResult = "[This call has no result. It may not have run.]"
	// ToolFailed opens a result that the client marked as an error.
	ToolFailed = "[The tool reported an error.]"
	// AfterResults is the assistant's turn between tool results and a user's message.
	AfterResults = "[Tool results received.]"
	// NoReasoning stands for reasoning that a provider demands and that was not kept.
	NoReasoning = "[The reasoning for this step was not kept.]"
	// NoToolsFound is the result of a search for tools that found none.
	NoToolsFound = "[No tools were found.]"

	// CustomInput describes the one parameter of a tool that takes free text.
	CustomInput = "The tool's whole input as plain text, exactly as the tool should get it."
	// AnswerInJSON stands for a response format. A schema may follow it, after AnswerSchema.
	AnswerInJSON = "Answer with one JSON value and nothing else: no code fence and no comment."
	AnswerSchema = "It must fit this JSON Schema:"

	// Summarize asks for the summary that replaces a conversation.
	Summarize = "This conversation is about to be replaced by your summary of it, and the work will go on from that summary alone. " +
		"Write it now, and call no tool. Give the user's goal and every constraint they set; what was done, found and decided; " +
		"the exact paths, names, commands, errors and attachment ids that still matter; and what remains to do, with the next step first."
	// Summary introduces that summary in later turns.
	Summary = "[The earlier conversation was replaced by this summary. Go on from it.]"
	// SealedSummary stands for a summary that another provider encrypted.
	SealedSummary = "[The earlier conversation was replaced by a summary that only another provider can read. Ask the user for what you lack.]"
)

// StrayResult introduces a tool's result whose call is not in the conversation.
func StrayResult(id string) string { return "Result of " + ToolCall(id) + ":" }

// ToolLoaded stands for a reference to a tool that a search found.
func ToolLoaded(name string) string { return "[The tool " + name + " can now be called.]" }

// Grammar introduces the grammar of a tool that takes free text.
func Grammar(syntax string) string { return "The input must follow this " + syntax + " grammar:" }

// AgentMessage introduces what one agent told another.
func AgentMessage(author string) string { return "Message from agent " + author + ":" }

// Retold introduces the JSON of a part that Chat has no form for.
func Retold(kind string) string { return "[A " + kind + " part of the conversation, as JSON:]" }

// LeftOut stands for such a part if it is too long to retell, or encrypted.
func LeftOut(kind string) string {
	return "[A " + kind + " part of the conversation is missing here: this API cannot carry it.]"
}
