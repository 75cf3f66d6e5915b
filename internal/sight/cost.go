package sight

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/lendeye/lendeye/internal/catalog"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/spending"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
)

// What is assumed where a price or a usage is unknown. Each errs towards the dear side.
const (
	// assumedInput and assumedOutput are US dollars per million tokens.
	assumedInput, assumedOutput = 5, 25

	tokensPerPicture = 2000
	bytesPerToken    = 3
	// uncappedTokens is the answer of a call that sets no cap.
	uncappedTokens = 8192

	dollarsPerMinute = 0.01
	// A minute of speech is about so many bytes of MP3, or of transcript.
	soundPerMinute, textPerMinute = 1 << 20, 1000
)

// price returns what a target's side calls are counted at, and whether that is known.
func (ps *Profiles) price(t upstream.Target) (price catalog.Price, known bool) {
	switch p := ps.Profile(t).Price; {
	case p != nil && p.Input >= 0 && p.Output >= 0:
		return *p, true
	case ps.surelyLocal(t):
		return catalog.Price{}, true
	}
	return catalog.Price{Input: assumedInput, Output: assumedOutput}, false
}

// surelyLocal is Local by the provider's name or the server's own word. A port is not enough,
// since a gateway to paid models may listen on 8080.
func (ps *Profiles) surelyLocal(t upstream.Target) bool {
	known := ps.listing(t)
	listed, _ := known.Model(t.Model)
	named, _ := config.KnownByName(t.Provider.Name)
	configured := t.Registry().Settings.Providers[t.Provider.Name].BaseURL != ""
	return ps.Local(t) && (named.Local && configured || known.Server != "" || known.Runtime != "" && listed.Pictures != catalog.Unknown)
}

// limitOn returns the daily limit, or nil if there is none or the target is free.
func (ps *Profiles) limitOn(t upstream.Target) *float64 {
	limit := t.Registry().Settings.Eyes.DailyLimit
	if limit == nil || ps.free(t) {
		return nil
	}
	return limit
}

func (ps *Profiles) free(t upstream.Target) bool {
	price, _ := ps.price(t)
	return price.Input+price.Output == 0
}

// OverLimit reports whether the daily limit keeps the context's owner from calling a target.
func (ps *Profiles) OverLimit(ctx context.Context, t upstream.Target) bool {
	return ps.Ledger.Reached(ctx, ps.limitOn(t))
}

// metered has each try of a side call admitted and counted. A canary is admitted as a whole
// before it starts, since half of one proves nothing.
func (ps *Profiles) metered(ctx context.Context, t upstream.Target, purpose Purpose) upstream.Meter {
	return func(p wire.Prompt, try upstream.Try) (answer wire.Answer, err error) {
		price, known := ps.price(t)
		limit, most := ps.limitOn(t), mostUsage(p)
		if limit != nil && !known {
			ps.warnOfPrice(t)
		}
		if purpose == ForCanary {
			limit = nil
		}
		end, err := ps.Ledger.Begin(ctx, limit, dollars(price, most))
		if err != nil {
			return wire.Answer{}, err
		}
		defer func() {
			usage := billedUsage(most, answer, err)
			end(callSum(dollars(price, usage), known && usage == answer.Usage))
		}()
		return try(p)
	}
}

// meterTranscript is metered for a transcript. Those are sold by the minute, which no catalog
// lists, so their cost is always an estimate.
func (ps *Profiles) meterTranscript(ctx context.Context, t upstream.Target, soundBytes int, try func() (string, error)) (text string, err error) {
	rate := dollarsPerMinute
	if ps.free(t) {
		rate = 0
	}
	minutes := float64(soundBytes) / soundPerMinute
	end, err := ps.Ledger.Begin(ctx, ps.limitOn(t), rate*minutes)
	if err != nil {
		return "", err
	}
	defer func() {
		if unbilled(err) {
			rate = 0
		}
		end(callSum(rate*max(minutes, float64(len(text))/textPerMinute), false))
	}()
	return try()
}

func (ps *Profiles) warnOfPrice(t upstream.Target) {
	if ours := new(bool); ps.unpriced.GetOrAdd(t.String(), ours) == ours {
		ps.Logger.Warn("a model's price is unknown, so eyes.daily_limit assumes a high one; set its price in the settings",
			"model", t.String(), "input", assumedInput, "output", assumedOutput)
	}
}

func callSum(dollars float64, exact bool) spending.Sum {
	if exact {
		return spending.Sum{Calls: 1, Dollars: dollars}
	}
	return spending.Sum{Calls: 1, Dollars: dollars, Estimated: dollars}
}

// dollars takes no count below zero, whatever a server reports.
func dollars(price catalog.Price, u wire.Usage) float64 {
	cached := cmp.Or(price.CachedInput, price.Input)
	return (float64(max(0, u.Input-u.Cached))*price.Input + float64(max(0, u.Cached))*cached + float64(max(0, u.Output))*price.Output) / 1e6
}

// mostUsage estimates a prompt's tokens, with an answer as long as it allows.
func mostUsage(p wire.Prompt) wire.Usage {
	u := wire.Usage{Output: cmp.Or(p.MaxTokens, uncappedTokens)}
	for _, m := range p.Messages {
		for _, part := range m.Parts {
			u.Input += len(part.Text) / bytesPerToken
			if part.Base64 != nil {
				u.Input += tokensPerPicture
			}
		}
	}
	return u
}

// billedUsage fills in what an answer does not say of its usage. One that was cut off or never
// came may have run to its full length at the provider.
func billedUsage(most wire.Usage, answer wire.Answer, err error) wire.Usage {
	u := answer.Usage
	switch {
	case unbilled(err):
		return u
	case err != nil:
		u.Output = max(u.Output, most.Output)
	case u.Output <= 0:
		u.Output = (len(answer.Text) + len(answer.Reasoning)) / bytesPerToken
	}
	if u.Input <= 0 {
		u.Input = most.Input
	}
	return u
}

// unbilled reports whether a call failed before a model worked on it: it was refused, or
// its request was never written.
func unbilled(err error) bool {
	if f, ok := errors.AsType[*upstream.Failure](err); ok {
		return f.HTTPStatus != http.StatusOK
	}
	_, unwritten := errors.AsType[upstream.UnwrittenError](err)
	return unwritten
}
