package reading

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/budget"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/refusal"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/wire"
	"github.com/lendeye/lendeye/internal/wording"
)

const (
	readingTokens = 4096
	// checkWait is how long a turn waits for OCR to check a long answer. The check then
	// goes on in the background.
	checkWait = 2 * time.Second
)

var errContradicted = fmt.Errorf("%w: it lacks the text that OCR finds in the picture", sight.ErrUnusable)

// modelInfo is that of the models which read a type. Each signs with its own name.
func modelInfo(t attachment.Type) Info {
	if isSound(t) {
		return transcriber{}.Info()
	}
	return model{}.Info()
}

// A model is an eye as the reader of one readJob.
type model struct {
	job *readJob
	eye sight.Eye
}

func (model) Info() Info { return Info{Method: attachment.ByModel, Takes: isPicture} }

// Read returns the eye's answer unless the evidence is against it.
func (m model) Read(ctx context.Context, t *Task) (Record, error) {
	j, s := m.job, t.service
	answer, target, err := j.callEye(ctx, m.eye, t, s.look)
	if err != nil {
		return Record{}, err
	}
	if p := s.profiles.Profile(target); p.Certain() && p.Verdict != sight.Sees { // the canary ended meanwhile
		return Record{}, errPassed
	}
	local := m.awaitCheck(ctx, t, answer, s.profiles.Weak(target))
	partial := fallsShort(answer.Text, local.Certain)
	if partial && s.profiles.Local(target) { // it may have taken this call between the canary's
		s.profiles.Prove(ctx, target, j.readersUntil)
	}
	switch standing := weigh(answer.Text, local.Certain); {
	case ctx.Err() != nil:
		return Record{}, errPassed
	case standing == contradicted, partial && s.profiles.Weak(target):
		if j.current(ctx).Unconfirmed > 0 {
			j.keep(ctx, local)
		}
		j.blame(ctx, target, s.now(), errContradicted)
		return Record{}, errPassed
	case standing == unconfirmed:
		answer.Unconfirmed = 1
	}
	answer.Scene = local.Scene
	s.profiles.Worked(ctx, target)
	s.profiles.CountPictures(ctx, target, t.Files[0].Digest)
	return answer, nil
}

// awaitCheck returns the local reading to check an answer by, if there is one. If that takes
// too long, the answer is used meanwhile.
func (m model) awaitCheck(ctx context.Context, t *Task, answer Record, weak bool) Record {
	j := m.job
	if j.local == nil || !t.checkable() {
		return Record{}
	}
	until, soon := j.job.Deadline.Add(-j.readersTime/8), time.Now().Add(checkWait)
	if !weak && len(answer.Text) >= attachment.ShortReading && j.job.Effort < WaitForBest && soon.Before(until) {
		until = soon
	}
	local := j.readLocally()
	if !task.Await(ctx, local.done, until) && ctx.Err() == nil {
		answer.Unconfirmed = 1
		j.keep(ctx, answer)
		j.release()
	}
	<-local.done
	return local.record
}

// look is the sideCall that shows a target some pictures.
func (s *Service) look(ctx context.Context, target upstream.Target, t *Task, share *budget.Share) (Record, error) {
	info := model{}.Info()
	r := Record{Reading: attachment.Reading{Method: info.Method, By: target.String()}, Version: info.Version, Eye: target.ID()}
	limits, room := roomAt(s.profiles.Profile(target))
	var shots []shot
	var held int64
	for i, f := range t.Files {
		var views picture.Views
		err := t.withFile(ctx, f, func(data []byte) (err error) {
			views, err = s.processor.Views(ctx, data, limits.Picture)
			return err
		})
		if err != nil {
			return Record{}, unsentError{err}
		}
		r.Layout = max(r.Layout, views.Layout)
		if views.Partial {
			r.Flaw = attachment.Partial
		}
		for n, view := range views.Pictures {
			parts := []wire.Part{{MediaType: view.Format.MediaType(), Base64: attachment.Base64(view.Data)}}
			held += 2 * int64(len(parts[0].Base64)) // and again in the request
			if len(t.Files) > 1 && n == 0 {
				parts = slices.Insert(parts, 0, wire.Part{Text: wording.Ordinal(i)})
			}
			shots = append(shots, shot{parts, picture.Tokens(view.Width, view.Height)})
		}
	}
	share.Set(held)
	s.logSending(target, t.Subject)
	purpose := sight.ForReading
	if t.Question != "" {
		purpose = sight.ForQuestion
	}
	most := min(cmp.Or(limits.MaxPictures, len(shots)), cmp.Or(limits.MaxPerMessage, len(shots)))
	for len(shots) > 0 {
		parts, n := batch(shots[:min(most, len(shots))], room)
		parts = append(parts, wire.Part{Text: wording.Instructions(r.Layout, len(t.Files), t.Question)})
		answer, call := s.profiles.Ask(ctx, target, purpose, wire.Prompt{
			Messages: []wire.Message{{Role: "user", Parts: parts}}, MaxTokens: readingTokens, Quick: true,
		})
		if n > 1 && upstream.RefusalIn(call.Err).Class == refusal.ContextLength {
			most = n / 2
			continue
		} else if call.Err != nil {
			return Record{}, call.Err
		}
		shots = shots[n:]
		text, flaw, err := vet(answer)
		if err != nil {
			return Record{}, err
		}
		r.Text, r.Flaw = strings.TrimLeft(r.Text+"\n\n"+text, "\n"), cmp.Or(r.Flaw, flaw)
		r.Took, r.Usage, r.Cost = r.Took+call.Took, r.Usage.Add(call.Usage), AddCost(r.Cost, call.Cost)
	}
	return r, nil
}
