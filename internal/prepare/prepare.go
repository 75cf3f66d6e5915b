// Package prepare works out what one target gets for a request's attachments, in four steps:
//
//   - expand fetches the URLs and converts the documents that the target cannot take as they are;
//   - decide, which is pure, gives everything its fate;
//   - fetch gets the pictures and readings that those fates need;
//   - write, which is pure, turns the lot into parts of a request.
package prepare

import (
	"cmp"
	"context"
	"log/slog"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/maypok86/otter/v2"
	"golang.org/x/sync/errgroup"

	"github.com/lendeye/lendeye/internal/attachment"
	"github.com/lendeye/lendeye/internal/cache"
	"github.com/lendeye/lendeye/internal/document"
	"github.com/lendeye/lendeye/internal/picture"
	"github.com/lendeye/lendeye/internal/reading"
	"github.com/lendeye/lendeye/internal/sight"
	"github.com/lendeye/lendeye/internal/task"
	"github.com/lendeye/lendeye/internal/upstream"
	"github.com/lendeye/lendeye/internal/video"
	"github.com/lendeye/lendeye/internal/wire"
	"github.com/lendeye/lendeye/internal/wording"
)

// At least remembered attachments are recognised without being decoded again, and more to
// suit the longest conversation. One takes up to knownBytes.
const remembered, knownBytes = 2048, 640

// slowSteps is how many downloads and conversions one request runs at once.
const slowSteps = 8

// A Preparer holds what preparations share. It is safe for concurrent use.
type Preparer struct {
	profiles  *sight.Profiles
	readings  *reading.Service
	processor *picture.Processor
	log       *slog.Logger

	seed       uint64
	identities *cache.LRU[fingerprint, attachment.Identity]
	// decodes says of a picture, by digest, why it does not decode, or "" if it does.
	decodes *cache.LRU[string, attachment.Reason]
	encoded *otter.Cache[string, encodedPicture]
}

// New returns a preparer, which must be closed.
func New(profiles *sight.Profiles, readings *reading.Service, processor *picture.Processor, log *slog.Logger) *Preparer {
	return &Preparer{
		profiles: profiles, readings: readings, processor: processor, log: log, seed: rand.Uint64(),
		identities: cache.New(remembered*knownBytes, func(fingerprint, attachment.Identity) int { return 384 }),
		decodes:    cache.New(remembered*knownBytes, func(digest string, _ attachment.Reason) int { return len(digest) + 32 }),
		encoded:    newEncodedCache(),
	}
}

// Forget drops the attachments that are held in memory.
func (p *Preparer) Forget() {
	p.identities.Purge()
	p.decodes.Purge()
	p.encoded.InvalidateAll()
}

// KeepUpload remembers a file that a provider has given an id, for the requests that name it.
func (p *Preparer) KeepUpload(ctx context.Context, job reading.Job, id, filename string, data []byte) {
	task.Run(p.log, func() { p.readings.KeepUpload(ctx, job, id, filename, data) })
}

// Close stops the preparer's housekeeping.
func (p *Preparer) Close() { p.encoded.StopAllGoroutines() }

// spawn runs a step that reports through its own variables. A panic in it is logged.
func (p *Preparer) spawn(group *errgroup.Group, step func()) {
	group.Go(func() error {
		task.Run(p.log, step)
		return nil
	})
}

// An Attachment is a file, or a reference to one, and its place in a request.
type Attachment struct {
	// File is zero for a reference.
	File attachment.File
	// Name is its file name, and Path where it was found, if it was.
	Name, Path string
	Part       Part
	// Direct means that it was named to lendeye, and did not come in a client's request. Its
	// pictures are normalised, and the model is told its name.
	Direct bool
	// Pages picks some of a document's pages. WholeReading lifts the limit on a reading's
	// length, and WholePages the limit on a document's.
	Pages                    document.Pages
	WholeReading, WholePages bool
	// Times picks moments of a video.
	Times video.Times

	fetched   *attachment.File // what its URL gave this request
	converted bool             // for this request
}

// A Part says how an attachment stands in its request. [wire.Attachment] explains the fields.
type Part struct {
	Kind                   wire.Kind
	Place                  wire.Place
	Message, Offset, Size  int
	MediaType, URL, FileID string
	Position               wire.Position
	Irregular, Fixed       bool
	// Conversation tells its request's from most others.
	Conversation uint64
	MessageSize  int
	// Answered means that a later message has followed its own.
	Answered bool
}

// key names an attachment in lessons, before anything of it is fetched.
func (a *Attachment) key() string {
	if a.Part.isReference() {
		return a.Part.referenceID()
	}
	return a.File.ID()
}

func (p *Part) isReference() bool { return p.URL != "" || p.FileID != "" }

// A Request is some attachments on their way, to one target after another.
type Request struct {
	preparer    *Preparer
	job         reading.Job
	attachments []Attachment
	size        int
	tools       func() wording.Tools
	// timeLeft is how much longer it may wait for canaries and readings, in all its forms.
	timeLeft *time.Duration
}

// NewRequest takes over the attachments of a request of some size in bytes. Tools is called
// only if something is told.
func (p *Preparer) NewRequest(job reading.Job, attachments []Attachment, size int, tools func() wording.Tools) *Request {
	// The margin leaves time to send, so that the turn ends inside the deadline.
	timeLeft := job.Timeout() - min(job.Timeout()/10, time.Second)
	return &Request{preparer: p, job: job, attachments: attachments, size: size, tools: tools, timeLeft: &timeLeft}
}

// With returns the request in another form, such as its translation. The two share their time.
func (r *Request) With(attachments []Attachment, size int, tools func() wording.Tools) *Request {
	other := *r
	other.attachments, other.size, other.tools = attachments, size, tools
	return &other
}

// Empty reports whether the request has no attachments.
func (r *Request) Empty() bool { return len(r.attachments) == 0 }

// spend returns a deadline within most, and a function that charges the time taken to the request.
func (r *Request) spend(most time.Duration) (deadline time.Time, done func()) {
	began := time.Now()
	return began.Add(min(most, *r.timeLeft)), func() { *r.timeLeft = max(0, *r.timeLeft-time.Since(began)) }
}

// canaryWait leaves most of the request's time to the readings that may follow.
func (r *Request) canaryWait() time.Duration { return min(sight.CanaryWait, r.job.Timeout()/3) }

// A Preparation is a Request at one target. It is run again after each repair.
type Preparation struct {
	request *Request
	target  *upstream.Target
	// consulted holds the readings that were looked up. Later runs keep to them, or one that
	// arrived meanwhile would pass for a repair's effect.
	consulted map[readingUse]consultation
}

// For begins the preparation for a target, which is nil for a model that is not known.
func (r *Request) For(target *upstream.Target) *Preparation {
	return &Preparation{request: r, target: target}
}

// Policy returns the policy under which a request is first put to the target.
func (x *Preparation) Policy(ctx context.Context) Policy {
	r, t, profiles := x.request, *x.target, x.request.preparer.profiles
	policy := Policy{Wire: t.Wire, Effort: r.job.Effort}
	if r.Empty() {
		return policy
	}
	profiles.Load(ctx, t)
	// What else the endpoint takes, and how much, matters only for other files.
	other := func(a Attachment) bool { return a.Part.Kind != wire.Picture }
	if policy.Effort >= reading.Models && slices.ContainsFunc(r.attachments, other) {
		deadline, done := r.spend(r.canaryWait())
		profiles.RefreshListings(ctx, deadline, t)
		done()
	}
	policy.Profile = profiles.Profile(t)
	return policy
}

// Recheck puts the target to the canary after a refusal that may mean blindness.
func (x *Preparation) Recheck(ctx context.Context) sight.Profile {
	deadline, done := x.request.spend(x.request.canaryWait())
	defer done()
	return x.request.preparer.profiles.Recheck(ctx, *x.target, x.request.job.Started, deadline)
}

// Run returns what the target gets under a policy.
func (x *Preparation) Run(ctx context.Context, policy Policy) Prepared {
	r, p := x.request, x.request.preparer
	if r.Empty() {
		return Prepared{Policy: policy}
	}
	job := r.job
	deadline, done := r.spend(*r.timeLeft)
	defer done()
	job.Origin, job.Effort, job.Deadline = cmp.Or(x.target, job.Origin), policy.Effort, deadline
	policy.transcribes = job.Registry.Settings.Eyes.Transcriber != "" || p.readings.Takes(attachment.Type{Kind: attachment.Audio, MediaType: "audio/wav"})
	policy.converts = func(t attachment.Type) bool { return p.readings.Takes(t) || p.readings.Watches(t) }
	policy.cut = r.cutOf(policy.Profile.Lessons.Cuts)

	// The verdict is worth a wait only for pictures and video, and whether documents hold any shows
	// only once they are expanded.
	if slices.ContainsFunc(r.attachments, policy.needsVerdict) {
		policy = x.resolveVerdict(ctx, policy)
	}
	expansions := p.expand(ctx, job, r.attachments, policy)
	if slices.ContainsFunc(expansions, expansion.hasPictures) {
		policy = x.resolveVerdict(ctx, policy)
	}
	outputs := decide(r.attachments, expansions, policy, r.size, r.tools)
	results := x.fetch(ctx, job, outputs)
	if x.target != nil && policy.Effort >= reading.Models {
		p.profiles.CountPictures(ctx, *x.target, newestPictures(outputs)...)
	}
	prepared := write(outputs, results, policy, r.tools)
	prepared.Contents.Talk = r.talk()
	return prepared
}

// resolveVerdict gives the target its one chance to prove whether it sees.
func (x *Preparation) resolveVerdict(ctx context.Context, policy Policy) Policy {
	if x.target == nil || policy.Resolved || policy.Effort < reading.Models {
		return policy
	}
	r := x.request
	profile := r.preparer.profiles.Resolve(ctx, *x.target, time.Now().Add(min(r.canaryWait(), *r.timeLeft)))
	profile.Lessons = policy.Profile.Lessons
	policy.Profile, policy.Resolved = profile, true
	return policy
}

// newestPictures names the pictures in the last message with an attachment.
func newestPictures(outputs []output) (names []string) {
	newest := outputs[len(outputs)-1].from.Part.Message
	for i := range outputs {
		if o := &outputs[i]; o.from.Part.Message == newest && (o.form == asPicture || o.why == attachment.Blind) {
			names = append(names, o.id())
		}
	}
	return names
}
