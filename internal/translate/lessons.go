package translate

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Lessons are what a target's refusals taught. They are comparable, and stored as JSON.
type Lessons struct {
	MaxOutput          int  `json:"max_output,omitempty"`
	CompletionTokens   bool `json:"completion_tokens,omitempty"` // max_completion_tokens in place of max_tokens
	NeedsReasoning     bool `json:"needs_reasoning,omitempty"`   // reasoning_content on every turn, real or not
	NoReasoning        bool `json:"no_reasoning,omitempty"`      // no reasoning goes back; this outranks NeedsReasoning
	NeedsSignatures    bool `json:"needs_signatures,omitempty"`  // Gemini's thought signature on every turn with calls
	NoThinkingSwitch   bool `json:"no_thinking_switch,omitempty"`
	NoFormat           bool `json:"no_format,omitempty"` // an instruction in place of response_format
	NoStreamOptions    bool `json:"no_stream_options,omitempty"`
	NoSampling         bool `json:"no_sampling,omitempty"` // no temperature, top_p or stop
	NoToolChoice       bool `json:"no_tool_choice,omitempty"`
	NoParallelSetting  bool `json:"no_parallel_setting,omitempty"`
	NoRootUnions       bool `json:"no_root_unions,omitempty"`       // in a tool's schema
	ShortIDs           bool `json:"short_ids,omitempty"`            // call ids of nine letters or digits
	AssistantAfterTool bool `json:"assistant_after_tool,omitempty"` // no user's message right after a tool's
}

// A sign is the wording, in lower case, of a refusal that one lesson mends.
type sign struct {
	wording *regexp.Regexp
	lesson  func(*Lessons) *bool
}

// signs lists every lesson but MaxOutput. The first that fits and is new is learned.
var signs = sync.OnceValue(func() []sign {
	const refused = `(?:unsupported|not support|n't support|unknown|unrecognized|unexpected|extra[ _]|not permitted|not allowed|additional prop)`
	refuses := func(field string) *regexp.Regexp {
		return regexp.MustCompile(refused + `.{0,120}` + field + `|` + field + `.{0,120}` + refused)
	}
	re := regexp.MustCompile
	return []sign{
		{re(`use .?max_completion_tokens|\bmax_tokens.{0,20}(?:not supported|unsupported|deprecated)|unsupported parameter.{0,4}max_tokens`),
			func(l *Lessons) *bool { return &l.CompletionTokens }},
		{re(`reasoning_content.{0,80}(?:passed back|sent back|missing|required)|(?:missing|requires?).{0,20}reasoning_content`),
			func(l *Lessons) *bool { return &l.NeedsReasoning }},
		{refuses(`(?:reasoning_(?:content|details|text)|(?:messages|assistant)\S*\.reasoning\b)`),
			func(l *Lessons) *bool { return &l.NoReasoning }},
		{re(`missing.{0,20}thought.?signature`), func(l *Lessons) *bool { return &l.NeedsSignatures }},
		{re(`stream_options|include_usage`), func(l *Lessons) *bool { return &l.NoStreamOptions }},
		{re(`parallel_tool_calls`), func(l *Lessons) *bool { return &l.NoParallelSetting }},
		{re(`tool.choice`), func(l *Lessons) *bool { return &l.NoToolChoice }},
		{re(`response.format|json_schema|structured output`), func(l *Lessons) *bool { return &l.NoFormat }},
		{re(`reasoning.effort|enable_thinking|reasoning_split|thinking\.type|(?:thinking|reasoning).{0,60}(?:disabled|mandatory)|` +
			refuses(`\b(?:thinking|reasoning)\b`).String()), func(l *Lessons) *bool { return &l.NoThinkingSwitch }},
		{re(`temperature|top_p|` + refuses(`\bstop\b`).String()), func(l *Lessons) *bool { return &l.NoSampling }},
		{re(`(?:one|any|all)of.{0,80}(?:top.level|root)|(?:top.level|root).{0,80}(?:one|any|all)of`),
			func(l *Lessons) *bool { return &l.NoRootUnions }},
		{re(`call.id.{0,120}(?:length of 9|length 9|\b9 (?:char|alpha|letter))`), func(l *Lessons) *bool { return &l.ShortIDs }},
		{re(`role .?user.? after role .?tool|user.{0,20}(?:after|follow).{0,20}\btool\b`),
			func(l *Lessons) *bool { return &l.AssistantAfterTool }},
	}
})

// After returns the lessons that would mend a refusal, and whether they differ from l. Each step
// only adds to l, so retrying ends. Keep them only if the next attempt succeeds.
//
// The message is best the error's whole body, since some name the field apart from the sentence.
func (l Lessons) After(status int, message string) (Lessons, bool) {
	if status != http.StatusBadRequest && status != http.StatusUnprocessableEntity {
		return l, false
	}
	message = strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", "\n", " ").Replace(strings.ToLower(message[:min(len(message), 2000)]))
	if limit := outputLimit(message); limit > 0 && lower(limit, l.MaxOutput) != l.MaxOutput {
		l.MaxOutput = limit
		return l, true
	}
	for _, s := range signs() {
		if learned := s.lesson(&l); !*learned && s.wording.MatchString(message) {
			*learned = true
			return l, true
		}
	}
	return l, false
}

// Add returns the lessons of both.
func (l Lessons) Add(m Lessons) Lessons {
	l.MaxOutput = lower(l.MaxOutput, m.MaxOutput)
	l.CompletionTokens = l.CompletionTokens || m.CompletionTokens
	l.NeedsReasoning = l.NeedsReasoning || m.NeedsReasoning
	l.NoReasoning = l.NoReasoning || m.NoReasoning
	l.NeedsSignatures = l.NeedsSignatures || m.NeedsSignatures
	l.NoThinkingSwitch = l.NoThinkingSwitch || m.NoThinkingSwitch
	l.NoFormat = l.NoFormat || m.NoFormat
	l.NoStreamOptions = l.NoStreamOptions || m.NoStreamOptions
	l.NoSampling = l.NoSampling || m.NoSampling
	l.NoToolChoice = l.NoToolChoice || m.NoToolChoice
	l.NoParallelSetting = l.NoParallelSetting || m.NoParallelSetting
	l.NoRootUnions = l.NoRootUnions || m.NoRootUnions
	l.ShortIDs = l.ShortIDs || m.ShortIDs
	l.AssistantAfterTool = l.AssistantAfterTool || m.AssistantAfterTool
	return l
}

var limitWording = sync.OnceValue(func() (w struct{ subject, input, limit, tooLarge, window, asked *regexp.Regexp }) {
	w.subject = regexp.MustCompile(`max.?(?:completion.?|new.?|output.?)?tokens|(?:completion|output) tokens`)
	w.input = regexp.MustCompile(`prompt|input (?:tokens|length)|messages`)
	w.limit = regexp.MustCompile(`(?:[\[(]\d, ?|between \d and |from \d \(inclusive\) to |\d > |<= ?|at most |up to |or equal to |(?:exceeds?|maximum|limit|than)[a-z_ :=(]{0,40}?)\W?(\d{3,7})\b`)
	w.tooLarge = regexp.MustCompile(`too (?:large|big|high)|exceed|out of range`)
	w.window = regexp.MustCompile(`(?:context (?:length|window|limit|size)(?: is| of|:[\d +]+>)?|max_model_len\D{0,20}|max_new_tokens.? must be <=) \(?(\d{4,8})`)
	w.asked = regexp.MustCompile(`(\d+) (?:in|for) the (?:completion|output)|(\d+) (?:output tokens|.?max_new_tokens)|too large: (\d+)|\+ (\d+) >|max_(?:completion_)?tokens=(\d+)`)
	return w
})

// outputLimit returns the output limit that would mend a refusal, or 0.
//
// Where the limit counts against the context window, it is cut to a quarter of that. If it was
// no more, the conversation is too long, and that is for the client to mend.
func outputLimit(message string) int {
	w := limitWording()
	if window := firstNumber(w.window, message); window > 0 {
		if firstNumber(w.asked, message) > window/4 {
			return window / 4
		}
		return 0
	}
	if !w.subject.MatchString(message) || w.input.MatchString(message) {
		return 0
	}
	limit := firstNumber(w.limit, message)
	switch {
	case limit > 0 && strings.Contains(message, "(exclusive)"):
		return limit - 1
	case limit == 0 && w.tooLarge.MatchString(message):
		return 8192 // which nearly every model takes
	}
	return limit
}

// firstNumber returns the number in whichever of a pattern's groups matched, or 0.
func firstNumber(pattern *regexp.Regexp, text string) int {
	groups := pattern.FindStringSubmatch(text)
	if groups == nil {
		return 0
	}
	n, _ := strconv.Atoi(strings.Join(groups[1:], "")) // too many digits give the largest int
	return n
}
