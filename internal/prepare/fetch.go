package prepare

import (
	"cmp"
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/reading"
)

// A result is what was fetched for one output.
type result struct {
	// file is the output's, or what its URL gave if a reading was needed.
	file attachment.File
	// inline is what to send. Its base64 is nil where the attachment's own part stays.
	inline encodedPicture
	record reading.Record
	// like is set for a picture that mostly equals an earlier one. It may then have no record.
	like *likeness
}

// A readingUse is a file's reading in its place, or beside it.
type readingUse struct {
	digest string
	form   form
}

type consultation struct {
	record reading.Record
	effort reading.Effort
}

// fetch gets the bytes to inline, and then the readings, since bytes that cannot be had may call for one.
func (x *Preparation) fetch(ctx context.Context, job reading.Job, outputs []output) []result {
	p, results := x.request.preparer, make([]result, len(outputs))
	var encoding, downloads errgroup.Group
	encoding.SetLimit(runtime.GOMAXPROCS(0))
	downloads.SetLimit(slowSteps)
	for i := range outputs {
		o, r := &outputs[i], &results[i]
		r.file = o.of.file
		switch {
		case o.of.remote && (o.form == asReading || o.withReading):
			p.spawn(&downloads, func() { r.file = p.resolve(ctx, job, o.from) })
		case o.of.remote, o.form != asPicture && o.form != asFile:
		case !p.inlineAtOnce(o, r):
			r.inline.trouble = attachment.Failed // unless the step returns
			p.spawn(&encoding, func() { r.inline = p.inline(ctx, o) })
		}
	}
	_, _ = encoding.Wait(), downloads.Wait() // the steps return no errors
	x.findLikenesses(ctx, job, outputs, results)
	x.fetchReadings(ctx, job, outputs, results)
	if dropUntold(results) {
		x.fetchReadings(ctx, job, outputs, results)
	}
	return results
}

// inlineAtOnce fills in a result if that takes no work, as for most of a replayed history.
func (p *Preparer) inlineAtOnce(o *output, r *result) (done bool) {
	switch {
	case o.source == fromNormalised:
		r.inline = *o.of.normalised
		return true
	case o.source != fromPart:
		return false
	case o.form == asPicture:
		r.inline = encodedPicture{Info: r.file.Picture, scale: 1}
		r.inline.trouble, done = p.decodes.Get(r.file.Digest)
		return done
	}
	return true
}

func (p *Preparer) inline(ctx context.Context, o *output) encodedPicture {
	f := o.of.file
	switch {
	case o.form == asFile:
		data, err := f.Load(ctx)
		if err != nil {
			return encodedPicture{trouble: attachment.Unread}
		}
		return encodedPicture{base64: attachment.Base64(data)}
	case o.source == fromFitting:
		return p.fit(ctx, f, o.limits)
	}
	verified := encodedPicture{Info: f.Picture, scale: 1, trouble: p.verify(ctx, f)}
	if verified.trouble != "" || o.source == fromPart {
		return verified
	}
	return p.asItIs(ctx, f)
}

func (x *Preparation) fetchReadings(ctx context.Context, job reading.Job, outputs []output, results []result) {
	var wanted []int
	use := func(i int) readingUse {
		return readingUse{results[i].file.Digest, outputs[i].unless(results[i].inline.trouble).form}
	}
	for i := range outputs {
		r, u := &results[i], use(i)
		if u.form != asReading && (u.form != asPicture || !outputs[i].withReading) || !r.like.needsReading() {
			continue
		}
		before, known := x.consulted[u]
		switch kind := r.file.Type.Kind; {
		case r.file.Trouble != "" || kind != attachment.Picture && kind != attachment.Audio:
			r.record.Missing = cmp.Or(r.file.Trouble, attachment.Corrupt)
		case known && before.effort >= job.Effort:
			r.record = before.record
		default:
			wanted = append(wanted, i)
		}
	}
	if len(wanted) == 0 {
		return
	}
	files := make([]attachment.File, len(wanted))
	for n, i := range wanted {
		files[n] = results[i].file
	}
	if x.consulted == nil {
		x.consulted = make(map[readingUse]consultation, len(files))
	}
	for n, record := range x.request.preparer.readings.Read(ctx, job, files...) {
		results[wanted[n]].record = record
		x.consulted[use(wanted[n])] = consultation{record, job.Effort}
	}
}
