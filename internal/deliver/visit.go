package deliver

import (
	"context"
	"fmt"
	"time"

	"github.com/lendeye/lendeye/internal/prepare"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/translate"
	"github.com/lendeye/lendeye/internal/upstream"
)

// A visit is all the attempts of a request at one target.
type visit struct {
	delivery *delivery
	target   upstream.Target
	// another says whether a further target is ready, and failedOver whether an earlier one has failed.
	another, failedOver bool
	// secondWire means that the target's site has just had no path for the client's wire.
	secondWire bool

	// form is what the target gets, and built what was last sent.
	form        *form
	preparation *prepare.Preparation
	built       builtRequest

	// lifted names the files in its texts that are treated as attachments.
	lifted []uint64

	first, latest *attempt
	state         state
	// failureKey names the first error among those that no repair has helped.
	failureKey string
	// helped holds the translation's lessons as of the last that made a difference.
	helped translate.Lessons
}

// run puts the request to the target, and does what [next] says until that is to return. An error
// means that the request cannot be put on the target's wire.
func (v *visit) run(ctx context.Context) (*attempt, error) {
	d, s := v.delivery, &v.state
	v.lifted = d.sender.profiles.Lifted(v.target)
	if err := v.setForm(ctx, translate.Lessons{}); err != nil {
		return nil, err
	}
	defer func() { v.form.release() }()
	v.built = v.form.build(v.target, v.preparation.Run(ctx, v.preparation.Policy(ctx)))
	v.begin(d.send(ctx, v.target, v.built, v.another), mostRetranslations)
	for {
		switch step := next(*s, v.latest.outcome()); step.action {
		case resend:
			s.resent = true
			v.repair(ctx, option{name: "resend"})
		case askCanary:
			s.canary = &canaryResult{v.preparation.Recheck(ctx), d.sender.profiles.FailsOnPictures(v.target)}
		case tryRepairs:
			if !v.tryOptions(ctx, step.options) {
				s.stuck = true
			}
		case tryCuts:
			if !v.tryOptions(ctx, step.options) {
				s.exhausted = true
			}
		case lift:
			v.lift(ctx)
		case retranslate:
			if err := v.retranslate(ctx, step.lessons); err != nil {
				return v.conclude(ctx, finish(*s, v.latest.outcome())), nil
			}
		case tryChat:
			if a, err := v.tryChat(ctx); a != nil || err != nil {
				v.first.discard()
				v.latest.discard()
				return a, err
			}
			s.onTrial = false
		default:
			return v.conclude(ctx, step), nil
		}
	}
}

func (v *visit) setForm(ctx context.Context, trial translate.Lessons) error {
	f, err := v.delivery.source.form(ctx, v.target, trial)
	if err == nil {
		v.use(ctx, f)
	}
	return err
}

func (v *visit) use(ctx context.Context, f *form) {
	if f.lift != nil && len(v.lifted) > 0 {
		f = f.lift(ctx, v.lifted)
	}
	v.form, v.preparation = f, f.attachments.For(&v.target)
}

// lift sends the request with the files in its texts as attachments.
func (v *visit) lift(ctx context.Context) {
	found, trial := v.form.body.embedded(), v.latest.prepared.Policy.Trial
	v.lifted, trial.Lifted = append(found, v.lifted...), found
	v.use(ctx, v.form)
	v.built = v.form.build(v.target, v.preparation.Run(ctx, repair{lesson: trial}.applyTo(v.preparation.Policy(ctx))))
	v.repair(ctx, option{name: "lift", kind: free})
	v.state.baseline, v.state.embedded, v.state.noRepairs = v.latest.outcome(), false, false
}

// begin takes an attempt as the first.
func (v *visit) begin(first *attempt, retranslationsLeft int) {
	d, t := v.delivery, v.target
	v.first, v.latest = first, first
	v.state = state{
		first: first.outcome(), baseline: first.outcome(), attempts: 1, repairsLeft: mostRepairs - d.repairsSpent,
		resent: v.failedOver, another: v.another, official: t.Endpoint.Official, noRepairs: v.form.attachments.Empty() || d.route.Counting,
		onTrial: t.OnTrial, secondWire: v.secondWire,
	}
	s := &v.state
	if x := v.form.translation; x != nil {
		s.translation, s.retranslationsLeft = x.lessons, retranslationsLeft
	}
	s.embedded = tooLong(first.refusal) && !d.route.Counting && len(v.form.body.embedded()) > 0
	if !s.first.ok() && !s.noRepairs || s.embedded {
		v.failureKey = fmt.Sprint(t.ID(), d.job.Owner, errorKey(first.refusal), v.built.digest())
		s.unrepairable, s.thinking = d.sender.unrepairable.Active(v.failureKey), v.form.body.thinking()
	}
}

// sendAgain sends what is built, under the name of a repair, and returns the outcome before it.
func (v *visit) sendAgain(ctx context.Context, name string) outcome {
	d, before := v.delivery, v.latest
	d.repairs = append(d.repairs, name)
	if v.latest = d.send(ctx, v.target, v.built, v.another); before != v.first {
		before.discard()
	}
	return before.outcome()
}

func (v *visit) repair(ctx context.Context, o option) {
	if o.kind == repairing {
		v.delivery.repairsSpent++
	}
	before := v.sendAgain(ctx, o.name)
	v.state = v.state.after(o.kind, before, v.latest.outcome())
}

// tryOptions sends the request under the first option that makes it differ from what was sent.
func (v *visit) tryOptions(ctx context.Context, options []option) (sent bool) {
	before := v.built.digest()
	for _, o := range options {
		prepared := v.preparation.Run(ctx, o.policy)
		if o.lastResort && len(prepared.Contents.Files) > 0 { // giving up on some can make room for others
			prepared = v.preparation.Run(ctx, repair{describeAll: true}.applyTo(prepared.Policy))
		}
		if built := v.form.build(v.target, prepared); built.digest() != before {
			v.built = built
			v.repair(ctx, o)
			return true
		}
	}
	return false
}

// retranslate sends the request under other lessons, if they change it. Its attachments stay as
// they were. After an error the visit has no body left to send.
func (v *visit) retranslate(ctx context.Context, lessons translate.Lessons) error {
	sent, left := v.built.digest(), v.state.retranslationsLeft-1
	v.form.release()
	if err := v.setForm(ctx, lessons); err != nil {
		return err
	}
	if v.built = v.form.build(v.target, v.preparation.Run(ctx, v.latest.prepared.Policy)); v.built.digest() == sent {
		v.state.translation, v.state.retranslationsLeft = lessons, left
		return nil
	}
	before := v.sendAgain(ctx, "retranslate")
	if errorKey(v.latest.refusal) != errorKey(before.refusal) {
		v.helped = lessons
	}
	if v.state.attempts == 1 { // the first error was lendeye's doing, and is not for the client
		v.first.discard()
		v.begin(v.latest, left)
	} else {
		v.state = v.state.afterRetranslation(before, v.latest.outcome(), lessons)
	}
	return nil
}

// tryChat visits the target's site on Chat, and returns nothing if it has no such path either.
func (v *visit) tryChat(ctx context.Context) (*attempt, error) {
	d := v.delivery
	v.form.release()
	onChat := visit{delivery: d, target: v.target.OnChat(), another: v.another, failedOver: v.failedOver, secondWire: true}
	a, err := onChat.run(ctx)
	switch {
	case err != nil:
		return nil, err
	case a.refusal.NoSuchPath():
		a.discard()
		if err := v.setForm(ctx, translate.Lessons{}); err != nil {
			return nil, err
		}
		v.built = v.form.build(v.target, v.preparation.Run(ctx, v.latest.prepared.Policy))
		return nil, nil
	// A site may well speak a wire without its lesser calls.
	case a.outcome().ok() && !d.route.Counting && !d.route.Compacting:
		d.sender.profiles.LearnMissingWire(ctx, v.target)
	}
	return a, nil
}

// conclude carries out a step that returns.
func (v *visit) conclude(ctx context.Context, s step) *attempt {
	sender, chosen, other := v.delivery.sender, v.latest, v.first
	switch {
	case s.learn:
		sender.profiles.Learn(ctx, v.target, v.latest.outcome().lessons())
	case s.giveUp:
		sender.unrepairable.Fail(v.failureKey)
	case s.recheck:
		sender.profiles.Recheck(ctx, v.target, v.delivery.job.Started, time.Time{})
	}
	if v.helped != (translate.Lessons{}) && v.latest.outcome().ok() {
		sender.profiles.Learn(ctx, v.target, sight.Lessons{Translation: v.helped})
	}
	if s.action == returnFirst {
		chosen, other = other, chosen
	}
	if chosen.refusal.Class == refusal.Moderation {
		sender.profiles.Learn(ctx, v.target, chosen.outcome().contents.heard())
	}
	if other != chosen {
		other.discard()
	}
	return chosen
}
