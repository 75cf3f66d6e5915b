package lendeye_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lendeye/lendeye"
	"github.com/lendeye/lendeye/internal/fake"
)

// twoTurns sends a conversation and then its next turn, which must take one call and keep the prefix.
func (r *rig) twoTurns(w lendeye.Wire, turns ...fake.Option) lendeye.Report {
	r.t.Helper()
	first := r.send(w, turns...)
	if first.status != 200 {
		r.t.Fatalf("%d after %q: %s", first.status, first.report.Repairs, first.body)
	}
	sent := lastTurn(r.t, r.upstream)
	next := r.send(w, append(slices.Clip(turns), fake.Assistant(fake.Text("ok")), fake.User(fake.Text("Go on.")))...)
	if next.status != 200 || next.report.Attempts != 1 || !strings.HasPrefix(lastTurn(r.t, r.upstream).Text, sent.Text) {
		r.t.Errorf("the next turn: %d after %q, or with another prefix", next.status, next.report.Repairs)
	}
	return first.report
}

func shots(n int) (pictures [][]byte) {
	for i := range n {
		pictures = append(pictures, shot(i))
	}
	return pictures
}

func wordyEye(r *rig) {
	r.eye.Script = func(c fake.Call) *fake.Reply {
		return &fake.Reply{Text: fake.Shows(c.Pictures[0].Data) + numbers(1000)}
	}
}

func TestAnOverflowGivesUpAsLittleAsItCanAndIsRemembered(t *testing.T) {
	t.Parallel()
	log := fake.File("a.log", "text/plain", longText(2400))
	count := func(report lendeye.Report, reason string) (n int) {
		return len(slices.DeleteFunc(slices.Clone(report.Attachments), func(o lendeye.Outcome) bool { return !strings.Contains(o.Reason, reason) }))
	}
	for name, test := range map[string]struct {
		model fake.Model
		turns []fake.Option
		holds func(lendeye.Report) bool
	}{
		"a log": {
			fake.Model{Blind: true, MaxPromptTokens: 8000}, []fake.Option{fake.User(log)},
			func(r lendeye.Report) bool { return len(r.Attachments[0].Told) > 6000 },
		},
		"a log after much talk": {
			fake.Model{Blind: true, MaxPromptTokens: 32000}, []fake.Option{fake.User(fake.Text(strings.Repeat("talk", 27000)), log)},
			func(r lendeye.Report) bool { return r.Attachments[0].Cut && len(r.Attachments[0].Told) > 6000 },
		},
		"many pictures in one message": {
			fake.Model{Blind: true, MaxPromptTokens: 12000}, []fake.Option{showing(shots(16)...)},
			func(r lendeye.Report) bool { return count(r, "shortened") == 16 },
		},
		"a little too many readings": {
			fake.Model{Blind: true, MaxPromptTokens: 22000}, loop(shots(20)...),
			func(r lendeye.Report) bool {
				return r.Attachments[0].Cut && !r.Attachments[10].Cut && strings.HasSuffix(r.Summary(), fmt.Sprint("cut=", r.CountCut()))
			},
		},
		"more readings than have room for a line": {
			fake.Model{Blind: true, MaxPromptTokens: 4000}, loop(shots(90)...),
			func(r lendeye.Report) bool {
				return strings.Contains(r.Attachments[0].Told, "and the next") && len(r.Attachments[1].Told) < 8 && r.Attachments[89].Fate == lendeye.Described
			},
		},
		"pictures that are charged by the pixel": {
			fake.Model{MaxPromptTokens: 4096}, loop(fake.PNG(1300, 876, 1), fake.PNG(1300, 876, 2), fake.PNG(1300, 876, 3)),
			func(r lendeye.Report) bool { return count(r, "shrunk") == 3 },
		},
	} {
		for wording, refusal := range map[string]*fake.Reply{"with numbers": nil, "without": new(refusing(400, "The context length is exceeded."))} {
			t.Run(name+", "+wording, func(t *testing.T) {
				model := test.model
				model.Refusal = refusal
				r := newRig(t, model, vision(!model.Blind))
				wordyEye(r)
				if report := r.twoTurns(lendeye.Messages, test.turns...); !test.holds(report) && (refusal == nil || report.Count(lendeye.Noted) == len(report.Attachments)) {
					t.Errorf("after %q: %s", report.Repairs, report.Summary())
				}
			})
		}
	}
}

func TestACutHoldsForItsOwnConversationAndOutlastsARestart(t *testing.T) {
	r := newRig(t, fake.Model{Blind: true, MaxPromptTokens: 5000, Refusal: new(refusing(400, "The prompt is too long."))}, vision(false))
	wordyEye(r)
	long := loop(shots(6)...)
	cut := r.twoTurns(lendeye.Chat, long...).Summary()
	wantIn(t, r.log.String(), " cut=")
	r.restart()
	if x := r.send(lendeye.Chat, long...).ok(t, cut); x.report.Attempts != 1 {
		t.Errorf("%d calls after a restart", x.report.Attempts)
	}
	r.send(lendeye.Chat, loop(shots(2)...)...).ok(t, "inlined=0, described=2, noted=0")
}

func TestAnOverflowThatTalkCausedReachesTheClientAsItCame(t *testing.T) {
	r := newRig(t, fake.Model{Blind: true, MaxPromptTokens: 2000}, vision(false))
	x := r.send(lendeye.Messages, fake.User(fake.Text(strings.Repeat("talk", 2100)), fake.Image(shot(1))))
	first := r.upstream.Calls(fake.Turn)[0]
	if wantIn(t, x.body, fmt.Sprintf("prompt is too long: %d tokens", len(first.Text)/4)); x.status != 400 || x.report.Attempts > 2 {
		t.Errorf("%d after %q", x.status, x.report.Repairs)
	}
}

func TestATokenCountIncludesADocumentThatIsNew(t *testing.T) {
	r := newRig(t, blind, vision(false))
	_, body := fake.Request("messages", "m", attaching("a.txt", "text/plain", longText(400)))
	r.post(t.Context(), upstream+"/v1/messages/count_tokens", lendeye.Messages, body, nil).ok(t, oneDescribed)
	r.post(t.Context(), upstream+"/v1/messages", lendeye.Messages, body, nil).ok(t, oneDescribed)
	if counted := r.upstream.Calls(fake.Count)[0]; !bytes.Equal(counted.Body, lastTurn(t, r.upstream).Body) {
		t.Errorf("%d bytes were counted", len(counted.Body))
	}
}
