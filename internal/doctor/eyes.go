package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/config"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/sample"
	"github.com/lendeye/lendeye/internal/sight"
)

// Legend is the text of the picture that each eye is shown.
const Legend = "Parcel 48213 left the harbour\nwith seven copper kettles"

// passMark is the share of the legend's words that shows that the picture was seen.
const passMark = 0.75

// An eye is a reader under test.
type eye struct {
	name, place string
	provider    string
	ref         lendeye.Ref
	// chosen means that lendeye picked it, and would pass it over if it failed.
	chosen bool
	// borrows means that in use it has the caller's key, and here none.
	borrows bool
}

// checkEyes has each eye read a picture, and says where pictures go.
func (e *exam) checkEyes(ctx context.Context) error {
	if !config.On(e.Settings.Eyes.Enabled) {
		e.add(Info, "eyes", "turned off in the settings, so a blind model gets notes", "")
		e.destinations(nil)
		return nil
	}
	eyes, err := e.eyes(ctx)
	if err != nil {
		return err
	}
	picture := sample.Text(strings.Split(Legend, "\n")...)
	found := make([]Finding, len(eyes))
	var wg sync.WaitGroup
	for i, eye := range eyes {
		wg.Go(func() { found[i] = e.tryEye(ctx, eye, picture) })
	}
	wg.Wait()
	e.findings = append(e.findings, found...)
	fix := "name a model that sees with --eyes PROVIDER/MODEL or eyes.models"
	switch first := slices.IndexFunc(found, func(f Finding) bool { return f.Level == OK || f.Level == Info }); {
	case first < 0 && e.admin.Spent(ctx).Reached && len(eyes) > 0 && e.admin.OCR() == "":
		e.add(Warning, "eyes", "a blind model gets only notes while eyes.daily_limit is reached", "run `lendeye setup` for local OCR, and leave eyes.ocr on")
	case first < 0:
		if config.On(e.Settings.Eyes.OCR) && e.admin.OCR() == "" {
			fix += ", or run `lendeye setup` for local OCR"
		}
		e.add(Fault, "eyes", "nothing here can read a picture, so a blind model would get only notes", fix)
	case eyes[first].name != lendeye.OCR:
		e.add(Info, "eyes", "a blind model gets a model's reading, by "+eyes[first].name, "")
	case e.admin.Spent(ctx).Reached && len(eyes) > 1:
		e.add(Info, "eyes", "a blind model gets only local OCR's reading while eyes.daily_limit is reached", "")
	case len(e.Settings.Eyes.Models) > 0:
		e.add(Warning, "eyes", "a blind model gets only local OCR's reading, since none of the named eyes works", "mend the findings above")
	case e.Upstream.BaseURL != "" && e.Settings.Eyes.Chosen():
		e.add(Info, "eyes", "a blind model gets only local OCR's reading, since no model that sees was found", fix)
	}
	e.destinations(eyes)
	return nil
}

// eyes lists who would read, in order. A model that the user named and that can
// never be an eye is a finding.
func (e *exam) eyes(ctx context.Context) (eyes []eye, err error) {
	targets, err := e.admin.Eyes(ctx, e.Upstream)
	if err != nil {
		return nil, err
	}
	var origin lendeye.Target
	if e.Upstream.BaseURL != "" {
		if origin, err = e.engine.Target(e.Upstream); err != nil {
			return nil, err
		}
	}
	named := e.Settings.Eyes.Models
	for _, t := range targets {
		name := t.Provider + "/" + t.Model
		follows := t.Provider == origin.Provider && slices.Contains(named, config.Upstream+"/"+t.Model)
		next := eye{name: name, place: t.URL, provider: t.Provider, ref: lendeye.Ref{Model: name}, chosen: len(named) == 0}
		provider, configured := e.Settings.Providers[t.Provider]
		next.borrows = provider.Credentials()[0].APIKey == ""
		if t.Provider == origin.Provider && t.URL == origin.URL && (next.borrows || next.chosen || follows || !configured) {
			next.ref, next.borrows = e.Upstream, next.borrows && e.Upstream.Key == ""
			next.ref.Model, next.provider = t.Model, upstreamName
		}
		eyes = append(eyes, next)
	}
	for _, name := range named {
		ref := lendeye.Ref{Model: name}
		model, follows := e.Settings.AtUpstream(name)
		if follows {
			ref = e.Upstream
			ref.Model = model
		}
		if slices.ContainsFunc(targets, func(t lendeye.Target) bool { return t.Provider+"/"+t.Model == name || follows && t.Model == model }) {
			continue
		}
		if follows && ref.BaseURL == "" {
			e.add(Info, "eyes", name+" was not tested, since it is at each request's own provider", "to test it, give --upstream and --key-env NAME")
		} else if t, _ := e.engine.Target(ref); t.Verdict == lendeye.Blind || t.Verdict == lendeye.Unreliable {
			e.add(Fault, "eyes", fmt.Sprintf("%s is passed over, since it is %s (source: %s)", name, t.Verdict, t.Source),
				"name a model that sees; `lendeye models "+t.Provider+"` lists them")
		} else {
			e.add(Warning, "eyes", name+" is passed over, since its provider has no key that lendeye may use", "give the provider an API key of its own")
		}
	}
	if e.admin.OCR() != "" {
		eyes = append(eyes, eye{name: lendeye.OCR, place: "this machine", ref: lendeye.Ref{Model: lendeye.OCR}})
	}
	return eyes, nil
}

func (e *exam) tryEye(ctx context.Context, eye eye, picture []byte) Finding {
	if _, down := e.unreachable.Load(eye.provider); down {
		return Finding{Level: Warning, Topic: "eyes", Text: eye.name + " was not tested, since its provider cannot be reached"}
	}
	got, err := e.admin.ReadWith(ctx, eye.ref, picture)
	f := Finding{Level: Fault, Topic: "eyes", Seconds: got.Seconds, Cost: got.Cost}
	if eye.chosen {
		f.Level = Warning
	}
	class := failureIn(err).Class
	switch recall := sample.Recall(Legend, got.Told); {
	case class == lendeye.ClassAuth && eye.borrows:
		f.Level, f.Text = Info, eye.name+" was not tested, since it reads with the caller's key"
		f.Fix = "to test it, give --upstream and --key-env NAME"
	case errors.Is(err, lendeye.ErrDailyLimit):
		f.Level, f.Text = Warning, eye.name+" was not tested, since eyes.daily_limit is reached"
	case err != nil:
		f.Text, f.Fix = eye.name+" could not read a picture: "+e.explain(err), fixFor(eye, class)
	case recall < passMark:
		f.Text = fmt.Sprintf("%s answered, but with only %.0f%% of the picture's words", eye.name, 100*recall)
		f.Fix = fixFor(eye, lendeye.Class(refusal.ModelBlind))
	default:
		f.Level, f.Text = OK, fmt.Sprintf("%s read %.0f%% of a picture's words", eye.name, 100*recall)
	}
	if eye.name == lendeye.OCR && err == nil {
		f.Cost = new(0.0)
	}
	return f
}

func fixFor(eye eye, class lendeye.Class) string {
	if eye.name == lendeye.OCR {
		return "run `lendeye setup`"
	}
	return sight.FixFor(refusal.Class(class))
}

// destinations says everywhere that a picture may go.
func (e *exam) destinations(eyes []eye) {
	own := "the request's own provider"
	if e.Upstream.BaseURL != "" {
		own = config.RedactURL(e.Upstream.BaseURL)
	}
	e.add(Info, "pictures", "go to "+own+" when its model may see", "")
	var readers []string
	if config.On(e.Settings.Eyes.Enabled) && e.Settings.Eyes.Chosen() && e.Upstream.BaseURL == "" {
		readers = append(readers, "a model of that provider that sees, if it has one")
	}
	for _, eye := range eyes {
		readers = append(readers, fmt.Sprintf("%s (%s)", eye.name, eye.place))
	}
	for i, reader := range readers {
		e.add(Info, "pictures", []string{"for a blind model, go to ", "failing that, go to "}[min(i, 1)]+reader, "")
	}
	if len(readers) > 0 && config.On(e.Settings.KeepOriginals) {
		e.add(Info, "pictures", "are kept in the store once read, unless keep_originals = false", "")
	}
}
