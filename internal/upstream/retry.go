package upstream

import (
	"errors"
	"net/http"
	"regexp"

	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/wire"
)

// largerBy is how many times the cap grows for a model that spent all of it on thinking.
const largerBy = 4

var (
	wantsStream = regexp.MustCompile(`(?i)\bstream\W{0,3} (must|should|has to) be (set to |set |= ?)?\W?true|only supports? stream|stream(ing)?( mode)? (is required|only)|enable the stream`)
	namesCap    = regexp.MustCompile(`(?i)max_?(output_?|completion_?)?tokens`)
)

// A manner is how a target's refusals have shown that side calls must be written.
type manner struct{ plain, streamed, uncapped bool }

func (m manner) apply(p wire.Prompt) wire.Prompt {
	p.Plain, p.Stream = m.plain, m.streamed
	if m.uncapped {
		p.MaxTokens = 0
	}
	return p
}

// after returns the manner of the try that follows an error, and whether there is one. Each step
// only adds to m, so retrying ends.
func (m manner) after(err error) (manner, bool) {
	f, ok := errors.AsType[*Failure](err)
	if !ok || f.Status != http.StatusBadRequest && f.Status != http.StatusUnprocessableEntity {
		return m, false
	}
	switch {
	case !m.streamed && wantsStream.MatchString(f.Message):
		m.streamed = true
	case !m.plain && f.blamesOption:
		m.plain = true
	case !m.uncapped && namesCap.MatchString(f.Message):
		m.uncapped = true
	case !m.plain && f.Class == refusal.Unknown:
		m.plain = true
	default:
		return m, false
	}
	return m, true
}

// withRetries is all the retrying of a side call: after a refusal in another manner, and once with
// a larger cap if the model ran out of tokens before it said anything. It returns the manner of
// the last try, and the usage of all.
func (m manner) withRetries(p wire.Prompt, ask Try) (wire.Answer, manner, wire.Usage, error) {
	answer, err := ask(m.apply(p))
	for next, again := m.after(err); again; next, again = m.after(err) {
		m = next
		answer, err = ask(m.apply(p))
	}
	spent := answer.Usage
	if p = m.apply(p); err == nil && answer.OnlyThought() && p.MaxTokens > 0 && !p.Dialect.NoCap {
		p.MaxTokens *= largerBy
		larger, err := ask(p)
		if spent = spent.Add(larger.Usage); err == nil { // or the first answer tells the cause best
			answer = larger
		}
	}
	return answer, m, spent, err
}
