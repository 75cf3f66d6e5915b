package deliver

import (
	"cmp"
	"context"
	"log/slog"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/eyes"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/wire"
)

// The most that lendeye inlines in one message of its own.
const (
	messagePictures = 16
	messageBytes    = 16 << 20
)

// A rendering turns a request's slots into what one target gets for them.
type rendering struct {
	*Courier
	stance
	job   eyes.Job
	slots []slot
	// size is the size of the original request.
	size int
	// tools is called only if something is told.
	tools func() eyes.Tools
	// settle, if not nil, returns the target's profile once its sight is as
	// certain as it can be made now.
	settle func() sight.Profile

	newest    int         // the last message with an attachment
	documents map[int]int // how many each message has
	pieces    [][]piece   // by slot
}

// run takes the slots through the steps, and returns what they came to.
func (r *rendering) run(ctx context.Context) parcel {
	r.job.Effort = r.effort
	r.newest = r.slots[len(r.slots)-1].Message
	r.documents = map[int]int{}
	for i := range r.slots {
		if s := &r.slots[i]; s.Kind == wire.Document {
			r.documents[s.Message]++
		}
	}
	r.expandAll(ctx)
	// Only now is it known whether there are pictures, since documents may hold some.
	if r.settle != nil && !r.settled && r.effort >= eyes.Full && r.hasPictures() {
		before, profile := r.Verdict, r.settle()
		profile.Lessons = r.Lessons
		if r.Profile, r.settled = profile, true; r.Verdict != before {
			r.expandAll(ctx)
		}
	}
	r.place(ctx)
	r.read(ctx)
	if r.job.Origin != nil && r.settle != nil && r.effort >= eyes.Full {
		r.Oracle.CountPictures(*r.job.Origin, r.newestPictures()...)
	}
	return r.pack(ctx)
}

// newestPictures names the pictures in the last message with an attachment.
func (r *rendering) newestPictures() (names []string) {
	for s, p := range r.each {
		switch {
		case s.Message != r.newest || p.form != asPicture && p.why != whyBlind:
		case p.remote:
			names = append(names, s.key())
		default:
			names = append(names, p.item.Digest)
		}
	}
	return names
}

// each yields every piece with its slot, oldest first.
func (r *rendering) each(yield func(*slot, *piece) bool) {
	for i := range r.pieces {
		for j := range r.pieces[i] {
			if !yield(&r.slots[i], &r.pieces[i][j]) {
				return
			}
		}
	}
}

func (r *rendering) hasPictures() bool {
	for _, p := range r.each {
		if p.form == asPicture || p.why == whyBlind {
			return true
		}
	}
	return false
}

// crew runs slow steps side by side. The steps report through their pieces, and one
// that panics leaves its piece as it was.
type crew struct {
	group errgroup.Group
	log   *slog.Logger
}

func newCrew(size int, log *slog.Logger) *crew {
	c := &crew{log: log}
	c.group.SetLimit(size)
	return c
}

func (c *crew) do(step func()) { c.group.Go(func() error { task.Run(c.log, step); return nil }) }
func (c *crew) wait()          { _ = c.group.Wait() }

func (r *rendering) expandAll(ctx context.Context) {
	r.pieces = make([][]piece, len(r.slots))
	hands, fileBytes := newCrew(8, r.Logger), 0
	for i := range r.slots {
		s := &r.slots[i]
		if s.item.Type.Kind == document.Picture {
			r.pieces[i] = r.expand(ctx, s, 0)
			continue
		}
		fileBytes += base64Size(s.item.Size)
		upToHere := fileBytes
		r.pieces[i] = note(s.item, eyes.Failed)
		hands.do(func() { r.pieces[i] = r.expand(ctx, s, upToHere) })
	}
	hands.wait()
}

// place plans the pictures that could be inlined, and brings each within its limits.
func (r *rendering) place(ctx context.Context) {
	space := room{Limits: r.limits()}
	hands := newCrew(runtime.GOMAXPROCS(0), r.Logger)
	for s, p := range r.each {
		if s.own && p.form == asPicture {
			space.messageBytes = messageBytes
			space.MaxPerMessage = min(cmp.Or(space.MaxPerMessage, messagePictures), messagePictures)
			hands.do(func() { p.show(r.prepare(ctx, p.item)) })
		}
	}
	hands.wait()

	var candidates []candidate
	var slots []*slot
	var pieces []*piece
	growth := 0 // of the request so far, by what replaces its attachments
	for i := range r.slots {
		s := &r.slots[i]
		for j := range r.pieces[i] {
			p := &r.pieces[i][j]
			if growth += r.overhead(p); p.form == asPicture {
				candidates = append(candidates, candidate{info: p.shown.Info, message: s.Message, before: s.Offset + growth})
				slots, pieces = append(slots, s), append(pieces, p)
			}
		}
		growth -= s.Size
	}
	space.others = r.size + growth
	for i, placed := range plan(candidates, space) {
		switch s, p := slots[i], pieces[i]; {
		case placed.crowdedOut:
			p.form, p.why = asReading, whyCrowded
		case !p.remote:
			hands.do(func() { r.bringWithin(ctx, s, p, placed.limits) })
		}
	}
	hands.wait()
}

// overhead estimates the bytes that a piece takes, a picture's own apart.
func (r *rendering) overhead(p *piece) int {
	const part = 512
	switch {
	case p.form == asFile:
		return part + base64Size(p.item.Size)
	case p.form == asReading, p.form == asPicture && r.Verdict.MayDrop():
		return readingBytes
	}
	return part + len(p.text) + len(p.text)/8
}

// bringWithin leaves a picture as it is if it is within limits and sound.
func (r *rendering) bringWithin(ctx context.Context, s *slot, p *piece, limits picture.Limits) {
	var prepared *rendition
	if s.own {
		prepared = &p.shown
	}
	switch {
	case !limits.Allows(p.shown.Info) || slices.Contains(r.Lessons.Redraw, p.item.ID()):
		p.show(r.fit(ctx, p.item, limits, prepared))
		p.why = cmp.Or(p.why, "fitted to the endpoint's limits")
	case prepared != nil:
	case p.text == "" && r.regular(s, p.item):
		p.show(rendition{Info: p.item.Picture, scale: 1, trouble: r.prove(ctx, p.item)})
	default:
		if p.show(rendition{trouble: r.prove(ctx, p.item)}); p.form == asPicture {
			p.show(r.encode(ctx, p.item))
		}
	}
}

// show sets the picture to send. One that is sound but cannot be sent is read.
func (p *piece) show(r rendition) {
	switch p.shown = r; r.trouble {
	case "":
	case eyes.Unfit, eyes.Unread:
		p.form, p.why = asReading, eyes.Unfit
	default:
		p.form, p.why = asNote, r.trouble
	}
}

// regular reports whether a slot's own part says truly what it holds.
func (r *rendering) regular(s *slot, item eyes.Item) bool {
	switch {
	case s.own || s.Irregular || s.reference():
		return false
	case item.Type.Kind == document.Picture || item.Type.Kind == document.PDF:
		return claimed(s.Kind) == item.Type.Kind && (s.MediaType == item.Type.MediaType || r.wire == wire.Ollama)
	}
	return true
}

// read gets the readings: for what is not inlined, and for a target
// that may drop pictures without a word, also for what is.
func (r *rendering) read(ctx context.Context) {
	doubtful := r.Verdict.MayDrop() && r.effort > eyes.Stored
	wants := func(p *piece) bool { return p.form == asReading || p.form == asPicture && doubtful }
	hands := newCrew(8, r.Logger)
	for s, p := range r.each {
		if wants(p) && p.remote {
			hands.do(func() { p.item = r.resolve(ctx, s) })
		}
	}
	hands.wait()

	type role struct {
		digest string
		form   form
	}
	before := make(map[role]eyes.Reading, len(r.consulted))
	for _, p := range r.consulted {
		before[role{p.item.Digest, p.form}] = p.reading
	}
	var items []eyes.Item
	var pieces []*piece
	for _, p := range r.each {
		reading, kept := before[role{p.item.Digest, p.form}]
		switch kind := p.item.Type.Kind; {
		case !wants(p):
		case p.item.Trouble != "" || kind != document.Picture && kind != document.Audio:
			p.reading.Missing = cmp.Or(p.item.Trouble, eyes.Corrupt)
		case kept:
			p.reading = reading
		default:
			items, pieces = append(items, p.item), append(pieces, p)
		}
	}
	for i, reading := range r.Reader.Read(ctx, r.job, items...) {
		pieces[i].reading = reading
	}
	r.consulted = slices.Concat(r.consulted, pieces)
}

func (r *rendering) telling(s *slot, item eyes.Item) eyes.Telling {
	return eyes.Telling{
		Identity: item.Identity, Name: s.Filename, Path: s.path, Tools: r.tools(),
		Sighted: r.sighted(), Direct: s.own, Whole: s.WholeReading,
	}
}
